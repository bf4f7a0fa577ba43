import { type ComponentProps, type ReactNode, useId } from "react";

interface FieldProps {
  label: string;
  hint?: ReactNode;
  value: string;
  onChange(value: string): void;
}

type Own<Tag extends "input" | "select"> = FieldProps & Omit<ComponentProps<Tag>, keyof FieldProps>;
type ControlProps = { id: string; "aria-describedby": string | undefined };

function Field(
  props: Pick<FieldProps, "label" | "hint"> & { control(controlProps: ControlProps): ReactNode },
): ReactNode {
  const { label, hint, control } = props;
  const id = useId();
  const hintId = hint ? `${id}-hint` : undefined;
  return (
    <div className="field">
      <label htmlFor={id}>{label}</label>
      {control({ id, "aria-describedby": hintId })}
      {hint && <small id={hintId}>{hint}</small>}
    </div>
  );
}

/** A phone must not capitalise or correct an id or a command. */
const LITERAL = { autoCapitalize: "none", autoComplete: "off", autoCorrect: "off", spellCheck: false };

export function TextField({ label, hint, onChange, ...input }: Own<"input">): ReactNode {
  const control = (controlProps: ControlProps): ReactNode => (
    <input {...controlProps} {...LITERAL} {...input} onChange={({ target }) => onChange(target.value)} />
  );
  return <Field label={label} hint={hint} control={control} />;
}

export type Choice = [value: string, label: string];

export function SelectField(props: Own<"select"> & { choices: Choice[] }): ReactNode {
  const { label, hint, onChange, choices, ...select } = props;
  const control = (controlProps: ControlProps): ReactNode => (
    <select {...controlProps} {...select} onChange={({ target }) => onChange(target.value)}>
      {choices.map(([value, text]) => (
        <option key={value} value={value}>
          {text}
        </option>
      ))}
    </select>
  );
  return <Field label={label} hint={hint} control={control} />;
}
