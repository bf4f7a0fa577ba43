import type { Entry } from "./approvals-file.ts";
import { commandsIn, fits, withoutToolName } from "./command-pattern.ts";
import type { Policy } from "./effective.ts";
import {
  type Arg,
  baseName,
  EXPANDS,
  pathFrom,
  plainPath,
  type ReadCommand,
  type Reading,
  readingOf,
  type Spelling,
} from "./spellings.ts";
import { namesOf } from "./synonyms.ts";

// Matches the deny and ask lists. They match generously: an entry must hold however the command is spelt.

export interface Listing {
  /** What to do. A deny entry that only may match is an `ask`. */
  verdict: "deny" | "ask";
  entry: Entry;
  /** Why, with the entry's own reason. */
  reason: string;
}

type Lists = Pick<Policy, "denylist" | "asklist">;

const STRICT_FIRST = ["denylist", "asklist"] as const;

const isFlag = (word = ""): boolean => /^-./.test(word);
const isNamed = (pattern: string, program: string): boolean => namesOf(program).some((name) => fits(pattern, name));

/** Whether a word that is not literal could become one that fits. */
function mayBecome(pattern: string, { text, literal }: Arg): boolean {
  if (literal) return false;
  const expandsAt = text.search(EXPANDS);
  // Such a word is `$HOME`, or stands for what xargs reads.
  if (expandsAt < 0) return !text.startsWith("~");
  if (!/[$`?[{(]/.test(text) && !pattern.includes("*")) return fits(text, pattern);
  const [known, wanted = ""] = [text.slice(0, expandsAt), pattern.split("*")[0]];
  return wanted.startsWith(known) || (pattern.includes("*") && known.startsWith(wanted));
}

/** `--no-veri` may be short for `--no-verify`, but `--force` is not short for `--force-with-lease`. */
const mayAbbreviate = (flag: string, { text }: Arg): boolean =>
  /^--./.test(text) && flag.startsWith(text) && /[a-z]/.test(flag.charAt(text.length));

/** `-n prod` is also `-n=prod` and `-nprod`. */
function hasOption(flag: string, value: string, args: Arg[]): boolean {
  const joined = flag.length === 2 ? [`${flag}=${value}`, flag + value] : [`${flag}=${value}`];
  return args.some(({ forms }, at) => {
    const next = args[at + 1];
    if (next && forms.includes(flag) && fits(value, next.text)) return true;
    return joined.some((pattern) => forms.some((form) => fits(pattern, form)));
  });
}

function hasFlag(flag: string, args: Arg[]): boolean {
  const forms = args.flatMap((arg) => arg.forms);
  if (forms.some((form) => fits(flag, form) || form.startsWith(`${flag}=`))) return true;
  const [, name, value = ""] = /^([^=]+)=(.+)$/s.exec(flag) ?? [];
  if (name) return hasOption(name, value, args);
  // `-rf` is also `-fr`, `-r -f` and `-rfv`. A longer word, such as `-delete`, is one flag.
  const letters = /^-([a-zA-Z]{1,3})\*?$/.exec(flag)?.[1] ?? "";
  const given = letters && forms.map((form) => /^-([a-zA-Z]+)/.exec(form)?.[1] ?? "").join("");
  return letters !== "" && [...letters].every((letter) => given.includes(letter));
}

/** Whether the pattern's words that are no flags are there in order. An option's value goes wherever its flag does. */
function hasOperands(
  wanted: string[],
  { args, hasSubcommand, harmless }: Spelling,
  root: string,
  guess: boolean,
): boolean {
  // `git stash push` is not `git push`, but `make lint deploy` does run `make deploy`.
  let anchored = hasSubcommand && (harmless || guess) && /^[a-z]/.test(wanted[0] ?? "");
  let at = 0;
  for (const [index, word] of wanted.entries()) {
    const [pattern, before = ""] = [plainPath(word), wanted[index - 1]];
    if (word === "*" || isFlag(word) || (isFlag(before) && hasOption(before, pattern, args))) continue;
    const isWanted = ({ text, forms, path }: Arg): boolean =>
      forms.some((form) => fits(pattern, form)) ||
      (text.includes("=") && fits(`-*=${pattern}`, text)) ||
      (/[/.]/.test(text + pattern) && path === pathFrom(root, pattern));
    for (; ; at++) {
      const arg = args[at];
      if (!arg) return false;
      // A word that expands may supply the later words too, so it is not used up.
      if (guess && mayBecome(pattern, arg)) break;
      if (isWanted(arg)) {
        at++;
        break;
      }
      if (anchored && !isFlag(arg.text) && !isFlag(args[at - 1]?.text)) return false;
    }
    anchored = false;
  }
  return true;
}

/** With `guess`, what only may match counts too. The command may have more arguments than the pattern. */
function matchesCommand(words: string[], { spellings, suspects, root }: Reading, guess: boolean): boolean {
  const [first = "", ...wanted] = words;
  const name = baseName(first);
  const mayHave = (flag: string, args: Arg[]): boolean =>
    args.some((arg) => mayBecome(flag, arg) || mayAbbreviate(flag, arg));
  const hasArguments = (spelling: Spelling): boolean =>
    hasOperands(wanted, spelling, root, guess) &&
    wanted.filter(isFlag).every((flag) => hasFlag(flag, spelling.args) || (guess && mayHave(flag, spelling.args)));
  // Patterns such as `*production*` and `git push*--force*` are meant for the whole line.
  const spansWords = first.startsWith("*") || words.some((word) => /.\*./.test(word));
  const fitsLine = ({ program, args }: Spelling): boolean =>
    spansWords && fits(words.join(" "), [program, ...args.map(({ text }) => text)].join(" "));

  if (spellings.some((each) => (isNamed(name, each.program) && hasArguments(each)) || fitsLine(each))) return true;
  return guess && suspects.some(({ program, spelling }) => isNamed(name, program) && hasArguments(spelling()));
}

/** Whether the command has the pattern's program and subcommand at all. This spares reading most of a long list. */
function quickCheck({ spellings, suspects }: Reading): (pattern: string) => boolean {
  const programs = new Set([...spellings, ...suspects].flatMap(({ program }) => namesOf(program)));
  const args = spellings.flatMap((spelling) => spelling.args);
  const mayHaveAnyWord = suspects.length > 0 || args.some(({ literal }) => !literal);
  const words = new Set(args.flatMap(({ forms, path }) => [baseName(path), ...forms.join(" ").split(/[ =]/)]));
  return (pattern) => {
    const [, program, subcommand] = /^([\w.-]+)(?: (\w[\w-]*))?(?= |$)/.exec(pattern) ?? [];
    if (program === undefined) return true;
    return programs.has(program) && (subcommand === undefined || mayHaveAnyWord || words.has(subcommand));
  };
}

/** Whether the name is that of an MCP tool, which no command has. */
export const isMcpName = (pattern: string): boolean => pattern.startsWith("mcp__");

/** `mcp__github` stands for all of that server's tools, as it does in an agent's own settings. */
export function namesTool(pattern: string, tool: string): boolean {
  return (
    fits(pattern, tool) || (isMcpName(pattern) && pattern.split("__").length === 2 && tool.startsWith(`${pattern}__`))
  );
}

function listing(list: "denylist" | "asklist", entry: Entry, how = "it matches"): Listing {
  const reason = `${how} the ${list} entry ${entry.pattern}${entry.reason ? `: ${entry.reason}` : ""}`;
  return { verdict: list === "denylist" ? "deny" : "ask", entry, reason };
}

/** The deny or ask entry that holds for a tool's name. */
export function listingOfTool(lists: Lists, tool: string): Listing | undefined {
  for (const list of STRICT_FIRST) {
    const entry = lists[list].find(({ pattern }) => namesTool(pattern.trim().toLowerCase(), tool.toLowerCase()));
    if (entry) return listing(list, entry);
  }
  return undefined;
}

/** The deny or ask entry that holds for a command. It reads nothing from disk. */
export function listingOfCommand(lists: Lists, command: ReadCommand): Listing | undefined {
  if (lists.denylist.length + lists.asklist.length === 0) return undefined;
  const reading = readingOf(command);
  const mayMatch = quickCheck(reading);
  const candidates = STRICT_FIRST.flatMap((list) =>
    lists[list]
      .filter(({ pattern }) => !isMcpName(pattern) && (reading.unreadable || mayMatch(pattern)))
      .map((entry) => ({
        list,
        entry,
        commands: commandsIn(withoutToolName(entry.pattern.trim()).replace(/:\*$/, "*")),
      })),
  );
  const find = (guess: boolean): (typeof candidates)[number] | undefined =>
    candidates.find(
      ({ commands }) => commands.length > 0 && commands.every((words) => matchesCommand(words, reading, guess)),
    );

  const certain = find(false);
  if (certain) return listing(certain.list, certain.entry);
  const canGuess =
    reading.suspects.length > 0 ||
    reading.spellings.some(({ args }) => args.some(({ text, literal }) => !literal || text.startsWith("--")));
  const possible = (canGuess ? find(true) : undefined) ?? (reading.unreadable ? candidates[0] : undefined);
  if (!possible) return undefined;
  return {
    ...listing(possible.list, possible.entry, "not all of it can be read beforehand, and it may match"),
    verdict: "ask",
  };
}
