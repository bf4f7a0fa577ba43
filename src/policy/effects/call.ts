import type { ParsedScript } from "unbash";
import type { Effect } from "../../model/terms.ts";
import type { Part } from "./part.ts";
import type { Places, Use } from "./paths.ts";
import type { Table } from "./row.ts";
import { type Outcome, type Scope, withFolders } from "./scope.ts";
import { ANY, FOUND, isKnown, replaceMarks, type Value } from "./values.ts";

const MAX_WORDS_LENGTH = 120;
const MAX_CAUSES_OF_EFFECT = 5;

/** Where a command is started from, if not from a shell. */
export type Launch = "command" | "package";

/** What all the steps of reading one command share. */
export interface Reader {
  places: Places;
  /** The machine's variables, if it is known. */
  env: Record<string, string | undefined> | undefined;
  programs: Table | undefined;
  parts: Part[];
  /** bash splits an unquoted variable into words, and zsh does not. */
  shell: "bash" | "zsh";
  /** Set once the text is found to mean different things to the two. */
  shellsDiffer: boolean;
  /** Counts work, and throws a RangeError past the limit. */
  spend(work: number): void;
  /** Runs a step one level deeper, and throws a RangeError past the limit. */
  nested<T>(step: () => T): T;
  readScript(script: string | ParsedScript, scope: Scope, input?: string): Outcome;
  /** Reads a command that a program starts, and gives what is known of its output. */
  readArgv(words: Value[], scope: Scope, input?: string, launch?: Launch): string | undefined;
}

export const show = ({ text, shown }: Value): string => (isKnown(text) ? text : shown);
const shorten = (text: string): string => replaceMarks(text.slice(0, MAX_WORDS_LENGTH), "…");

/** One simple command while it is being judged. */
export class Call {
  readonly reader: Reader;
  readonly part: Part;
  scope: Scope;
  /** What is known of its standard input and output. */
  input: string | undefined;
  output: string | undefined;

  constructor(reader: Reader, scope: Scope, name: string, input?: string) {
    this.reader = reader;
    this.scope = scope;
    this.input = input;
    this.part = {
      name,
      causes: [],
      grantable: true,
      inline: false,
      words: [],
      cwd: undefined,
      folders: [],
      spellings: [],
    };
    this.#noteFolder();
  }

  #noteFolder(): void {
    const folders = this.scope.folders.map((folder) => (isKnown(folder) ? folder : undefined));
    Object.assign(this.part, { folders, cwd: folders.length === 1 ? folders[0] : undefined });
  }

  /** Adds the part to the result. */
  finish(): void {
    this.part.name = shorten(this.part.name);
    this.reader.parts.push(this.part);
  }

  /** `detail` follows the part's name in the cause's words. */
  add(effect: Effect | "none", detail = ""): void {
    if (effect !== "none") this.addWords(effect, `${this.part.name} ${detail}`);
  }

  addWords(effect: Effect, text: string): void {
    const words = shorten(text.trim()) || "''";
    const alike = this.part.causes.filter((cause) => cause.effect === effect);
    if (alike.length < MAX_CAUSES_OF_EFFECT && !alike.some((cause) => cause.words === words))
      this.part.causes.push({ effect, words });
  }

  /** For what may start any program: it is `unknown`, and no grant covers it. */
  addHidden(detail = ""): void {
    this.add("unknown", detail);
    this.part.grantable = false;
  }

  addInline(detail = ""): void {
    this.addHidden(detail);
    this.part.inline = true;
  }

  /** Judges a path from each folder that the command may be in. */
  usePath(use: Use, path: Value, label = this.part.name): void {
    for (const folder of this.scope.folders) {
      const effect = this.reader.places.judge(use, path.text, folder);
      // A read adds nothing to what the program itself does.
      if (effect !== "read") this.addWords(effect, `${label} ${show(path)}`);
      if (effect === "unknown" && use !== "read" && !path.text.includes(FOUND)) this.part.grantable = false;
    }
  }

  /** Where a path leads from each folder that the command may be in. */
  locate(text: string, followLast = true): (string | undefined)[] {
    return this.scope.folders.map((folder) => this.reader.places.locate(text, folder, followLast));
  }

  /** For an option such as `git -C`. */
  moveTo({ text }: Value): void {
    const folders = this.locate(text).map((path) => (path && !path.includes(FOUND) ? path : ANY));
    this.scope = withFolders(this.scope, folders);
    this.#noteFolder();
  }
}
