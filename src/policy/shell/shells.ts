import type { Word } from "./words.ts";

/** Shells whose `-c` text can be read as bash. */
export const isPosixShell = (name: string): boolean =>
  /^(r?bash|dash|ash|hush|sh|m?ksh(93)?|zsh)(-?[\d.]+)?$/.test(name);

export const isShell = (name: string): boolean =>
  isPosixShell(name) || /^(fish|t?csh|nu|elvish|xonsh|pwsh)$/.test(name);

export type ShellCall = { login: boolean; interactive: boolean } & (
  | { runs: "text" | "script"; word: Word }
  | { runs: "input" | "nothing" | "unknown" }
);

/** What a shell is asked to do. Any option that could change how it parses its text makes the result `unknown`. */
export function readShellCall(args: Word[], stdinRedirected: boolean): ShellCall {
  const letters = new Set<string>();
  let known = true;
  let at = 0;
  for (let word = args[at]; word?.literal && /^[-+]/.test(word.value); word = args[at]) {
    const option = word.value;
    at++;
    if (option === "--" || option === "-") break;
    if (/^--(help|version)$/.test(option) && args.length === 1)
      return { runs: "nothing", login: false, interactive: false };
    if (option === "--login") letters.add("l");
    else if (option === "--interactive") letters.add("i");
    else if (/^[-+][A-Za-z]+$/.test(option)) {
      for (const letter of option.slice(1)) letters.add(letter);
      known &&= /^-[cilseuxvf]*o?$/.test(option);
      if (/[oO]/.test(option)) known = /^(pipefail|errexit|nounset)$/.test(args[at++]?.value ?? "") && known;
    } else if (!/^--(noprofile|norc)$/.test(option)) {
      known = false;
      if (/^--(rcfile|init-file)$/.test(option)) at++;
    }
  }
  const word = args[at];
  const readsInput = !letters.has("c") && (letters.has("s") || !word);
  const traits = {
    login: letters.has("l"),
    interactive: letters.has("i") || (known && readsInput && !stdinRedirected),
  };
  if (readsInput) return { ...traits, runs: "input" };
  if (!known || !word || letters.has("s")) return { ...traits, runs: "unknown" };
  return { ...traits, runs: letters.has("c") ? "text" : "script", word };
}

/** Whether a shell may be given this environment override. */
export function isDisplayVariable([name, value]: [string, string]): boolean {
  // In GBK or Shift JIS a backslash can end a character, so the shell would see other quotes than the parser did.
  if (/^(LANG|LC_ALL|LC_CTYPE)$/.test(name)) return /^(C|POSIX|(\w+\.)?utf-?8(@\w+)?)?$/i.test(value);
  return /^(TERM|LC_\w+|COLORTERM|NO_COLOR|FORCE_COLOR)$/.test(name);
}
