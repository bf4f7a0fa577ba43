// What is known of a word before the shell runs: its text, with a control character for each stretch that is not known.

/** Any text, such as the content of a file. */
export const ANY = "\0";
/** Digits. */
export const NUMBER = "\x01";
/** An id, a date or a branch: it has no blank, no leading dash and no `..`. */
export const NAME = "\x02";
/** A relative path that `find` or the like has listed. */
export const FOUND = "\x03";
/** An unquoted `*`, and an unquoted `?` or `[…]`. Neither is left once a word is expanded. */
export const STAR = "\x04";
export const ONE = "\x05";

const MARKS = new RegExp(`[${ANY}-${ONE}]`, "g");
const NUMERIC = new RegExp(`^-?[\\d${NUMBER}]*$`);

export interface Value {
  text: string;
  /** As the command spells it. */
  shown: string;
  /** Whether an unknown stretch is unquoted, so that it may become several words. */
  splits?: boolean;
  /** The secret variable that it holds. */
  secret?: string | undefined;
}

export const known = (text: string): Value => ({ text, shown: text });
export const isKnown = (text: string): boolean => text.search(MARKS) < 0;
export const isNumeric = (text: string): boolean => NUMERIC.test(text);
export const replaceMarks = (text: string, by: string): string => text.replace(MARKS, by);
export const mayBeFlag = ({ text, splits }: Value): boolean => text.startsWith(ANY) || splits === true;
export const listOf = (text = ""): string[] => text.split(/\s+/).filter(Boolean);

/** Whether the text fits a pattern in which `star` is any text and ONE is any character. It never backtracks far. */
export function fits(pattern: string, text: string, star = "*"): boolean {
  let [at, next, lastStar, retry] = [0, 0, -1, 0];
  while (at < text.length) {
    if (pattern[next] === star) [lastStar, retry] = [next++, at];
    else if (pattern[next] === text[at] || pattern[next] === ONE) [at, next] = [at + 1, next + 1];
    else if (lastStar >= 0) [at, next] = [++retry, lastStar + 1];
    else return false;
  }
  while (pattern[next] === star) next++;
  return next === pattern.length;
}
