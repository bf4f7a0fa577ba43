import { type ReactNode, useState } from "react";
import { TextField } from "../parts/fields.tsx";

export function ReasonForm({ onDeny }: { onDeny(reason: string): void }): ReactNode {
  const [reason, setReason] = useState("");
  return (
    <form
      className="form-row"
      onSubmit={(event) => {
        event.preventDefault();
        onDeny(reason);
      }}
    >
      <TextField label="Reason" value={reason} onChange={setReason} maxLength={4096} spellCheck autoFocus />
      <button type="submit" className="danger">
        Deny with this reason
      </button>
    </form>
  );
}
