import { JsonError, parseJson } from "../base/json.ts";
import { isObject } from "../base/shape.ts";
import { visibleLine } from "../base/visible.ts";
import { locateServer } from "../client/locate.ts";
import { createHostClient, type HostClient, listHosts } from "../client/remote-policy.ts";
import { type Approvals, agentKey, type Entry, parseStoredApprovals } from "../policy/approvals-file.ts";
import type { HostQuery, RemoteChange } from "../policy/remote/types.ts";
import type { EntryRule } from "../policy/scope-edit.ts";
import { describeAlways, describeRemotePolicy } from "./describe-remote-policy.ts";
import { printJson } from "./options.ts";

// What the `approvals` commands do with --gateway or --node. Each goes through the server, which audits it.

const clientOf = (host: HostQuery): HostClient => createHostClient(locateServer("admin"), host);

function announce({ changes, warnings, policy: { host } }: RemoteChange, json?: boolean): void {
  if (json) printJson({ host, changes, warnings });
  else if (changes.length === 0) console.log(visibleLine(`Nothing changed on ${host.title}: it was already so`));
  else console.log([`Changed ${host.title}`, ...changes].map(visibleLine).join("\n  "));
  for (const warning of warnings) console.error(`warning: ${visibleLine(warning)}`);
}

export async function get(host: HostQuery, json?: boolean): Promise<void> {
  const policy = await clientOf(host).read();
  if (json) printJson(policy);
  else console.log(describeRemotePolicy(policy));
}

/** What `get --json` printed, perhaps edited since. */
function asPrinted(text: string): { file: object; hash: string } | undefined {
  try {
    const { content } = parseJson(text);
    const { file, hash, version } = isObject(content) ? content : ({} as Record<string, unknown>);
    return version === undefined && isObject(file) && typeof hash === "string" ? { file, hash } : undefined;
  } catch (error) {
    if (error instanceof JsonError) return undefined;
    throw error;
  }
}

export async function set(host: HostQuery, text: string, source: string): Promise<void> {
  const { file, hash } = asPrinted(text) ?? { file: parseStoredApprovals(text, source), hash: undefined };
  announce(await clientOf(host).replace(file, hash));
}

export async function add(host: HostQuery, agent: string, entry: EntryRule, json?: boolean): Promise<void> {
  announce(await clientOf(host).edit([{ agent, add: [entry] }]), json);
}

export async function remove(host: HostQuery, agent: string, typed: string, json?: boolean): Promise<void> {
  const { host: found, file } = await clientOf(host).read();
  const isNamed = ({ pattern, id }: Entry): boolean => [pattern, id].includes(typed.trim());
  const holders = Object.entries(file.agents ?? {}).filter(([, { allowlist }]) => allowlist?.some(isNamed));
  const entries = holders.find(([key]) => key === agentKey(agent))?.[1].allowlist?.filter(isNamed);
  if (!entries) {
    const hint = holders.map(([key]) => `--agent '${key}'`).join(" or ");
    throw new Error(
      `On ${found.title}, the allowlist of agent ${agent} has no entry ${typed}${hint && `. Try ${hint}`}`,
    );
  }
  const rules = entries.map(({ pattern, argPattern }) => ({ pattern, argPattern }));
  const same = clientOf({ gateway: found.gateway, node: found.node?.id });
  announce(await same.edit([{ agent, remove: rules }]), json);
}

export const approvalsOf = async (host: HostQuery): Promise<Approvals> => (await clientOf(host).read()).file;

export async function listAlways(host: HostQuery, json?: boolean): Promise<void> {
  const policy = await clientOf(host).read();
  if (json) printJson({ host: policy.host, always: policy.always });
  else console.log(describeAlways(policy));
}

export async function revokeAlways(host: HostQuery, id: string, json?: boolean): Promise<void> {
  if (!/\w/.test(id)) throw new Error("Give an id that `countersign approvals always list` prints");
  announce(await clientOf(host).revoke(id.trim().toLowerCase()), json);
}

export async function isGateway(name: string): Promise<boolean> {
  return (await listHosts(locateServer("admin"))).some(({ gateway }) => gateway === name);
}
