import { isObject } from "../../base/shape.ts";
import type { Dialect, Prompt } from "./dialect.ts";

// For agents that have one event before every tool call, whether or not they would prompt for it.

/**
 * Whether an agent makes a call without a prompt, so that a card for each would be noise. `bookkeeping` names the tools
 * that reach nothing outside the agent. A read whose path cannot be told is not quiet, since it may be of a secret.
 */
export function isQuiet({ tool, input }: Prompt, tools: Dialect["tools"], bookkeeping: readonly string[]): boolean {
  if (bookkeeping.includes(tool)) return true;
  const actions = (Object.hasOwn(tools, tool) && isObject(input) && tools[tool]?.(input)) || [];
  return (
    actions.length > 0 && actions.every((action) => "access" in action && ["read", "list"].includes(action.access))
  );
}
