import type { Editor, FileEdit } from "./dialect.ts";

// What Codex's apply_patch writes. Codex forgives more in a patch than this does, and such a patch is shown whole.

interface Section {
  verb: string;
  path: string;
  body: string[];
}

interface Chunk {
  /** A line somewhere above it, such as the start of its function. */
  anchor?: string;
  removed: string[];
  added: string[];
  atEnd?: boolean;
}

const END_OF_FILE = "*** End of File";
/** Each chunk may search the whole file, so this bounds the time. */
const MAX_STEPS = 5_000_000;

function sectionsOf(patch: string): Section[] | undefined {
  const lines = patch.replace(/\n$/, "").split("\n");
  if (patch.includes("\r") || lines.shift() !== "*** Begin Patch" || lines.pop() !== "*** End Patch") return undefined;
  const sections: Section[] = [];
  for (const line of lines) {
    // Codex trims a header, so one with white space around it could be read in two ways.
    if (/^\p{White_Space}+\*{3} |^(\*{3}|@@) .*\p{White_Space}$/su.test(line)) return undefined;
    const [, verb, path] = /^\*{3} (Add|Update|Delete) File: (.+)$/s.exec(line) ?? [];
    if (verb && path) sections.push({ verb, path, body: [] });
    else if (!sections.at(-1)?.body.push(line)) return undefined;
  }
  return sections;
}

function chunksOf(body: string[]): Chunk[] | undefined {
  const chunks: Chunk[] = [];
  for (const line of body) {
    const isHeader = /^@@( |$)/.test(line);
    if (isHeader || chunks.length === 0)
      chunks.push({ anchor: (isHeader && line.slice(3)) || undefined, removed: [], added: [] });
    if (isHeader) continue;
    const chunk = chunks.at(-1) as Chunk;
    const [sign = " "] = line;
    if (chunk.atEnd || !(" +-".includes(sign) || line === END_OF_FILE)) return undefined;
    if (line === END_OF_FILE) chunk.atEnd = true;
    if (sign === " " || sign === "-") chunk.removed.push(line.slice(1));
    if (sign === " " || sign === "+") chunk.added.push(line.slice(1));
  }
  return chunks.length > 0 && chunks.every(({ removed, added }) => removed.length + added.length) ? chunks : undefined;
}

/** Codex looks for an exact match, then ignores white space at the end, and then at both ends. */
function findAnchor(lines: string[], anchor: string, from: number): number | undefined {
  for (const loosen of [String, (line: string) => line.trimEnd(), (line: string) => line.trim()]) {
    const wanted = loosen(anchor);
    const at = lines.findIndex((line, index) => index >= from && loosen(line) === wanted);
    // Rust and JavaScript disagree on whether these two are white space.
    if (at >= 0) return loosen !== String && /[\u0085\uFEFF]/.test(anchor + lines.join("")) ? undefined : at;
  }
  return undefined;
}

/** The first place, at or after `from`, that holds exactly the chunk's old lines. */
function findChunk(lines: string[], { removed, atEnd }: Chunk, from: number): number | undefined {
  const start = atEnd ? Math.max(from, lines.length - removed.length) : from;
  const rest = `\n${lines.slice(start).join("\n")}\n`;
  const offset = start < lines.length ? rest.indexOf(`\n${removed.join("\n")}\n`) : -1;
  return offset < 0 ? undefined : start + rest.slice(0, offset).split("\n").length - 1;
}

function patched(before: string, body: string[]): string | undefined {
  const chunks = chunksOf(body);
  const eol = before.includes("\r\n") ? "\r\n" : "\n";
  const lines = before.split(eol);
  if (lines.at(-1) === "") lines.pop();
  if (!chunks || chunks.length * lines.length > MAX_STEPS || lines.some((line) => /[\r\n]/.test(line)))
    return undefined;

  const pieces: string[][] = [];
  const appended: string[][] = [];
  let copied = 0;
  let from = 0;
  for (const chunk of chunks) {
    if (chunk.anchor !== undefined) {
      const anchor = findAnchor(lines, chunk.anchor, from);
      if (anchor === undefined) return undefined;
      from = anchor + 1;
    }
    // With no old lines it goes at the end of the file, whatever its anchor.
    if (chunk.removed.length === 0) {
      appended.push(chunk.added);
      continue;
    }
    const at = findChunk(lines, chunk, from);
    if (at === undefined) return undefined;
    pieces.push(lines.slice(copied, at), chunk.added);
    from = at + chunk.removed.length;
    copied = from;
    // Codex may put what an earlier chunk appended in the middle of this one.
    if (appended.length > 0 && from === lines.length) return undefined;
  }
  return [...pieces, lines.slice(copied), ...appended].flatMap((piece) => piece.map((line) => line + eol)).join("");
}

const applyPatch: Editor = ({ command: patch, ...rest }, read) => {
  const sections = typeof patch === "string" ? sectionsOf(patch) : undefined;
  if (!sections || "moves" in rest) return undefined;
  const edits: FileEdit[] = [];
  const moves: string[] = [];
  for (const { verb, path, body } of sections) {
    const before = read(path);
    if (verb === "Add") {
      if (!body.every((line) => line.startsWith("+"))) return undefined;
      const after = body.map((line) => `${line.slice(1)}\n`).join("");
      edits.push({ path, type: before === undefined ? "create" : "overwrite", before, after });
      continue;
    }
    if (before === undefined) return undefined;
    if (verb === "Delete") {
      if (body.length > 0) return undefined;
      edits.push({ path, type: "delete", before });
      continue;
    }

    const target = /^\*{3} Move to: (.+)$/s.exec(body[0] ?? "")?.[1];
    const after = patched(before, target ? body.slice(1) : body);
    if (after === undefined) return undefined;
    const replaced = target && read(target);
    if (target) moves.push(`${JSON.stringify(path)} to ${JSON.stringify(target)}`);
    // As a deletion and a new file, a move would bury its few changed lines. That is needed only if it replaces a file.
    if (target && replaced !== undefined)
      edits.push({ path, type: "delete", before }, { path: target, type: "overwrite", before: replaced, after });
    else edits.push({ path, type: "edit", before, after });
  }
  return { edits, rest: moves.length > 0 ? { moves: moves.join("\n"), ...rest } : rest };
};

export const editors: Record<string, Editor> = { apply_patch: applyPatch };
