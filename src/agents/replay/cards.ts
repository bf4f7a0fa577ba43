import type { Miss } from "../../model/findings.ts";
import type { Coverage } from "../../model/grant.ts";
import { GRAVE_EFFECTS, type GrantScope } from "../../model/terms.ts";
import { allows, cover, offersFor } from "../../policy/grants/cover.ts";
import type { Judged } from "./judge-history.ts";

/** How long a grant lasts, in milliseconds. */
export type GrantSettings = Record<GrantScope, number> & { enabled: boolean };

export interface Card {
  judged: Judged;
  /** The misses without which there would have been no card. Empty if a list or a setting asked for it. */
  causes: Miss[];
}

export const canBeGranted = ({ grantable, effects }: Miss): boolean =>
  grantable && !effects.some((effect) => GRAVE_EFFECTS.includes(effect));

function causesOf(misses: Miss[], grants: Coverage[]): Miss[] {
  const ungrantable = misses.filter((miss) => !canBeGranted(miss));
  const ungranted = misses.filter((miss) => !grants.some((grant) => allows(grant, miss)));
  return [ungrantable, ungranted].find(({ length }) => length > 0) ?? misses;
}

/** The cards that remain if each is allowed with the widest grant that it offers. */
export function cardsWithGrants(history: Judged[], settings: GrantSettings): Card[] {
  const cards: Card[] = [];
  let grants: (Coverage & { endsAt: number })[] = [];
  for (const judged of history) {
    const { need, misses, past } = judged;
    if (!need) continue;
    grants = grants.filter(({ endsAt }) => endsAt > past.at);
    if (cover(need, grants)) continue;
    cards.push({ judged, causes: need.answerableBy === "person" ? [] : causesOf(misses, grants) });
    const widest = settings.enabled ? offersFor(need).at(-1) : undefined;
    if (widest) grants.push({ ...widest.coverage, endsAt: past.at + settings[widest.id] });
  }
  return cards;
}
