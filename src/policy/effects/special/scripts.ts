// sed, awk, jq and yq: a script that only transforms text is harmless, and any other is inline code.

import type { Arguments } from "../apply-row.ts";
import type { Call } from "../call.ts";
import { isSecretVariable } from "../sensitive.ts";
import { isKnown, NUMBER, type Value } from "../values.ts";

const MAX_SCRIPT_LENGTH = 20_000;

/** The place after the delimiter that ends a pattern or a replacement, or -1. */
function skipDelimited(script: string, from: number, delimiter: string, isPattern: boolean): number {
  for (let at = from; at < script.length; at++) {
    if (script[at] === delimiter) return at + 1;
    if (script[at] === "\\") at++;
    else if (script[at] === "[" && isPattern) {
      const bracket = /^\[\^?\]?(\[:\w+:\]|[^\]\n])*\]/.exec(script.slice(at, at + 200))?.[0];
      if (!bracket) return -1;
      at += bracket.length - 1;
    }
  }
  return -1;
}

/** Whether a sed script has none of the commands that run a program or use another file. */
function sedOnlyTransforms(script: string): boolean {
  let at = 0;
  const take = (pattern: RegExp): string | undefined => {
    pattern.lastIndex = at;
    const found = pattern.exec(script)?.[0];
    at += found?.length ?? 0;
    return found;
  };
  const delimited = (delimiter: string, isPattern: boolean): boolean => {
    at = skipDelimited(script, at, delimiter, isPattern);
    return at >= 0;
  };
  while (at < script.length) {
    if (take(/[\s;{}!,$+~\d]+|[pPdDnNgGhHxlqQz=IM]|#[^\n]*|[:btT] *\w*|[aic](\\.|[^\\\n])*/sy)) continue;
    const opening = take(/\/|[\\sy][^\\\n[\]]/y);
    const delimiter = opening?.at(-1);
    if (!opening || !delimiter || !delimited(delimiter, !opening.startsWith("y"))) return false;
    if (/^[sy]/.test(opening) && !(delimited(delimiter, false) && take(/[gpiImM\d]*(?=[\s;}]|$)/y) !== undefined))
      return false;
  }
  return true;
}

const valuesOf = ({ given }: Arguments, names: RegExp): Value[] =>
  given.filter(({ name }) => names.test(name)).flatMap(({ values }) => values);

function isReadable(script: string): boolean {
  return isKnown(script) && script.length <= MAX_SCRIPT_LENGTH;
}

export function judgeSed(call: Call, args: Arguments): void {
  const inPlace = args.given.find(({ name }) => /^(-i|--in-place)$/.test(name));
  const operands = [...args.operands];
  // BSD's -i takes its suffix as the next word.
  const apart =
    inPlace?.values.length === 0 && /^(\.\w+)?$/.test(operands[0]?.text ?? "-") ? operands.shift() : undefined;
  const suffix = (inPlace?.values[0] ?? apart)?.text ?? "";
  if (!/^[\w.~-]*$/.test(suffix)) call.addHidden(`-i${suffix}`);
  const given = valuesOf(args, /^(-e|--expression)$/);
  // GNU's sed takes that word for a file.
  if (apart?.text && given.length > 0) operands.push(apart);
  for (const { text, shown } of given.length > 0 ? given : operands.splice(0, 1)) {
    const script = text.replaceAll(NUMBER, "1");
    if (!isReadable(script) || !sedOnlyTransforms(script)) call.addInline(shown);
  }
  for (const file of operands) {
    call.usePath(inPlace ? "write" : "read", file);
    // It puts a new file in the place of a link, and of the backup.
    if (inPlace) for (const text of [file.text, file.text + suffix]) call.usePath("move", { ...file, text });
  }
}

/** A `>` or `|` after `print` may redirect. Strings, and comparisons in brackets, are set aside first. */
function awkOnlyTransforms(script: string): boolean {
  if (/system|getline|ARGV|SYMTAB|@(load|include|[\w]+\s*\()|\\\n/.test(script)) return false;
  // A quote in a pattern or a comment would put the strings out of step.
  const token = /"(\\.|[^"\\\n])*"|(?<=(^|[~(,{};!&|\n])\s{0,9})\/(\\.|\[[^\]/\n]{0,40}\]|[^/\\\n[])+\//g;
  const bare = script.replace(token, "S");
  const code = /["#]|\/[^/]*\//.test(bare) ? script : bare;
  if (code.replaceAll("||", "").includes("|")) return false;
  if (code === script && /["#]/.test(script)) return !script.includes(">");
  return code.split(/[;{}]/).every((statement) => {
    const start = statement.indexOf("print");
    return (
      start < 0 ||
      !statement
        .slice(start)
        .replace(/\([^()]*\)/g, "")
        .includes(">")
    );
  });
}

export function judgeAwk(call: Call, { operands: [script, ...files] }: Arguments): void {
  const text = script?.text.replaceAll(NUMBER, "1") ?? "";
  if (!isReadable(text) || !awkOnlyTransforms(text)) call.addInline(script?.shown);
  if (text.includes("ENVIRON")) call.add("secret", "ENVIRON");
  for (const file of files) if (!/^\w+=/.test(file.text)) call.usePath("read", file);
}

export function judgeJq(call: Call, { operands: [filter] }: Arguments): void {
  if (!filter) return;
  if (!isKnown(filter.text.replaceAll(NUMBER, ""))) call.add("unknown", filter.shown);
  for (const [words, name] of filter.text.matchAll(/(?:\$ENV|(?<![\w.$"-])env)\b(?!\s*:)(?:\.(\w+))?/g))
    if (!name || isSecretVariable(name)) call.add("secret", words);
}

/** Two programs have this name. One takes jq's filters, and the other's can also load files and start programs. */
export function judgeYq(call: Call, args: Arguments): void {
  const operands = args.operands.slice(/^(e|ea|eval|eval-all)$/.test(args.operands[0]?.text ?? "") ? 1 : 0);
  const [filter] = operands;
  if (!filter) return;
  judgeJq(call, { ...args, operands });
  if (/(?<![\w.$-])((str)?load\w*|eval|system)\b/.test(filter.text) || !isKnown(filter.text))
    call.addInline(filter.shown);
  if (/strenv|envsubst/.test(filter.text)) call.add("secret", filter.shown);
  const inPlace = args.given.some(({ name }) => /^(-i|--in-?place)$/.test(name));
  // The filter may be left out, and then the first operand is a file.
  const isFile = operands.length === 1 || /^[~/]|\.(ya?ml|json|toml|xml)$/.test(filter.text);
  for (const file of operands.slice(isFile ? 0 : 1)) call.usePath(inPlace ? "write" : "read", file);
}
