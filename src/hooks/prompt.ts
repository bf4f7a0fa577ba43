import { isObject } from "../policy/shape.ts";
import { HOOK_EVENT } from "./agents.ts";

/** What an agent wants permission for. */
export interface Prompt {
  tool: string;
  input: unknown;
  cwd?: string;
  sessionId?: string;
  /** Set if the prompt is about running a shell command, and nothing more. */
  command?: string;
}

const textOr = (value: unknown): string | undefined => (typeof value === "string" && value ? value : undefined);

function parse(json: string): unknown {
  try {
    return JSON.parse(json);
  } catch {
    // The parser's own message quotes the input, which may hold a secret.
    throw new Error("The hook's input is not JSON");
  }
}

export function readPrompt(json: string): Prompt {
  const event = parse(json);
  if (!isObject(event) || event.hook_event_name !== HOOK_EVENT)
    throw new Error(`The hook answers only ${HOOK_EVENT} events`);
  const tool = textOr(event.tool_name);
  if (!tool) throw new Error("The hook's input has no tool_name");
  const prompt = { tool, input: event.tool_input, cwd: textOr(event.cwd), sessionId: textOr(event.session_id) };
  if (tool !== "Bash") return prompt;

  const { command, description } = isObject(event.tool_input) ? event.tool_input : {};
  if (typeof command !== "string") throw new Error("The hook's input has no tool_input.command");
  // Codex asks in this form to open a host to a running command. An entry for the command says nothing of that.
  return textOr(description)?.startsWith("network-access ") ? prompt : { ...prompt, command };
}
