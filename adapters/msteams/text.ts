const NO_BREAK_SPACE = "\u00a0";
const EM_SPACE = "\u2003";

/** The spaces that HTML drops: at either end of a line, and after another space. */
const COLLAPSING_SPACE = /(?<=^|[ \n]) | (?=\n|$)/g;

/**
 * Clients look for markup in each `TextRun` by itself, so text that is cut at these places has none. Escaping
 * cannot do this: only iOS reads Markdown in a run, and the other clients would show the backslashes.
 */
const CUTS = [
  // Emphasis needs two groups of delimiters in one run. An underscore inside a word is no delimiter.
  /(?<=\*)(?!\*)/,
  /(?<=_)(?!_)(?!(?<=[a-z\d]_)[a-z\d])/,
  // A link. The parser also recurses at each bracket, with no limit.
  /(?<=\[)/,
  // A list marker, which counts after a bracket or a number as well as at the start of a line.
  /(?<=[-+]|\d\.)(?= )/,
  // iOS drops this backslash even from a run with no other Markdown.
  /(?<=\\)(?=[*_])/,
  // Both phones decode entities such as `&amp;`.
  /(?<=&)(?=#?\w+;)/,
  // Every client expands `{{DATE(…)}}` and `{{TIME(…)}}`.
  /(?<=\{\{)(?=[a-z])/,
];
const CUT = new RegExp(CUTS.map(({ source }) => source).join("|"), "i");

/** The texts of consecutive `TextRun`s that every Teams client shows as exactly this text. */
export function literalRuns(text: string): string[] {
  // The desktop client lays runs out as HTML, where a tab collapses like a space.
  return text.replace(COLLAPSING_SPACE, NO_BREAK_SPACE).replaceAll("\t", EM_SPACE).split(CUT);
}
