import { isObject } from "../../base/shape.ts";
import type { ShellCall } from "./dialect.ts";
import { shellEvent } from "./permission-request.ts";

// Claude Code writes a line for each message, with the session and the shell's folder at that moment.

export function readLine(line: Record<string, unknown>): ShellCall[] {
  const { data, cwd, sessionId } = line;
  // A subagent's message may be wrapped in a progress line of the session that started it.
  const { type, message, timestamp } =
    line.type === "progress" && isObject(data) && isObject(data.message) ? data.message : line;
  if (type !== "assistant" || !isObject(message) || !Array.isArray(message.content)) return [];
  return message.content
    .filter((block) => isObject(block) && block.type === "tool_use" && block.name === "Bash")
    .map(({ id, input }) => ({ id, timestamp, event: shellEvent(input, cwd, sessionId) }));
}
