import type { Cause } from "../../model/findings.ts";
import type { Word } from "../shell/words.ts";
import type { Table } from "./row.ts";

/** The machine on which a command will run. */
export interface Machine {
  env: Record<string, string | undefined>;
  stateDir?: string | undefined;
  /** Further files and folders that guard the agent, such as the config and the approvals file. */
  guarded?: string[] | undefined;
}

export interface Surroundings {
  cwd?: string | undefined;
  /** Without one, the project is `cwd`, or on a machine `projectOf(cwd)`. */
  project?: string | undefined;
  /** The user's rows, which are merged into the built-in ones. */
  programs?: Table | undefined;
  /** Without it, only the text is read and the disk is never touched. */
  machine?: Machine | undefined;
}

/** One simple command that would start. */
export interface Part {
  /** Its program and subcommand, such as `go test`. */
  name: string;
  /** Those of its redirections too. Empty if it does nothing by itself, as with `cd` or a wrapper. */
  causes: Cause[];
  /** False if its name says too little about what it will do. */
  grantable: boolean;
  /** Whether it runs code that the command itself holds or pipes in. */
  inline: boolean;
  words: Word[];
  /** The folder that it runs in, if that is certain. */
  cwd: string | undefined;
  /** Each folder that it may run in, as after a `cd` that may fail. Undefined stands for one that is not known. */
  folders: (string | undefined)[];
  /** What the deny and ask lists are tried on: its words under its base name, with and without global options. */
  spellings: string[][];
}

export type Access = "list" | "read" | "write" | "delete";
