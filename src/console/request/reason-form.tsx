import { type KeyboardEvent, type ReactNode, useId } from "react";
import { FormRow } from "../parts/form-row.tsx";

export const MAX_REASON_LENGTH = 4096;

interface ReasonFormProps {
  reason: string;
  /** False once the request takes no answer. The form stays, so that nothing moves and no text is lost. */
  isOpen: boolean;
  onChange(reason: string): void;
  onDeny(): void;
}

/** Scrolling to the field would bring another button under the pointer. */
const focusInPlace = (field: HTMLElement | null): void => field?.focus({ preventScroll: true });

export function ReasonForm({ reason, isOpen, onChange, onDeny }: ReasonFormProps): ReactNode {
  const id = useId();
  const excess = reason.length - MAX_REASON_LENGTH;
  const canSend = isOpen && excess <= 0;
  const submit = (): void => {
    if (canSend) onDeny();
  };
  const onKeyDown = ({ key, ctrlKey, metaKey }: KeyboardEvent): void => {
    if (key === "Enter" && (ctrlKey || metaKey)) submit();
  };
  return (
    <FormRow onSubmit={submit}>
      <div className="field reason">
        <label htmlFor={id}>Reason</label>
        <textarea
          ref={focusInPlace}
          id={id}
          rows={3}
          value={reason}
          readOnly={!isOpen}
          aria-invalid={excess > 0}
          aria-describedby={`${id}-length`}
          onChange={({ target }) => onChange(target.value)}
          onKeyDown={onKeyDown}
        />
        <small id={`${id}-length`} aria-live="polite">
          {excess > 0
            ? `Too long by ${excess.toLocaleString()}. The limit is ${MAX_REASON_LENGTH.toLocaleString()} characters.`
            : `Up to ${MAX_REASON_LENGTH.toLocaleString()} characters.`}
        </small>
      </div>
      <button type="submit" className="danger" disabled={!canSend}>
        Deny with this reason
      </button>
    </FormRow>
  );
}
