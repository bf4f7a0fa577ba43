import { isObject, textOr } from "../../base/shape.ts";
import type { Dialect, HookDecision, Prompt } from "./dialect.ts";

// The PermissionRequest and PreToolUse hook formats, which more than one agent uses. docs/agents/hooks.md describes them.

const EVENT = "PermissionRequest";
const BEFORE = "PreToolUse";

const isBefore = (event: unknown): boolean => isObject(event) && event.hook_event_name === BEFORE;

/** The fields that say which call an event is about. */
export function callIn(event: Record<string, unknown>): Pick<Prompt, "sessionId" | "callId" | "transcript"> {
  return {
    sessionId: textOr(event.session_id),
    callId: textOr(event.tool_use_id),
    transcript: textOr(event.transcript_path),
  };
}

function readEvent(event: unknown): Prompt {
  const unprompted = isBefore(event);
  if (!isObject(event) || (event.hook_event_name !== EVENT && !unprompted))
    throw new Error(`The hook answers only ${EVENT} and ${BEFORE} events`);
  const tool = textOr(event.tool_name);
  if (!tool) throw new Error("The hook's input has no tool_name");
  // A main session may have a type too, but only a subagent has an id.
  const subagent = event.agent_id ? textOr(event.agent_type) : undefined;
  const prompt = { tool, input: event.tool_input, cwd: textOr(event.cwd), subagent, unprompted, ...callIn(event) };
  if (tool !== "Bash") return prompt;

  const input = isObject(event.tool_input) ? event.tool_input : {};
  const { command, description, allowed_domains: domains, dangerouslyDisableSandbox } = input;
  if (typeof command !== "string") throw new Error("The hook's input has no tool_input.command");
  // Network access is requested in a field or in the description. Either one makes the hook ask, whoever sends it.
  const listed = Array.isArray(domains) ? domains.join(", ") : undefined;
  const described = /^network-access (.+)/s.exec(textOr(description) ?? "")?.[1];
  // Only the shell's description is a reason. That of another tool may be what it writes.
  const purpose = described ? undefined : textOr(description);
  return {
    ...prompt,
    command,
    purpose,
    network: listed || described,
    leavesSandbox: Boolean(dangerouslyDisableSandbox),
  };
}

/** The event that an agent sends for its shell tool. */
export function shellEvent(input: unknown, cwd: unknown, sessionId: unknown): object {
  return { hook_event_name: EVENT, tool_name: "Bash", tool_input: input, cwd, session_id: sessionId };
}

const beforeCall = (permissionDecision: "ask" | "deny", permissionDecisionReason: string): unknown => ({
  hookSpecificOutput: { hookEventName: BEFORE, permissionDecision, permissionDecisionReason },
});

function writeDecision(
  decision: HookDecision & { updatedInput?: unknown },
  _prompt?: Prompt,
  event?: unknown,
): unknown {
  if (!isBefore(event)) return { hookSpecificOutput: { hookEventName: EVENT, decision } };
  return decision.behavior === "deny" ? beforeCall("deny", decision.message) : undefined;
}

export const permissionRequest = {
  readEvent,
  writeDecision,
  writeHandover: (message, event) => (isBefore(event) ? beforeCall("ask", message) : { systemMessage: message }),
  exampleEvent: { hook_event_name: EVENT, tool_name: "Bash", tool_input: { command: "ls" } },
} satisfies Partial<Dialect>;
