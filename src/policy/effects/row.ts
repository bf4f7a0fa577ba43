// The format of the table of programs. A row is plain JSON, and lists what is known to be harmless: any other flag,
// subcommand or variable adds the effect `unknown`. docs/policy/effects.md has examples.

import type { Effect } from "../../model/terms.ts";

/** What a program does with an operand, or with a flag's value. */
export const ROLES = [
  "text", // Not a path.
  "list", // A path of which it reads only the name, size and the like.
  "read", // A path whose content it reads or sends. A leading `@` or `name=@` is skipped, as curl and gh do.
  "write", // A path that it creates or changes.
  "delete", // A path that it removes.
  "folder", // The folder that it works in, as for `git -C`.
  "script", // A file that it runs. The words after an operand belong to the script.
  "code", // Inline code.
  "shell", // Shell text, which is read as a command.
  "command", // This operand and all after it are a command that it starts, as for `uv run`.
  "package", // The same, but the project's own copy is preferred and a missing one is fetched, as for `npx`.
  "remote", // The same, but it runs elsewhere, as for `docker exec`. Only its grave effects count.
] as const;
export type Role = (typeof ROLES)[number];

/**
 * Flags, with blanks between them.
 *
 * - `-a`, `--all`, `-race`: takes no value. `-[abc]` is short for `-a -b -c`, and `-#` is a number such as `-20`.
 * - `-n=`, `-[ABC]=`: takes text, in the same word or the next. `--arg==` takes two words.
 * - `-o=write`: takes a value with that role. `-X=(GET|HEAD)`: takes one of those values, in which `*` is any text.
 * - `--color=?`, `--log=?write`: takes a value only in the same word.
 * - `--no-*`: any flag that starts so. `*`: any flag at all, for a program that runs the project's code anyway.
 */
export type Flags = string;

export interface Row {
  /** What it does by itself. `none` is for a wrapper. Without one it is `unknown`. Subcommands do not inherit it. */
  effect?: Effect | "none";
  /** Harmless flags. In a row with subcommands, those that come before the subcommand. */
  flags?: Flags;
  /** Harmless flags that every subcommand takes too, at any depth. */
  shared?: Flags;
  /**
   * Flags and operands that add an effect: `{ destroy: "-f --force +*" }`. A word with no leading dash is a pattern for
   * an operand, and `--` is the separator itself. List under `unknown` what starts a program: it is never granted.
   */
  raises?: Partial<Record<Effect, Flags>>;
  /**
   * The operands' roles in order. One may end in `...` to repeat: `text read...`, `read... write`. An operand beyond
   * them is `unknown`. The default is `read...`, or no operands in a row with subcommands.
   */
  operands?: string;
  /** Other ways to call it. The first whose `if` holds replaces the fields that it has, and adds to `flags`. */
  forms?: Form[];
  /** Subcommands. Each becomes part of the name that a grant covers. Exact names are tried before patterns. */
  commands?: Table;
  /** Harmless variables besides the common ones, such as `GOOS CGO_*`. Subcommands inherit them. */
  env?: string;
  /** False if its name says too little about what it will do. Subcommands inherit it. */
  grantable?: boolean;
  /** Flags that, alone after it or any subcommand, only print help or a version. Subcommands inherit them. */
  help?: Flags;
  /** `go`: `-name` and `--name` are one flag, and letters are never bundled. Subcommands inherit it. */
  style?: "go";
}

export interface Form extends Pick<Row, "effect" | "flags" | "raises" | "operands" | "grantable"> {
  /** Flags and operand patterns as in `raises`, of which one must be present. `*` is any operand. */
  if: Flags;
}

/**
 * Rows by name. A key holds one or more names with blanks between them, in which `*` is any text. An effect alone is
 * short for `{ effect }`.
 */
export type Table = Record<string, Row | Effect>;
