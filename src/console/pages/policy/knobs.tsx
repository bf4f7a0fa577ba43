import type { ReactNode } from "react";
import { ASK, EVERY_AGENT, type Knobs, MODE_NAMES, PRESET, SECURITY } from "../../../policy/knobs.ts";
import { REMOTE_KNOBS } from "../../../policy/remote/types.ts";
import type { RemoteView, ScopeView } from "../../../server/console/protocol.ts";
import { type Choice, SelectField } from "../../parts/fields.tsx";
import { Code, VisibleText } from "../../parts/visible-text.tsx";
import { contentOf, type Editing, modeOf, withKnob } from "./draft.ts";
import { KNOB_LABELS, titleOf } from "./names.ts";

interface Knob {
  name: keyof Knobs;
  values: readonly (string | boolean)[];
  meaning: string;
}

const FLAG = [true, false];
const KNOBS: Knob[] = [
  { name: "mode", values: MODE_NAMES, meaning: "Sets Security and Ask together. With auto, a reviewer goes first." },
  {
    name: "security",
    values: SECURITY,
    meaning: "What may run without asking: everything, the allowlist, or nothing.",
  },
  { name: "ask", values: ASK, meaning: "When a person is asked. With off, a command that needs approval is denied." },
  { name: "askFallback", values: SECURITY, meaning: "What runs when nobody can be reached." },
  { name: "preset", values: PRESET, meaning: "With coding, what only reads or edits the project needs no entry." },
  { name: "strictInlineEval", values: FLAG, meaning: "Always ask about inline code, such as python -c." },
  { name: "autoAllowSkills", values: FLAG, meaning: "Also trust the names in skills.bins." },
];

type KnobsProps = Editing & { scopes: ScopeView[]; remote: RemoteView | undefined };

/** OpenClaw has fewer settings, and a mode only as its security and ask. */
const REMOTE = KNOBS.filter(({ name }) => REMOTE_KNOBS.some((each) => each === name));

function SkillPrograms({ host, skillPrograms }: RemoteView): ReactNode {
  const lead = host.node ? "Trusts, with any arguments," : "Only a node applies this. There it trusts";
  if (skillPrograms === null) return `${lead} the programs that skills need. The gateway did not list them.`;
  return (
    <>
      {lead} the programs that the gateway's skills need:{" "}
      <VisibleText text={skillPrograms.join(", ") || "none at present"} />.
    </>
  );
}

/** The saved value that applies to this scope, and each agent that overrides it. */
function InForce({
  name,
  scope,
  scopes,
}: Pick<KnobsProps, "scope" | "scopes"> & { name: Exclude<keyof Knobs, "mode"> }): ReactNode {
  const line = (label: string, { agent, effective }: ScopeView, isOverride: boolean): ReactNode => (
    <span key={agent} className={isOverride ? "effective override" : "effective"}>
      {label}: <Code text={String(effective[name]?.value)} /> (<VisibleText text={effective[name]?.from ?? ""} />)
    </span>
  );
  if (scope.agent !== null && scope.agent !== EVERY_AGENT) return line("In force", scope, false);

  const every = scopes.find(({ agent }) => agent === EVERY_AGENT) as ScopeView;
  const differs = ({ effective }: ScopeView): boolean => effective[name]?.from !== every.effective[name]?.from;
  return [
    line(differs(scope) ? "Overridden for every agent" : "In force", every, differs(scope)),
    ...scopes
      .filter((each) => each.agent !== null && differs(each))
      .map((each) => line(`Overridden for ${titleOf(each.agent)}`, each, true)),
  ];
}

function KnobField({ knob, scope, scopes, remote, draft, onChange }: KnobsProps & { knob: Knob }): ReactNode {
  const { name, values, meaning } = knob;
  const { knobs } = contentOf(scope, draft);
  const value = String((name === "mode" ? modeOf(knobs) : knobs[name]) ?? "");
  const requested = scope.requested?.[name];
  const choices: Choice[] = [["", "Not set"], ...values.map((each): Choice => [String(each), String(each)])];
  if (value === "custom") choices.push([value, "Custom"]);
  return (
    <SelectField
      label={KNOB_LABELS[name]}
      hint={
        <>
          {remote && name === "autoAllowSkills" ? <SkillPrograms {...remote} /> : meaning}
          {requested && (
            <span className="effective">
              The gateway requests: <Code text={String(requested)} />
            </span>
          )}
          {name !== "mode" && <InForce name={name} scope={scope} scopes={scopes} />}
        </>
      }
      choices={choices}
      value={value}
      onChange={(picked) => {
        if (picked !== value)
          onChange(withKnob(scope, { [name]: values.find((each) => String(each) === picked) ?? null }));
      }}
    />
  );
}

export function KnobsPanel(props: KnobsProps): ReactNode {
  return (
    <section className="panel">
      <h2>{props.scope.agent === null ? "Defaults" : "Overrides"}</h2>
      {props.scope.agent === null && (
        <p className="muted">
          For whatever an agent does not override. The {props.remote ? "allowlists" : "deny, ask and allow lists"} are
          under Every agent, and under each agent.
        </p>
      )}
      <div className="knobs">
        {(props.remote ? REMOTE : KNOBS).map((knob) => (
          <KnobField key={knob.name} knob={knob} {...props} />
        ))}
      </div>
    </section>
  );
}
