import type { Editor } from "./dialect.ts";
import { canReplace } from "./replacing.ts";

// What Gemini CLI's file tools write. docs/agents/gemini.md names the version.

const withLf = (text: string): string => text.replaceAll("\r\n", "\n");
/** One CRLF in a file makes all of its line ends CRLF. */
const endedLike = (before: string, text: string): string =>
  before.includes("\r\n") ? text.replace(/\r?\n/g, "\r\n") : text;

/** Without an exact match Gemini tries loose ones, and those are not predicted. */
function replaced(before: string, from: string, to: string, all: boolean): string | undefined {
  const text = withLf(before);
  const pieces = text.split(withLf(from));
  const matches = pieces.length - 1;
  if (!canReplace(text, matches, to, all)) return undefined;
  // The file ends with a line break afterwards if it did before.
  const after = pieces.join(withLf(to)).replace(/\n$/, "") + (text.endsWith("\n") ? "\n" : "");
  return endedLike(before, after);
}

const replace: Editor = ({ file_path: path, old_string: from, new_string: to, allow_multiple: all, ...rest }, read) => {
  if (typeof path !== "string" || typeof from !== "string" || typeof to !== "string") return undefined;
  const before = read(path);
  if (before === undefined) return from ? undefined : { edits: [{ path, type: "create", after: to }], rest };
  const after = from ? replaced(before, from, to, all === true) : undefined;
  return after === undefined ? undefined : { edits: [{ path, type: "edit", before, after }], rest };
};

const writeFile: Editor = ({ file_path: path, content, ...rest }, read) => {
  // With some models and settings, Gemini takes such escapes for the model's mistake and undoes them.
  if (typeof path !== "string" || typeof content !== "string" || /\\[ntr'"`\\\n]/.test(content)) return undefined;
  const before = read(path);
  const after = endedLike(before ?? "", content);
  return { edits: [{ path, type: before === undefined ? "create" : "overwrite", before, after }], rest };
};

export const editors: Record<string, Editor> = { replace, write_file: writeFile };
