import { homedir } from "node:os";
import { resolve } from "node:path";
import { expandHome } from "../base/paths.ts";
import type { Part } from "./effects/part.ts";
import { isInterpreter } from "./shell/interpreters.ts";
import { isShell } from "./shell/shells.ts";
import { synonymsOf } from "./synonyms.ts";

// Lays out a command for the deny and ask lists: each program that it starts or may start, in each spelling.

/** A command, and the parts that were found in it. */
export interface ReadCommand {
  text: string;
  parts: Part[];
  project?: string | undefined;
}

/** A word of a command. Unless it is literal, the shell may turn it into other words. */
export interface Arg {
  text: string;
  literal: boolean;
  /** The text and its synonyms. */
  forms: string[];
  /** The file that it names, if it names one. */
  path: string;
}

/** One way to spell a part. */
export interface Spelling {
  program: string;
  args: Arg[];
  hasSubcommand: boolean;
  harmless: boolean;
}

/** A word, in text that could not be read as commands, which may start one. So is `git` in `ssh host git push`. */
export interface Suspect {
  program: string;
  /** It takes all the words after it for its arguments. */
  spelling: () => Spelling;
}

export interface Reading {
  spellings: Spelling[];
  suspects: Suspect[];
  /** Whether it runs a command that could be any. */
  unreadable: boolean;
  /** The folder that a pattern's relative paths start from. */
  root: string;
}

export const EXPANDS: RegExp = /[$`*?[{(]/;
const UNKNOWN_FOLDER = "/…";

export const baseName = (path: string): string => path.slice(path.lastIndexOf("/") + 1);

/** One spelling for each path: `./a/` is `a`, and `$HOME` is `~`. */
export function plainPath(word: string): string {
  if (!/[/$]/.test(word)) return word;
  const home = homedir();
  const short = `${word}/`.startsWith(`${home}/`) ? `~${word.slice(home.length)}` : word;
  return short.replace(/^\$(HOME\b|\{HOME\})/, "~").replace(/^\.\/(?=.)|(?<=.)\/$/g, "");
}

export const pathFrom = (folder: string, word: string): string => resolve(folder, expandHome(`${word || "."}/`));

function argsOf(program: string, words: string[], folder: string, expanding = new Set<string>()): Arg[] {
  const synonyms = synonymsOf(program.toLowerCase(), words);
  return words.map((word, at) => {
    const literal = !expanding.has(word);
    const text = plainPath(literal ? word : word.replace(/["']/g, ""));
    return { text, literal, forms: [text, ...(synonyms[at] ?? [])], path: pathFrom(folder, text) };
  });
}

/** `bash deploy.sh now` is also `deploy.sh now`. The part's name has the script as a path. */
function asScript({ name, spellings: [words = []] }: Part): string[][] {
  const script = /^\S+ (.*\/.+)$/.exec(name)?.[1];
  const at = script ? words.findIndex((word) => baseName(word) === baseName(script)) : -1;
  return script && at > 0 ? [[baseName(script), ...words.slice(at + 1)]] : [];
}

const isHarmless = ({ causes }: Part): boolean => causes.every(({ effect }) => effect === "read" || effect === "edit");
const isUnknown = ({ causes }: Part): boolean => causes.some(({ effect }) => effect === "unknown");

function spellingsOf(part: Part, root: string): Spelling[] {
  const expanding = new Set(part.words.filter(({ literal }) => !literal).map(({ value }) => value));
  return [...part.spellings, ...asScript(part)].map(([first = "", ...words]) => {
    const program = first.replace(/["']/g, "");
    const args = argsOf(program, words, part.cwd ?? root, expanding);
    return { program, args, hasSubcommand: part.name.includes(" "), harmless: isHarmless(part) };
  });
}

/** Text in a part that may hold a command: all of it if it may start anything, or else each quoted phrase. */
function phrasesIn(part: Part): string[] {
  const program = part.spellings[0]?.[0] ?? "";
  const texts = part.words.map(({ value }) => value);
  const startsAnything = !part.grantable || isShell(program) || isInterpreter(program) || isUnknown(part);
  return startsAnything ? [texts.join(" ")] : texts.filter((text) => text.includes(" "));
}

/** Text that is in no part's words: all of it if the parser gave up, or else what `GIT_EDITOR='…'` and the like hold. */
function phrasesOutsideParts({ text, parts }: ReadCommand): string[] {
  const unknown = parts.filter(isUnknown);
  if (unknown.some(({ words }) => words.length === 0)) return [text];
  return unknown.length > 0 ? (text.match(/(?<=\w=)('[^']*'|"[^"]*")/g) ?? []) : [];
}

function suspectsIn(phrase: string, root: string): Suspect[] {
  const words = phrase.match(/[^\s'"`;&|(),[\]=!]+/g) ?? [];
  // A name's first place is enough, since the words after it include those after any other.
  const firstPlaces = new Map(words.map((word, at): [string, number] => [baseName(word), at]).reverse());
  return Array.from(firstPlaces, ([program, at]) => {
    let made: Spelling | undefined;
    const spelling = (): Spelling => {
      made ??= { program, args: argsOf(program, words.slice(at + 1), root), hasSubcommand: false, harmless: false };
      return made;
    };
    return { program, spelling };
  });
}

function runsUnreadCommands({ words, inline }: Part): boolean {
  const [first] = words;
  if (!first) return inline;
  const name = baseName(first.value);
  if (!first.literal) return EXPANDS.test(name) || !first.value.includes("/");
  return inline && (isShell(name) || ["eval", "source", "."].includes(name));
}

export function readingOf(command: ReadCommand): Reading {
  const { parts, project } = command;
  const root = project ?? parts[0]?.cwd ?? UNKNOWN_FOLDER;
  const phrases = [...parts.filter((part) => !isHarmless(part)).flatMap(phrasesIn), ...phrasesOutsideParts(command)];
  return {
    spellings: parts.flatMap((part) => spellingsOf(part, root)),
    suspects: phrases.flatMap((phrase) => suspectsIn(phrase, root)),
    unreadable: parts.some(runsUnreadCommands),
    root,
  };
}
