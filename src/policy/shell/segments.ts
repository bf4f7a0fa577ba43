import { statSync } from "node:fs";
import { basename, dirname, resolve } from "node:path";
import { actsAsProgram, isBuiltin } from "./builtins.ts";
import { type Executable, findExecutable, from, realPathOf } from "./executable.ts";
import { type Code, codeOf, isInterpreter, isPackageRunner, packageRun } from "./interpreters.ts";
import { distinctObstacles, type Obstacle } from "./obstacle.ts";
import { readShellText, type SimpleCommand } from "./shell-text.ts";
import { isPosixShell, isShell, readShellCall } from "./shells.ts";
import { literal, pathIn, type Word } from "./words.ts";
import { isLauncher, isMultiplexer, isWrapper, unwrap } from "./wrappers.ts";

/** One program that a command starts. */
export interface Segment {
  words: Word[];
  /** The name that says how it behaves: its own, or that of the shell or interpreter that it links to. */
  name: string;
  /**
   * A `wrapper` or `shell` only starts the segments after it. `package-bin` is started by a package runner such as npx.
   */
  role: "program" | "builtin" | "wrapper" | "shell" | "package-bin";
  executable?: Executable;
  /** The real folder that it runs in, unless a `cd` has made that uncertain. */
  cwd: string | undefined;
  /** Why no entry can make it pass. */
  obstacle?: string;
  /** What a wrapper does besides starting its command. Such a wrapper needs an entry of its own. */
  sideEffect?: string;
  login?: boolean;
  interactive?: boolean;
  code?: Code;
}

export interface Analysis {
  segments: Segment[];
  /** Syntax beyond a plain chain. */
  obstacles: Obstacle[];
  /** Reasons why the command may run something that the segments do not show. */
  blindSpots: string[];
}

export interface Environment {
  /** A real path, if it is known. */
  cwd: string | undefined;
  env: Record<string, string | undefined>;
}

/** What a shell searches when PATH is not set. */
export const DEFAULT_PATH = "/usr/bin:/bin";
const MAX_DEPTH = 16;
const CHANGES_WHAT_RUNS =
  /^(PATH|path|HOME|CDPATH|cdpath|BASH_ENV|ENV|ZDOTDIR|LD_\w+|DYLD_\w+|NODE_OPTIONS|PYTHON(PATH|HOME|STARTUP)|RUBYOPT|PERL5OPT)$/;

interface Reader extends Environment {
  segments: Segment[];
  obstacles: Obstacle[];
  blindSpots: Set<string>;
  found: Map<string, Executable | undefined>;
}

interface Context {
  /** The folder as the shell names it, with symlinks unresolved. */
  folder: string | undefined;
  stdinRedirected: boolean;
  depth: number;
}

function localBins(folder: string): string[] {
  return [`${folder}/node_modules/.bin`, ...(folder === "/" ? [] : localBins(dirname(folder)))];
}

/** `runner` is the package runner that starts it, if one does. */
function find(reader: Reader, name: string, cwd: string | undefined, runner?: string): Executable | undefined {
  if (runner && !cwd) return undefined;
  const key = `${runner}\0${cwd}\0${name}`;
  // npx and similar runners do not search PATH: they download what the project lacks.
  const onPath = !runner || /^(pnpm|yarn)$/.test(runner) ? [reader.env.PATH ?? DEFAULT_PATH] : [];
  const searchPath = [...(runner && cwd ? localBins(cwd) : []), ...onPath].join(":");
  if (!reader.found.has(key)) reader.found.set(key, findExecutable(name, cwd, searchPath));
  return reader.found.get(key);
}

function effectiveName(called: string, executable: Executable | undefined): string {
  // A disk that ignores case finds bash under the name BASH, and the real path spells it rightly.
  const names = [basename(called), basename(executable?.realPath ?? called)];
  const special = [isShell, isInterpreter, isPackageRunner, isWrapper, isLauncher];
  return names.find((name) => special.some((is) => is(name))) ?? basename(called);
}

