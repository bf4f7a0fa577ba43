import type { Word } from "./words.ts";

/**
 * The builtins, reserved words and preset aliases of bash, dash, ksh and zsh. The shell runs these without searching
 * PATH.
 */
const BUILTINS = new Set(
  `- . : [ alias autoload bg bind bindkey break builtin bye caller cd chdir command compadd comparguments compcall
   compctl compdescribe compfiles compgen compgroups complete compopt compquote compset comptags comptry compvalues
   continue declare dirs disable disown echo echotc echoti emulate enable end eval exec exit export false fc fg float
   foreach functions getln getopts hash help history integer jobs kill let limit local log logout mapfile nocorrect
   noglob popd print printf private pushd pushln pwd r read readarray readonly rehash repeat return run-help sched set
   setopt shift shopt source suspend test times trap true ttyctl type typeset ulimit umask unalias unfunction unhash
   unlimit unset unsetopt vared wait whence where which which-command zcompile zformat zle zmodload zparseopts
   zregexparse zstyle`.split(/\s+/),
);

export const isBuiltin = (name: string): boolean => BUILTINS.has(name);

// Where printf and test want a number, zsh and ksh take arithmetic, which can assign PATH or run a substitution.
const isNumber = (text = ""): boolean => /^[+-]?[\d.]*$/.test(text);

/** A conversion, an escape by character code, or any other escape. A `%` or `\` that starts none matches alone. */
const FORMAT_PIECE =
  /%%|%[\d.*$#'+ -]*[hlL]?[a-zA-Z]|\\(?:[0-7]{1,3}|x\p{AHex}{1,2}|u\p{AHex}{1,4}|U\p{AHex}{1,8}|[^%])|[%\\]/gu;

/** What a piece of a printf format does with the arguments. */
function readPiece(piece: string): "text" | "number" | "unknown" {
  if (/^%(%|[\d.-]*[sbqc])$/.test(piece)) return "text";
  if (piece.startsWith("%")) return /[sbqcdiouxXeEfFgGaA]$/.test(piece) ? "number" : "unknown";
  if (/^\\[^0-7xuU]$/u.test(piece)) return "text";
  // zsh decodes escapes before it looks for conversions, so `\u0025d` is `%d`.
  const code = /^\\\d/.test(piece) ? Number.parseInt(piece.slice(1), 8) % 256 : Number.parseInt(piece.slice(2), 16);
  return Number.isNaN(code) || code === "%".charCodeAt(0) ? "unknown" : "text";
}

function onlyPrints(words: string[]): boolean {
  const [format = "", ...values] = words[0] === "--" ? words.slice(1) : words;
  if (words[0] !== "--" && format.startsWith("-")) return false;
  const pieces = new Set(format.match(FORMAT_PIECE)?.map(readPiece));
  if (pieces.has("unknown")) return values.length === 0;
  return !pieces.has("number") || values.every((value) => isNumber(value));
}

function onlyTests(words: string[]): boolean {
  return words.every((word, at) => {
    if (/^-(eq|ne|[lg][te])$/.test(word)) return isNumber(words[at - 1]) && isNumber(words[at + 1]);
    if (word === "-t") return isNumber(words[at + 1]);
    // -v and -R name a variable, whose subscript is arithmetic. In zsh, other operators load modules, and =~ assigns.
    return /^-[a-zA-Z]/.test(word) ? /^-([a-hknoprsuwxzGLNOS]|ef|nt|ot)$/.test(word) : word !== "=~";
  });
}

/** Whether the builtin does no more than the program of the same name, so that an entry for the program covers it. */
export function actsAsProgram(name: string, args: Word[]): boolean {
  if (["echo", "pwd", "true", "false", "kill", "which", "log"].includes(name)) return true;
  if (args.some((word) => !word.literal)) return false;
  const words = args.map(({ value }) => value);
  return name === "printf" ? onlyPrints(words) : (name === "test" || name === "[") && onlyTests(words);
}
