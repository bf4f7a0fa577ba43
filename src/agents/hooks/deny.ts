import type { HookDecision } from "../dialects/dialect.ts";

export function deny(reason: string): HookDecision {
  return { behavior: "deny", message: `Countersign did not allow this, so it did not run. ${reason}` };
}
