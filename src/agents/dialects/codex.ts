import { isObject } from "../../base/shape.ts";
import { finishedWithoutCode } from "../../model/request.ts";
import type { ToolAction } from "../../policy/tool-verdict.ts";
import type { Dialect } from "./dialect.ts";
import { callIn, permissionRequest } from "./permission-request.ts";

/** Codex shows no dialog while a hook waits, and nothing that the hook prints. */
const WAITING = "Waiting for Countersign: answer in chat, or with countersign companion";

/** Trims as Codex does. To Rust, unlike JavaScript, U+0085 is white space. */
const trimmed = (line: string): string => line.replaceAll("\u0085", " ").trim();

/** The files that a patch names. Codex trims a header's line, so an indented one counts. */
function filesIn(patch: unknown): ToolAction[] {
  const lines = typeof patch === "string" ? patch.split("\n").map(trimmed) : [];
  const headers = lines.filter(
    (line) => line.startsWith("*** ") && !/^\*{3} (Begin Patch|End Patch|End of File)$/.test(line),
  );
  return headers.map((line) => {
    const [, verb, path] = /^\*{3} (Add File|Update File|Delete File|Move to): (.+)$/s.exec(line) ?? [];
    return path ? { access: verb === "Delete File" ? "delete" : "write", path } : { effect: "unknown" };
  });
}

export const codex: Dialect = {
  ...permissionRequest,
  name: "codex",
  title: "Codex",
  events: [
    { name: "PermissionRequest", waits: true, statusMessage: WAITING },
    { name: "PreToolUse", waits: true, statusMessage: WAITING },
    { name: "PostToolUse", waits: false },
  ],

  // Codex reports its session's folder, and lets the model pick another for each command.
  readEvent: (event) => ({ ...permissionRequest.readEvent(event), cwdUncertain: true }),

  readEnding: (event) =>
    isObject(event) && event.hook_event_name === "PostToolUse"
      ? { ...callIn(event), run: finishedWithoutCode() }
      : undefined,
  readRun: async ({ transcript, callId }) =>
    transcript && callId ? (await import("./codex-call-transcript.ts")).runOf(transcript, callId) : undefined,
  readPurpose: async ({ transcript, callId }) =>
    transcript && callId ? (await import("./codex-call-transcript.ts")).purposeOf(transcript, callId) : undefined,

  openTranscript: async () => (await import("./codex-transcript.ts")).rolloutReader(),

  tools: { apply_patch: (input) => filesIn(input.command) },
  openEditors: async () => (await import("./codex-edits.ts")).editors,

  openSettings: async () => (await import("./codex-settings.ts")).settings,
};
