import { type ReactNode, useEffect, useRef } from "react";
import { KNOB_NAMES } from "../../../policy/knobs.ts";
import { editBetween, entryKey, type Listed, type ScopeContent } from "../../../server/console/policy-diff.ts";
import type { PolicyView } from "../../../server/console/protocol.ts";
import { Callout } from "../../parts/callout.tsx";
import { VisibleText } from "../../parts/visible-text.tsx";
import { contentOf, type Drafts, scopeOf } from "./draft.ts";
import { KNOB_LABELS, LIST_NAMES, titleOf } from "./names.ts";

/** Keyed by the setting's name or the entry's rule, so that both sides' changes to one field can be paired. */
type Changes = Map<string, { field: string; change: string }>;

function fieldOf({ list, pattern, argPattern }: Listed): string {
  if (list !== "allowlist") return `${pattern} on the ${LIST_NAMES[list]}`;
  return argPattern ? `${pattern} (${argPattern})` : pattern;
}

function changesBetween(before: ScopeContent, after: ScopeContent): Changes {
  const { knobs, add, remove } = editBetween(before, after);
  const changes: Changes = new Map();
  for (const name of KNOB_NAMES.filter((each) => each in knobs)) {
    const change = `${before.knobs[name] ?? "not set"} → ${after.knobs[name] ?? "not set"}`;
    changes.set(name, { field: KNOB_LABELS[name], change });
  }
  const note = (entry: Listed, change: string): unknown =>
    changes.set(entryKey(entry), { field: fieldOf(entry), change });
  const earlier = new Set(before.entries.map(entryKey));
  for (const entry of add) {
    const verb = earlier.has(entryKey(entry)) ? "changed" : "added";
    note(entry, entry.reason ? `${verb}, with the reason: ${entry.reason}` : verb);
  }
  for (const entry of remove) note(entry, "removed");
  return changes;
}

interface ConflictProps {
  outdated: PolicyView;
  view: PolicyView;
  drafts: Drafts;
}

/** Each field that someone else has changed, beside what a save would now change. */
export function Conflict({ outdated, view, drafts }: ConflictProps): ReactNode {
  const box = useRef<HTMLDivElement>(null);
  useEffect(() => {
    box.current?.scrollIntoView({ block: "start" });
  }, [view.hash]);

  const agents = new Set([...[...view.scopes, ...outdated.scopes].map(({ agent }) => agent), ...drafts.keys()]);
  const rows = [...agents].flatMap((agent) => {
    const scope = scopeOf(view, agent);
    const theirs = changesBetween(contentOf(scopeOf(outdated, agent)), contentOf(scope));
    const yours = changesBetween(contentOf(scope), contentOf(scope, drafts.get(agent)));
    return [...new Map([...theirs, ...yours])].map(([key, { field }]) => (
      <tr key={JSON.stringify([agent, key])} className={theirs.has(key) && yours.has(key) ? "both" : undefined}>
        <th scope="row">
          {titleOf(agent)}: <VisibleText text={field} />
        </th>
        <td>
          <VisibleText text={theirs.get(key)?.change ?? "–"} />
        </td>
        <td>
          <VisibleText text={yours.get(key)?.change ?? "–"} />
        </td>
      </tr>
    ));
  });
  return (
    <div ref={box} className="conflict">
      <Callout tone="warn" isAlert>
        <p>The policy was changed elsewhere while you were editing. Where both changed a field, saving keeps yours.</p>
        <table>
          <thead>
            <tr>
              <th scope="col">Field</th>
              <th scope="col">Changed elsewhere</th>
              <th scope="col">Your change</th>
            </tr>
          </thead>
          <tbody>{rows}</tbody>
        </table>
      </Callout>
    </div>
  );
}
