import type { Command } from "commander";

function quote(word: string, index: number): string {
  // A first word with `=` in it would read as an assignment.
  const isPlain = (index === 0 ? /^[\w@%+:,./-]+$/ : /^[\w@%+=:,./-]+$/).test(word);
  return isPlain ? word : `'${word.replaceAll("'", `'\\''`)}'`;
}

/** One word is shell text. Several are an exact argv, which is quoted so that it reads as it would run. */
export function commandText(words: string[]): string {
  return words.length === 1 ? (words[0] ?? "") : words.map(quote).join(" ");
}

/**
 * For a CLI command whose words are another command, which must reach the card whole. In `ask shutdown -h now`,
 * taking `-h` as ours would print the help and exit 0, which means allowed.
 */
export function takesCommand(command: Command): Command {
  return command.passThroughOptions().hook("preAction", ({ args, options }) => {
    if (process.argv.at(-1 - args.length) === "--") return;
    const ours = ["-h", "--help", ...options.map(({ long }) => long)];
    const flag = args.map((word) => word.split("=")[0]).find((word) => ours.includes(word));
    if (flag)
      throw new Error(
        `${flag} could be meant for countersign or for the command. Give the options first, then --, then the command`,
      );
  });
}
