import { type ReactNode, useId, useRef } from "react";
import { visibleLine } from "../../../base/visible.ts";
import type { ListName } from "../../../policy/knobs.ts";
import { entryKey } from "../../../server/console/policy-diff.ts";
import type { EntryView } from "../../../server/console/protocol.ts";
import { Badge } from "../../parts/badge.tsx";
import { Ago } from "../../parts/time.tsx";
import { Code, VisibleText } from "../../parts/visible-text.tsx";
import { type Editing, type Row, rowsOf, withEntry, withoutEntry, withSavedEntry } from "./draft.ts";
import { THIS_HOST, useHost } from "./host.ts";
import { LIST_NAMES } from "./names.ts";
import { type EntryForm, NewEntry } from "./new-entry.tsx";

const HEADINGS: Record<ListName, [title: string, meaning: string]> = {
  denylist: ["Deny list", "Never runs, whatever else allows it."],
  asklist: ["Ask list", "Always needs a person. No grant covers it."],
  allowlist: ["Allowlist", "Runs unasked, unless a list above has it. Always allow adds to it."],
};

const VERBS = { saved: "Remove", added: "Remove", changed: "Undo", removed: "Keep" };

function Arguments({ kind, argPattern, commandText }: EntryView): ReactNode {
  if (kind === "tool") return "A tool, with any input";
  if (kind === "command") return "Only with these arguments";
  if (!argPattern) return "Any arguments";
  // An allow-always is kept as a hash of the call, so the command is shown instead.
  if (argPattern.startsWith("sha256:"))
    return (
      <>
        Only one call
        {commandText && (
          <>
            : <Code text={commandText} />
          </>
        )}
      </>
    );
  return (
    <>
      Arguments matching <Code text={argPattern} />
    </>
  );
}

function LastUse({ lastUsedAt, lastUsedCommand }: EntryView): ReactNode {
  if (!lastUsedAt) return "Never used";
  return (
    <>
      Last used <Ago at={lastUsedAt} />
      {lastUsedCommand && (
        <>
          : <Code text={lastUsedCommand} />
        </>
      )}
    </>
  );
}

function EntryRow({ entry, change, onToggle, onEdit }: Row & { onToggle?(): void; onEdit?(): void }): ReactNode {
  const { list, pattern, reason } = entry;
  const verb = VERBS[change ?? "saved"];
  const isAllow = list === "allowlist";
  const name = visibleLine(pattern) + (isAllow ? "" : ` on the ${LIST_NAMES[list]}`);
  return (
    <li className={change}>
      <div>
        <p className="title">
          <Code text={pattern} /> {change && <Badge tone="warn">To be {change}</Badge>}
        </p>
        <p className="muted">
          {isAllow ? <Arguments {...entry} /> : <VisibleText text={reason || "No reason given"} />}
        </p>
        {isAllow && change !== "added" && (
          <p className="muted">
            <LastUse {...entry} />
          </p>
        )}
      </div>
      {onEdit && !isAllow && (
        <button type="button" className="quiet" aria-label={`Edit the reason of ${name}`} onClick={onEdit}>
          Edit
        </button>
      )}
      {onToggle && (
        <button type="button" className="quiet" aria-label={`${verb} ${name}`} onClick={onToggle}>
          {verb}
        </button>
      )}
    </li>
  );
}

interface ListProps extends Editing {
  list: ListName;
  /** The entries for every agent, which apply here too. */
  inherited: Row[];
}

export function List({ list, scope, draft, onChange, inherited: allInherited }: ListProps): ReactNode {
  const heading = useRef<HTMLHeadingElement>(null);
  const headingId = useId();
  const form = useRef<EntryForm>(null);
  const isHere = ({ entry }: Row): boolean => entry.list === list;
  const [rows, inherited] = [rowsOf(scope, draft).filter(isHere), allInherited.filter(isHere)];
  const [title, localMeaning] = HEADINGS[list];
  const meaning = useHost() === THIS_HOST ? localMeaning : "Programs that run unasked.";
  const toggle = ({ entry, change }: Row): void => {
    // The row of an unsaved entry goes away, with the button that has the focus.
    if (change === "added") heading.current?.focus({ preventScroll: true });
    onChange((change === "removed" || change === "changed" ? withSavedEntry : withoutEntry)(entry));
  };
  return (
    <section className="panel" aria-labelledby={headingId}>
      <div>
        <h2 ref={heading} id={headingId} tabIndex={-1}>
          {title}
        </h2>
        <p className="muted">
          {meaning} {rows.length === 0 && (inherited.length > 0 ? "No entries of its own." : "No entries yet.")}
        </p>
      </div>
      <ul className="items">
        {rows.map((row) => (
          <EntryRow
            key={entryKey(row.entry)}
            {...row}
            onToggle={() => toggle(row)}
            onEdit={() => form.current?.edit(row.entry)}
          />
        ))}
      </ul>
      {inherited.length > 0 && (
        <section className="inherited" aria-label={`Inherited entries of the ${LIST_NAMES[list]}`}>
          <h3>Inherited from Every agent</h3>
          <ul className="items">
            {inherited.map((row) => (
              <EntryRow key={entryKey(row.entry)} {...row} />
            ))}
          </ul>
        </section>
      )}
      <footer>
        <NewEntry
          ref={form}
          agent={scope.agent}
          list={list}
          rows={rows}
          onAdd={(entry) => onChange(withEntry(entry))}
        />
      </footer>
    </section>
  );
}
