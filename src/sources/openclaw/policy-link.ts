import type { GatewayClientRequestError } from "@openclaw/gateway-client";
import { z } from "zod";
import { ChannelError, type State } from "../../channel/index.ts";
import type { Approvals } from "../../policy/approvals-file.ts";
import { ASK, DEFAULT_AGENT, MODE_NAMES, SECURITY } from "../../policy/knobs.ts";
import type { GatewayRequest, PolicyLink, WriteResult } from "../../policy/remote/link.ts";
import { type GatewayConfig, GatewayConnection } from "./connection.ts";
import { hasDevice, loadDevice } from "./device.ts";

/** The most that a gateway gives in one list. */
const MAX_GRANTS = 500;

const names = z.array(z.string()).catch([]);
const [security, ask] = [z.enum(SECURITY).optional(), z.enum(ASK).optional()];
const knobs = { security, ask, askFallback: security, autoAllowSkills: z.boolean().optional() };

// Loose at every level, because an edit sends back all that it does not know.
const document: z.ZodType<Approvals> = z.looseObject({
  version: z.literal(1),
  defaults: z.looseObject(knobs).optional(),
  agents: z
    .record(
      z.string(),
      z.looseObject({ ...knobs, allowlist: z.array(z.looseObject({ pattern: z.string() })).optional() }),
    )
    .optional(),
});

const snapshot = z.union([
  z.object({ hash: z.string(), file: document, resolvedDefaults: z.object(knobs).optional() }),
  z.object({ enabled: z.boolean() }),
]);

const nodeList = z.object({
  nodes: z.array(
    z.object({
      nodeId: z.string(),
      displayName: z.string().nullish(),
      connected: z.boolean().catch(false),
      commands: names,
    }),
  ),
});

const tools = z
  .object({ exec: z.object({ mode: z.enum(MODE_NAMES).optional(), security, ask }).optional() })
  .optional();

/** Only the exec policy survives parsing. */
const configReply = z
  .object({
    config: z.object({
      tools,
      agents: z.object({ entries: z.record(z.string(), z.object({ tools })).optional() }).optional(),
    }),
  })
  .transform(({ config }): GatewayRequest => {
    const agents = Object.entries(config.agents?.entries ?? {});
    return {
      all: config.tools?.exec ?? {},
      agents: new Map(
        agents.length > 0 ? agents.map(([id, agent]) => [id, agent.tools?.exec ?? {}]) : [[DEFAULT_AGENT, {}]],
      ),
    };
  });

const skillsReply = z.object({
  skills: z.array(
    z.object({
      requirements: z.object({ bins: names, anyBins: names }),
      install: z.array(z.object({ bins: names })).catch([]),
    }),
  ),
});

const time = z.int().min(0).max(8.64e15).nullable().default(null);

const grantList = z.object({
  grants: z.array(
    z.object({
      grantId: z.string(),
      mintedByApprovalId: z.string(),
      agentId: z.string(),
      cronJobId: z.string(),
      cronJobName: z.string().nullish(),
      command: z.string(),
      cwd: z.string().nullable().default(null),
      expiresAtMs: time,
      revokedAtMs: time,
      lastUsedAtMs: time,
    }),
  ),
});

const saved = z.unknown().transform((): WriteResult => ({ type: "saved" }));

const nodeFailure = z
  .object({ nodeCommandDispatched: z.boolean(), nodeError: z.object({ code: z.string() }).nullable() })
  .partial()
  .catch({});

/** Undefined if the write may have happened all the same, as when a node did not reply in time. */
function refusedWrite({ gatewayCode, message, details }: GatewayClientRequestError): WriteResult | undefined {
  if (message.includes("exec approvals changed")) return { type: "stale" };
  const { nodeCommandDispatched, nodeError } = nodeFailure.parse(details);
  const isCertain = [gatewayCode, nodeError?.code].includes("INVALID_REQUEST") || nodeCommandDispatched === false;
  return isCertain ? { type: "refused", cause: message } : undefined;
}

/** A refusal's text may quote the gateway's config, so only its code is passed on. */
function withoutText({ gatewayCode }: GatewayClientRequestError): never {
  throw ChannelError.transient(`the gateway refused config.get (${gatewayCode}). Its own log has the cause`);
}

function linkOver(connection: GatewayConnection): PolicyLink {
  return {
    async nodes() {
      const { nodes } = await connection.call("node.list", {}, nodeList);
      return nodes.map(({ nodeId, displayName, connected, commands }) => ({
        id: nodeId,
        name: displayName || nodeId,
        connected,
        offersPolicy: commands.includes("system.execApprovals.get") && commands.includes("system.execApprovals.set"),
      }));
    },

    async read(nodeId) {
      const reply = await (nodeId === null
        ? connection.call("exec.approvals.get", {}, snapshot)
        : connection.call("exec.approvals.node.get", { nodeId }, snapshot));
      if (!("file" in reply)) return undefined;
      // A gateway reports defaults too, but where its document sets nothing it follows the request.
      return { baseHash: reply.hash, file: reply.file, fallback: nodeId === null ? undefined : reply.resolvedDefaults };
    },

    write: (nodeId, baseHash, file) =>
      nodeId === null
        ? connection.call("exec.approvals.set", { baseHash, file }, saved, refusedWrite)
        : connection.call("exec.approvals.node.set", { nodeId, baseHash, file }, saved, refusedWrite),

    requested: () => connection.call("config.get", {}, configReply, withoutText),

    async skillPrograms(agentIds) {
      const replies = await Promise.all(
        agentIds.map((agentId) => connection.call("skills.status", { agentId }, skillsReply)),
      );
      const programs = replies
        .flatMap(({ skills }) => skills)
        .flatMap(({ requirements: { bins, anyBins }, install }) => [
          ...bins,
          ...anyBins,
          ...install.flatMap((way) => way.bins),
        ]);
      return [...new Set(programs)].sort();
    },

    async cronGrants() {
      const { grants } = await connection.call("exec.approval.grants.list", { limit: MAX_GRANTS }, grantList);
      return grants
        .filter(({ revokedAtMs, expiresAtMs }) => revokedAtMs === null && (expiresAtMs ?? Infinity) > Date.now())
        .map((grant) => ({
          id: grant.grantId,
          requestId: grant.mintedByApprovalId,
          agentId: grant.agentId,
          job: grant.cronJobName || grant.cronJobId,
          command: grant.command,
          cwd: grant.cwd,
          lastUsedAt: grant.lastUsedAtMs,
          expiresAt: grant.expiresAtMs,
        }));
    },

    async revokeCronGrant(grantId) {
      const reply = await connection.call(
        "exec.approval.grants.revoke",
        { grantId },
        z.object({ outcome: z.string() }),
      );
      return reply.outcome === "revoked";
    },

    close: () => connection.close(),
  };
}

/** Connects as the source's own device, so it needs no pairing of its own. */
export async function openPolicyLink(config: GatewayConfig, state: State): Promise<PolicyLink> {
  // Only the replica that holds the source makes the key, or two replicas could each make one.
  if (!(await hasDevice(state))) throw ChannelError.transient("the source has not connected yet");
  const connection = new GatewayConnection(config, await loadDevice(state));
  try {
    await connection.open();
  } catch (error) {
    await connection.close();
    throw error;
  }
  return linkOver(connection);
}
