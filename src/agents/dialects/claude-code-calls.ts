import { isObject } from "../../base/shape.ts";
import { finishedWithoutCode, type Run } from "../../model/request.ts";

// What Claude Code's events say of the course of a call.

type Event = Record<string, unknown>;

/** The other modes refuse some calls outright, and a forced dialog would offer to run those. */
const MODES_THAT_PROMPT: unknown[] = ["default", "acceptEdits", "auto", "bypassPermissions"];

export function hasDialog({ hook_event_name: name, permission_mode: mode }: Event): boolean {
  const { CLAUDE_CODE_ENTRYPOINT: startedAs, CLAUDE_CODE_SESSION_ATTENDED: attended } = process.env;
  // An editor or another program may show a prompt, but `claude -p` refuses the call.
  if (name !== "PreToolUse") return !(startedAs === "sdk-cli" && attended === "0");
  // With no terminal, a forced dialog is a refusal, and brings no prompt event.
  return startedAs === "cli" && attended === "1" && MODES_THAT_PROMPT.includes(mode);
}

/** An event names the main session's transcript, and a subagent has its own. */
export function transcriptOf({ transcript_path: path, agent_id: agent }: Event): string | undefined {
  if (typeof path !== "string" || !path) return undefined;
  return typeof agent === "string" ? path.replace(/\.jsonl$/, () => `/subagents/agent-${agent}.jsonl`) : path;
}

function shellRun({ backgroundTaskId, interrupted, returnCodeInterpretation }: Event): Run {
  if (backgroundTaskId) return { state: "running" };
  if (interrupted) return finishedWithoutCode({ failed: true });
  // Some codes count as success, such as grep's 1. The event then says what the code means, and not what it is.
  return returnCodeInterpretation ? finishedWithoutCode() : { state: "finished", exitCode: 0 };
}

/** Undefined unless the event comes after a call. */
export function runIn({
  hook_event_name: name,
  tool_name: tool,
  tool_response: response,
  error,
}: Event): Run | undefined {
  if (name === "PermissionDenied") return { state: "refused", reason: "The agent's own mode refused it" };
  if (name === "PostToolUse") return tool === "Bash" && isObject(response) ? shellRun(response) : finishedWithoutCode();
  if (name !== "PostToolUseFailure") return undefined;
  const code = tool === "Bash" ? /^Exit code (\d{1,3})\b/.exec(String(error))?.[1] : undefined;
  return code ? { state: "finished", exitCode: Number(code) } : finishedWithoutCode({ failed: true });
}
