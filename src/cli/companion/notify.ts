import { execFile } from "node:child_process";
import type { ApprovalRecord } from "../../model/api.ts";
import { headlineOf } from "../../model/headline.ts";

const TITLE = "Countersign";
const GATHER_MS = 200;
const APART_MS = 3000;
const COMMAND_MS = 10_000;

const APPLESCRIPT = ["on run argv", `display notification (last item of argv) with title "${TITLE}"`, "end run"];
/** notify-send expands backslash escapes in a body, and the desktop then reads it as markup. */
const ESCAPES: Readonly<Record<string, string>> = { "\\": "\\\\", "&": "&amp;", "<": "&lt;", ">": "&gt;" };

/** The text is always the last argument, and never part of a script. */
export function notifyCommand(platform: NodeJS.Platform, text: string): [program: string, args: string[]] {
  if (platform === "darwin") return ["osascript", [...APPLESCRIPT.flatMap((line) => ["-e", line]), "--", text]];
  const body = text.replace(/[\\&<>]/g, (character) => ESCAPES[character] ?? character);
  return ["notify-send", [`--app-name=${TITLE}`, "--", TITLE, body]];
}

/** A system may have no such command, or no desktop, so a failure is not reported. */
export function notifyDesktop(text: string): void {
  const { COUNTERSIGN_TOKEN: _, ...env } = process.env;
  execFile(...notifyCommand(process.platform, text), { env, timeout: COMMAND_MS }, () => {}).unref();
}

/** Call the result when `pending` changes. Each request is announced once, and those of a burst together. */
export function announcer(pending: ReadonlyMap<string, ApprovalRecord>, announce: (text: string) => void): () => void {
  let known = new Set<string>();
  let isScheduled = false;

  function lookIn(ms: number): void {
    isScheduled = true;
    setTimeout(look, ms).unref();
  }

  function look(): void {
    const [first, ...more] = [...pending.values()].filter(({ id }) => !known.has(id));
    known = new Set(pending.keys());
    isScheduled = false;
    if (!first) return;
    lookIn(APART_MS);
    announce(`${more.length > 0 ? `${more.length + 1} new requests. The first: ` : ""}${headlineOf(first)}`);
  }
  return () => {
    if (!isScheduled) lookIn(GATHER_MS);
  };
}
