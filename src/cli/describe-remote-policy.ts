import { visibleLine } from "../base/visible.ts";
import type { Entry } from "../policy/approvals-file.ts";
import { EVERY_AGENT } from "../policy/knobs.ts";
import { type Always, REMOTE_KNOBS, type RemotePolicy } from "../policy/remote/types.ts";

const section = (heading: string, lines: string[]): string => [heading, ...lines].map(visibleLine).join("\n  ");

export const describeEntry = ({ pattern, argPattern }: Entry): string =>
  argPattern ? `${pattern} (${argPattern})` : pattern;

function settingsOf({ agentId, ...settings }: RemotePolicy["agents"][number]): string {
  const row = (name: string, cells: unknown[], from: string): string =>
    name.padEnd(18) + cells.map((cell) => String(cell ?? "-").padEnd(11)).join("") + from;
  return section(agentId === EVERY_AGENT ? "Any other agent" : `Agent ${agentId}`, [
    row("", ["requested", "host", "result"], "from"),
    ...REMOTE_KNOBS.map((name) => {
      const { requested, host, effective } = settings[name];
      return row(name, [requested?.value, host?.value, effective.value], effective.from);
    }),
  ]);
}

function alwaysLines({ id, type, agentId, subject, cwd, job, approval, expiresAt }: Always): string[] {
  const facts = [
    `agent ${agentId}`,
    job !== null && `cron job ${job}`,
    cwd !== null && `in ${cwd}`,
    approval ? `given by ${approval.names.join(" and ")} at ${approval.at}` : "no record of ours matches it",
    expiresAt && `until ${expiresAt}`,
  ];
  return [`${id}  ${type === "tool" ? "the tool " : ""}${subject}`, `  ${facts.filter(Boolean).join(", ")}`];
}

export function describeAlways({ host, always }: RemotePolicy): string {
  return section(`Always, on ${host.title}`, always.length > 0 ? always.flatMap(alwaysLines) : ["none"]);
}

export function describeRemotePolicy(policy: RemotePolicy): string {
  const { host, editable, file, agents, skillPrograms } = policy;
  const entries = Object.entries(file.agents ?? {}).flatMap(([id, { allowlist = [] }]) =>
    allowlist.filter(({ source }) => source !== "allow-always").map((entry) => `${id}  ${describeEntry(entry)}`),
  );
  const trustsSkills = host.node && agents.some(({ autoAllowSkills }) => autoAllowSkills.effective.value);
  return [
    visibleLine(`Policy of ${host.title}${editable ? "" : " (editing is off)"}`),
    ...[...agents.slice(1), ...agents.slice(0, 1)].map(settingsOf),
    section("Allowlist", entries.length > 0 ? entries : ["empty"]),
    ...(trustsSkills ? [section("Trusted through skills", [skillPrograms?.join(" ") ?? "not known"])] : []),
    describeAlways(policy),
  ].join("\n\n");
}
