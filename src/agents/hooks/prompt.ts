import { isObject } from "../../base/shape.ts";
import { HOOK_EVENT } from "./agents.ts";

/** What an agent wants permission for. */
export interface Prompt {
  tool: string;
  input: unknown;
  cwd?: string;
  sessionId?: string;
  /** Set if the tool is the shell. */
  command?: string;
  /** The hosts that an allow would also open to the command. */
  network?: string;
  leavesSandbox?: boolean;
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

  const input = isObject(event.tool_input) ? event.tool_input : {};
  const { command, description, allowed_domains: domains, dangerouslyDisableSandbox } = input;
  if (typeof command !== "string") throw new Error("The hook's input has no tool_input.command");
  // Claude Code lists the hosts in a field, and Codex names one in the description.
  const listed = Array.isArray(domains) ? domains.join(", ") : undefined;
  const network = listed || /^network-access (.+)/s.exec(textOr(description) ?? "")?.[1];
  return { ...prompt, command, network, leavesSandbox: Boolean(dangerouslyDisableSandbox) };
}
