import { isUtf8 } from "node:buffer";
import { lstatSync, readlinkSync, realpathSync } from "node:fs";
import { basename, dirname, isAbsolute, join, resolve } from "node:path";
import { formatPatch, OMIT_HEADERS, structuredPatch } from "diff";
import { TOOL_INPUT_BYTES } from "../../model/limits.ts";
import type { FileChange } from "../../model/request.ts";
import type { Editor, FileEdit } from "../dialects/dialect.ts";
import { readRegularFile } from "../regular-file.ts";
import { holdsPrivateKey, secretBeyond } from "./file-secrets.ts";

const MAX_FILES = 256;
const MAX_FILE_BYTES = 4 * TOOL_INPUT_BYTES;
/** One word changed in a minified file would put all of it on the card. */
const MAX_OLD_LINE = 10_000;
const CONTEXT_LINES = 3;
const DIFF_MS = 1000;

/** A tool's use as diffs, and the input that they do not show. Without `changes`, that is all of it. */
export interface Preview {
  changes?: FileChange[];
  rest: unknown;
  /** What the approver should know about the files, such as why there is no diff. */
  note?: string;
  /** Whether the tool would by now do something other than `changes`. */
  isStale?(): boolean;
}

export interface Files {
  /** The real folder that a relative path is taken to start from. Without it, such a path gets no diff. */
  folder?: string;
  isSecret(path: string): boolean;
}

/** Its message tells the approver that the file exists, which the tool's input does not. */
class NoDiff extends Error {
  constructor(path: string, cause: string) {
    super(`There is no diff, since the existing ${JSON.stringify(path)} ${cause}`);
  }
}

function absolute(path: string, { folder }: Files): string {
  const full = folder && !isAbsolute(path) ? `${folder}/${path.replace(/^\.\//, "")}` : path;
  // A tool may take `..` out of a path before the kernel sees it, or may not.
  if (full !== resolve(full)) throw new Error("The path is not plain");
  return full;
}

/** Follows the links among a path's folders, of which the last few may not exist yet. */
function locate(path: string): string {
  const folder = dirname(path);
  const exists = lstatSync(folder, { throwIfNoEntry: false });
  return join(exists ? realpathSync.native(folder) : locate(folder), basename(path));
}

function readText(path: string, { isSecret }: Files): string | undefined {
  const stats = lstatSync(path, { throwIfNoEntry: false });
  if (!stats) return undefined;
  // Some tools write through a link, some replace it and some refuse.
  if (stats.isSymbolicLink()) throw new NoDiff(path, `is a link to ${JSON.stringify(readlinkSync(path))}`);
  if (!stats.isFile()) throw new NoDiff(path, "is not a regular file");
  if (isSecret(path)) throw new NoDiff(path, "may hold secrets");
  const bytes = readRegularFile(path, MAX_FILE_BYTES);
  if (!bytes) throw new NoDiff(path, "is too large");
  if (!isUtf8(bytes) || bytes.includes(0)) throw new NoDiff(path, "is not UTF-8 text");
  const text = bytes.toString();
  if (holdsPrivateKey(text)) throw new NoDiff(path, "may hold secrets");
  return text;
}

/** A secret near the change costs the diff its context. A secret among the removed lines leaves no diff. */
function diffOf(edit: FileEdit, isSecretLine: (line: string) => boolean, deadline: number): string {
  const { path, before = "", after = "" } = edit;
  for (const context of [CONTEXT_LINES, 0]) {
    const timeout = Math.max(1, deadline - performance.now());
    const patch = structuredPatch("", "", before, after, undefined, undefined, { context, timeout });
    if (!patch) throw new NoDiff(path, "changes too much");
    const old = patch.hunks.flatMap(({ lines }) => lines).filter((line) => !line.startsWith("+"));
    if (old.some((line) => line.length > MAX_OLD_LINE)) throw new NoDiff(path, "has very long lines");
    if (!old.some((line) => isSecretLine(line.slice(1)))) return formatPatch(patch, OMIT_HEADERS).replace(/\n$/, "");
  }
  throw new NoDiff(path, "may hold secrets");
}

function changesOf(editor: Editor, input: Record<string, unknown>, files: Files, timeoutMs: number): Preview {
  const places = new Set<string>();
  const result = editor(input, (named) => {
    const path = absolute(named, files);
    const text = readText(path, files);
    // A second step on one file would start from the result of the first. Many disks ignore case.
    const place = locate(path).toLowerCase();
    if (places.has(place) || places.size >= MAX_FILES) throw new Error("Too many files, or one of them twice");
    places.add(place);
    return text;
  });
  if (!result?.edits.length) return { rest: input };

  const isSecretLine = secretBeyond(input);
  const deadline = performance.now() + timeoutMs;
  let bytes = 0;
  let note: string | undefined;
  const changes = result.edits.map((edit): FileChange => {
    const diff = diffOf(edit, isSecretLine, deadline);
    bytes += Buffer.byteLength(diff);
    if (bytes > 2 * TOOL_INPUT_BYTES) throw new NoDiff(edit.path, "changes too much");
    const path = absolute(edit.path, files);
    const real = locate(path);
    if (real === path) return { path: edit.path, type: edit.type, diff };
    note ??= `The tool names ${JSON.stringify(edit.path)}, which leads through a link`;
    return { path: real, type: edit.type, diff };
  });
  return { changes, rest: result.rest, note };
}

/** All that was shown but the line numbers, which a change elsewhere in the file moves. */
function withoutNumbers(changes: FileChange[] = []): string {
  return JSON.stringify(changes.map(({ path, type, diff }) => [path, type, diff.replace(/(^|\n)@@[^\n]*/g, "$1@@")]));
}

/** What a tool would do to the files as they are now. Where that is not certain, the input is shown whole. */
export function previewEdits(editor: Editor, input: Record<string, unknown>, files: Files): Preview {
  function within(timeoutMs: number): Preview {
    try {
      return changesOf(editor, input, files, timeoutMs);
    } catch (error) {
      return { rest: input, note: error instanceof NoDiff ? error.message : undefined };
    }
  }
  const shown = within(DIFF_MS);
  if (!shown.changes) return shown;
  // More time, so that a busy machine does not void an allow.
  return { ...shown, isStale: () => withoutNumbers(within(10 * DIFF_MS).changes) !== withoutNumbers(shown.changes) };
}
