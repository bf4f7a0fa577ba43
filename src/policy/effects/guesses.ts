// What the words of a call suggest, where no row says what they mean. A guess only ever makes a verdict stricter.

import { basename } from "node:path";
import { isInterpreter } from "../shell/interpreters.ts";
import { isShell } from "../shell/shells.ts";
import { isLauncher } from "../shell/wrappers.ts";
import type { Call } from "./call.ts";
import { useRemote } from "./roles.ts";
import type { Row } from "./row.ts";
import { findRow } from "./rows.ts";
import { effectOfName } from "./table/common.ts";
import { TABLES } from "./table/index.ts";
import type { Value } from "./values.ts";

/** Later words are rarely a command, and each costs a search of the table. */
const MAX_WORDS = 16;

/** Programs whose names are more often a subcommand or a plain word. */
const PLAIN_WORD =
  /^(test|ls|cat|diff|tree|env|file|type|id|date|time|top|stat|sort|head|tail|join|host|task|code|true|false|yes|wait|clear|jobs|groups|locale|defaults|security|pass|mail|http|https|next|fmt|patch|watch)$/;

/** Verbs with which a tool changes another system, besides those that make a task grave. */
const CHANGES_ELSEWHERE = /^(apply|delete|rm|put|send|downgrade|flush|yank)$|(^|:)migrate(:|$)/;

const programIn = ({ text }: Value): string => basename(/^\S*/.exec(text)?.[0] ?? "");

function rowOf(call: Call, name: string): Row | undefined {
  for (const table of [...TABLES, call.reader.programs]) {
    const row = findRow(table, name);
    if (row) return row;
  }
  return undefined;
}

/** `flit publish` and `sqlx database drop` say what they do, so that no grant should cover them. */
export function guessByVerbs(call: Call, args: Value[]): void {
  const verbs = args.slice(0, MAX_WORDS).filter(({ text }) => /^\w[\w:-]*$/.test(text));
  if (verbs.some(({ text }) => effectOfName(text) || CHANGES_ELSEWHERE.test(text))) call.part.grantable = false;
}

/** An unknown program that is given a known one, as in `with-lock git push`, probably starts it. */
export function guessLauncher(call: Call, args: Value[]): void {
  const isProgram = (name: string): boolean =>
    !PLAIN_WORD.test(name) &&
    (name === "find" || [isInterpreter, isShell, isLauncher].some((is) => is(name)) || rowOf(call, name) !== undefined);
  // A path such as src/git is more often a file to work on.
  const at = args
    .slice(0, MAX_WORDS)
    .findIndex((word) => /^(\S*\/s?bin\/)?[^/\s]+(\s|$)/.test(word.text) && isProgram(programIn(word)));
  if (at < 0) return;
  call.part.grantable = false;
  readGuessed(call, args.slice(at));
}

function readGuessed(call: Call, words: Value[]): void {
  useRemote(call, /\s/.test(words[0]?.text ?? "") ? words.slice(0, 1) : words);
}

/** The project's own code may be a launcher too, but its words are its own unless they spell a grave command. */
export function guessGraveCommand(call: Call, args: Value[]): void {
  const { parts } = call.reader;
  const at = args
    .slice(0, Math.min(MAX_WORDS, args.length - 1))
    .findIndex(({ text }) => /^\w+$/.test(text) && !PLAIN_WORD.test(text) && rowOf(call, text)?.commands);
  if (at < 0) return;
  const first = parts.length;
  readGuessed(call, args.slice(at));
  if (parts.slice(first).every(({ causes }) => causes.length === 0)) parts.length = first;
}
