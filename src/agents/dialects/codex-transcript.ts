import JSON5 from "json5";
import { isObject } from "../../base/shape.ts";
import { quote } from "../../policy/shell/words.ts";
import type { TranscriptReader } from "./dialect.ts";
import { shellEvent } from "./permission-request.ts";

// Codex calls its transcripts rollouts. A line is `{ timestamp, type, payload }`, and in early ones the bare payload.

/** The shell tool's names, over the versions. */
const SHELL_TOOLS: unknown[] = ["exec_command", "shell_command", "shell", "container.exec"];

/** In code mode the model writes JavaScript that calls the tools. This finds a call's argument, if it is a flat object. */
const CALL_IN_CODE =
  /\btools\.(?:exec_command|shell_command)\(\s*(\{(?:[^"'{}]|"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*')*\})?/gs;

function parsed(text: unknown): unknown {
  try {
    return JSON5.parse(String(text));
  } catch {
    return undefined;
  }
}

/** The arguments of each call of the shell tool in an item. One that cannot be read is undefined. */
function callsIn(item: Record<string, unknown>): unknown[] {
  if (item.type === "function_call") return SHELL_TOOLS.includes(item.name) ? [parsed(item.arguments)] : [];
  if (item.type === "local_shell_call") return [item.action];
  if (item.type !== "custom_tool_call" || item.name !== "exec") return [];
  return Array.from(String(item.input).matchAll(CALL_IN_CODE), ([, argument]) => parsed(argument));
}

const commandIn = (call: unknown): unknown => (isObject(call) ? (call.cmd ?? call.command) : undefined);

/** Older versions give an argv, which is nearly always a script for a shell. */
function asText(command: unknown): unknown {
  if (!Array.isArray(command)) return command;
  const [program, flag, script] = command;
  const isScript = command.length === 3 && /(^|\/)(ba|z)?sh$/.test(program) && /^-l?c$/.test(flag);
  return isScript ? script : command.map((word) => quote(String(word))).join(" ");
}

/** Codex applies such a patch itself, and starts no program. */
const isPatch = (command: unknown): boolean => typeof command === "string" && /^apply_patch\s/.test(command);

export function rolloutReader(): TranscriptReader {
  let sessionId: unknown;
  let cwd: unknown;
  return (line) => {
    const item = isObject(line.payload) ? line.payload : line;
    // A forked session goes on to repeat its parent's first line.
    if (line.type === "session_meta") sessionId ??= item.id;
    // A call's own `workdir` is left out, since the hook is not told of it either.
    if (line.type === "session_meta" || line.type === "turn_context") cwd = item.cwd ?? cwd;
    return callsIn(item)
      .map((call) => asText(commandIn(call)))
      .filter((command) => !isPatch(command))
      .map((command, index) => ({
        id: item.call_id && `${item.call_id} ${index}`,
        timestamp: line.timestamp,
        event: shellEvent({ command }, cwd, sessionId),
      }));
  };
}
