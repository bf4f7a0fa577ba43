import { type ReactNode, type Ref, useEffect, useImperativeHandle, useRef, useState } from "react";
import type { ListName } from "../../../policy/knobs.ts";
import type { EntryRule } from "../../../policy/scope-edit.ts";
import { entryKey, exactKey, type Listed } from "../../../server/console/policy-diff.ts";
import type { EditCheck } from "../../../server/console/protocol.ts";
import { call } from "../../data/api.ts";
import { sessionKey } from "../../data/session.ts";
import { useAction } from "../../data/use-action.ts";
import { Callout, Failure } from "../../parts/callout.tsx";
import { type Choice, SelectField, TextField } from "../../parts/fields.tsx";
import { FormRow } from "../../parts/form-row.tsx";
import { VisibleText } from "../../parts/visible-text.tsx";
import type { Agent, Row } from "./draft.ts";
import { THIS_HOST, useHost } from "./host.ts";
import { LIST_NAMES } from "./names.ts";

const KINDS: Choice[] = [
  ["", "A command"],
  ["tool", "A tool"],
];

const HINTS: Record<ListName, { pattern: string; note: string }> = {
  allowlist: {
    pattern: "Such as rg, /opt/bin/* or npm test *",
    note: "For a program alone: a regular expression. Blank allows any.",
  },
  asklist: { pattern: "Such as git commit* or WebFetch", note: "Optional. The approver is told." },
  denylist: { pattern: "Such as git push --force* or mcp__mail__*", note: "Optional. The agent is told." },
};

const REMOTE_HINTS = {
  pattern: "Its real path on that host, such as /usr/bin/rg or /opt/bin/*",
  note: "A regular expression, such as ^status$. Blank allows any.",
};

export interface EntryForm {
  /** Fills the form with an entry whose reason is to be changed. */
  edit(entry: Listed): void;
}

interface NewEntryProps {
  ref: Ref<EntryForm>;
  agent: Agent;
  list: ListName;
  rows: Row[];
  onAdd(entry: Listed): void;
}

/** The server checks each entry as it is added, since only it can look at the host's files. */
export function NewEntry({ ref, agent, list, rows, onAdd }: NewEntryProps): ReactNode {
  const [pattern, setPattern] = useState("");
  // The argument pattern on the allowlist, and the reason on the others.
  const [note, setNote] = useState("");
  const [kind, setKind] = useState("");
  const [warnings, setWarnings] = useState<string[]>([]);
  const { error, run, clear } = useAction();
  const findings = useRef<HTMLDivElement>(null);
  useEffect(() => {
    if (error || warnings.length > 0) findings.current?.scrollIntoView({ block: "nearest" });
  }, [error, warnings]);
  const noteField = useRef<HTMLInputElement>(null);
  useImperativeHandle(ref, () => ({
    edit(entry: Listed): void {
      setPattern(entry.pattern);
      setNote(entry.reason ?? "");
      noteField.current?.focus();
    },
  }));
  const host = useHost();
  const isLocal = host === THIS_HOST;
  const hints = isLocal ? HINTS[list] : REMOTE_HINTS;
  const isAllow = list === "allowlist";
  const isListed = (entry: Listed, key: typeof entryKey): boolean =>
    rows.some((row) => row.change !== "removed" && key(row.entry) === key(entry));
  const retype =
    (set: (text: string) => void) =>
    (text: string): void => {
      clear();
      set(text);
    };

  const add = async (): Promise<void> => {
    const typed: EntryRule = isAllow
      ? { pattern, argPattern: note || undefined, kind: kind ? "tool" : undefined }
      : { pattern, reason: note };
    setWarnings([]);
    const key = sessionKey.get();
    const check = await call<EditCheck>("POST", `console/policy/check${host}`, { agent, list, add: [typed] });
    if (sessionKey.get() !== key) return;
    const entry = { ...(check.added[0] as EntryRule), list };
    if (isListed(entry, exactKey)) throw new Error(`This entry is already on the ${LIST_NAMES[list]}`);
    onAdd(entry);
    setWarnings(check.warnings);
    // The next entry may have been started meanwhile.
    setPattern((now) => (now === pattern ? "" : now));
    setNote((now) => (now === note ? "" : now));
    setKind((now) => (now === kind ? "" : now));
  };
  const allowLabel = kind ? "Tool" : isLocal ? "Program or command" : "Program";
  const verb = isListed({ list, pattern: pattern.trim() }, entryKey) ? "Change on" : "Add to";
  return (
    <>
      <FormRow onSubmit={() => run(add)}>
        {isAllow && isLocal && <SelectField label="Kind" choices={KINDS} value={kind} onChange={retype(setKind)} />}
        <TextField
          label={isAllow ? allowLabel : "Command or tool"}
          hint={kind ? "Its name, such as mcp__github__get_*" : hints.pattern}
          className="mono"
          required
          pattern=".*\S.*"
          value={pattern}
          onChange={retype(setPattern)}
        />
        <TextField
          ref={noteField}
          label={isAllow ? "Argument pattern" : "Reason"}
          hint={hints.note}
          className={isAllow ? "mono" : undefined}
          value={note}
          onChange={retype(setNote)}
        />
        <button type="submit">{isAllow ? "Add the entry" : `${verb} the ${LIST_NAMES[list]}`}</button>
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
