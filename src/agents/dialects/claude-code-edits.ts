import { isObject } from "../../base/shape.ts";
import type { Editor } from "./dialect.ts";
import { canReplace } from "./replacing.ts";

// What Claude Code's file tools write, as observed. docs/agents/hooks.md names the version.

const BOM = "\uFEFF";

/** One replacement in text with LF line ends. Claude Code matches loosely if it must, and that is not predicted. */
function replace(text: string, edit: unknown): string | undefined {
  if (!isObject(edit)) return undefined;
  const { old_string: from, new_string: to, replace_all: all = false, ...unknown } = edit;
  if (typeof from !== "string" || typeof to !== "string" || typeof all !== "boolean") return undefined;
  if (Object.keys(unknown).length > 0) return undefined;
  if (!from) return text.trim() ? undefined : to;

  const matches = text.split(from).length - 1;
  if (!canReplace(text, matches, to, all)) return undefined;
  // Text that is deleted takes the line break after it along. Matches with none are then left alone.
  const takesBreak = !to && !from.endsWith("\n") && text.includes(`${from}\n`);
  return text.split(takesBreak ? `${from}\n` : from).join(to);
}

/** An edit sees neither the byte order mark nor CRLF, and the file keeps both. */
function edited(before: string, edits: unknown[]): string | undefined {
  const bom = before.startsWith(BOM) ? BOM : "";
  const isCrlf = before.includes("\r\n");
  if (isCrlf && /(?<!\r)\n|\r\r\n/.test(before)) return undefined;
  let text: string | undefined = before.slice(bom.length).replaceAll("\r\n", "\n");
  for (const edit of edits) if (text !== undefined) text = replace(text, edit);
  if (text === undefined || (bom && (!text || text.startsWith(BOM)))) return undefined;
  return bom + (isCrlf ? text.replace(/\r?\n/g, "\r\n") : text);
}

const MultiEdit: Editor = ({ file_path: path, edits, ...rest }, read) => {
  if (typeof path !== "string" || !Array.isArray(edits)) return undefined;
  const before = read(path);
  const after = edited(before ?? "", edits);
  if (after === undefined) return undefined;
  return { edits: [{ path, type: before === undefined ? "create" : "edit", before, after }], rest };
};

const Edit: Editor = ({ old_string, new_string, replace_all, ...rest }, read) =>
  "edits" in rest ? undefined : MultiEdit({ ...rest, edits: [{ old_string, new_string, replace_all }] }, read);

const Write: Editor = ({ file_path: path, content, ...rest }, read) => {
  if (typeof path !== "string" || typeof content !== "string") return undefined;
  const before = read(path);
  const keepsBom = before?.startsWith(BOM) && content && !content.startsWith(BOM);
  const after = keepsBom ? BOM + content : content;
  return { edits: [{ path, type: before === undefined ? "create" : "overwrite", before, after }], rest };
};

/** The diff is of the cell's source, which is what a person can read. The cell and the mode stay in the input. */
const NotebookEdit: Editor = ({ notebook_path: path, new_source: source, ...rest }, read) => {
  const { cell_id: id, edit_mode: mode = "replace" } = rest;
  if (typeof path !== "string" || typeof source !== "string") return undefined;
  const { cells } = JSON.parse(read(path) ?? "") as { cells: { id?: unknown; source: string | string[] }[] };
  const change = (before: string, after: string): ReturnType<Editor> => ({
    edits: [{ path, type: "edit", before: before && `${before}\n`, after: after && `${after}\n` }],
    rest,
  });
  if (mode === "insert") return change("", source);
  const [cell, another] = cells.filter((each) => id !== undefined && each.id === id);
  if (!cell || another || (mode !== "replace" && mode !== "delete")) return undefined;
  return change([cell.source].flat().join(""), mode === "delete" ? "" : source);
};

export const editors: Record<string, Editor> = { Edit, MultiEdit, Write, NotebookEdit };
