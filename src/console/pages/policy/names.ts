import { visibleLine } from "../../../base/visible.ts";
import { EVERY_AGENT, type Knobs } from "../../../policy/knobs.ts";
import type { Agent } from "./draft.ts";

export const KNOB_LABELS: Record<keyof Knobs, string> = {
  mode: "Mode",
  security: "Security",
  ask: "Ask",
  askFallback: "Ask fallback",
  preset: "Preset",
  strictInlineEval: "Strict inline eval",
  autoAllowSkills: "Auto-allow skills",
};

export function titleOf(agent: Agent): string {
  if (agent === null) return "Defaults";
  return agent === EVERY_AGENT ? "Every agent" : visibleLine(agent);
}
