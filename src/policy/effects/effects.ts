// Says what a command does without running it. docs/policy/effects.md has the rules.

import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, resolve } from "node:path";
import type { Effect } from "../../model/terms.ts";
import { Call, type Reader } from "./call.ts";
import { Disk, isWithin } from "./disk.ts";
import type { Access, Part, Surroundings } from "./part.ts";
import { Places } from "./paths.ts";
import { createReader } from "./reader.ts";
import type { Scope } from "./scope.ts";
import { ANY, known, replaceMarks } from "./values.ts";

export type { Access, Machine, Part, Surroundings } from "./part.ts";
export type { Row, Table } from "./row.ts";

/** Stands for the folder of a request that names none, so that a relative path counts as inside the project. */
const UNNAMED_PROJECT = "/…/project";

/** The enclosing repository, or else the folder itself. Never the root, the home folder or a folder above that. */
export function projectOf(folder: string, home: string = homedir()): string | undefined {
  const start = resolve(folder);
  for (let at = start; !isWithin(home, at) && at !== "/"; at = dirname(at)) if (existsSync(`${at}/.git`)) return at;
  return isWithin(home, start) ? undefined : start;
}

function completed(given: Surroundings): Surroundings & { cwd: string } {
  const { machine } = given;
  const cwd = given.cwd?.startsWith("/") ? given.cwd : undefined;
  if (machine)
    return { ...given, cwd: cwd ?? ANY, project: given.project ?? (cwd && projectOf(cwd, machine.env.HOME)) };
  const folder = cwd ?? given.project ?? UNNAMED_PROJECT;
  return { ...given, cwd: folder, project: given.project ?? folder };
}

function read(
  command: string | string[],
  surroundings: Surroundings & { cwd: string },
  shell: Reader["shell"],
): Reader {
  const reader = createReader(surroundings, shell);
  const scope: Scope = { folders: [surroundings.cwd], variables: new Map(), exported: new Set(), functions: new Map() };
  try {
    if (typeof command === "string") reader.readScript(command, scope);
    else
      reader.readArgv(
        command.map((word) => known(replaceMarks(word, ANY))),
        scope,
      );
  } catch (error) {
    if (!(error instanceof RangeError)) throw error;
    const call = new Call(reader, scope, "a command that is too long or too deeply nested to read");
    call.addHidden();
    call.finish();
  }
  return reader;
}

/** Every simple command that shell text, or an exact argv, would start, and what each does. */
export function readEffects(command: string | string[], given: Surroundings): Part[] {
  const surroundings = completed(given);
  const { parts, shellsDiffer } = read(command, surroundings, "bash");
  if (shellsDiffer) parts.push(...read(command, surroundings, "zsh").parts);
  const named = (folder: string | undefined) => (folder?.startsWith(UNNAMED_PROJECT) ? undefined : folder);
  for (const part of parts) Object.assign(part, { cwd: named(part.cwd), folders: part.folders.map(named) });
  // A loop's body is read more than once.
  return [...new Map(parts.map((part) => [JSON.stringify(part), part])).values()];
}

/** The effect of a tool that reads or changes one file. */
export function effectOfPath(access: Access, path: string, given: Surroundings): Effect {
  const surroundings = completed(given);
  const places = new Places(new Disk(given.machine !== undefined, () => {}), surroundings);
  const text = replaceMarks(path, ANY).replace(/^~(?=\/|$)/, () => places.home);
  // A tool may take `..` out of a path before the kernel sees it.
  const effects = [text, resolve(surroundings.cwd, text)].map((each) => places.judge(access, each, surroundings.cwd));
  return effects.find((effect) => effect !== "read" && effect !== "edit") ?? effects[0] ?? "unknown";
}
