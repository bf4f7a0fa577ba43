import type { Entry } from "./approvals-file.ts";
import { ASK, KNOB_NAMES, type Knobs, type ListName, MODES, SECURITY } from "./knobs.ts";

// What an edit to the approvals file means. The console's page runs this too, so it does no I/O.

/** The fields of an entry that say what it does, without those that record its origin and last use. */
export type EntryRule = Pick<Entry, "pattern" | "kind" | "argPattern" | "reason">;

/** Null unsets a knob. */
export type KnobEdit = { [K in keyof Knobs]?: Knobs[K] | null };

export interface ScopeEdit {
  /** Null stands for the defaults. */
  agent: string | null;
  knobs?: KnobEdit;
  /** The list that `add` and `remove` change. Default: the allowlist. */
  list?: ListName;
  add?: EntryRule[];
  remove?: EntryRule[];
}

export function ruleKey({ pattern, argPattern }: EntryRule): string {
  return JSON.stringify([pattern, argPattern ?? null]);
}

export function entriesNotIn<T extends EntryRule>(entries: T[], others: EntryRule[]): T[] {
  const keys = new Set(others.map(ruleKey));
  return entries.filter((entry) => !keys.has(ruleKey(entry)));
}

function stricter<T>(looseToStrict: readonly T[], one: T, other: T = one): T {
  return looseToStrict.indexOf(other) > looseToStrict.indexOf(one) ? other : one;
}

/** Within a scope, the stricter of `mode` and `security`/`ask` wins. So setting one form must remove the other. */
export function overlay<T extends Knobs>(scope: T | undefined, knobs: KnobEdit): T {
  const merged = { ...scope, ...knobs } as T;
  for (const name of KNOB_NAMES) if (knobs[name] === null) delete merged[name];
  if (knobs.mode) {
    delete merged.security;
    delete merged.ask;
  } else if (merged.mode) {
    const implied = MODES[merged.mode];
    const [security, ask] = [knobs.security ?? implied.security, knobs.ask ?? implied.ask];
    if (security === implied.security && ask === implied.ask) return merged;
    delete merged.mode;
    return {
      ...merged,
      security: knobs.security ?? stricter(SECURITY, implied.security, merged.security),
      ask: knobs.ask ?? stricter(ASK, implied.ask, merged.ask),
    };
  }
  return merged;
}

/**
 * OpenClaw's format has no `mode`, so a mode is stored as `security` and `ask`.
 * `auto` is also stored as `mode`, because those two cannot turn the reviewer on.
 */
export function withKnobs<T extends Knobs>(scope: T, edit: KnobEdit): T {
  const { mode, ...others } = edit;
  if (!mode) return overlay(scope, edit);
  const paired = overlay(scope, { mode: null, ...MODES[mode] });
  return overlay(mode === "auto" ? { ...paired, mode } : paired, others);
}
