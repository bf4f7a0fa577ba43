import { createRequire } from "node:module";
import { homedir } from "node:os";
import { basename, dirname } from "node:path";
import { expandHome } from "../base/paths.ts";
import { testPattern } from "../base/pattern.ts";
import type { Entry } from "./approvals-file.ts";
import { commandsIn, fits } from "./command-pattern.ts";
import { type Executable, realPathOf } from "./shell/executable.ts";
import type { Segment } from "./shell/segments.ts";
import type { Word } from "./shell/words.ts";

const GLOB = /[\\*?[{]/;
const EXACT_CALL = "sha256:cwd-argv:v1:";
const COMMAND_LIMIT_MS = 1000;

/** A pattern that matches this path alone. */
export function patternFor(path: string): string {
  return GLOB.test(path) ? path.replace(/[^\w/.\s\u0080-\uffff-]/g, "\\$&") : path;
}

/** The `argPattern` that matches exactly these arguments in exactly this folder, in OpenClaw's format. */
export function exactCall(args: string[], cwd: string): string {
  const sized = (text: string): string => `${Buffer.byteLength(text)}\0${text}\0`;
  const subject = `${sized(cwd)}${args.length}\0${args.map(sized).join("")}`;
  return EXACT_CALL + process.getBuiltinModule("node:crypto").hash("sha256", subject);
}

export const isExactCall = (entry: Entry): boolean => entry.argPattern?.startsWith(EXACT_CALL) ?? false;

/** Whether the entry spells out every argument, so that whoever added it saw which files it touches. */
export const isExact = (entry: Entry): boolean =>
  isExactCall(entry) || (entry.kind === "command" && !entry.pattern.includes("*"));

const globs = new Map<string, (path: string) => boolean>();

/**
 * A quick check that avoids compiling most globs of a long allowlist: the path must contain the glob's literal words.
 */
function couldMatch(glob: string, path: string): boolean {
  if (!path.startsWith(glob.slice(0, glob.search(/[\\*?[{(|]/)))) return false;
  if (glob.includes("|")) return true;
  const outsideGroups = glob.replace(/[\\[{(].*/s, "");
  return outsideGroups.split(/\W+/).every((word) => path.includes(word));
}

function matchesGlob(pattern: string, path: string): boolean {
  if (!GLOB.test(pattern)) return expandHome(pattern) === path;
  const glob = pattern.startsWith("~/") ? patternFor(homedir()) + pattern.slice(1) : pattern;
  if (!couldMatch(glob, path)) return false;
  let matches = globs.get(glob);
  if (!matches) {
    // Loaded only when needed: most allowlists have no glob, and the hook must start quickly.
    const picomatch: typeof import("picomatch") = createRequire(import.meta.url)("picomatch");
    matches = picomatch(glob, { dot: true, nonegate: true, noextglob: true });
    globs.set(glob, matches);
  }
  return matches(path);
}

/** A quick check of the pattern's literal start, which spares most of a long allowlist the full one. */
function couldName({ path, realPath, spelt }: Executable): (pattern: string) => boolean {
  const home = `${homedir()}/`;
  const name = basename(path);
  const paths = [path, realPath, spelt];
  const spellings = [
    name,
    ...paths,
    ...paths.filter((each) => each.startsWith(home)).map((each) => `~/${each.slice(home.length)}`),
  ];
  const all = `\0${spellings.join("\0")}`;
  return (pattern) => {
    const special = pattern.search(/[\\*?[{(|]/);
    return pattern.endsWith(name) || all.includes(`\0${special < 0 ? pattern : pattern.slice(0, special)}`);
  };
}

function namesExecutable(pattern: string, { path, realPath, spelt, viaPath }: Executable): boolean {
  if (!pattern.includes("/")) return viaPath && matchesGlob(pattern, basename(path));
  // A glob would treat `..` as an ordinary subfolder, and so match a path outside its own folder.
  const paths = /\/\.\.?\//.test(spelt) ? [path, realPath] : [path, realPath, spelt];
  if (paths.some((each) => matchesGlob(pattern, each))) return true;
  // /bin is often a link to /usr/bin.
  const sameName = /^~?\//.test(pattern) && basename(pattern) === basename(path);
  return sameName && realPathOf(dirname(expandHome(pattern))) === dirname(path);
}

/** The words of a command entry. Empty if it chains several commands, which no allowlist entry can. */
export function wordsOf({ pattern }: Entry): string[] {
  const [words = [], ...more] = commandsIn(pattern);
  return more.length > 0 ? [] : words;
}

function programOf(entry: Entry): string {
  if (entry.kind !== "command") return entry.pattern.trim();
  return /^[\w./~-]+(?= [^|;&]*$)/.exec(entry.pattern)?.[0] ?? wordsOf(entry)[0] ?? "";
}

/** Word for word. A last `*` on its own is any further arguments, or none. Any other `*` stays within its word. */
function hasArguments([, ...wanted]: string[], args: Word[]): boolean {
  const open = wanted.at(-1) === "*";
  const fixed = open ? wanted.slice(0, -1) : wanted;
  if (open ? args.length < fixed.length : args.length !== fixed.length) return false;
  return fixed.every((pattern, at) => {
    const { value, literal, underHome } = args[at] as Word;
    if (!literal && underHome === undefined) return false;
    if (pattern === value) return true;
    // `rm build/*` must not reach `build/../src`, nor `git * status` take an option for its `*`.
    return (
      fits(pattern, value) && !/(^|\/)\.\.(\/|$)/.test(value) && !(pattern.startsWith("*") && value.startsWith("-"))
    );
  });
}

export type Match = { entry: Entry } | { miss: string };

/** A matcher for the segments of one command. They share one time limit for all `argPattern` matching. */
export function matcherFor(allowlist: Entry[]): (segment: Segment) => Match {
  let spentMs = 0;

  /** Undefined if time ran out. */
  function testInTime(pattern: string, text: string): boolean | undefined {
    if (spentMs > COMMAND_LIMIT_MS) return undefined;
    const start = Date.now();
    const matches = testPattern(new RegExp(pattern), text);
    spentMs += Date.now() - start;
    return matches;
  }

  // Many entries may name one program, and a command may start one program many times.
  const byProgram = Map.groupBy(
    allowlist.filter(({ kind }) => kind !== "tool"),
    programOf,
  );
  const found = new Map<string, Entry[]>();
  function entriesFor(executable: Executable): Entry[] {
    const key = `${executable.viaPath} ${executable.spelt}`;
    const entries =
      found.get(key) ??
      [...byProgram.keys()]
        .filter(couldName(executable))
        .filter((program) => namesExecutable(program, executable))
        .flatMap((program) => byProgram.get(program) ?? []);
    found.set(key, entries);
    return entries;
  }

  return ({ words, name, executable, cwd }) => {
    // A builtin has no file, so only its bare name can match.
    const all = executable
      ? entriesFor(executable)
      : (byProgram.get(name) ?? []).filter(({ kind, pattern }) => kind === "command" || pattern === name);
    const args = words.slice(1);
    const plain = all.filter(
      (entry) =>
        typeof entry.argPattern !== "string" && (entry.kind !== "command" || hasArguments(wordsOf(entry), args)),
    );
    const values = args.map(({ value }) => value);
    const isLiteral = args.every(({ literal }) => literal);
    const hash = isLiteral && cwd !== undefined && all.some(isExactCall) && exactCall(values, cwd);
    // An exact entry comes first, since under the coding preset it covers more.
    const entry =
      all.find(({ kind, argPattern }) => kind !== "command" && argPattern === hash) ?? plain.find(isExact) ?? plain[0];
    if (entry) return { entry };
    const shown = executable?.path ?? name;
    if (all.length === 0) return { miss: `${shown} is not on the allowlist` };
    if (!isLiteral) return { miss: `the entries for ${shown} limit its arguments, and these are not literal` };

    let miss = `no entry for ${shown} covers these arguments${all.some(isExactCall) ? " in this folder" : ""}`;
    for (const entry of all.filter((each) => each.kind !== "command" && !isExactCall(each))) {
      const matches = testInTime(entry.argPattern ?? "", values.join(" "));
      if (matches) return { entry };
      if (matches === undefined) miss = `the argPattern of the entry ${entry.pattern} took too long`;
    }
    return { miss };
  };
}
