import { homedir } from "node:os";
import { type Command, parse } from "unbash";
import { pathIn, quote, readWord } from "../../policy/shell/words.ts";
import type { Dialect } from "../dialects/dialect.ts";
import { readHookCall } from "./answer.ts";
import { launcher, OR_ON_PATH } from "./launcher.ts";
import type { HookOptions } from "./options.ts";

/** What the shell text of an installed hook says. */
export interface HookCommand {
  options: HookOptions;
  /** The variables that it sets, each with its value as shell text. */
  variables: Record<string, string>;
  /** The value of `COUNTERSIGN_STATE_DIR` among them. */
  stateDir?: string;
}

const PROGRAM = String.raw`(\bcountersign(@\S+)?|/src/cli/bin\.[jt]s)`;
/** What may come before the program. Anything else is the user's own wrapping. */
const STARTER = /^((.*\/)?(node(js)?|(npx|pnpx|bunx)( -\S+)*))?$/;

export function writeCommand({ name, asksQuestions }: Dialect, { options, variables }: HookCommand): string {
  const { agent, config, timeout, questions, fallback, server, tokenFile } = options;
  const flags = Object.entries({
    "--agent": agent,
    "--config": config,
    "--timeout": timeout && `${Math.ceil(timeout / 1000)}s`,
    "--questions": asksQuestions && questions,
    "--fallback": fallback,
    "--server": server,
    "--token-file": tokenFile,
  }).flatMap(([flag, value]) => (value ? [flag, value] : []));
  const assignments = Object.entries(variables).map((pair) => pair.join("="));
  return [...assignments, ...[...launcher(), "hook", name, ...flags].map(quote)].join(" ");
}

/** Whether the text seems to start this agent's hook, alone or as part of something else. */
export function mentionsHook({ name }: Dialect, text: string): boolean {
  return new RegExp(`${PROGRAM}['"]?\\s+hook\\s+${name}(?![\\w-])`).test(text);
}

function soleCommand(text: string): Command | undefined {
  const { commands, errors } = parse(text);
  const [{ command, background } = {}, another] = commands;
  if (errors?.length || another || background || command?.type !== "Command") return undefined;
  return command.redirects.length === 0 ? command : undefined;
}

/** Undefined unless the text does nothing but start this agent's hook, with flags that are all understood. */
export function readCommand(dialect: Dialect, text: string): HookCommand | undefined {
  const command = mentionsHook(dialect, text) ? soleCommand(text) : undefined;
  if (!command?.name) return undefined;
  const words = [command.name, ...command.args].flatMap((word) => (word.type === "Assignment" ? [] : readWord(word)));
  const at = words.findIndex(({ value }, index) => value === "hook" && words[index + 1]?.value === dialect.name);
  const before = words.slice(0, Math.max(at, 0)).map(({ value }) => value);
  if (!new RegExp(`${PROGRAM}['"]?$`).test(before.pop() ?? "")) return undefined;
  if (before[2] !== OR_ON_PATH && !STARTER.test(before.join(" "))) return undefined;

  const flags = words.slice(at + 1).flatMap((word) => {
    const value = pathIn(word, homedir()) ?? "";
    return /^(--[\w-]+)=(.*)$/s.exec(value)?.slice(1) ?? value;
  });
  const options = readHookCall(flags)?.options;
  if (!options) return undefined;

  const read: HookCommand = { options, variables: {} };
  for (const each of command.prefix) {
    if (each.type !== "Assignment" || each.value.type === "ArrayValue") return undefined;
    read.variables[each.name] = each.value.text;
    if (each.name !== "COUNTERSIGN_STATE_DIR") continue;
    read.stateDir = pathIn(readWord(each.value), homedir());
    if (read.stateDir === undefined) return undefined;
  }
  return read;
}
