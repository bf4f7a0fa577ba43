import { lstatSync, readdirSync, readlinkSync } from "node:fs";
import { basename, dirname } from "node:path";
import { ANY } from "./values.ts";

export type Kind = "file" | "folder" | "link" | undefined;

const MAX_LINKS = 32;
const MAX_PATH_LENGTH = 4096;

export const isWithin = (path: string, folder: string | undefined): boolean =>
  folder !== undefined && (path === folder || path.startsWith(folder === "/" ? "/" : `${folder}/`));

function attempt<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}

/** The disk as it is, and what the command has done to it so far. If it is not visible, it looks empty. */
export class Disk {
  readonly visible: boolean;
  /** Real paths that the command writes or deletes. */
  readonly changed = new Set<string>();
  /** Those whose content the command itself supplies, in order. To run one is to run inline code. */
  readonly authored: string[] = [];
  /** Where the command puts things that may be or hold links, and where each came from. ANY for a new link. */
  readonly placed = new Map<string, string>();
  readonly #kinds = new Map<string, Kind>();
  readonly #spend: (work: number) => void;

  constructor(visible: boolean, spend: (work: number) => void) {
    this.visible = visible;
    this.#spend = spend;
  }

  kindOf(path: string): Kind {
    if (!this.visible) return undefined;
    if (!this.#kinds.has(path)) {
      this.#spend(1);
      const stats = attempt(() => lstatSync(path, { throwIfNoEntry: false }));
      this.#kinds.set(path, stats && (stats.isSymbolicLink() ? "link" : stats.isDirectory() ? "folder" : "file"));
    }
    return this.#kinds.get(path);
  }

  namesIn(folder: string): string[] {
    const source = this.placed.get(folder);
    const present = [folder, ...(source ? [source] : [])].flatMap(
      (path) => (this.visible && attempt(() => readdirSync(path))) || [],
    );
    this.#spend(1 + (present.length + this.changed.size) / 20);
    const made = [...this.changed].filter((path) => path !== folder && isWithin(path, folder));
    return [...new Set([...present, ...made.map((path) => path.slice(folder.length).split("/").find(Boolean) ?? "")])];
  }

  /** Whether it is a folder that the command has not touched, so that a `cd` to it will succeed. */
  isSurelyFolder(path: string): boolean {
    this.#spend(this.changed.size / 20);
    return this.kindOf(path) === "folder" && ![...this.changed].some((changed) => isWithin(path, changed));
  }

  /**
   * Where an absolute path leads, with links followed as the kernel does, also to a file that is not there yet.
   * Undefined if it passes a link that the command itself makes or moves.
   */
  realPath(path: string, followLast = true): string | undefined {
    if (path.length > MAX_PATH_LENGTH) return undefined;
    const ahead = path.split("/").reverse();
    this.#spend(ahead.length / 20);
    let at = "/";
    let links = 0;
    for (let name = ahead.pop(); name !== undefined; name = ahead.pop()) {
      if (name === "" || name === ".") continue;
      at = name === ".." ? dirname(at) : `${at === "/" ? "" : at}/${name}`;
      if (ahead.length === 0 && !followLast) break;
      if (this.#mayBePlacedLink(at)) return undefined;
      // These lead to the reader's own files, which are not the command's.
      if (/^\/(dev|proc)\//.test(at)) {
        if (/^\/(proc\/.*\/(cwd|root|fd)|dev\/fd\/.*)$/.test(at) && ahead.length > 0) return undefined;
        if (!at.startsWith("/dev/shm/")) continue;
      }
      if (this.kindOf(at) !== "link") continue;
      const link = at;
      const target = attempt(() => readlinkSync(link));
      if (target === undefined || ++links > MAX_LINKS) return undefined;
      ahead.push(...target.split("/").reverse());
      at = target.startsWith("/") ? "/" : dirname(at);
    }
    return at;
  }

  #mayBePlacedLink(path: string, hops = 0): boolean {
    if (hops > MAX_LINKS) return true;
    for (let at = path, rest = ""; this.placed.size > 0 && at !== "/"; at = dirname(at)) {
      this.#spend(0.05);
      const source = this.placed.get(at);
      if (source === ANY) return true;
      if (source && (this.kindOf(source + rest) === "link" || this.#mayBePlacedLink(source + rest, hops + 1)))
        return true;
      rest = `/${basename(at)}${rest}`;
    }
    return false;
  }

  /** Notes that the command moves or copies `source` to `target`, or with ANY that it makes a link there. */
  place(target: string, source: string): void {
    const mayHoldLinks = source === ANY || this.placed.has(source) || this.kindOf(source) !== "file";
    if (mayHoldLinks) this.placed.set(target, (this.placed.get(target) ?? source) === source ? source : ANY);
  }
}
