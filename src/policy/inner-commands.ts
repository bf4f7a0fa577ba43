// Finds the commands within a request's command, for rules. It reads only the text, and never touches the disk.

import { ALTERED_BY_GATEWAY } from "../model/findings.ts";
import type { ExecRequest } from "../model/request.ts";
import { type Part, readEffects } from "./effects/effects.ts";
import { isShell } from "./shell/shells.ts";

/** How a gateway hands a command to a node. It puts a backslash before each double quote, and escapes nothing else. */
const NODE_WRAPPER = /^(?:\/bin\/sh -l?c|cmd\.exe \/d \/s \/c) (?:"((?:\\"|[^"])*)"|([^\s"]+))$/;

/** What the agent wrote, if this is a node's command inside the gateway's shell wrapper. */
export function unwrapped({ command, node }: ExecRequest): string | undefined {
  const [, quoted, bare] = (node && NODE_WRAPPER.exec(command)) ?? [];
  return quoted?.replaceAll('\\"', '"') ?? bare;
}

/** A gateway escapes line breaks and tabs. An agent could type the same, so this is only what the text may be. */
const withLineBreaks = (text: string): string => text.replaceAll("\\u{A}", "\n").replaceAll("\\u{9}", "\t");

const CUT_OR_MASKED = /…|\*\*\*|^\[exec approval command exceeds/;

/**
 * Whether a gateway may have left a command out of its text. It cuts a long one, and its mask for a secret can cover
 * anything: `API_TOKEN=a;rm x` arrives as `API_TOKEN=*** x`.
 */
export const hidesCommand = ({ command, findings }: ExecRequest): boolean =>
  CUT_OR_MASKED.test(command) && (findings?.effects ?? []).some(({ words }) => words === ALTERED_BY_GATEWAY.words);

function textsOf({ words, spellings }: Part): string[] {
  const values = words.map(({ value }) => value);
  const scripts = isShell(spellings[0]?.[0] ?? "") ? values.slice(1) : [];
  return [...[values, ...spellings].map((each) => each.join(" ")), ...scripts];
}

const isUnread = (parts: readonly Part[]): boolean =>
  parts.length === 0 || parts.some(({ words, causes }) => !words[0] && causes.some((it) => it.effect === "unknown"));

/**
 * Each command that this one starts, as in a list, a pipe, `sudo` or `sh -c`. `parts` are those of its own text. Text
 * that could not be read is split wherever a command could begin.
 */
export function innerCommands(request: ExecRequest, parts: readonly Part[]): string[] {
  const { command, cwd, project } = request;
  const text = withLineBreaks(unwrapped(request) ?? command);
  const more = text === command || parts.length === 0 ? [] : readEffects(text, { cwd, project });
  const all = [...parts, ...more];
  const pieces = isUnread(all) ? text.split(/[;&|\n()`'"]/).map((piece) => piece.trim()) : [];
  return [...new Set([text, ...all.flatMap(textsOf), ...pieces])].filter((each) => each && each !== command);
}
