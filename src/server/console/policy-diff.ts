import { KNOB_NAMES, type Knobs, LISTS, type ListName } from "../../policy/knobs.ts";
import { type EntryRule, type KnobEdit, ruleKey } from "../../policy/scope-edit.ts";

// How two versions of a scope differ, over all of its lists. The console's page runs this too, so it does no I/O.

export type Listed<T = EntryRule> = T & { list: ListName };

export interface ScopeContent {
  knobs: Knobs;
  entries: Listed[];
}

export interface ScopeDiff {
  knobs: KnobEdit;
  /** Each replaces any entry with the same key. */
  add: Listed[];
  remove: Listed[];
}

export function entriesIn<T extends EntryRule>(scope: { [List in ListName]?: T[] }): Listed<T>[] {
  return LISTS.flatMap((list) => (scope[list] ?? []).map((entry) => ({ ...entry, list })));
}

/** An entry keeps its key when its kind or its reason changes. */
export const entryKey = (entry: Listed): string => `${entry.list} ${ruleKey(entry)}`;

export const exactKey = (entry: Listed): string => JSON.stringify([entryKey(entry), entry.kind, entry.reason || null]);

export function without<T extends Listed>(entries: T[], others: Listed[], key = entryKey): T[] {
  const keys = new Set(others.map(key));
  return entries.filter((entry) => !keys.has(key(entry)));
}

/** The edit that turns one scope into the other. */
export function editBetween(before: ScopeContent, after: ScopeContent): ScopeDiff {
  const changed = KNOB_NAMES.filter((name) => before.knobs[name] !== after.knobs[name]);
  return {
    knobs: Object.fromEntries(changed.map((name) => [name, after.knobs[name] ?? null])),
    add: without(after.entries, before.entries, exactKey),
    remove: without(before.entries, after.entries),
  };
}
