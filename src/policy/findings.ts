import type { Cause, Findings, Miss } from "../model/findings.ts";
import { EFFECTS } from "../model/terms.ts";
import type { Policy } from "./effective.ts";
import type { Listing } from "./lists.ts";

// The limits of a request.
const MAX_ITEMS = 64;
const MAX_TEXT = 500;

export const distinctCauses = (causes: Cause[]): Cause[] => [
  ...new Map(causes.map((cause) => [`${cause.effect} ${cause.words}`, cause])).values(),
];

/** Each effect with its first few causes, such as `read (ls, git log), publish (git push)`. */
export function describeCauses(causes: Cause[]): string {
  const shown = (same: Cause[]): string[] => [
    ...same.slice(0, 3).map(({ words }) => cut(words, 80)),
    ...(same.length > 3 ? ["…"] : []),
  ];
  return [...Map.groupBy(causes, ({ effect }) => effect)]
    .map(([effect, same]) => `${effect} (${shown(same).join(", ")})`)
    .join(", ");
}

const cut = (text: string, limit = MAX_TEXT): string =>
  text.length > limit ? `${text.slice(0, limit).toWellFormed()}…` : text;

/** If some must go, every effect keeps its first cause, since a rule may match on it. */
function causesWithinLimit(causes: Cause[]): Cause[] {
  const firsts = EFFECTS.flatMap((effect) => causes.find((cause) => cause.effect === effect) ?? []);
  const kept = causes.length > MAX_ITEMS ? [...new Set([...firsts, ...causes])].slice(0, MAX_ITEMS) : causes;
  return kept.map(({ effect, words }) => ({ effect, words: cut(words) }));
}

/** One miss for each name. A list or a name that had to be cut cannot be granted. */
function missesWithinLimit(misses: Miss[]): Miss[] {
  const byName = Map.groupBy(misses, ({ name }) => name);
  return [...byName].slice(0, MAX_ITEMS).map(([name, same]) => ({
    name: cut(name),
    effects: EFFECTS.filter((effect) => same.some(({ effects }) => effects.includes(effect))),
    grantable: byName.size <= MAX_ITEMS && name.length <= MAX_TEXT && same.every(({ grantable }) => grantable),
  }));
}

interface Found extends Pick<Findings, "effects" | "misses"> {
  trusted: boolean;
  listed: Listing | undefined;
  needsPerson: boolean;
}

function whyItMustAsk({ settings }: Policy, { listed, needsPerson }: Found): Findings["mustAsk"] {
  if (listed) return "asklist";
  if (settings.ask.value === "always") return "ask-always";
  return needsPerson ? "needs-person" : undefined;
}

/** What the server needs to know to offer a grant for a request, or to cover it with one. */
export function findingsOf(policy: Policy, found: Found): Findings {
  const { security = "full", ask } = policy.host;
  const mustAsk = whyItMustAsk(policy, found);
  return {
    effects: causesWithinLimit(found.effects),
    misses: missesWithinLimit(found.misses),
    ...(mustAsk && { mustAsk }),
    strictHost: ask === "always" || security === "deny" || (security === "allowlist" && !found.trusted),
  };
}
