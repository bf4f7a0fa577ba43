// Rows that several families of developer tools share.

import type { Effect } from "../../../model/terms.ts";
import type { Row, Table } from "../row.ts";
import { findRow } from "../rows.ts";
import { ANY } from "../values.ts";

/** For a call whose arguments cannot change the verdict: it is grave, or it runs the project's code, in any case. */
export const always = (effect: Effect): Row => ({ effect, flags: "*", operands: "text..." });

export const RUNS = always("run");
export const FETCHES = always("network");
export const PUBLISHES = always("publish");
export const DESTROYS = always("destroy");
export const REVEALS = always("secret");

/** Its name says nothing of what it will do, so each call needs its own answer. */
export const ASKS: Row = { ...always("unknown"), grantable: false };

/** Flags that take one of these values, between which stands `|`. */
export const valued = (flags: string, values: string): string =>
  flags
    .split(" ")
    .map((flag) => `${flag}=(${values})`)
    .join(" ");

/** Fits a value that depends on a variable or a substitution. */
export const NOT_KNOWN = `*${ANY}*`;

/** Every HTTP method but GET, HEAD and OPTIONS, by its first letter. */
export const WRITING_METHODS = [..."abcdefijklmnpqrstuvwxyz"].map((letter) => `${letter}*`).join("|");

/** Prints something, and takes no path. */
export const prints = (flags = ""): Row => ({ effect: "read", flags, operands: "text..." });

/**
 * A program that runs a script of the project, or else the code that one of `inline` or its input holds. `modules` are
 * tried before a script, and may be granted unless they say otherwise.
 */
export const interpreter = (flags: string, inline: string, version: string, modules: Table = {}): Row => ({
  flags,
  operands: "script",
  grantable: false,
  forms: [
    { if: inline, operands: "read..." },
    { if: "*", effect: "run", grantable: true },
    { if: version, effect: "read", grantable: true },
  ],
  commands: Object.fromEntries(
    Object.entries(modules).map(([name, row]) => [
      name,
      { grantable: true, ...(typeof row === "string" ? always(row) : row) },
    ]),
  ),
});

const PUBLISHING = ["deploy", "publish", "release", "push", "upload"];
const DESTROYING = ["destroy", "drop", "reset", "nuke", "uninstall", "wipe", "purge", "rollback"];

/** A word alone, or as a part of a name such as `deploy:prod`, `docker-push-all` or `dockerPush`. */
const named = (words: string[]): string =>
  words
    .flatMap((word) => [
      word,
      ...[":", "-", "_"].flatMap((mark) => [`${word}${mark}*`, `*${mark}${word}`, `*${mark}${word}${mark}*`]),
      // To Gradle, as in `assembleRelease`, a release is a kind of build.
      ...(word === "release" ? [] : [`*${word.replace(/^./, (first) => first.toUpperCase())}`]),
    ])
    .join(" ");

/** What a task does is the project's business. But these names announce it, and a grant must not cover them. */
const GRAVE_TASKS: Table = {
  [`${named(PUBLISHING)} publish* *:publish* deploy* *:deploy* upload* *:upload* jib *:jib jib:build`]: PUBLISHES,
  [`${named(DESTROYING)} db:schema:load db:truncate* migrate:fresh migrate:refresh flyway:clean flywayClean`]: DESTROYS,
};
const MILD_TASKS = `test:* test-* test_* *_test *_spec *.test *.spec lint:* check:* check-* check_* build:release build-release
  publishToMavenLocal *:publishToMavenLocal publishLocal`;

/** The grave effect that the name of a task or a script announces. */
export function effectOfName(name: string): Row["effect"] {
  return findRow({ [MILD_TASKS]: "run" }, name) ? undefined : findRow(GRAVE_TASKS, name)?.effect;
}

/** One script of the project, whose name becomes part of what a grant covers. The words after it are its own. */
export const scripts = (script: Row = RUNS): Table => ({
  [MILD_TASKS]: script,
  ...GRAVE_TASKS,
  "*": script,
});

/**
 * Several tasks in one call, as in `make lint test`. A grant covers just that list. A word with a blank fits no
 * row and would hide the tasks after it, so it is raised.
 */
export function tasks(special: Table = {}, most = 4): Table {
  const more: Row = most === 0 ? ASKS : { effect: "run", raises: { unknown: "*" }, commands: tasks(special, most - 1) };
  return { ...special, ...scripts(more) };
}
