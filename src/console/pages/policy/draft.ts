import type { Knobs } from "../../../policy/knobs.ts";
import type { EntryView, PolicyEdit, ScopeView } from "../../../server/console/protocol.ts";

/** Unsaved changes to one scope. They are kept apart from it, so that they can be laid over a newer one. */
export interface Draft {
  /** A key that is present and undefined is to be unset. */
  knobs: Knobs;
  added: EntryView[];
  /** By `entryKey`. */
  removed: string[];
}

export const UNTOUCHED: Draft = { knobs: {}, added: [], removed: [] };

export const entryKey = ({ pattern, argPattern }: EntryView): string => JSON.stringify([pattern, argPattern ?? null]);

export interface Row {
  entry: EntryView;
  change?: "added" | "removed";
}

export function rowsOf({ allowlist }: ScopeView, { added, removed }: Draft): Row[] {
  const rows = new Map<string, Row>();
  for (const entry of allowlist) {
    rows.set(entryKey(entry), { entry, change: removed.includes(entryKey(entry)) ? "removed" : undefined });
  }
  for (const entry of added) if (!rows.has(entryKey(entry))) rows.set(entryKey(entry), { entry, change: "added" });
  return [...rows.values()];
}

export function withEntry({ knobs, added, removed }: Draft, entry: EntryView): Draft {
  return { knobs, added: [...added, entry], removed: removed.filter((key) => key !== entryKey(entry)) };
}

export function withoutEntry({ knobs, added, removed }: Draft, entry: EntryView): Draft {
  const key = entryKey(entry);
  return { knobs, added: added.filter((each) => entryKey(each) !== key), removed: [...removed, key] };
}

export function countChanges(scope: ScopeView, draft: Draft): number {
  const knobs = Object.entries(draft.knobs).filter(([name, value]) => scope.knobs[name as keyof Knobs] !== value);
  return knobs.length + rowsOf(scope, draft).filter(({ change }) => change).length;
}

export function editOf(scope: ScopeView, draft: Draft, hash: string): PolicyEdit {
  const allowlist = rowsOf(scope, draft)
    .filter(({ change }) => change !== "removed")
    .map(({ entry: { pattern, argPattern } }) => ({ pattern, argPattern }));
  return { hash, agent: scope.agent, knobs: { ...scope.knobs, ...draft.knobs }, allowlist };
}

/** What each part of the editor is given. */
export interface Editing {
  scope: ScopeView;
  draft: Draft;
  onChange(draft: Draft): void;
}
