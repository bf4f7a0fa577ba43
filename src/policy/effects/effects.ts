import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { basename, dirname, resolve } from "node:path";
import type { Effect } from "../../model/terms.ts";
import { readShellText } from "../shell/shell-text.ts";
import { literal } from "../shell/words.ts";
import type { Access, Part, Surroundings } from "./part.ts";
import { TABLES } from "./table/index.ts";

export type { Access, Machine, Part, Surroundings } from "./part.ts";
export type { Row, Table } from "./row.ts";

/** Every simple command that shell text, or an exact argv, would start, and what each does. */
export function readEffects(command: string | string[], { cwd }: Surroundings): Part[] {
  const text = typeof command === "string" ? readShellText(command) : undefined;
  const lists = text ? text.commands.map(({ words }) => words) : [[command].flat().map(literal)];
  return lists.map((words) => {
    const [first = "", ...args] = words.map(({ value }) => value);
    const name = basename(first);
    const row = TABLES.find((table) => Object.hasOwn(table, name))?.[name];
    const reads = typeof row === "object" && row.effect === "read" && !text?.obstacles.length;
    const causes = [{ effect: reads ? ("read" as const) : ("unknown" as const), words: name }];
    return { name, causes, grantable: true, inline: false, words, cwd, spellings: [[name, ...args]] };
  });
}

/** The effect of a tool that reads or changes one file. */
export function effectOfPath(access: Access, path: string, { cwd, project }: Surroundings): Effect {
  if (access === "read" || access === "list") return "read";
  return access === "write" && resolve(cwd ?? "/", path).startsWith(`${project}/`) ? "edit" : "destroy";
}

/** The enclosing repository, or else the folder itself. Never the root or the home folder. */
export function projectOf(folder: string, home: string = homedir()): string | undefined {
  for (let at = folder; at !== "/" && at !== home; at = dirname(at)) if (existsSync(`${at}/.git`)) return at;
  return folder === "/" || folder === home ? undefined : folder;
}
