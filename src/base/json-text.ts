import { isDeepStrictEqual } from "node:util";
import { describeFinding } from "./finding.ts";
import { checkSize, JsonError, lineAt, parseJson, type Span } from "./json.ts";
import { isObject, keyOf, type Path, type Shape } from "./shape.ts";

// Finds and changes values in JSON or JSON5 text that parses, leaving the comments and layout around them alone.

const MAX_FAULTS_LISTED = 20;

/** The line of the value at a path. */
export function lineOf(text: string, path: Path, root: Span = parseJson(text).root): number {
  const found = path.reduce((span, step) => span.members.find(({ key }) => key === step)?.value ?? span, root);
  return lineAt(text, found.start);
}

/** Parses the text and checks it against the shape. If either fails, the error names the lines at fault. */
export function readJson(text: string, shape: Shape, unusable: (faults: string[]) => Error): unknown {
  try {
    const parsed = parseJson(text);
    const { content } = parsed;
    const faults = shape(content, []).slice(0, MAX_FAULTS_LISTED);
    if (faults.length === 0) return content;
    throw unusable(
      faults.map(({ path, message }) => `line ${lineOf(text, path, parsed.root)}: ${keyOf(path) || "it"} ${message}`),
    );
  } catch (error) {
    throw error instanceof JsonError ? unusable(error.findings.map(describeFinding)) : error;
  }
}

interface Layout {
  text: string;
  newline: string;
  step: string;
  /** Whether the file leaves its keys unquoted. */
  bare: boolean;
}

function print(value: unknown, indent: string, { newline, step, bare }: Layout): string {
  const printed = JSON.stringify(value, null, step).replaceAll("\n", newline + indent);
  return bare ? printed.replace(/^(\s*)"([A-Za-z]\w*)":/gm, "$1$2:") : printed;
}

function indentAt(text: string, at: number): string {
  return /^[ \t]*/.exec(text.slice(text.lastIndexOf("\n", at) + 1, at))?.[0] ?? "";
}

/**
 * Maps each key of the old value to its key in the new one. If a list shrank, the items that remain are matched by
 * content.
 */
function successors(before: object, after: object): Map<string, string> {
  if (!Array.isArray(before) || !Array.isArray(after) || after.length >= before.length) {
    return new Map(Object.keys(before).flatMap((key) => (Object.hasOwn(after, key) ? [[key, key] as const] : [])));
  }
  const kept = new Map<string, string>();
  for (const [index, item] of before.entries()) {
    if (kept.size < after.length && isDeepStrictEqual(item, after[kept.size])) kept.set(`${index}`, `${kept.size}`);
  }
  return kept;
}

function render(node: Span, before: unknown, after: unknown, layout: Layout): string {
  const { text, newline } = layout;
  if (isDeepStrictEqual(before, after)) return text.slice(node.start, node.end);
  const indent = indentAt(text, node.start);
  const alike = (isObject(before) && isObject(after)) || (Array.isArray(before) && Array.isArray(after));
  if (!alike) return print(after, indent, layout);

  const [old, now] = [before, after] as [Record<string, unknown>, Record<string, unknown>];
  const kept = successors(old, now);
  const survivors = new Set(kept.values());
  const added = Object.keys(now).filter((key) => !survivors.has(key));
  const last = node.members.at(-1);
  const staying = node.members.filter(({ key }) => kept.has(`${key}`));
  const trailingComma = last?.comma !== undefined;

  let body = "";
  let inComment = false;
  const append = (more: string): void => {
    body += inComment && !/^\r?\n/.test(more) ? newline + more : more;
    inComment = false;
  };
  for (const member of node.members) {
    const { key, from, start, value, comma } = member;
    const successor = kept.get(`${key}`);
    if (successor === undefined) {
      // Keep the text before a removed member: it may be a comment that ends the previous line.
      const gap = text.slice(from, start).trimEnd();
      if (gap) append(gap);
      inComment ||= /\/\/.*$/.test(gap);
      continue;
    }
    append(text.slice(from, value.start));
    body += render(value, old[key], now[successor], layout);
    body += text.slice(value.end, comma ?? value.end);
    if (member !== staying.at(-1) || added.length > 0 || trailingComma) body += ",";
  }

  let tail = text.slice(
    last ? (last.comma === undefined ? last.value.end : last.comma + 1) : node.start + 1,
    node.end - 1,
  );
  if (added.length > 0) {
    const ownLine = last && text.slice(last.from, last.start).includes("\n");
    const inner = ownLine ? indentAt(text, last.start) : indent + layout.step;
    const lines = added.map((key) => {
      const name = layout.bare && /^[A-Za-z]\w*$/.test(key) ? key : JSON.stringify(key);
      return `${newline}${inner}${Array.isArray(after) ? "" : `${name}: `}${print(now[key], inner, layout)}`;
    });
    tail = `${tail.trimEnd()}${lines.join(",")}${trailingComma ? "," : ""}${newline}${indent}`;
  }
  append(tail);
  return `${text[node.start]}${body}${text[node.end - 1]}`;
}

/** Edits the text as little as possible so that it parses to `after`. */
export function patchJson(text: string, after: unknown): string {
  const { content, root } = parseJson(text);
  const first = root.members[0];
  const layout: Layout = {
    text,
    newline: text.includes("\r\n") ? "\r\n" : "\n",
    step: (first && indentAt(text, first.start)) || "  ",
    bare: typeof first?.key === "string" && text[first.start] !== '"',
  };
  const patched = text.slice(0, root.start) + render(root, content, after, layout) + text.slice(root.end);
  checkSize(Buffer.byteLength(patched));
  return patched;
}
