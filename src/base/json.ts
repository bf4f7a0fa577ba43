import { readFileSync, statSync } from "node:fs";
import JSON5 from "json5";
import { describeFinding, type Finding } from "./finding.ts";
import { keyOf, type Path } from "./shape.ts";

// The one reader of the JSON and JSON5 that people write: the config, the approvals file and other programs' settings.
// JSON.parse and JSON5 give the values. Neither tells where a key is or that it came twice, so `outline` does.

const MAX_MIB = 16;
const MAX_DEPTH = 64;
const MAX_REPEATS_LISTED = 20;
const TOO_DEEP = `it is nested more than ${MAX_DEPTH} deep; remove the extra levels`;

export class JsonError extends Error {
  override readonly name = "JsonError";
  readonly findings: Finding[];

  constructor(findings: Finding[]) {
    super(findings.map(describeFinding).join("\n"));
    this.findings = findings;
  }
}

const unusable = (message: string): JsonError => new JsonError([{ key: "", message }]);

/** Where a value is in the text. */
export interface Span {
  start: number;
  end: number;
  members: Member[];
}

interface Member {
  key: string | number;
  /** Just past the bracket or comma before it. */
  from: number;
  /** Where its key starts, or its value in a list. */
  start: number;
  value: Span;
  comma?: number;
}

const GAP = /(?:\s+|\/\/.*|\/\*[\s\S]*?\*\/)*/y;
const TOKEN = /"(?:[^"\\]+|\\[\s\S])*"|'(?:[^'\\]+|\\[\s\S])*'|[^\s{}[\]:,/]+/y;

export function lineAt(text: string, offset: number): number {
  return text.slice(0, offset).split(/\r\n?|\n/).length;
}

/** The key that a token stands for, however it is quoted or escaped. */
function keyIn(token: string): string {
  if (token.includes("\\")) return Object.keys(JSON5.parse(`{${token}:0}`)).join();
  return token[0] === '"' || token[0] === "'" ? token.slice(1, -1) : token;
}

/** Finds each value in text whose syntax is right. It refuses a repeated key, and nesting past the limit. */
function outline(text: string): Span {
  const path: Path[number][] = [];
  const repeats: Finding[] = [];

  function skip(pattern: RegExp, at: number): number {
    pattern.lastIndex = at;
    pattern.test(text);
    return pattern.lastIndex;
  }

  function noteRepeat(first: number, second: number): void {
    if (repeats.length === MAX_REPEATS_LISTED) return;
    const lines = `on line ${lineAt(text, first)} and on line ${lineAt(text, second)}`;
    repeats.push({ key: keyOf(path), message: `it is given twice, ${lines}; merge the two, or remove one` });
  }

  function valueAt(start: number): Span {
    const members: Member[] = [];
    if (text[start] !== "{" && text[start] !== "[") return { start, end: skip(TOKEN, start), members };
    if (path.length === MAX_DEPTH) throw unusable(`line ${lineAt(text, start)}: ${TOO_DEEP}`);

    const keyStarts = text[start] === "{" ? new Map<string, number>() : undefined;
    for (let from = start + 1; ; ) {
      const first = skip(GAP, from);
      if (text[first] === "}" || text[first] === "]") return { start, end: first + 1, members };
      const keyEnd = keyStarts ? skip(TOKEN, first) : first;
      const key = keyStarts ? keyIn(text.slice(first, keyEnd)) : members.length;
      path.push(key);
      if (typeof key === "string") {
        const earlier = keyStarts?.get(key);
        if (earlier === undefined) keyStarts?.set(key, first);
        else noteRepeat(earlier, first);
      }
      const value = valueAt(keyStarts ? skip(GAP, skip(GAP, keyEnd) + 1) : first);
      path.pop();
      const next = skip(GAP, value.end);
      const comma = text[next] === "," ? next : undefined;
      members.push({ key, from, start: first, value, comma });
      from = comma === undefined ? value.end : comma + 1;
    }
  }

  const root = valueAt(skip(GAP, 0));
  if (repeats.length > 0) throw new JsonError(repeats);
  return root;
}

function howToFix(fault: string): string {
  if (/'[“”‘’]'/.test(fault)) return "use straight quotes";
  if (/'(\uFFFD|\\0)'/.test(fault)) return "save the file as UTF-8";
  if (fault.includes("'`'")) return "remove the backticks of a code fence, and put text in straight quotes";
  if (fault.includes("invalid end")) return "the file is empty or a bracket is not closed";
  return "look there for a missing comma, quote or bracket";
}

/** Tries `JSON.parse` first. JSON5 accepts comments and names the line of an error, but is slow on a long allowlist. */
function parseValue(text: string): { content: unknown; isJson: boolean } {
  try {
    return { content: JSON.parse(text), isJson: true };
  } catch {
    try {
      return { content: JSON5.parse(text), isJson: false };
    } catch (error) {
      const fault = (error as Error).message.replace(/^JSON5: (.*) at (\d+):(\d+)$/, "line $2: $1 at column $3");
      throw unusable(`${fault}; ${howToFix(fault)}`);
    }
  }
}

export function checkSize(bytes: number): void {
  if (bytes > MAX_MIB * 2 ** 20) throw unusable(`it is larger than ${MAX_MIB} MiB; remove what is no longer needed`);
}

function isTooDeep(value: unknown, depth: number): boolean {
  if (typeof value !== "object" || value === null) return false;
  if (depth === MAX_DEPTH) return true;
  for (const inner of Object.values(value)) if (typeof inner === "object" && isTooDeep(inner, depth + 1)) return true;
  return false;
}

/** Applies the depth limit to an object that a program built. A circular object exceeds it too. */
export function depthFindings(content: object | null): Finding[] {
  return Object.entries(content ?? {}).flatMap(([key, value]) =>
    isTooDeep(value, 1) ? { key, message: TOO_DEEP } : [],
  );
}

const colonsIn = (text: string): number => text.length - text.replaceAll(":", "").length;

/** Parsing drops a repeated key with its colon. So JSON repeats no key if its value has as many colons as its text. */
function isPlainlySound(json: string, content: unknown): boolean {
  return !/\\u003a/i.test(json) && !isTooDeep(content, 0) && colonsIn(json) === colonsIn(JSON.stringify(content));
}

/** Throws a `JsonError` for text that is damaged, ambiguous or past a limit. `root` is slow for a long text. */
export function parseJson(text: string): { content: unknown; readonly root: Span } {
  checkSize(Buffer.byteLength(text));
  const { content, isJson } = parseValue(text);
  let root = isJson && isPlainlySound(text, content) ? undefined : outline(text);
  return {
    content,
    get root(): Span {
      root ??= outline(text);
      return root;
    },
  };
}

/** A file past the size limit is refused before it is read. */
export function readJsonText(path: string): string {
  checkSize(statSync(path).size);
  return readFileSync(path, "utf8");
}
