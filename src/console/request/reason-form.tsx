import type { ReactNode } from "react";
import { TextField } from "../parts/fields.tsx";
import { FormRow } from "../parts/form-row.tsx";

interface ReasonFormProps {
  reason: string;
  onChange(reason: string): void;
  onDeny(): void;
}

export function ReasonForm({ reason, onChange, onDeny }: ReasonFormProps): ReactNode {
  return (
    <FormRow onSubmit={onDeny}>
      <TextField label="Reason" value={reason} onChange={onChange} maxLength={4096} spellCheck autoFocus />
      <button type="submit" className="danger">
        Deny with this reason
      </button>
    </FormRow>
  );
}
