import { type ReactNode, useState } from "react";
import { DEFAULT_AGENT } from "../../../policy/knobs.ts";
import type { ScopeView } from "../../../server/console/protocol.ts";
import { useSession } from "../../data/session.ts";
import { TextField } from "../../parts/fields.tsx";
import { FormRow } from "../../parts/form-row.tsx";
import type { Agent, Drafts } from "./draft.ts";
import { titleOf } from "./names.ts";

function NewAgent({ onName }: { onName(agent: string): void }): ReactNode {
  const [name, setName] = useState("");
  const submit = (): void => {
    // The approvals file reads "default" as the main agent.
    onName(name.trim() === "default" ? DEFAULT_AGENT : name.trim());
  };
  return (
    <FormRow onSubmit={submit}>
      <TextField label="Agent id" value={name} onChange={setName} required pattern=".*\S.*" autoFocus />
      <button type="submit">Add the agent</button>
    </FormRow>
  );
}

interface ScopePickerProps {
  scopes: ScopeView[];
  drafts: Drafts;
  current: Agent;
  onPick(agent: Agent): void;
}

export function ScopePicker({ scopes, drafts, current, onPick }: ScopePickerProps): ReactNode {
  const { isAdmin } = useSession();
  const [isAdding, setAdding] = useState(false);
  const pick = (agent: Agent): void => {
    setAdding(false);
    onPick(agent);
  };
  return (
    <>
      <div className="tabs">
        {scopes.map((scope) => (
          <button
            key={JSON.stringify(scope.agent)}
            type="button"
            aria-pressed={scope.agent === current}
            onClick={() => pick(scope.agent)}
          >
            {titleOf(scope.agent)}
            {drafts.has(scope.agent) && <small>unsaved</small>}
          </button>
        ))}
        {isAdmin && (
          <button type="button" className="quiet" aria-expanded={isAdding} onClick={() => setAdding(!isAdding)}>
            Add an agent…
          </button>
        )}
      </div>
      {isAdding && <NewAgent onName={pick} />}
    </>
  );
}
