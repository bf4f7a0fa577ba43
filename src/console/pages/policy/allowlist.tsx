import { type ReactNode, useState } from "react";
import { visibleLine } from "../../../cards/visible.ts";
import type { EntryView } from "../../../server/console/protocol.ts";
import { Badge } from "../../parts/badge.tsx";
import { TextField } from "../../parts/fields.tsx";
import { FormRow } from "../../parts/form-row.tsx";
import { Code } from "../../parts/shown.tsx";
import { Ago } from "../../parts/time.tsx";
import { type Editing, entryKey, type Row, rowsOf, withEntry, withoutEntry } from "./draft.ts";

function Arguments({ argPattern, commandText }: EntryView): ReactNode {
  if (!argPattern) return "Any arguments";
  // An allow-always is kept as a hash of the call, which says nothing to a reader.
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

function EntryRow({ entry, change, onToggle }: Row & { onToggle(): void }): ReactNode {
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
      <button type="button" className="quiet" aria-label={`${verb} ${visibleLine(entry.pattern)}`} onClick={onToggle}>
        {verb}
      </button>
    </li>
  );
}

function NewEntry({ onAdd }: { onAdd(entry: EntryView): void }): ReactNode {
  const [pattern, setPattern] = useState("");
  const [argPattern, setArgPattern] = useState("");
  const add = (): void => {
    onAdd({ pattern: pattern.trim(), argPattern: argPattern || undefined });
    setPattern("");
    setArgPattern("");
  };
  return (
    <FormRow onSubmit={add}>
      <TextField
        label="Program"
        hint="A name on the PATH, or a glob on its path."
        className="mono"
        required
        pattern=".*\S.*"
        value={pattern}
        onChange={setPattern}
      />
      <TextField
        label="Argument pattern"
        hint="A regular expression. Blank allows any."
        className="mono"
        value={argPattern}
        onChange={setArgPattern}
      />
      <button type="submit">Add the entry</button>
    </FormRow>
  );
}

export function Allowlist({ scope, draft, onChange }: Editing): ReactNode {
  const rows = rowsOf(scope, draft);
  const toggle = ({ entry, change }: Row): void =>
    onChange((change === "removed" ? withEntry : withoutEntry)(draft, entry));
  return (
    <section className="panel">
      <h2>Allowlist</h2>
      {rows.length === 0 && (
        <p className="muted">No entries yet. Add one here, or answer a request with Always allow.</p>
      )}
      <ul className="items">
        {rows.map((row) => (
          <EntryRow key={entryKey(row.entry)} {...row} onToggle={() => toggle(row)} />
        ))}
      </ul>
      <footer>
        <NewEntry onAdd={(entry) => onChange(withEntry(draft, entry))} />
      </footer>
    </section>
  );
}
