import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { expandHome } from "../../base/paths.ts";
import { isObject } from "../../base/shape.ts";
import type { Dialect, Prompt, ShellCall } from "../dialects/dialect.ts";
import { DIALECTS } from "../dialects/index.ts";
import { linesOf } from "./lines.ts";

/** A command that an agent once issued, as its hook would have been told of it. */
export interface PastCommand extends Pick<Prompt, "cwd" | "cwdUncertain" | "network" | "leavesSandbox"> {
  command: string;
  sessionId: string;
  /** The name of the dialect whose transcript held it. */
  agent?: string;
  /** In milliseconds since 1970, or 0 if the file does not say. */
  at: number;
}

export interface History {
  /** Oldest first. */
  commands: PastCommand[];
  /** Lines that are not JSON objects, such as a last line that was cut off, and calls whose command cannot be read. */
  skipped: { file: string; count: number; firstLine: number }[];
  filesWithoutCommands: string[];
}

/** Undefined stands for something that could not be read. */
type Found = (Omit<PastCommand, "sessionId"> & { sessionId?: string | undefined; id?: unknown }) | undefined;

/** Any time in seconds since 1970 is below this, and any in milliseconds since 1974 is above. */
const MOST_SECONDS = 1e11;

function timeIn(timestamp: unknown): number {
  if (typeof timestamp === "number") return timestamp < MOST_SECONDS ? timestamp * 1000 : timestamp;
  return (typeof timestamp === "string" && Date.parse(timestamp)) || 0;
}

/** The values on a line: one, or those of a JSON array that is saved on one line or with a line for each. */
function parseLine(text: string): unknown[] {
  // Trimming also drops a byte order mark, which joined files have in the middle.
  const values = text.trim().replace(/^\[|[,\]]$/g, "");
  try {
    return JSON.parse(`[${values}]`);
  } catch {
    return [undefined];
  }
}

const sessionIn = (line: Record<string, unknown>): unknown => line.session ?? line.session_id ?? line.sessionId;

/** Every line of a transcript has a `type`, and none has a `session`. */
const isPlainLine = (line: Record<string, unknown>): boolean =>
  "command" in line && ("session" in line || "session_id" in line || !("type" in line));

function fromPlainLine(line: Record<string, unknown>): Found {
  const { command, cwd, timestamp } = line;
  if (typeof command !== "string") return undefined;
  const session = sessionIn(line);
  return {
    command,
    sessionId: typeof session === "string" || typeof session === "number" ? String(session) : undefined,
    cwd: typeof cwd === "string" && cwd ? expandHome(cwd) : undefined,
    at: timeIn(timestamp),
  };
}

function fromCall(dialect: Dialect, { id, timestamp, event }: ShellCall): Found {
  try {
    const { command, sessionId, cwd, cwdUncertain, network, leavesSandbox } = dialect.readEvent(event) ?? {};
    if (command === undefined) return undefined;
    return {
      id,
      command,
      sessionId,
      cwd,
      cwdUncertain,
      network,
      leavesSandbox,
      agent: dialect.name,
      at: timeIn(timestamp),
    };
  } catch {
    return undefined;
  }
}

/** No line fits two formats, so every reader sees every line and a file's format need not be known. */
async function* findIn(file: string): AsyncIterable<[lineNumber: number, found: Found]> {
  const readers = await Promise.all(
    DIALECTS.map(async (dialect) => ({ dialect, read: await dialect.openTranscript?.() })),
  );
  let lineNumber = 0;
  for await (const text of linesOf(file)) {
    lineNumber += 1;
    for (const line of text === undefined ? [undefined] : parseLine(text)) {
      if (!isObject(line)) yield [lineNumber, undefined];
      else if (isPlainLine(line)) yield [lineNumber, fromPlainLine(line)];
      else {
        for (const { dialect, read } of readers)
          for (const call of read?.(line) ?? []) yield [lineNumber, fromCall(dialect, call)];
      }
    }
  }
}

function filesAt(path: string): string[] {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats) throw new Error(`There is no file or folder ${path}`);
  if (!stats.isDirectory()) return [path];
  return readdirSync(path, { recursive: true, withFileTypes: true })
    .filter((entry) => !entry.isDirectory() && /\.jsonl(\.zst)?$/.test(entry.name))
    .map((entry) => join(entry.parentPath, entry.name))
    .sort();
}

function noCommands(paths: string[], { skipped: [skipped] }: History): Error {
  const formats = DIALECTS.flatMap(({ title, openTranscript }) => (openTranscript ? title : [])).join(" or ");
  const cause = skipped ? ` Line ${skipped.firstLine} of ${skipped.file} cannot be read.` : "";
  return new Error(
    `There are no shell commands in ${paths.length === 1 ? paths[0] : `these ${paths.length} files`}.${cause} ` +
      `Give a transcript from ${formats}, or a file with one JSON object a line: {"session": "s1", "command": "ls"}`,
  );
}

/** Reads transcripts, files of `{ session, command }` lines, and folders of either. It throws if none has a command. */
export async function readHistory(paths: string[]): Promise<History> {
  const history: History = { commands: [], skipped: [], filesWithoutCommands: [] };
  const seen = new Set<string>();
  for (const file of new Set(paths.flatMap(filesAt))) {
    const skipped = { file, count: 0, firstLine: 0 };
    let hasCommands = false;
    for await (const [lineNumber, found] of findIn(file)) {
      if (!found) {
        skipped.count += 1;
        skipped.firstLine ||= lineNumber;
        continue;
      }
      hasCommands = true;
      const { id, sessionId = file, ...past } = found;
      // Some model servers number their calls afresh in each session, so an id alone does not show a repeat.
      const key = id ? `${id} ${past.command}` : undefined;
      if (key && seen.has(key)) continue;
      if (key) seen.add(key);
      history.commands.push({ ...past, sessionId });
    }
    if (skipped.count > 0) history.skipped.push(skipped);
    if (!hasCommands) history.filesWithoutCommands.push(file);
  }
  if (history.commands.length === 0) throw noCommands(paths, history);
  history.commands.sort((a, b) => a.at - b.at);
  return history;
}
