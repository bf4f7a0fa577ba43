import { type ReactNode, useEffect, useRef, useState } from "react";
import { type EntryRule, ruleKey } from "../../../policy/scope-edit.ts";
import type { EditCheck } from "../../../server/console/protocol.ts";
import { call } from "../../data/api.ts";
import { sessionKey } from "../../data/session.ts";
import { useAction } from "../../data/use-action.ts";
import { Callout, Failure } from "../../parts/callout.tsx";
import { TextField } from "../../parts/fields.tsx";
import { FormRow } from "../../parts/form-row.tsx";
import { VisibleText } from "../../parts/visible-text.tsx";
import type { Agent, Row } from "./draft.ts";

interface NewEntryProps {
  agent: Agent;
  rows: Row[];
  onAdd(entry: EntryRule): void;
}

/** The server checks each entry as it is added, since only it can look at the host's files. */
export function NewEntry({ agent, rows, onAdd }: NewEntryProps): ReactNode {
  const [pattern, setPattern] = useState("");
  const [argPattern, setArgPattern] = useState("");
  const [warnings, setWarnings] = useState<string[]>([]);
  const { error, run, clear } = useAction();
  const findings = useRef<HTMLDivElement>(null);
  useEffect(() => {
    if (error || warnings.length > 0) findings.current?.scrollIntoView({ block: "nearest" });
  }, [error, warnings]);
  const retype =
    (set: (text: string) => void) =>
    (text: string): void => {
      clear();
      set(text);
    };

  const add = async (): Promise<void> => {
    const entry = { pattern: pattern.trim(), argPattern: argPattern || undefined };
    setWarnings([]);
    if (rows.some((row) => row.change !== "removed" && ruleKey(row.entry) === ruleKey(entry))) {
      throw new Error("This entry is already on the allowlist");
    }
    const key = sessionKey.get();
    const check = await call<EditCheck>("POST", "console/policy/check", { agent, add: [entry] });
    if (sessionKey.get() !== key) return;
    onAdd(entry);
    setWarnings(check.warnings);
    // The next entry may have been started meanwhile.
    setPattern((now) => (now === pattern ? "" : now));
    setArgPattern((now) => (now === argPattern ? "" : now));
  };
  return (
    <>
      <FormRow onSubmit={() => run(add)}>
        <TextField
          label="Program"
          hint="A name on the PATH, or a glob on its path."
          className="mono"
          required
          pattern=".*\S.*"
          value={pattern}
          onChange={retype(setPattern)}
        />
        <TextField
          label="Argument pattern"
          hint="A regular expression. Blank allows any."
          className="mono"
          value={argPattern}
          onChange={retype(setArgPattern)}
        />
        <button type="submit">Add the entry</button>
      </FormRow>
      <div ref={findings} className="stack">
        <Failure error={error} />
        {warnings.map((warning) => (
          <Callout key={warning} tone="warn" isAlert>
            <p>
              <VisibleText text={warning} />
            </p>
          </Callout>
        ))}
      </div>
    </>
  );
}
