import type { ReactNode } from "react";
import type { ChannelsView } from "../../../server/console/protocol.ts";
import { useLoad } from "../../data/use-load.ts";
import { type Choice, SelectField, TextField } from "../../parts/fields.tsx";

type Name = "kind" | "command" | "host" | "toolName" | "severity" | "agentId" | "sessionKey" | Origin;
type Origin = "account" | "to" | "threadId";

/** As much of a request as routing looks at. A blank field is absent. */
export type Sketch = Partial<Record<Name, string>>;

const KINDS: Choice[] = [
  ["exec", "Exec: a command"],
  ["plugin", "Plugin: a tool call"],
];
const SEVERITIES: Choice[] = [["", "None"], ...["info", "warning", "critical"].map((each): Choice => [each, each])];

export function SketchForm({ sketch, onChange }: { sketch: Sketch; onChange(sketch: Sketch): void }): ReactNode {
  const accounts = useLoad<ChannelsView>("console/channels").value?.links.filter(({ account }) => account) ?? [];
  const origin = accounts.find(({ name }) => name === sketch.account)?.account;
  const bind = (name: Name): { value: string; onChange(value: string): void } => ({
    value: sketch[name] ?? "",
    onChange: (value) => onChange({ ...sketch, [name]: value || undefined }),
  });
  return (
    <section className="panel">
      <h2>The request</h2>
      <SelectField label="Kind" choices={KINDS} {...bind("kind")} />
      {sketch.kind === "exec" ? (
        <>
          <TextField label="Command" className="mono" {...bind("command")} />
          <TextField label="Host" {...bind("host")} />
        </>
      ) : (
        <>
          <TextField label="Tool" {...bind("toolName")} />
          <SelectField label="Severity" choices={SEVERITIES} {...bind("severity")} />
        </>
      )}
      <TextField label="Agent" {...bind("agentId")} />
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
