import { homedir } from "node:os";
import type { Entry } from "./approvals-file.ts";
import { commandsIn, fits, withoutToolName } from "./command-pattern.ts";
import type { Policy } from "./effective.ts";
import type { Part } from "./effects/part.ts";
import { flagSynonyms } from "./flag-synonyms.ts";
import { isInterpreter } from "./shell/interpreters.ts";
import { isShell } from "./shell/shells.ts";

// Matches the deny and ask lists. They match generously: an entry must hold however the command is spelt.

export interface Listing {
  /** What to do. A deny entry that only may match is an `ask`. */
  verdict: "deny" | "ask";
  entry: Entry;
  /** Why, with the entry's own reason. */
  reason: string;
}

/** A word of a command. Unless it is literal, the shell may turn it into other words. */
interface Arg {
  text: string;
  literal: boolean;
}

/** One way to spell a part. */
interface Spelling {
  program: string;
  args: Arg[];
  hasSubcommand: boolean;
  harmless: boolean;
}

interface Reading {
  spellings: Spelling[];
  /** The words of parts that may start a command which was not found, such as those of `ssh host git push`. */
  opaque: string[][];
  /** Whether it runs a command that could be any. */
  unreadable: boolean;
}

const EXPANDS = /[$`*?[{(]/;
const isFlag = (word: string): boolean => /^-./.test(word);
const baseName = (path: string): string => path.slice(path.lastIndexOf("/") + 1);
/** A disk that ignores case finds git under the name GIT. */
const isNamed = (pattern: string, name: string): boolean => fits(pattern, name) || fits(pattern, name.toLowerCase());

/** One spelling for each path: `./a/` is `a`, and `$HOME` is `~`. */
function plainPath(word: string): string {
  if (!/[/$]/.test(word)) return word;
  const home = homedir();
  const short = `${word}/`.startsWith(`${home}/`) ? `~${word.slice(home.length)}` : word;
  return short.replace(/^\$(HOME\b|\{HOME\})/, "~").replace(/^\.\/(?=.)|(?<=.)\/$/g, "");
}

function runsUnreadCommands({ words, inline }: Part): boolean {
  const [first] = words;
  if (!first) return inline;
  const name = baseName(first.value);
  if (!first.literal) return EXPANDS.test(name) || !first.value.includes("/");
  return inline && (isShell(name) || ["eval", "source", "."].includes(name));
}

/** `bash deploy.sh now` is also `deploy.sh now`. The part's name has the script as a path. */
function asScript({ name, spellings: [words = []] }: Part): string[][] {
  const script = /^\S+ (.*\/.+)$/.exec(name)?.[1];
  const at = script ? words.findIndex((word) => baseName(word) === baseName(script)) : -1;
  return script && at > 0 ? [[baseName(script), ...words.slice(at + 1)]] : [];
}

const isHarmless = ({ causes }: Part): boolean => causes.every(({ effect }) => effect === "read" || effect === "edit");

/** Runs of words in a part that may be a command: all of them if it may start anything, or else each quoted phrase. */
function possibleCommands({ causes, grantable, words, spellings }: Part): string[][] {
  const program = spellings[0]?.[0] ?? "";
  const texts = words.map(({ value }) => value);
  const startsAnything =
    !grantable || isShell(program) || isInterpreter(program) || causes.some(({ effect }) => effect === "unknown");
  const runs = startsAnything ? [texts.join(" ")] : texts.filter((text) => text.includes(" "));
  return runs.map((text) => text.match(/[^\s'"`;&|(),[\]=!]+/g) ?? []);
}

