// Finds out which program a command starts, and judges the call.

import { basename, dirname } from "node:path";
import { isBuiltin } from "../shell/builtins.ts";
import { findExecutable } from "../shell/executable.ts";
import { isInterpreter } from "../shell/interpreters.ts";
import { isShell } from "../shell/shells.ts";
import { isLauncher } from "../shell/wrappers.ts";
import { type Applied, applyRow, subcommandIn } from "./apply-row.ts";
import { type Call, type Launch, show } from "./call.ts";
import { asWritten } from "./globs.ts";
import { guessByVerbs, guessGraveCommand, guessLauncher } from "./guesses.ts";
import { outputOf } from "./outputs.ts";
import { judgeScriptName } from "./roles.ts";
import type { Row } from "./row.ts";
import { findRow, mergeRows } from "./rows.ts";
import { isGuardCommand, isSecretPath } from "./sensitive.ts";
import { afterRow, insteadOfRow } from "./special/index.ts";
import { SYSTEM_TABLES, TABLES } from "./table/index.ts";
import { isKnown, known, type Value } from "./values.ts";
import { judgeVariables } from "./variables.ts";

const SYSTEM_FOLDER = /^(\/usr(\/local)?|\/opt\/(homebrew|local))?\/s?bin$/;
const SCRIPT_NAME = /\.(py|[cm]?[jt]s|sh|rb)$/;

/** Records a command's words, before globs are matched. */
export function describe({ part }: Call, words: Value[]): void {
  part.words = words.map(({ text, shown }) => ({ value: isKnown(text) ? text : shown, literal: isKnown(text) }));
  const [first, ...args] = words.map((word) => show({ ...word, text: asWritten(word.text) }));
  if (first === undefined) return;
  part.name = basename(first);
  part.spellings = [[part.name, ...args]];
}

function hasLocalCopy({ scope, reader }: Call, name: string): boolean {
  const { disk } = reader.places;
  const from = (folder: string): boolean =>
    disk.kindOf(`${folder}/node_modules/.bin/${name}`) !== undefined ||
    (folder !== dirname(folder) && from(dirname(folder)));
  return !disk.visible || scope.folders.every(from);
}

/** Whose code a name starts. A program that is not installed is judged by its name. */
function originOf(call: Call, text: string): { origin: "installed" | "project" | "stray"; path?: string | undefined } {
  const { places, env } = call.reader;
  const searchPath = env?.PATH ?? "";
  const spelt =
    text.includes("/") || isBuiltin(text) || !env
      ? undefined
      : call.scope.folders.map((folder) => {
          call.reader.spend(1);
          const made = searchPath
            .split(":")
            .map((entry) => places.disk.changed.size > 0 && places.locate(`${entry || "."}/${text}`, folder))
            .find((path) => path && places.disk.changed.has(path));
          return made || findExecutable(text, isKnown(folder) ? folder : "/", searchPath)?.spelt;
        });
  const paths = spelt?.flatMap((path) => (path ? [path] : [])) ?? (text.includes("/") ? [text] : []);
  const real = paths.flatMap((path) => [...call.locate(path, false), ...call.locate(path)]);
  const zones = real.map((path) => (path && isKnown(path) ? places.zoneOf(path) : undefined));
  const [path] = real;
  if (zones.includes(undefined)) return { origin: "stray" };
  if (zones.some((zone) => zone !== "outside")) return { origin: "project", path };
  const onPath =
    !text.includes("/") || SYSTEM_FOLDER.test(dirname(text)) || searchPath.split(":").includes(dirname(text));
  return { origin: onPath ? "installed" : "stray", path };
}

function rowOf(call: Call, name: string): { row?: Row | undefined; system: boolean } {
  const own = findRow(call.reader.programs, name);
  for (const table of TABLES) {
    const row = findRow(table, name);
    if (row) return { row: own ? mergeRows(row, own) : row, system: SYSTEM_TABLES.includes(table) };
  }
  return { row: own, system: false };
}

/** A tool that edits or runs "here" does so in the folder that it is in. */
function judgeFolder(call: Call, { effect }: Applied): void {
  const { places } = call.reader;
  const does = (wanted: string): boolean =>
    effect === wanted ||
    call.part.causes.some(
      (cause) => cause.effect === wanted && cause.words.startsWith(call.part.name) && wanted === "run",
    );
  for (const path of call.locate(".")) {
    const where = `in ${path ?? "a folder that is not known"}`;
    if (does("edit")) {
      const there = path ? places.judge("write", `${path}/_`, "/") : "unknown";
      if (there !== "edit") call.add(there, where);
    } else if (does("run") && (!path || places.zoneOf(path) === "outside")) call.add("unknown", where);
  }
}

