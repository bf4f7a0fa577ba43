import { rememberable } from "../policy/remember.ts";
import type { Judgement } from "../policy/verdict.ts";
import { assess, type Job } from "./assess.ts";
import { gapsIn } from "./plan.ts";

/** The verdict with its reasons, and what asking would lead to. */
export function explain(job: Job): Pick<Judgement, "verdict" | "reasons"> {
  const assessment = assess(job);
  const { verdict, reasons } = assessment;
  if (verdict !== "ask") return { verdict, reasons };
  const { refusal } = gapsIn(assessment);
  if (refusal) return { verdict, reasons: [...reasons, `a hook would ask, but exec would refuse: ${refusal}`] };
  const memory = rememberable(assessment);
  const always = memory ? `allow-always would trust ${memory.description}` : "allow-always would not be offered";
  return { verdict, reasons: [...reasons, always] };
}
