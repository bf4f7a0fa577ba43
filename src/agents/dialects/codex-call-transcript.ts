import { isObject } from "../../base/shape.ts";
import type { Run } from "../../model/request.ts";
import { followCall } from "./transcript-tail.ts";

// Codex's events leave out a command's exit code, and before a prompt the model's reason. Its transcript has both.

const payloadsOf = (transcript: string, callId: string): Record<string, unknown>[] =>
  followCall(transcript, callId)()
    .map(({ payload }) => payload)
    .filter(isObject);

export function runOf(transcript: string, callId: string): Run | undefined {
  const items = payloadsOf(transcript, callId).map(({ item }) => (isObject(item) && item.id === callId ? item : {}));
  const exitCode = items.findLast((item) => Number.isInteger(item.exit_code))?.exit_code as number | undefined;
  return exitCode === undefined ? undefined : { state: "finished", exitCode };
}

export function purposeOf(transcript: string, callId: string): string | undefined {
  const call = payloadsOf(transcript, callId).find((each) => each.type === "function_call" && each.call_id === callId);
  try {
    const { justification } = JSON.parse(String(call?.arguments));
    return typeof justification === "string" ? justification : undefined;
  } catch {
    return undefined;
  }
}
