import type { Cause } from "./findings.ts";
import { EFFECTS, type Effect } from "./terms.ts";

/** A long script has hundreds of causes, and is itself shown whole beside them. */
const WORDS_SHOWN = 6;

export interface EffectGroup {
  effect: Effect;
  /** The first few of its distinct causes. */
  words: string[];
  /** How many others there are. */
  more: number;
}

/** Each effect once, gravest first. */
export function groupByEffect(causes: readonly Cause[]): EffectGroup[] {
  return EFFECTS.toReversed().flatMap((effect) => {
    const own = causes.filter((cause) => cause.effect === effect);
    const all = [...new Set(own.map(({ words }) => words))].filter(Boolean);
    const words = all.slice(0, WORDS_SHOWN);
    return own.length > 0 ? { effect, words, more: all.length - words.length } : [];
  });
}
