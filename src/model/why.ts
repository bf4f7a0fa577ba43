import { safeLine } from "../base/safe-line.ts";
import { groupByEffect } from "./effect-groups.ts";
import { excerptOf, quoted } from "./excerpt.ts";
import type { Findings } from "./findings.ts";
import type { Assessed } from "./headline.ts";
import { EFFECTS, type Effect } from "./terms.ts";

const PARTS_NAMED = 2;
const PART_LENGTH = 40;

const DOES: Readonly<Record<Effect, string>> = {
  read: "reads files",
  edit: "edits files",
  run: "runs the project's code",
  network: "uses the network",
  unknown: "has unknown effects",
  publish: "publishes",
  destroy: "can lose work or change things outside the project",
  secret: "touches a secret or safeguard",
};

const MUST_ASK: Readonly<Record<NonNullable<Findings["mustAsk"]>, string>> = {
  asklist: "it is on the ask list",
  "ask-always": "the policy always asks",
  "needs-person": "only a person may allow it",
};

/** The parts that the requester's policy did not pass or, if it does not say, all that have an effect. Gravest first. */
function partsOf({ request, effects = [] }: Assessed): { name: string; effect: Effect | undefined }[] {
  if (request.findings) {
    const rank = (effect: Effect | undefined): number => (effect ? EFFECTS.indexOf(effect) : -1);
    return request.findings.misses
      .map(({ name, effects }) => ({ name, effect: EFFECTS.findLast((effect) => effects.includes(effect)) }))
      .sort((a, b) => rank(b.effect) - rank(a.effect));
  }
  // That a plugin's tool is unknown to us is not why the plugin asks.
  if (request.kind === "plugin") return [];
  const parts = groupByEffect(effects).flatMap(({ effect, words }) => words.map((name) => ({ name, effect })));
  // "rm" adds nothing to "rm data". Only the first few of each effect are here, so comparing all pairs is cheap.
  const isCovered = (name: string, index: number): boolean =>
    parts.slice(0, index).some((graver) => `${graver.name} `.startsWith(`${name} `));
  const acting = parts.filter(({ name, effect }, index) => effect !== "read" && !isCovered(name, index));
  return acting.length > 0 ? acting : parts;
}

/**
 * Why a person is asked, on one line that is masked and escaped: `“git push” publishes; rule “release” applies`.
 * Only what is in quotes comes from the requester or the config. Undefined if nothing is known, and for a question.
 */
export function whyOf(assessed: Assessed & { rule?: { name: string } | null }): string | undefined {
  const { request, rule } = assessed;
  if (request.kind === "plugin" && request.questions) return undefined;
  const parts = partsOf(assessed);
  const others = parts.length - PARTS_NAMED;
  const mustAsk = request.findings?.mustAsk;
  const reasons = [
    ...(mustAsk ? [MUST_ASK[mustAsk]] : []),
    ...(request.kind === "plugin" && request.severity === "critical" ? ["it is marked critical"] : []),
    ...parts.slice(0, PARTS_NAMED).map(({ name, effect }) => {
      const part = name.trim() ? quoted(excerptOf(request, name, PART_LENGTH)) : "one part";
      return `${part} ${effect ? DOES[effect] : "is not on the allowlist"}`;
    }),
    ...(others > 0 ? [`${others} more ${others === 1 ? "part" : "parts"}`] : []),
    ...(rule ? [`rule ${quoted(safeLine(rule.name, PART_LENGTH))} applies`] : []),
  ];
  return reasons.join("; ") || undefined;
}