function read(parts: Part[]): Reading {
  const spellings = parts.flatMap((part) => {
    const { name, words } = part;
    const expanding = new Set(words.filter(({ literal }) => !literal).map(({ value }) => value));
    const argOf = (text: string): Arg =>
      expanding.has(text)
        ? { text: plainPath(text.replace(/["']/g, "")), literal: false }
        : { text: plainPath(text), literal: true };
    return [...part.spellings, ...asScript(part)].map(([program = "", ...args]) => ({
      program: program.replace(/["']/g, ""),
      args: [...args, ...flagSynonyms(name, args)].map(argOf),
      hasSubcommand: name.includes(" "),
      harmless: isHarmless(part),
    }));
  });
  const opaque = parts.filter((part) => !isHarmless(part)).flatMap(possibleCommands);
  return { spellings, opaque, unreadable: parts.some(runsUnreadCommands) };
}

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

function hasFlag(flag: string, args: Arg[]): boolean {
  if (args.some(({ text }) => fits(flag, text) || text.startsWith(`${flag}=`))) return true;
  // `-rf` is also `-fr`, `-r -f` and `-rfv`. A longer word, such as `-delete`, is one flag.
  const letters = /^-([a-zA-Z]{1,3})\*?$/.exec(flag)?.[1] ?? "";
  const given = letters && args.map(({ text }) => /^-([a-zA-Z]+)/.exec(text)?.[1] ?? "").join("");
  return letters !== "" && [...letters].every((letter) => given.includes(letter));
}

/** The pattern's flags may stand anywhere, and its other words in order. The command may have more of either. */
function hasArguments(wanted: string[], { args, hasSubcommand, harmless }: Spelling, guess: boolean): boolean {
  // `git stash push` is not `git push`, but `make lint deploy` does run `make deploy`.
  let anchored = hasSubcommand && (harmless || guess) && /^[a-z]/.test(wanted[0] ?? "");
  let at = 0;
  for (const word of wanted) {
    if (word === "*" || isFlag(word)) continue;
    const pattern = plainPath(word);
    for (; ; at++) {
      const arg = args[at];
      if (!arg) return false;
      if (guess && mayBecome(pattern, arg)) break;
      if (fits(pattern, arg.text) || (arg.text.includes("=") && fits(`-*=${pattern}`, arg.text))) {
        at++;
        break;
      }
      if (anchored && !isFlag(arg.text) && !isFlag(args[at - 1]?.text ?? "")) return false;
    }
    anchored = false;
  }
  return wanted
    .filter(isFlag)
    .every((flag) => hasFlag(flag, args) || (guess && args.some((arg) => mayBecome(flag, arg))));
}

function matchesCommand([first = "", ...wanted]: string[], { spellings, opaque }: Reading, guess: boolean): boolean {
  const name = baseName(first);
  const inSpelling = (spelling: Spelling): boolean => {
    if (isNamed(name, spelling.program) && hasArguments(wanted, spelling, guess)) return true;
    // A pattern such as `*production*` is meant for the whole line.
    if (!first.startsWith("*")) return false;
    return fits([first, ...wanted].join(" "), [spelling.program, ...spelling.args.map(({ text }) => text)].join(" "));
  };
  const amongWords = (words: string[]): boolean => {
    const at = words.findIndex((word) => isNamed(name, baseName(word)));
    if (at < 0) return false;
    const args = words.slice(at + 1).map((text) => ({ text: plainPath(text), literal: true }));
    return hasArguments(wanted, { program: name, args, hasSubcommand: false, harmless: false }, false);
  };
  return spellings.some(inSpelling) || (guess && opaque.some(amongWords));
}

/** Whether the command has the pattern's program at all. This spares reading most of a long list. */
function quickCheck({ spellings, opaque }: Reading): (pattern: string) => boolean {
  const names = [...spellings.map(({ program }) => program), ...opaque.flat().map(baseName)];
  const programs = new Set([...names, ...names.map((name) => name.toLowerCase())]);
  return (pattern) => {
    const first = /^[\w.-]+(?= |$)/.exec(pattern)?.[0];
    return first === undefined || programs.has(first);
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

/** The deny or ask entry that holds for a command's parts, or for a tool's name. It reads nothing from disk. */
export function listedBy(lists: Pick<Policy, "denylist" | "asklist">, subject: Part[] | string): Listing | undefined {
  const order = ["denylist", "asklist"] as const;
  if (lists.denylist.length + lists.asklist.length === 0) return undefined;
  if (typeof subject === "string") {
    for (const list of order) {
      const entry = lists[list].find(({ pattern }) => namesTool(pattern.trim().toLowerCase(), subject.toLowerCase()));
      if (entry) return listing(list, entry);
    }
    return undefined;
  }

  const reading = read(subject);
  const mayMatch = quickCheck(reading);
  const candidates = order.flatMap((list) =>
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
    reading.opaque.length > 0 || reading.spellings.some(({ args }) => args.some(({ literal }) => !literal));
  const possible = (canGuess ? find(true) : undefined) ?? (reading.unreadable ? candidates[0] : undefined);
  if (!possible) return undefined;
  return {
    ...listing(possible.list, possible.entry, "not all of it can be read beforehand, and it may match"),
    verdict: "ask",
  };
}
