import { mask } from "../../base/mask.ts";

// A diff takes lines from the file that the agent never sent. These tests keep the likely secrets among them at home.

const NAME = String.raw`(?:pass(?:word|wd|phrase)|secret|token|credential|(?:api|access|private)[_-]?key)\w{0,20}`;
/** A quoted value, or a bare one that ends its line as in YAML. `token: string;` and `token = next()` are code. */
const SETTING = new RegExp(
  String.raw`${NAME}["']?\s{0,40}(?:=>|:=|[:=])\s{0,40}(?:["'][^"']{4}|[^\s()"']{4,512}(?<![;,{\[])\s{0,40}(?:#|$))`,
  "i",
);

export const holdsPrivateKey = (text: string): boolean => /-----BEGIN [A-Z ]{0,40}PRIVATE KEY/.test(text);

const stringsIn = (value: unknown): string[] =>
  typeof value === "string" ? [value] : Object.values(value ?? {}).flatMap(stringsIn);

/** Returns a test for a line of a file: whether it looks like a secret, and the tool's input does not hold it anyway. */
export function secretBeyond(input: object): (line: string) => boolean {
  const lines = stringsIn(input).flatMap((text) => text.split("\n"));
  // In a patch, a line has a sign before it.
  const sent = new Set(lines.flatMap((line) => [line.trim(), line.replace(/^[+-]/, "").trim()]));
  return (line) => !sent.has(line.trim()) && (SETTING.test(line) || mask(line) !== line);
}
