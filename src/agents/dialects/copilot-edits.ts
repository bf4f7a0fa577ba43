import type { Editor } from "./dialect.ts";

// What Copilot CLI's file tools write, as observed. docs/agents/copilot.md names the version.

/** Without an exact match, line ends included, Copilot tries loose ones, and those are not predicted. */
function replaced(before: string, from: string, to: string): string | undefined {
  const eol = before.includes("\r\n") ? "\r\n" : "\n";
  const isMixed = (text: string): boolean => /[\r\n]/.test(text.replaceAll(eol, ""));
  if (!from || isMixed(before) || isMixed(from) || /\r(?!\n)/.test(to)) return undefined;
  const [head, tail, another] = before.split(from);
  if (head === undefined || tail === undefined || another !== undefined) return undefined;
  // Whole lines that are deleted take the line break after them along.
  const takesBreak = !to && (!head || head.endsWith("\n")) && !from.endsWith("\n") && tail.startsWith(eol);
  return head + to.replace(/\r?\n/g, eol) + (takesBreak ? tail.slice(eol.length) : tail);
}

const edit: Editor = ({ path, old_str: from, new_str: to, ...rest }, read) => {
  if (typeof path !== "string" || typeof from !== "string" || typeof to !== "string") return undefined;
  const before = read(path);
  const after = before === undefined ? undefined : replaced(before, from, to);
  return after === undefined ? undefined : { edits: [{ path, type: "edit", before, after }], rest };
};

/** Copilot refuses to create a file that exists. */
const create: Editor = ({ path, file_text: after, ...rest }, read) => {
  if (typeof path !== "string" || typeof after !== "string" || read(path) !== undefined) return undefined;
  return { edits: [{ path, type: "create", after }], rest };
};

export const editors: Record<string, Editor> = { edit, create };
