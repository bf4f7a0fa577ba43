import { EVERY_AGENT, KNOB_NAMES, type Knobs, MODE_NAMES, MODES, type Mode } from "../../../policy/knobs.ts";
import {
  type EntryRule,
  editBetween,
  entriesNotIn,
  type KnobEdit,
  ruleKey,
  type ScopeContent,
  type ScopeEdit,
  withKnobs,
} from "../../../policy/scope-edit.ts";
import type { EntryView, PolicyView, ScopeView } from "../../../server/console/protocol.ts";

/** Null stands for the defaults. */
export type Agent = ScopeView["agent"];

/** Unsaved changes to one scope. They are kept apart from it, so that they can be applied to a newer version. */
export type Draft = Required<Omit<ScopeEdit, "agent" | "list">>;
export type Drafts = ReadonlyMap<Agent, Draft>;
export type DraftChange = (draft: Draft) => Draft;

export const EMPTY_DRAFT: Draft = { knobs: {}, add: [], remove: [] };

/** An agent that the file does not name yet gets the settings of Every agent. */
export function scopeOf({ scopes }: PolicyView, agent: Agent): ScopeView {
  const { effective } = scopes.find((scope) => scope.agent === EVERY_AGENT) as ScopeView;
  return scopes.find((scope) => scope.agent === agent) ?? { agent, knobs: {}, allowlist: [], effective };
}

/** The scope as it would be after a save. */
export function contentOf({ knobs, allowlist }: ScopeContent, draft: Draft = EMPTY_DRAFT): ScopeContent {
  return { knobs: withKnobs(knobs, draft.knobs), allowlist: [...entriesNotIn(allowlist, draft.remove), ...draft.add] };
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
  const absent = entriesNotIn(draft.remove, scope.allowlist);
  return { knobs, add: entriesNotIn(draft.add, scope.allowlist), remove: entriesNotIn(draft.remove, absent) };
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

export const ruleOf = ({ pattern, argPattern }: EntryRule): EntryRule => ({ pattern, argPattern });

export function withEntry(entry: EntryRule): DraftChange {
  return ({ knobs, add, remove }) => ({
    knobs,
    add: [...entriesNotIn(add, [entry]), entry],
    remove: entriesNotIn(remove, [entry]),
  });
}

export function withoutEntry(entry: EntryRule): DraftChange {
  return ({ knobs, add, remove }) => ({ knobs, add: entriesNotIn(add, [entry]), remove: [...remove, entry] });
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
  entry: EntryView;
  change?: "added" | "removed";
}

export function rowsOf({ allowlist }: ScopeView, { add, remove }: Draft = EMPTY_DRAFT): Row[] {
  const removed = new Set(remove.map(ruleKey));
  const rows: Row[] = [
    ...allowlist.map((entry): Row => ({ entry, change: removed.has(ruleKey(entry)) ? "removed" : undefined })),
    ...add.map((entry): Row => ({ entry, change: "added" })),
  ];
  return [...new Map(rows.map((row) => [ruleKey(row.entry), row])).values()];
}

/** What each part of the editor is given. */
export interface Editing {
  scope: ScopeView;
  draft: Draft;
  onChange(change: DraftChange): void;
}
