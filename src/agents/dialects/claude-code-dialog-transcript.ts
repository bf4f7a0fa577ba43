import { isObject } from "../../base/shape.ts";
import type { DialogAnswer } from "./dialect.ts";
import { followCall } from "./transcript-tail.ts";

// Claude Code does not tell a waiting hook of a yes in its dialog, but writes a line as soon as the call starts.

function answerIn(line: Record<string, unknown>, callId: string): DialogAnswer | undefined {
  const { type, toolUseId, call, message } = line;
  if (type === "call-started" && toolUseId === callId) return { allowed: true };
  if (type === "declined-call" && isObject(call) && call.id === callId) return { allowed: false };
  // A result ends the dialog too, and does not say which way.
  const blocks: unknown[] =
    type === "user" && isObject(message) && Array.isArray(message.content) ? message.content : [];
  return blocks.some((block) => isObject(block) && block.tool_use_id === callId) ? {} : undefined;
}

export function watchDialog(transcript: string, callId: string): () => DialogAnswer | undefined {
  const newLines = followCall(transcript, callId);
  return () =>
    newLines()
      .map((line) => answerIn(line, callId))
      .find(Boolean);
}
