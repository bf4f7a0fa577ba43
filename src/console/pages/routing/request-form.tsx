import type { ReactNode } from "react";
import { SEVERITIES } from "../../../model/terms.ts";
import type { ChannelsView, RouteView } from "../../../server/console/protocol.ts";
import { useLoad } from "../../data/use-load.ts";
import { type Choice, SelectField, TextField } from "../../parts/fields.tsx";

type Name = "kind" | "command" | "host" | "node" | "toolName" | "severity" | "agentId" | "sessionKey" | Origin;
type Origin = "account" | "to" | "threadId";

/** The fields of a request that routing uses. A blank field is absent, or has the default of `countersign exec`. */
export type SampleRequest = Partial<Record<Name, string>>;

const KINDS: Choice[] = [
  ["exec", "Exec: a command"],
  ["plugin", "Plugin: a tool call"],
];
const SEVERITY_CHOICES: Choice[] = [["", "None"], ...SEVERITIES.map((each): Choice => [each, each])];
const DEFAULT_HINTS = {
  agentId: "If blank: the agent that Session names, or else main, as exec would send.",
  host: "If blank: the server's machine, as exec would send.",
};
const UNUSED_HOST = { disabled: true, hint: "Not used, since Node is filled in." };

interface RequestFormProps {
  sample: SampleRequest;
  defaults: RouteView["defaults"] | undefined;
  onChange(sample: SampleRequest): void;
}

export function RequestForm({ sample, defaults, onChange }: RequestFormProps): ReactNode {
  const accounts = useLoad<ChannelsView>("console/channels").value?.connections.filter(({ account }) => account) ?? [];
  const origin = accounts.find(({ name }) => name === sample.account)?.account;
  const bind = (name: Name): { value: string; onChange(value: string): void } => ({
    value: sample[name] ?? "",
    onChange: (value) => onChange({ ...sample, [name]: value || undefined }),
  });
  const defaultOf = (name: keyof typeof DEFAULT_HINTS): { placeholder: string; hint: string } | undefined =>
    defaults && sample.kind === "exec" ? { placeholder: defaults[name], hint: DEFAULT_HINTS[name] } : undefined;
  return (
    <section className="panel">
      <h2>The request</h2>
      <SelectField label="Kind" choices={KINDS} {...bind("kind")} />
      {sample.kind === "exec" ? (
        <>
          <TextField label="Command" className="mono" {...bind("command")} />
          <TextField label="Host" {...(sample.node?.trim() ? UNUSED_HOST : defaultOf("host"))} {...bind("host")} />
          <TextField label="Node" hint="The name or id of a gateway's node, in place of Host." {...bind("node")} />
        </>
      ) : (
        <>
          <TextField label="Tool" {...bind("toolName")} />
          <SelectField label="Severity" choices={SEVERITY_CHOICES} {...bind("severity")} />
        </>
      )}
      <TextField label="Agent" {...defaultOf("agentId")} {...bind("agentId")} />
      <TextField label="Session" {...bind("sessionKey")} />
      <SelectField
        label="Began in"
        choices={[["", "No chat"], ...accounts.map(({ name }): Choice => [name, name])]}
        {...bind("account")}
      />
      {origin && (
        <>
          <TextField label="Chat" hint={`Give ${origin.addressForm}.`} {...bind("to")} />
          <TextField label="Thread" {...bind("threadId")} />
        </>
      )}
    </section>
  );
}
