import { hash } from "node:crypto";
import { mask } from "../../base/mask.ts";
import type { Core } from "../../core/approvals/core.ts";
import type { Approval } from "../../model/approval.ts";
import type { Approvals } from "../../policy/approvals-file.ts";
import { EVERY_AGENT } from "../../policy/knobs.ts";
import { layeredSettings } from "../../policy/remote/layers.ts";
import type { CronGrant, GatewayRequest, HostDocument, PolicyLink } from "../../policy/remote/link.ts";
import type { HostQuery, RemoteHost, RemotePolicy } from "../../policy/remote/types.ts";
import { allowedAlways } from "../../store/approvals.ts";
import { alwaysIn, cronAlways } from "./always.ts";
import { readDocument, withHost } from "./hosts.ts";

const MAX_RECORDS = 2000;
const USAGE = new Set(["lastUsedAt", "lastUsedCommand", "lastResolvedPath"]);

/** All that a host's policy is shown with, besides its document. */
export interface Surroundings {
  host: RemoteHost;
  request: GatewayRequest;
  skillPrograms: string[] | null;
  cronGrants: CronGrant[];
  records: Approval[];
}

export async function readSurroundings(core: Core, host: RemoteHost, link: PolicyLink): Promise<Surroundings> {
  const [request, cronGrants, records] = await Promise.all([
    link.requested(),
    host.node ? [] : link.cronGrants(),
    allowedAlways(core.store.db, host.gateway, MAX_RECORDS),
  ]);
  // A broken skill must not keep an admin from the policy.
  const skillPrograms = await link.skillPrograms([...request.agents.keys()]).catch(() => null);
  return { host, request, skillPrograms, cronGrants, records };
}

/** It ignores the order of keys, empty sections and the fields that running a command writes. */
export function hashOf(content: object): string {
  const canonical = (value: unknown): unknown => {
    if (typeof value !== "object" || value === null) return value;
    const fields = Object.entries(value)
      .filter(([key]) => !USAGE.has(key))
      .map(([key, each]) => [key, canonical(each)])
      .filter(([, each]) => each !== undefined);
    return fields.length > 0 ? fields.sort() : undefined;
  };
  return hash("sha256", JSON.stringify(canonical({ ...content, socket: undefined }) ?? null));
}

/** The socket's token and the secrets in a last command stay on the host. */
function shown(file: Approvals): Approvals {
  const { socket: _, ...copy }: Approvals & { socket?: unknown } = structuredClone(file);
  for (const entry of Object.values(copy.agents ?? {}).flatMap(({ allowlist = [] }) => allowlist))
    entry.lastUsedCommand &&= mask(entry.lastUsedCommand);
  return copy;
}

export function policyOf(core: Core, around: Surroundings, document: HostDocument): RemotePolicy {
  const { host, request, skillPrograms, cronGrants, records } = around;
  const { file } = document;
  const named = [...request.agents.keys(), ...Object.keys(file.agents ?? {})].sort();
  return {
    host,
    editable: core.config.gateways[host.gateway]?.editPolicy ?? false,
    hash: hashOf(file),
    file: shown(file),
    agents: [...new Set([EVERY_AGENT, ...named])].map((agentId) => ({
      agentId,
      ...layeredSettings(request, document, agentId),
    })),
    always: [
      ...alwaysIn(core, host, file, records).map(({ always }) => always),
      ...cronGrants.map((grant) => cronAlways(core, grant, records)),
    ],
    skillPrograms,
  };
}

export function readPolicy(core: Core, query: HostQuery): Promise<RemotePolicy> {
  return withHost(core, query, async (host, link) =>
    policyOf(core, ...(await Promise.all([readSurroundings(core, host, link), readDocument(host, link)]))),
  );
}
