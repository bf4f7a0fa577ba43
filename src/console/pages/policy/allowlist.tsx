import { type ReactNode, useRef } from "react";
import { visibleLine } from "../../../base/visible.ts";
import { ruleKey } from "../../../policy/scope-edit.ts";
import type { EntryView } from "../../../server/console/protocol.ts";
import { Badge } from "../../parts/badge.tsx";
import { Ago } from "../../parts/time.tsx";
import { Code } from "../../parts/visible-text.tsx";
import { type Editing, type Row, rowsOf, withEntry, withoutEntry } from "./draft.ts";
import { NewEntry } from "./new-entry.tsx";

function Arguments({ argPattern, commandText }: EntryView): ReactNode {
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

function EntryRow({ entry, change, onToggle }: Row & { onToggle?(): void }): ReactNode {
  const verb = change === "removed" ? "Keep" : "Remove";
  return (
    <li className={change}>
      <div>
        <p className="title">
          <Code text={entry.pattern} />{" "}
          {change && <Badge tone="warn">{change === "added" ? "To be added" : "To be removed"}</Badge>}
        </p>
        <p className="muted">
          <Arguments {...entry} />
        </p>
        {change !== "added" && (
          <p className="muted">
            <LastUse {...entry} />
          </p>
        )}
      </div>
      {onToggle && (
        <button type="button" className="quiet" aria-label={`${verb} ${visibleLine(entry.pattern)}`} onClick={onToggle}>
          {verb}
        </button>
      )}
    </li>
  );
}

/** `inherited` are the entries for every agent, which apply here too. */
export function Allowlist({ scope, draft, onChange, inherited }: Editing & { inherited: Row[] }): ReactNode {
  const heading = useRef<HTMLHeadingElement>(null);
  const rows = rowsOf(scope, draft);
  const toggle = ({ entry, change }: Row): void => {
    // The row of an unsaved entry goes away, with the button that has the focus.
    if (change === "added") heading.current?.focus({ preventScroll: true });
    onChange((change === "removed" ? withEntry : withoutEntry)(entry));
  };
  return (
    <section className="panel">
      <h2 ref={heading} tabIndex={-1}>
        Allowlist
      </h2>
      {rows.length === 0 && (
        <p className="muted">
          {inherited.length > 0 ? "No entries of its own." : "No entries yet."} Add one here, or answer a request with
          Always allow.
        </p>
      )}
      <ul className="items">
        {rows.map((row) => (
          <EntryRow key={ruleKey(row.entry)} {...row} onToggle={() => toggle(row)} />
        ))}
      </ul>
      {inherited.length > 0 && (
        <section className="inherited" aria-label="Inherited entries">
          <h3>Inherited from Every agent</h3>
          <ul className="items">
            {inherited.map((row) => (
              <EntryRow key={ruleKey(row.entry)} {...row} />
            ))}
          </ul>
        </section>
      )}
      <footer>
        <NewEntry agent={scope.agent} rows={rows} onAdd={(entry) => onChange(withEntry(entry))} />
      </footer>
    </section>
  );
}
