// Works out what a word becomes, and reads the commands that it substitutes.

import type { ParameterExpansionPart, Word, WordPart } from "unbash";
import { obstacleInQuoted, obstacleInWord } from "../shell/plain-word.ts";
import type { Call } from "./call.ts";
import { asWritten, isGlob, matchGlob } from "./globs.ts";
import { isSecretVariable } from "./sensitive.ts";
import { ANY, FOUND, isKnown, isNumeric, NAME, NUMBER, ONE, replaceMarks, STAR, type Value } from "./values.ts";

const MAX_BRACE_WORDS = 256;
const MAX_VALUE_LENGTH = 100_000;
/** Stands between two words while one written word is expanded. A word that holds it is refused. */
const BREAK = "\x06";
/** In zsh, `$a:h` changes the value. With one of `fFgwW` it may do arithmetic, and is left to be refused. */
const ZSH_MODIFIER = /^:[aAcehlpPqQrsStux&]/;

/** One word while it is being expanded. */
interface Expansion extends Omit<Value, "text"> {
  call: Call;
}

const unquote = (text: string): string => text.replace(/\\(.)/gs, (_, next) => (next === "\n" ? "" : next));
const markGlobs = (text: string): string => text.replaceAll("*", STAR).replace(/\?|\[[^\]/]{1,64}\]/g, ONE);

