import { visibleLine } from "../../../base/visible.ts";
import { EVERY_AGENT, type Knobs, type ListName } from "../../../policy/knobs.ts";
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

export const LIST_NAMES: Record<ListName, string> = {
  allowlist: "allowlist",
  asklist: "ask list",
  denylist: "deny list",
};

export function titleOf(agent: Agent): string {
  if (agent === null) return "Defaults";
  return agent === EVERY_AGENT ? "Every agent" : visibleLine(agent);
}
