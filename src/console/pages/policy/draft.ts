import {
  EVERY_AGENT,
  KNOB_NAMES,
  type Knobs,
  LISTS,
  type ListName,
  MODE_NAMES,
  MODES,
  type Mode,
} from "../../../policy/knobs.ts";
import { type EntryRule, type KnobEdit, type ScopeEdit, withKnobs } from "../../../policy/scope-edit.ts";
import {
  editBetween,
  entriesIn,
  entryKey,
  exactKey,
  type Listed,
  type ScopeContent,
  type ScopeDiff,
  without,
} from "../../../server/console/policy-diff.ts";
import type { EntryView, PolicyView, ScopeView } from "../../../server/console/protocol.ts";

/** Null stands for the defaults. */
export type Agent = ScopeView["agent"];

/** Unsaved changes to one scope. They are kept apart from it, so that they can be applied to a newer version. */
export type Draft = ScopeDiff;
export type Drafts = ReadonlyMap<Agent, Draft>;
export type DraftChange = (draft: Draft) => Draft;

export const EMPTY_DRAFT: Draft = { knobs: {}, add: [], remove: [] };

/** An agent that the file does not name yet gets the settings of Every agent. */
export function scopeOf({ scopes }: PolicyView, agent: Agent): ScopeView {
  const { effective } = scopes.find((scope) => scope.agent === EVERY_AGENT) as ScopeView;
  return (
    scopes.find((scope) => scope.agent === agent) ?? {
      agent,
      knobs: {},
      allowlist: [],
      asklist: [],
      denylist: [],
      effective,
    }
  );
}

/** The scope as it would be after a save. */
export function contentOf(scope: ScopeView, { knobs, add, remove }: Draft = EMPTY_DRAFT): ScopeContent {
  return { knobs: withKnobs(scope.knobs, knobs), entries: [...without(entriesIn(scope), [...remove, ...add]), ...add] };
}

export const countChanges = ({ knobs, add, remove }: Draft): number =>
  Object.keys(knobs).length + add.length + remove.length;

/** Drops whatever would change nothing. Left in, an undone edit would later overwrite someone else's change. */
function realChanges(scope: ScopeView, draft: Draft): Draft {
  const wanted = withKnobs(scope.knobs, draft.knobs);
  let knobs = draft.knobs;
  for (const name of KNOB_NAMES) {
    const { [name]: _, ...others } = knobs;
    const without = withKnobs(scope.knobs, others);
    if (KNOB_NAMES.every((each) => without[each] === wanted[each])) knobs = others;
  }
  const saved = entriesIn(scope);
  const absent = without(draft.remove, saved);
  return { knobs, add: without(draft.add, saved, exactKey), remove: without(draft.remove, absent) };
}

/** The drafts with only their real differences from the view, and none that is empty. */
export function draftsOver(view: PolicyView, drafts: Drafts): Drafts {
  const real = [...drafts].map(([agent, draft]) => [agent, realChanges(scopeOf(view, agent), draft)] as const);
  return new Map(real.filter(([, draft]) => countChanges(draft) > 0));
}

/** What was edited after `sent` went to the server. Undoing a part of `sent` is an edit too. */
export function draftsSince(view: PolicyView, sent: Drafts, now: Drafts): Drafts {
  const since = (agent: Agent): Draft => {
    const scope = scopeOf(view, agent);
    return editBetween(contentOf(scope, sent.get(agent)), contentOf(scope, now.get(agent)));
  };
  return new Map([...sent.keys(), ...now.keys()].map((agent) => [agent, since(agent)]));
}

const rulesOn = (list: ListName, entries: Listed[]): EntryRule[] =>
  entries
    .filter((entry) => entry.list === list)
    .map(({ pattern, kind, argPattern, reason }) => ({ pattern, kind, argPattern, reason }));

/** The draft as the server takes it, with one edit for each list that changes. */
export function editsOf(agent: Agent, { knobs, add, remove }: Draft): ScopeEdit[] {
  // Adding alone would keep a saved reason that the draft has cleared.
  const lists = LISTS.map((list) => ({
    agent,
    list,
    add: rulesOn(list, add),
    remove: rulesOn(list, [...remove, ...add]),
  }));
  return [{ agent, knobs }, ...lists.filter((edit) => edit.remove.length > 0)];
}

export function withEntry(entry: Listed): DraftChange {
  return ({ knobs, add, remove }) => ({
    knobs,
    add: [...without(add, [entry]), entry],
    remove: without(remove, [entry]),
  });
}

export function withoutEntry(entry: Listed): DraftChange {
  return ({ knobs, add, remove }) => ({ knobs, add: without(add, [entry]), remove: [...remove, entry] });
}

/** Forgets any change to the entry. */
export function withSavedEntry(entry: Listed): DraftChange {
  return ({ knobs, add, remove }) => ({ knobs, add: without(add, [entry]), remove: without(remove, [entry]) });
}

/** The mode that a scope's security and ask amount to. */
export function modeOf({ mode, security, ask }: Knobs): Mode | "custom" | undefined {
  if (!mode && !security && !ask) return undefined;
  const pair = { ...(mode && MODES[mode]), ...(security && { security }), ...(ask && { ask }) };
  const fits = (name: Mode): boolean => MODES[name].security === pair.security && MODES[name].ask === pair.ask;
  return (mode ? [mode] : MODE_NAMES).find(fits) ?? "custom";
}

/** A mode is kept as its security and ask, so that each of the two can be undone alone. */
export function withKnob(scope: ScopeView, picked: KnobEdit): DraftChange {
  const edited = (knobs: KnobEdit): KnobEdit => {
    const { mode, security, ask, ...others } = knobs;
    if (picked.mode === null) return { ...others, mode: null, security: null, ask: null };
    if (picked.mode && picked.mode === modeOf(scope.knobs)) return others;
    if (picked.mode) return { ...others, ...MODES[picked.mode], mode: picked.mode === "auto" ? "auto" : null };
    const leavesMode = mode && ("security" in picked || "ask" in picked);
    return leavesMode ? { ...others, ...MODES[mode], ...picked } : { ...knobs, ...picked };
  };
  return (draft) => ({ ...draft, knobs: edited(draft.knobs) });
}

export interface Row {
  entry: Listed<EntryView>;
  change?: "added" | "changed" | "removed";
}

/** The entries of all the scope's lists. */
export function rowsOf(scope: ScopeView, { add, remove }: Draft = EMPTY_DRAFT): Row[] {
  const removed = new Set(remove.map(entryKey));
  const rows = new Map<string, Row>();
  for (const entry of entriesIn(scope))
    rows.set(entryKey(entry), { entry, change: removed.has(entryKey(entry)) ? "removed" : undefined });
  for (const entry of add)
    rows.set(entryKey(entry), { entry, change: rows.has(entryKey(entry)) ? "changed" : "added" });
  return [...rows.values()];
}

/** What each part of the editor is given. */
export interface Editing {
  scope: ScopeView;
  draft: Draft;
  onChange(change: DraftChange): void;
}
