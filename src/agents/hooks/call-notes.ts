import { mkdirSync, readdirSync, readFileSync, renameSync, statSync, unlinkSync, writeFileSync } from "node:fs";
import { stateFolder } from "../../base/paths.ts";
import type { Prompt } from "../dialects/dialect.ts";
import type { HookOptions } from "./options.ts";

// One tool call starts the hook up to three times: before it, at its prompt, and after it. A small file, its note, links
// those runs. The prompt does not name the call, and the last run must know without a server whether there is a card.
// A note is named SESSION.INPUT.STATE.CALL, so a rename changes its state, and only one process can succeed in that.
// Notes only add to what the hook knows. If they cannot be kept, it still decides, and at worst asks twice.

/**
 * - `seen`: nobody was asked.
 * - `held`: a request was raised before any prompt.
 * - `allowed`: that request was allowed, which a prompt for the same call may use once.
 * - `prompted`: a request was raised at the agent's prompt.
 * - `unsent`: the call has ended, and the note holds a report that the server was not there to take.
 */
export type NoteState = "seen" | "held" | "allowed" | "prompted" | "unsent";

export interface Note {
  session: string;
  input: string;
  state: NoteState;
  callId: string;
}

type CallName = Pick<Prompt, "sessionId" | "callId">;

const KEEP_MS = 24 * 3_600_000;
/** A call that is refused leaves its note behind. Past this many, the oldest go. */
const MAX_NOTES = 400;
/** Two equal calls this close together may be running side by side, and a prompt does not say which it is for. */
const SIDE_BY_SIDE_MS = 1000;
/** A server that hangs holds up the agent at each try. */
const RESEND_AFTER_MS = 30_000;

const folder = (): string => `${stateFolder()}/calls`;
const pathOf = ({ session, input, state, callId }: Note): string =>
  `${folder()}/${session}.${input}.${state}.${encodeURIComponent(callId)}`;

/** FNV-1a, since node:crypto takes milliseconds to load. No allow rests on it. */
function shortHash(text = ""): string {
  let hash = 0x811c9dc5;
  for (let at = 0; at < text.length; at++) hash = Math.imul(hash ^ text.charCodeAt(at), 0x01000193);
  return (hash >>> 0).toString(36);
}

/** What the events of one call have in common. A shell call's description is in only some of them. */
export const identityOf = ({ transcript, cwd, tool, command, input }: Prompt): string =>
  JSON.stringify([transcript, cwd, tool, command ?? input]);

/** Undefined if the step fails, as it does when another run has taken the note. */
function attempt<T>(step: () => T): T | undefined {
  try {
    return step();
  } catch {
    return undefined;
  }
}

const names = (): string[] => attempt(() => readdirSync(folder())) ?? [];
const writtenAt = (path: string): number => attempt(() => statSync(path).mtimeMs) ?? 0;

function notesOf(sessionId: string | undefined, all = names()): Note[] {
  const session = shortHash(sessionId);
  return all
    .filter((name) => name.startsWith(`${session}.`))
    .flatMap((name) => {
      const [, input = "", state, ...id] = name.split(".");
      return (
        attempt(() => ({ session, input, state: state as NoteState, callId: decodeURIComponent(id.join(".")) })) ?? []
      );
    });
}

function prune(all: string[]): void {
  const files = all.map((name) => `${folder()}/${name}`).map((path) => ({ path, at: writtenAt(path) }));
  const newestFirst = files.sort((one, other) => other.at - one.at);
  for (const [rank, { path, at }] of newestFirst.entries())
    if (rank >= MAX_NOTES / 2 || Date.now() - at > KEEP_MS) attempt(() => unlinkSync(path));
}

/** The note that `openNote` makes for a call. */
export function noteOf(prompt: Prompt): Note | undefined {
  const { sessionId, callId } = prompt;
  if (!callId) return undefined;
  return { session: shortHash(sessionId), input: shortHash(identityOf(prompt)), state: "seen", callId };
}

function write(note: Note, text: string): void {
  attempt(() => {
    mkdirSync(folder(), { recursive: true, mode: 0o700 });
    writeFileSync(pathOf(note), text);
  });
}

export function openNote(prompt: Prompt): void {
  const note = noteOf(prompt);
  if (note) write(note, "");
}

/** Removes the note of a call that has ended, and gives the state that it was in. */
export function closeNote({ sessionId, callId }: CallName): NoteState | undefined {
  const all = names();
  const note = notesOf(sessionId, all).find((each) => each.callId === callId);
  if (note) attempt(() => unlinkSync(pathOf(note)));
  if (all.length > MAX_NOTES) prune(all);
  return note?.state;
}

/** Changes a note's state and text. Undefined if another run changed it first. */
export function moveNote(note: Note, state: NoteState, text = ""): Note | undefined {
  const moved = { ...note, state };
  return attempt(() => {
    renameSync(pathOf(note), pathOf(moved));
    writeFileSync(pathOf(moved), text);
    return moved;
  });
}

/** The notes in one state that may be of a prompt's call, newest first. */
function candidates(prompt: Prompt, state: NoteState): { note: Note; at: number }[] {
  const input = shortHash(identityOf(prompt));
  return notesOf(prompt.sessionId)
    .filter((note) => note.input === input && note.state === state)
    .map((note) => ({ note, at: writtenAt(pathOf(note)) }))
    .sort((one, other) => other.at - one.at);
}

/** The note of the call that a prompt is for, unless that is in doubt. */
export function findNote(prompt: Prompt): Note | undefined {
  const [newest, next] = candidates(prompt, "seen");
  return newest && next && newest.at - next.at < SIDE_BY_SIDE_MS ? undefined : newest?.note;
}

/** Uses up an allow that was given for this call before its prompt. `proof` is the text that the allow left. */
export function takeAllow(prompt: Prompt, proof: string, maxAgeMs: number): boolean {
  return candidates(prompt, "allowed").some(
    ({ note, at }) =>
      Date.now() - at < maxAgeMs &&
      attempt(() => readFileSync(pathOf(note), "utf8")) === proof &&
      moveNote(note, "held"),
  );
}

/** It stands where a session does, so that any later session with the same server sends the report. */
const serverOf = ({ server, tokenFile }: HookOptions): string =>
  server || tokenFile ? `${server} ${tokenFile}` : `${process.env.COUNTERSIGN_URL}`;

export function keepUnsent(options: HookOptions, callKey: string, report: unknown): void {
  write({ session: shortHash(serverOf(options)), input: "", state: "unsent", callId: callKey }, JSON.stringify(report));
}

/** Takes the reports that are due for another try. */
export function takeUnsent<Report>(options: HookOptions): Report[] {
  return notesOf(serverOf(options))
    .filter(({ state }) => state === "unsent")
    .map(pathOf)
    .filter((path) => Date.now() - writtenAt(path) > RESEND_AFTER_MS)
    .flatMap((path) => {
      const take = (): Report => {
        const text = readFileSync(path, "utf8");
        unlinkSync(path);
        return JSON.parse(text);
      };
      return attempt(take) ?? [];
    });
}
