// The parser reads bash, but the text may go to dash or zsh. This reads a word a second time, without the parser, and
// accepts only the forms in which none of the three can run a command or assign a variable.

export const EXPANSION_OPERATOR = "an expansion with an operator";

/** `$'…'`, `'…'`, `"…"` or one escaped character. A shell that lacks `$'…'` ends it at any quote, as this does. */
const QUOTING = /\$?'[^']*'|"(?:[^"\\]|\\.)*"|\\./gs;

/** In zsh a subscript or a modifier needs no braces: `$a[…]` and `$a:F…` do arithmetic, which can run commands. */
const NO_OPERATOR = String.raw`(?![\w[\u0080-\uffff]|:[a-zA-Z&])`;

const HARMLESS_DOLLAR = new RegExp(
  [
    String.raw`\$\{\w+\}`,
    String.raw`\$\w+${NO_OPERATOR}`,
    String.raw`\$[?!@*-](?![[]|:[a-zA-Z&])`,
    // zsh reads `$#` as the length of what follows, and `$$'…'` as a dollar sign and `$'…'`.
    String.raw`\$\$(?![[({']|:[a-zA-Z&])`,
    String.raw`\$#(?=$|[\s"\\/.,;)\]])`,
    // A dollar sign that is only text, as at the end of a regular expression.
    String.raw`\$(?=$|[ \t\n"\\/.,;:%&|<>)\]])`,
  ].join("|"),
  "g",
);

const hideEscapes = (text: string): string => text.replace(/\\./gs, (pair) => (pair === "\\\n" ? "" : "\\_"));

const hasOnlyPlainVariables = (text: string): boolean => !/[$`]/.test(text.replace(HARMLESS_DOLLAR, "_"));

/** Why text in double quotes or a here-document may do more than expand variables. Undefined if it cannot. */
export function obstacleInQuoted(text: string): string | undefined {
  // Here, `$'` starts no string.
  return hasOnlyPlainVariables(hideEscapes(text).replaceAll("'", " ")) ? undefined : EXPANSION_OPERATOR;
}

/** Why a word, as written, may do more than expand to text and file names. Undefined if it cannot. */
export function obstacleInWord(text: string): string | undefined {
  for (const [quoted] of text.matchAll(QUOTING)) {
    // bash and zsh read on past this quote, and dash takes what follows as code.
    if (quoted.startsWith("$") && quoted.endsWith("\\'")) return "an escaped quote in $'…'";
    if (quoted.startsWith('"') && obstacleInQuoted(quoted.slice(1, -1))) return EXPANSION_OPERATOR;
  }
  const unquoted = text.replace(QUOTING, (quoted) => (quoted.startsWith("\\") ? hideEscapes(quoted) : "''"));
  if (!hasOnlyPlainVariables(unquoted)) return EXPANSION_OPERATOR;

  // The parser keeps these inside braces and brackets. To zsh, `(e:…:)` is a glob qualifier, which runs its text.
  if (/[()]/.test(unquoted)) return "parentheses that are not quoted";
  if (/[ \t\n;&|<>"]/.test(unquoted) || unquoted.replaceAll("''", "").includes("'")) return "an ambiguous word";

  // zsh looks ahead after some characters, and loses the backslash: after `a}\`, the next line is a new command.
  const unbroken = text.replace(QUOTING, (quoted) => (quoted === "\\\n" ? quoted : "_"));
  if (/[^\w\n./,:-]\\\n/.test(unbroken)) return "a line break inside a word";
  // zsh drops it and bash keeps it, so the argument is not known.
  if (unbroken.endsWith("\\")) return "a backslash with nothing after it";

  // zsh calls a function to expand `~[…]`, even if braces or empty quotes stand between the two.
  const tilde = unquoted.search(/~(?![\w/])/);
  return tilde >= 0 && unquoted.includes("[", tilde) ? "a named directory in ~[…]" : undefined;
}
