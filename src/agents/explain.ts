import { rememberable } from "../policy/remember.ts";
import type { Judgement } from "../policy/verdict.ts";
import { assess, type Invocation } from "./assess.ts";
import { findBindingGaps } from "./plan.ts";

/** The verdict with its reasons, and what asking would lead to. */
export function explain(invocation: Invocation): Pick<Judgement, "verdict" | "reasons" | "effects"> {
  const assessment = assess(invocation);
  const { verdict, effects, reasons } = assessment;
  if (verdict !== "ask") return { verdict, effects, reasons };
  const { refusal } = findBindingGaps(assessment);
  if (refusal)
    return { verdict, effects, reasons: [...reasons, `a hook would ask, but exec would refuse: ${refusal}`] };
  const alwaysEntries = rememberable(assessment);
  const always = alwaysEntries
    ? `allow-always would trust ${alwaysEntries.description}`
    : "allow-always would not be offered";
  return { verdict, effects, reasons: [...reasons, always] };
}