function noteAssignments(reader: Reader, names: string[]): void {
  for (const name of names)
    if (CHANGES_WHAT_RUNS.test(name)) reader.blindSpots.add(`it sets ${name}, which changes what runs`);
}

/** Adds a segment that never passes, in place of commands that are nested too deeply to read. */
function addUnreadable(reader: Reader): void {
  const words = [{ value: "…", literal: false }];
  const code: Code = { from: "hidden", what: "commands that are nested too deeply to read" };
  reader.segments.push({
    words,
    name: "",
    role: "program",
    cwd: undefined,
    obstacle: "it is nested too deeply to read",
    code,
  });
}

function readShell(reader: Reader, segment: Segment, args: Word[], context: Context): void {
  const call = readShellCall(args, context.stdinRedirected);
  Object.assign(segment, { login: call.login, interactive: call.interactive });
  if (call.runs === "script") segment.code = { from: "file", word: call.word };
  if (call.runs === "script" ? call.word.literal || call.word.underHome : call.runs === "nothing") return;

  if (call.runs === "text" && call.word.literal && isPosixShell(segment.name)) {
    segment.role = "shell";
    readText(reader, call.word.value, context);
  } else {
    segment.obstacle = "the commands that this shell runs cannot be read";
    segment.code = { from: "hidden", what: "commands that cannot be read beforehand" };
  }
}

function sideEffectOf({ name, cwd }: Segment, lockFile: string | undefined): string | undefined {
  // The agent may run the command on a terminal, even if this process has none.
  if (name === "nohup") return "it writes nohup.out if its output is a terminal";
  if (lockFile === undefined) return undefined;
  const path = realPathOf(from(cwd, lockFile) ?? "");
  const found = path ? statSync(path, { throwIfNoEntry: false }) : undefined;
  return found?.isFile() || found?.isDirectory() ? undefined : "it may create its lock file";
}

function readProgram(reader: Reader, words: Word[], outer: Context, runner?: string): void {
  const [first, ...args] = words;
  if (!first) return;
  if (outer.depth >= MAX_DEPTH) {
    addUnreadable(reader);
    return;
  }
  const context = { ...outer, depth: outer.depth + 1 };
  const cwd = outer.folder === reader.cwd ? reader.cwd : outer.folder && realPathOf(outer.folder);
  const called = pathIn(first, reader.env.HOME);
  const executable = called ? find(reader, called, cwd, runner) : undefined;
  const name = effectiveName(called ?? first.value, executable);
  const segment: Segment = { words, name, role: runner ? "package-bin" : "program", executable, cwd };
  reader.segments.push(segment);

  if (called === undefined) {
    segment.obstacle = "its name is not literal";
    reader.blindSpots.add("what it starts cannot be known in advance");
  } else if (isMultiplexer(name)) {
    const applet = args[0]?.literal ? args[0].value : "";
    if (isPosixShell(applet)) readShell(reader, Object.assign(segment, { name: applet }), args.slice(1), context);
    else segment.obstacle = `only the shell applets of ${name} can be judged`;
  } else if (isShell(name)) {
    readShell(reader, segment, args, context);
  } else if (isWrapper(name)) {
    const { inner, obstacle, assigns = [], lockFile } = unwrap(name, args);
    Object.assign(
      segment,
      { obstacle, sideEffect: sideEffectOf(segment, lockFile) },
      inner.length > 0 && { role: "wrapper" },
    );
    noteAssignments(reader, assigns);
    if (obstacle && inner.length === 0) reader.blindSpots.add(obstacle);
    readProgram(reader, inner, context);
  } else if (isPackageRunner(name)) {
    const run = packageRun(name, args);
    if (Array.isArray(run)) readProgram(reader, run, context, name);
    else segment.code = run;
  } else if (isLauncher(name)) {
    reader.blindSpots.add(`what ${name} starts is not checked`);
  } else {
    segment.code = codeOf(name, args, context.stdinRedirected);
  }
}

