import type { Cause } from "../model/findings.ts";
import { type Effect, GRAVE_EFFECTS } from "../model/terms.ts";
import type { Policy } from "./effective.ts";
import { type Access, effectOfPath, type Surroundings } from "./effects/effects.ts";
import { distinctCauses, findingsOf } from "./findings.ts";
import { listingOfTool, namesTool } from "./lists.ts";
import { presetPasses } from "./part-verdict.ts";
import type { Judgement } from "./verdict.ts";

/** One thing that a tool does: to a file, or with no file. */
export type ToolAction = { access: Access; path: string } | { effect: Effect };

/** One use of a tool other than the shell. */
export interface ToolCall {
  tool: string;
  /** Undefined if nothing is known about the tool. Empty if it is known, but this input cannot be read. */
  actions?: ToolAction[] | undefined;
  /** Set if a relative path may start from another folder than `cwd`. */
  cwdUncertain?: boolean | undefined;
}

export type ToolJudgement = Pick<
  Judgement,
  "verdict" | "reasons" | "policy" | "listed" | "unread" | "uses" | "findings"
>;

function causesOf({ tool, actions, cwdUncertain }: ToolCall, surroundings: Surroundings): Cause[] {
  if (!actions?.length) return [{ effect: "unknown", words: tool }];
  return actions.map((action) => {
    if ("effect" in action) return { effect: action.effect, words: tool };
    const effect = effectOfPath(action.access, action.path, surroundings);
    const mayBeElsewhere = effect === "edit" && cwdUncertain && !action.path.startsWith("/");
    return { effect: mayBeElsewhere ? "unknown" : effect, words: `${tool} ${action.path}` };
  });
}

/**
 * Decides whether to allow a tool's use, ask about it or deny it. `security` and `ask` are about commands: they can
 * make a tool ask, but never allow or deny one.
 */
export function judgeTool(call: ToolCall, surroundings: Surroundings, policy: Policy): ToolJudgement {
  const { tool, actions } = call;
  const { security, ask, preset } = policy.settings;
  const effects = distinctCauses(causesOf(call, surroundings));
  const listed = listingOfTool(policy, tool);
  const readable = actions?.length !== 0;
  const entry = policy.allowlist.find(
    ({ kind, pattern, argPattern }) => kind === "tool" && !argPattern && namesTool(pattern, tool),
  );

  const passes = (effect: Effect): boolean =>
    (preset.value === "coding" && presetPasses(effect)) ||
    (entry !== undefined && readable && !GRAVE_EFFECTS.includes(effect));
  const missed = effects.map(({ effect }) => effect).filter((effect) => !passes(effect));
  const trusted = missed.length === 0;
  const needsPerson = security.value === "deny";
  const allowed = trusted && !needsPerson && ask.value !== "always";
  const misses = trusted ? [] : [{ name: tool, effects: missed, grantable: readable }];
  return {
    verdict: listed?.verdict ?? (allowed ? "allow" : "ask"),
    reasons: listed ? [listed.reason] : [],
    policy,
    listed,
    uses: entry ? [{ entry }] : [],
    findings: findingsOf(policy, { effects, misses, trusted, listed, needsPerson }),
  };
}