function variable(name: string, word: Expansion): string {
  const { scope, reader } = word.call;
  const value = scope.variables.get(name);
  word.secret ??= value ? value.secret : isSecretVariable(name) ? `$${name}` : undefined;
  if (value) return value.text;
  if (name === "HOME") return reader.places.home;
  if (name === "TMPDIR") return reader.places.tmpdir;
  if (name === "PWD") return word.call.part.cwd ?? ANY;
  if (/^(USER|LOGNAME|HOSTNAME|OSTYPE)$/.test(name)) return NAME;
  return /^([?$!#]|RANDOM|SECONDS|LINENO|E?UID|PPID)$/.test(name) ? NUMBER : ANY;
}

/** A shell evaluates a variable's value as arithmetic too, and a subscript in that can run a command. */
export function isPlainArithmetic(text: string, call: Call): boolean {
  const names = text.match(/(?<!\w)[A-Za-z_]\w*|(?<=\$\{?)\d+/g) ?? [];
  const plain = /^[\w\s+\-*/%()<>=!&|^?:,]*$/.test(text.replace(/\$\{\w+\}|\$[\w?#]/g, "0"));
  const assigns = /(?<![=!<>])=(?!=)|<<=|>>=|\+\+|--/.test(text);
  return plain && !assigns && names.every((name) => isNumeric(variable(name, { call, shown: "" })));
}

function parameter(part: ParameterExpansionPart, word: Expansion): string {
  const { operation, prefix, index } = part;
  const hidden = (): string => {
    word.call.addHidden(part.text);
    return ANY;
  };
  if (prefix === "!" || !/^(\w+|[?$!#@*])$/.test(part.parameter) || (index && !/^(\d+|[@*])$/.test(index.text)))
    return hidden();
  // Its length, and whether it is set, give away no secret.
  const reveals = !prefix && !operation?.operator.endsWith("+");
  const found = variable(part.parameter, reveals ? word : { ...word });
  const value = index ? (part.parameter === "PIPESTATUS" ? NUMBER : ANY) : found;
  if (!operation) return prefix ? NUMBER : value;

  const operand = (inner: Word): string => {
    // The shells disagree about quotes and brackets here.
    if (/['(]/.test(inner.text.replace(/^\$\(.*\)$/s, ""))) hidden();
    return piecesOf(inner, word, true).join("");
  };
  if (operation.type === "Default" && !operation.operator.endsWith("=")) {
    const fallback = operand(operation.operand);
    if (operation.operator !== ":-" || value.includes(ANY) || fallback.startsWith("~")) return ANY;
    return value || fallback;
  }
  if (operation.type === "Remove") {
    const pattern = operand(operation.operand);
    if (!isKnown(value) || operation.operator !== "%") return ANY;
    if (pattern === ".*") return value.replace(/\.[^.]*$/, "");
    if (!/^[\w./-]+$/.test(pattern)) return ANY;
    return value.endsWith(pattern) ? value.slice(0, -pattern.length) : value;
  }
  if (operation.type === "Replace") for (const inner of [operation.pattern, operation.replacement]) operand(inner);
  else if (!/^\$\{\w+(:\d+(:\d+)?|\^\^?|,,?)\}$/.test(part.text)) hidden();
  return ANY;
}

/** What an expansion gives, before it is split. */
function substituted(part: WordPart, word: Expansion): string {
  const { call } = word;
  if (part.type === "SimpleExpansion") return variable(part.text.slice(1), word);
  if (part.type === "ParameterExpansion") return parameter(part, word);
  if (part.type === "ArithmeticExpansion" && isPlainArithmetic(part.text.slice(3, -2), call)) return NUMBER;
  if ((part.type === "CommandExpansion" || part.type === "ProcessSubstitution") && part.script) {
    // `${ …; }` runs in the shell itself, and the shells read a backslash in backticks differently.
    if (part.text.startsWith("${") || (part.text.startsWith("`") && part.text.includes("\\")))
      call.addHidden(part.text);
    const { output = ANY } = call.reader.readScript(part.script, call.scope);
    return part.type === "CommandExpansion" ? output.replace(/(?<!\n)\n+$/, "") : "/dev/stdin";
  }
  call.addHidden(part.text);
  return ANY;
}

/** What becomes of an expansion that is not in quotes. */
function split(text: string, part: WordPart, word: Expansion): string {
  const { reader } = word.call;
  word.splits ||= text.includes(ANY);
  if (part.type === "CommandExpansion" && text.includes(FOUND)) return text + BREAK + text;
  if (!/[ \t\n*?[]/.test(text)) return text;
  reader.shellsDiffer = true;
  if (reader.shell === "zsh" && part.type !== "CommandExpansion") return text;
  return (reader.shell === "bash" ? markGlobs(text) : text).replace(/[ \t\n]+/g, BREAK);
}

function braces(text: string, word: Expansion): string[] {
  const [, from, to] = /^\{(\d{1,9})\.\.(\d{1,9})\}$/.exec(text) ?? [];
  if (from && to) return [NUMBER];
  if (/^\{[^{}$`'"\\~]*\}$/.test(text) && text.includes(",")) return text.slice(1, -1).split(",").map(markGlobs);
  word.call.addHidden(text);
  return [ANY];
}

/** The texts that the parts make: more than one only if there are braces. */
function joinParts(parts: readonly WordPart[], word: Expansion, quoted: boolean): string[] {
  let texts = [""];
  for (const [at, part] of parts.entries()) {
    let pieces: string[];
    if (part.type === "Literal" || part.type === "SingleQuoted") pieces = [part.value];
    else if (part.type === "AnsiCQuoted") pieces = [/\\[^ntr\\]/.test(part.text) ? ANY : part.value];
    else if (part.type === "DoubleQuoted") pieces = joinParts(part.parts, word, true);
    else if (part.type === "Glob")
      pieces = [quoted ? part.text : part.kind === "star" ? STAR.repeat(part.text.length) : ONE];
    else if (part.type === "BraceExpansion") pieces = quoted ? [ANY] : braces(part.text, word);
    else {
      const modified = part.type === "SimpleExpansion" && ZSH_MODIFIER.test(parts[at + 1]?.text ?? "");
      const text = word.call.reader.nested(() => substituted(part, word)) + (modified ? ANY : "");
      word.splits ||= /^\$(@|\{@|\{\w+\[@)/.test(part.text);
      pieces = [quoted ? text : split(text, part, word)];
    }
    texts = texts.flatMap((text) => pieces.map((piece) => text + piece));
    word.call.reader.spend((texts.length * (1 + (texts[0]?.length ?? 0) / 1000)) / 10);
    if (texts.length > MAX_BRACE_WORDS) throw new RangeError();
  }
  return texts.map((text) => (text.length > MAX_VALUE_LENGTH ? ANY : text));
}

function piecesOf({ parts, text }: Word, word: Expansion, quoted: boolean): string[] {
  return parts ? joinParts(parts, word, quoted) : [unquote(text)];
}

/** The text with a plain variable in place of each expansion that has been read, so that the rest can be checked. */
function skeleton(parts: readonly WordPart[]): string {
  const pieces = parts.map((part, at) => {
    if (part.type === "DoubleQuoted") return `"${skeleton(part.parts)}"`;
    if (part.type === "SimpleExpansion")
      return /^(\[|:[fFgwW])/.test(parts[at + 1]?.text ?? "") || part.text === "$#" ? part.text : "${x}";
    return /^(Parameter|Command|Arithmetic)Expansion$|^ProcessSubstitution$/.test(part.type) ? "${x}" : part.text;
  });
  return pieces.join("");
}

function expandTilde(text: string, written: string, call: Call): string {
  if (/^~(\/|$)/.test(written)) return call.reader.places.home + text.slice(1);
  // `~name` is someone's home, and in zsh `=name` is a program's path. zsh drops empty quotes first.
  return /^(''|""|\{,?)*(~|=[^=])/.test(written) && /^[~=]./.test(text) ? ANY + text.slice(1) : text;
}

function expand(written: Word, call: Call, quoted: boolean): Value[] {
  const word: Expansion = { call, shown: written.text };
  const texts = piecesOf(written, word, quoted);
  const marked = !isKnown(written.text) || written.text.includes(BREAK);
  if (marked || obstacleInWord(written.parts ? skeleton(written.parts) : written.text))
    call.addHidden(replaceMarks(written.text, "?"));
  const { shown, splits, secret } = word;
  return texts.map((text) => ({ text: expandTilde(text, shown, call), shown, splits, secret }));
}

/** A word that is neither split nor matched against files, such as the value of an assignment. */
export function expandText(written: Word, call: Call): Value {
  return { text: ANY, shown: written.text, ...expand(written, call, true)[0], splits: false };
}

export function expandHereDocument(text: string, parts: readonly WordPart[] | undefined, call: Call): Value {
  const word: Expansion = { call, shown: "<<" };
  const [expanded = ANY] = parts ? joinParts(parts, word, true) : [text];
  if (obstacleInQuoted(parts ? skeleton(parts) : text)) call.addHidden("<<");
  return { text: text.includes("\\") ? ANY : expanded, shown: word.shown, secret: word.secret };
}

/** The words that a written word becomes, with its globs not yet matched. */
export function expandWord(written: Word, call: Call): Value[] {
  const keepsEmpty = /['"]/.test(written.text);
  return expand(written, call, false).flatMap((value) =>
    value.text.split(BREAK).flatMap((text) => (text || keepsEmpty ? [{ ...value, text }] : [])),
  );
}

export function matchGlobs(words: Value[], { scope, reader }: Call): Value[] {
  return words.flatMap((word) => {
    if (!isGlob(word.text)) return [word];
    if (word.text.includes(ANY)) return [{ ...word, text: asWritten(word.text) }];
    const paths = new Set(scope.folders.flatMap((folder) => matchGlob(word.text, folder, reader.places)));
    return [...paths].map((text) => ({ ...word, text }));
  });
}