/** Where a `cd` leads if it succeeds. */
function folderAfter(reader: Reader, args: Word[], folder: string | undefined): string | undefined {
  const target = args.length === 1 && args[0] ? pathIn(args[0], reader.env.HOME) : undefined;
  if (!target || /^[-+]/.test(target) || (reader.env.CDPATH && !/^\.{0,2}(\/|$)/.test(target))) return undefined;
  const spelt = from(folder, target);
  // After a symlink, `..` leads to the link's parent or to the real parent, depending on the shell's options and PWD.
  return spelt && realPathOf(spelt) === realPathOf(resolve(spelt)) ? resolve(spelt) : undefined;
}

function readBuiltin(reader: Reader, words: Word[], name: string, context: Context): void {
  const [, ...args] = words;
  const form = actsAsProgram(name, []) ? " in this form" : "";
  const obstacle = name === "cd" ? undefined : `${name} is a shell builtin that no entry covers${form}`;
  const segment: Segment = {
    words,
    name,
    role: "builtin",
    cwd: context.folder && realPathOf(context.folder),
    obstacle,
  };
  reader.segments.push(segment);

  const sourced = name === "source" || name === ".";
  if (sourced && args[0]) segment.code = { from: "file", word: args[0] };
  noteAssignments(reader, name === "cd" ? [] : args.map(({ value }) => value.replace(/\+?=.*/s, "")));
  if ((name === "exec" || name === "command") && !args[0]?.value.startsWith("-")) readProgram(reader, args, context);
  else if (sourced || /^(eval|exec|command|builtin|trap|hash|alias|enable)$/.test(name)) {
    reader.blindSpots.add(`${name} can run or redefine other commands`);
  }
}

function readText(reader: Reader, text: string, outer: Context): void {
  const { commands, obstacles, whole } = readShellText(text, outer.stdinRedirected);
  if (!whole) addUnreadable(reader);
  reader.obstacles.push(...obstacles);
  if (obstacles.some(({ kind }) => kind === "syntax-error")) reader.blindSpots.add("it does not parse");

  // A cd may fail or be skipped, so the new folder is certain only for later commands in the same chain of &&.
  let moved: Pick<SimpleCommand, "chain"> & { to: string | undefined } = { to: outer.folder };
  let stayed = true;
  for (const { words, assigns, stdinRedirected, chain, piped } of commands) {
    const folder = stayed || (chain !== undefined && chain === moved.chain) ? moved.to : undefined;
    const context = { folder, stdinRedirected, depth: outer.depth };
    const name = words[0]?.literal ? words[0].value : "";
    noteAssignments(reader, assigns);
    if (!isBuiltin(name) || actsAsProgram(name, words.slice(1))) readProgram(reader, words, context);
    else readBuiltin(reader, words, name, context);

    if (/^(cd|chdir|pushd|popd)$/.test(name)) {
      moved = { chain, to: name === "cd" && !piped ? folderAfter(reader, words.slice(1), folder) : undefined };
      stayed = false;
    }
  }
}

/** Finds every program that shell text, or an exact argv, will start. */
export function analyse(command: string | string[], { cwd, env }: Environment): Analysis {
  const reader: Reader = { cwd, env, segments: [], obstacles: [], blindSpots: new Set(), found: new Map() };
  const context = { folder: cwd, stdinRedirected: false, depth: 0 };
  if (typeof command === "string") readText(reader, command, context);
  else readProgram(reader, command.map(literal), context);
  if (!cwd && reader.segments.some((segment) => !segment.cwd && segment.role !== "builtin")) {
    reader.blindSpots.add("the agent does not say where it runs, so the folder may not be the one shown");
  }
  return {
    segments: reader.segments,
    obstacles: distinctObstacles(reader.obstacles),
    blindSpots: [...reader.blindSpots],
  };
}
