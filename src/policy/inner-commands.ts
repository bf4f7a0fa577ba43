// Finds the commands within a request's command, for rules. It reads only the text, and never touches the disk.

import { ALTERED_BY_GATEWAY } from "../model/findings.ts";
import type { ExecRequest } from "../model/request.ts";
import { type Part, readEffects } from "./effects/effects.ts";
import { isPosixShell, isShell } from "./shell/shells.ts";

/** How a gateway hands a command to a node. It puts a backslash before each double quote, and escapes nothing else. */
const NODE_WRAPPER = /^(?:\/bin\/sh -l?c|cmd\.exe \/d \/s \/c) (?:"((?:\\"|[^"])*)"|([^\s"]+))$/;

/** What the agent wrote, if this is a node's command inside the gateway's shell wrapper. */
export function unwrapped({ command, node }: ExecRequest): string | undefined {
  const [, quoted, bare] = (node && NODE_WRAPPER.exec(command)) ?? [];
  return quoted?.replaceAll('\\"', '"') ?? bare;
}

const CUT_MASKED_OR_ESCAPED = /…|\*\*\*|\\u\{[A9]\}|^\[exec approval command exceeds/;

/**
 * Whether a gateway's text may hide a command. It cuts a long one, and its mask for a secret can cover anything:
 * `API_TOKEN=a;rm x` arrives as `API_TOKEN=*** x`. Its escape for a line break or a tab can also be typed, so nothing
 * says which of them are real.
 */
export const hidesCommand = ({ command, findings }: ExecRequest): boolean =>
  CUT_MASKED_OR_ESCAPED.test(command) &&
  (findings?.effects ?? []).some(({ words }) => words === ALTERED_BY_GATEWAY.words);

/** For text that cannot be read: splits it wherever a command could begin. */
const piecesOf = (text: string): string[] => text.split(/[;&|\n()`'"]/).map((piece) => piece.trim());

function textsOf({ words, spellings }: Part): string[] {
  const values = words.map(({ value }) => value);
  const program = spellings[0]?.[0] ?? "";
  const scripts = isShell(program) ? values.slice(1) : [];
  const pieces = isPosixShell(program) ? [] : scripts.flatMap(piecesOf);
  return [...[values, ...spellings].map((each) => each.join(" ")), ...scripts, ...pieces];
}

const isUnread = (parts: readonly Part[]): boolean =>
  parts.length === 0 || parts.some(({ words, causes }) => !words[0] && causes.some((it) => it.effect === "unknown"));

/** Each command that this one starts, as in a list, a pipe, `sudo` or `sh -c`. `parts` are those of its own text. */
export function innerCommands(request: ExecRequest, parts: readonly Part[]): string[] {
  const { command, cwd, project } = request;
  const text = unwrapped(request) ?? command;
  const more = text === command || parts.length === 0 ? [] : readEffects(text, { cwd, project });
  const all = [...parts, ...more];
  const pieces = isUnread(all) ? piecesOf(text) : [];
  return [...new Set([text, ...all.flatMap(textsOf), ...pieces])].filter((each) => each && each !== command);
}
