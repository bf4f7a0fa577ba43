import type { ReactNode } from "react";
import { ASK, type Knobs, MODE_NAMES, SECURITY } from "../../../policy/knobs.ts";
import { type Choice, SelectField } from "../../parts/fields.tsx";
import { Code, Shown } from "../../parts/shown.tsx";
import type { Editing } from "./draft.ts";

interface Knob {
  name: keyof Knobs;
  label: string;
  values: readonly (string | boolean)[];
  meaning: string;
}

const FLAG = [true, false];
const KNOBS: Knob[] = [
  { name: "security", label: "Security", values: SECURITY, meaning: "What runs unasked: all, the allowlist, or none." },
  { name: "ask", label: "Ask", values: ASK, meaning: "When a person is asked. With off, a miss is denied." },
  { name: "askFallback", label: "Ask fallback", values: SECURITY, meaning: "What runs when nobody can be reached." },
  {
    name: "strictInlineEval",
    label: "Strict inline eval",
    values: FLAG,
    meaning: "Always ask about python -c and its like.",
  },
  {
    name: "autoAllowSkills",
    label: "Auto-allow skills",
    values: FLAG,
    meaning: "Also trust the names in skills.bins.",
  },
  {
    name: "mode",
    label: "Mode",
    values: MODE_NAMES,
    meaning: "Shorthand for security and ask. With auto, a reviewer goes first.",
  },
];

function KnobField({ knob, scope, draft, onChange }: Editing & { knob: Knob }): ReactNode {
  const { name, label, values, meaning } = knob;
  const effective = name === "mode" ? undefined : scope.effective[name];
  const hint = (
    <>
      {meaning}
      {effective && (
        <span className="effective">
          In force: <Code text={String(effective.value)} /> (<Shown text={effective.from} />)
        </span>
      )}
    </>
  );
  return (
    <SelectField
      label={label}
      hint={hint}
      choices={[["", "Not set"], ...values.map((value): Choice => [String(value), String(value)])]}
      value={String({ ...scope.knobs, ...draft.knobs }[name] ?? "")}
      onChange={(picked) =>
        onChange({ ...draft, knobs: { ...draft.knobs, [name]: values.find((value) => String(value) === picked) } })
      }
    />
  );
}

export function KnobsPanel(editing: Editing): ReactNode {
  return (
    <section className="panel">
      <h2>{editing.scope.agent === null ? "Defaults" : "Overrides"}</h2>
      {editing.scope.agent === null && (
        <p className="muted">For whatever an agent does not override. Allowlists are kept by agent.</p>
      )}
      <div className="knobs">
        {KNOBS.map((knob) => (
          <KnobField key={knob.name} knob={knob} {...editing} />
        ))}
      </div>
    </section>
  );
}