function judgeUnlisted(call: Call, name: string, args: Value[], isOwn: boolean): void {
  if (isOwn) {
    judgeScriptName(call, name);
    guessGraveCommand(call, args);
  } else {
    call.part.name += subcommandIn(args[0]);
    call.add("unknown");
    guessByVerbs(call, [known(name), ...args]);
    guessLauncher(call, args);
  }
  if ([isInterpreter, isShell, isLauncher, isBuiltin].some((is) => is(name))) call.part.grantable = false;
  for (const arg of args) if (isSecretPath(arg.text.replace(/^[^=]*=/, ""))) call.add("secret", show(arg));
}

/** Whether the files that it writes hold none of the command's own text, as when a compiler builds the project. */
function authorsNothing(call: Call, name: string, { effect, operands }: Applied): boolean {
  if (/^(chmod|touch|mkdir)$/.test(name)) return true;
  const { authored } = call.reader.places.disk;
  const isAuthored = ({ text }: Value): boolean =>
    /^(-$|\/dev\/)/.test(text) || call.locate(text).some((path) => path && authored.includes(path));
  return effect === "run" && (authored.length === 0 || (call.input === undefined && !operands.some(isAuthored)));
}

function judgeByRow(call: Call, name: string, row: Row, args: Value[], spelling: Value[]): Applied {
  const { parts, places } = call.reader;
  const [partsBefore, authoredBefore] = [parts.length, places.disk.authored.length];
  const applied = applyRow(call, row, args, spelling);
  judgeVariables(call, isBuiltin(name) ? "*" : applied.env);
  const startsNothing = parts.length === partsBefore;
  if (startsNothing && authorsNothing(call, name, applied)) places.disk.authored.length = authoredBefore;
  if (startsNothing && applied.effect === "run") guessGraveCommand(call, applied.operands);
  afterRow(call, name, applied);
  return applied;
}

function judgeProgram(call: Call, first: Value, args: Value[], launch: Launch | undefined): void {
  const { part, reader } = call;
  const fetched = launch === "package" && !first.text.startsWith(".");
  let text = fetched ? first.text.replace(/(?<=.)@[^/]*$/, "") : first.text;
  if (launch && SCRIPT_NAME.test(text) && !text.includes("/")) text = `./${text}`;
  const local = fetched && text === first.text && hasLocalCopy(call, text);
  const { origin, path } = fetched
    ? { origin: local ? "project" : "installed", path: undefined }
    : originOf(call, text);

  // A disk that ignores case finds `rm` under the name `RM`.
  const called = fetched ? text : basename(text);
  const name = rowOf(call, called).row ? called : called.toLowerCase();
  const { row, system } = rowOf(call, name);
  const byPath = path && text.includes("/") && origin !== "installed" && (!row || system || origin === "stray");
  part.name = byPath ? reader.places.nameOf(path) : row ? name : called;
  if (fetched && !local) call.add("network");
  if (origin === "stray" || (row && name !== called)) call.add("unknown");
  if (origin === "stray" && !path) part.grantable = false;
  if (path && reader.places.disk.authored.includes(path)) call.addInline();
  if (path && SCRIPT_NAME.test(path) && reader.places.zoneOf(path) === "temporary") call.addHidden();

  const spelling = [known(name)];
  if (insteadOfRow(call, name, args)) {
    call.add(row?.effect ?? "none");
    judgeVariables(call, row?.env ?? "");
  } else if (row) {
    const applied = judgeByRow(call, name, row, args, spelling);
    if (!system) judgeFolder(call, applied);
    if (origin === "installed") call.output ??= outputOf(call, name, applied);
    const short = spelling.map(show);
    if (!part.spellings.some((other) => other.join("\0") === short.join("\0"))) part.spellings.push(short);
  } else {
    judgeUnlisted(call, name, args, origin === "project");
    // A package is someone else's tool, wherever it is installed, and its grant's name has no subcommand.
    if (fetched) guessByVerbs(call, args);
    judgeVariables(call, "");
  }
  if ((origin === "project" || fetched) && !part.causes.some(({ effect }) => effect === "run")) call.add("run");
}

/** Judges a command that is no function and does not change the shell, and adds its part before those that it starts. */
export function readProgram(call: Call, [first, ...args]: Value[], launch?: Launch): void {
  const { parts } = call.reader;
  const place = parts.length;
  if (first && isKnown(first.text)) judgeProgram(call, first, args, launch);
  else call.addHidden();
  if (first && isGuardCommand([first, ...args].map(({ text }) => text))) call.add("secret");
  for (const { secret } of args) if (secret) call.add("secret", secret);
  call.finish();
  parts.splice(place, 0, ...parts.splice(-1));
}
