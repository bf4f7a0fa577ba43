import type { Dialect, HookDecision, Prompt } from "../dialects/dialect.ts";
import type { HookOptions } from "./options.ts";

/** A decision, a handover to the agent's own dialog, or nothing to say. */
export type Result = HookDecision | { behavior: "dialog"; message: string } | undefined;

/** One run of the hook, on one prompt. */
export interface HookRun {
  dialect: Dialect;
  prompt: Prompt;
  options: HookOptions;
  /** Prints a result and ends the process, whatever is still under way. That also spares Node's own clean-up. */
  finish(result: Result): never;
}

export function deny(reason: string): HookDecision {
  return { behavior: "deny", message: `Countersign did not allow this, so it did not run. ${reason}` };
}

/** The result for a call that may run although no person has allowed it. */
export function pass({ dialect }: HookRun): Result {
  return dialect.allowOutranksRules ? undefined : { behavior: "allow" };
}

/** A hook with no `--fallback` was installed for prompts alone, and acts as it did then. */
export function guardsEveryMode({ prompt, options }: HookRun): boolean {
  return prompt.unprompted || options.fallback !== undefined;
}

export function mayUseDialog({ dialect, prompt, options }: HookRun): boolean {
  return options.fallback === "terminal" && !dialect.runsWithoutDecision && (prompt.hasDialog ?? !prompt.unprompted);
}

/** The result for a call that needs a person, when none answered in chat. */
export function fallBack(run: HookRun, reason: string): Result {
  if (!mayUseDialog(run)) return deny(reason);
  return { behavior: "dialog", message: `Countersign has no answer, so it is up to you. ${reason}` };
}
