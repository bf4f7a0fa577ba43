import type { Cause } from "../model/findings.ts";
import { GRAVE_EFFECTS } from "../model/terms.ts";
import type { ToolJudgement } from "./tool-verdict.ts";

export const graveCauses = ({ findings }: ToolJudgement): Cause[] =>
  findings.effects.filter(({ effect }) => GRAVE_EFFECTS.includes(effect));

/** Whether a verdict holds even where the agent's own mode would make the call without a prompt. */
export function holdsInEveryMode(judgement: ToolJudgement): boolean {
  const { verdict, listed, unread, policy } = judgement;
  if (verdict === "allow") return false;
  if (verdict === "deny" && policy.settings.security.value === "deny") return true;
  // The lists cannot be checked against a command that was not read.
  return listed !== undefined || unread !== undefined || graveCauses(judgement).length > 0;
}
