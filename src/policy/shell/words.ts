import type { Word as ShellWord, WordPart } from "unbash";

export interface Word {
  /** What the program receives if the word is literal, else the word as written. */
  value: string;
  literal: boolean;
  /** Set when only a leading `~/` keeps the word from being literal: what follows the tilde. */
  underHome?: string;
}

export const literal = (value: string): Word => ({ value, literal: true });

const unescaped = (text: string): string => text.replace(/\\./gs, (pair) => (pair === "\\\n" ? "" : "_"));

/** The word's unquoted characters, with `_` for each quoted stretch. Undefined if it holds an expansion. */
function unquotedIn(word: ShellWord): string | undefined {
  const pieces = word.parts?.map((part: WordPart) => {
    if (part.type === "Literal") return unescaped(part.text);
    // zsh drops empty quotes first, and so expands `""~` and `""=ls`.
    if (/^(''|"(\\\n)*")$/.test(part.text)) return "";
    if (part.type === "SingleQuoted") return "_";
    const plain = part.type === "DoubleQuoted" && part.parts.every(({ type }) => type === "Literal");
    return plain ? "_" : undefined;
  }) ?? [unescaped(word.text)];
  return pieces.includes(undefined) ? undefined : pieces.join("");
}

/** The parser marks globs and braces too, but a word that it passed over must not count as literal. */
function mayExpand(unquoted: string): boolean {
  const opened = (open: string, close: string): boolean =>
    unquoted.includes(open) && unquoted.lastIndexOf(close) > unquoted.indexOf(open);
  const braces = opened("{", "}") && /,|\.\./.test(unquoted);
  return braces || opened("[", "]") || /[*?]|\$.|(^|[=:])~|^=./s.test(unquoted);
}

export function readWord(word: ShellWord): Word {
  const unquoted = unquotedIn(word);
  if (unquoted !== undefined && !mayExpand(unquoted)) return literal(word.value);
  const underHome = unquoted !== undefined && /^~(\/|$)/.test(word.text) && !mayExpand(unquoted.slice(1));
  return { value: word.text, literal: false, ...(underHome && { underHome: word.value.slice(1) }) };
}

/** The path that a word names, if that is known before the shell runs. */
export function pathIn(word: Word, home: string | undefined): string | undefined {
  if (word.literal) return word.value;
  return home && word.underHome !== undefined ? home + word.underHome : undefined;
}

export function quote(value: string): string {
  return /^(?!=.)[\w@%+=:,./-]+$/.test(value) ? value : `'${value.replaceAll("'", "'\\''")}'`;
}

export function showWords(words: Word[]): string {
  return words.map((word) => (word.literal ? quote(word.value) : word.value)).join(" ");
}
