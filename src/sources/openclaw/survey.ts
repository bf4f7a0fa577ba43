import type { GatewayClientRequestError } from "@openclaw/gateway-client";
import { z } from "zod";
import { ChannelError, type State } from "../../channel/index.ts";
import type { Attempt, GatewaySurvey, HostApprovals, Read, SurveyedNode } from "../../model/gateway-survey.ts";
import { type GatewayConfig, GatewayConnection } from "./connection.ts";
import { loadDevice } from "./device.ts";
import { ADMIN_SCOPE } from "./errors.ts";
import type { Method } from "./methods.ts";

const SESSIONS_PER_PAGE = 200;
const ANSWERING_SCOPES = [ADMIN_SCOPE, "operator.approvals"];

const names = z.array(z.string()).default([]);
const limits = z.object({ security: z.string().optional(), ask: z.string().optional() });
const approvalsReply = z
  .object({ file: z.object({ defaults: limits.default({}), agents: z.record(z.string(), limits).default({}) }) })
  .transform(({ file }): HostApprovals => file);
const configReply = z.object({
  path: z.string(),
  valid: z.boolean(),
  config: z.record(z.string(), z.unknown()).default({}),
});
const listedNode = z.object({
  nodeId: z.string(),
  displayName: z.string().nullish(),
  connected: z.boolean().default(false),
  commands: names,
});
const nodesReply = z.object({ nodes: z.array(listedNode) });
const sessionsReply = z.object({
  sessions: z.array(z.object({ key: z.string(), permissionMode: z.string().nullish() })),
  nextOffset: z.number().nullish(),
});
const devicesReply = z.object({
  paired: z.array(z.object({ deviceId: z.string(), displayName: z.string().nullish(), scopes: names })),
});

/** Of a refusal only the code is passed on, since its text may quote the gateway's config. */
function read<Reply>(
  connection: GatewayConnection,
  method: Method,
  params: object,
  schema: z.ZodType<Reply>,
): Promise<Reply> {
  return connection.call(method, params, schema, ({ gatewayCode }: GatewayClientRequestError) => {
    const mend = "look for the cause in the gateway's log, with openclaw logs";
    throw ChannelError.permanent("refused", `the gateway refused ${method} (${gatewayCode})`, mend);
  });
}

async function readConfig(connection: GatewayConnection): Promise<GatewaySurvey["config"]> {
  const { path, valid, config } = await read(connection, "config.get", {}, configReply);
  if (valid) return { path, content: config };
  return ChannelError.permanent("bad-config", "the gateway finds it invalid", "run openclaw config validate");
}

async function readFullSessions(connection: GatewayConnection, attempt: Attempt): Promise<Read<string[]>> {
  const keys = new Set<string>();
  for (let offset = 0; ; ) {
    const params = { limit: SESSIONS_PER_PAGE, offset, includeGlobal: true, includeUnknown: true };
    const page = await attempt(() => read(connection, "sessions.list", params, sessionsReply));
    if (page instanceof ChannelError) return page;
    for (const { key, permissionMode } of page.sessions) if (permissionMode === "full") keys.add(key);
    if (!page.nextOffset || page.nextOffset <= offset) return [...keys];
    offset = page.nextOffset;
  }
}

async function readOperators(connection: GatewayConnection): Promise<string[]> {
  const { paired } = await read(connection, "device.pair.list", {}, devicesReply);
  return paired
    .filter(
      ({ deviceId, scopes }) =>
        deviceId !== connection.deviceId && scopes.some((scope) => ANSWERING_SCOPES.includes(scope)),
    )
    .map(({ deviceId, displayName }) => displayName || deviceId.slice(0, 8));
}

async function readNodeApprovals(
  connection: GatewayConnection,
  { nodeId, connected, commands }: z.infer<typeof listedNode>,
): Promise<HostApprovals | null> {
  if (commands.length > 0 && !commands.includes("system.run")) return null;
  if (!connected)
    throw ChannelError.permanent("offline", "it is offline", "start it, and run countersign doctor again");
  if (commands.length === 0) return null;
  if (commands.includes("system.execApprovals.get"))
    return read(connection, "exec.approvals.node.get", { nodeId }, approvalsReply);
  throw ChannelError.permanent("not-offered", "it does not offer them", "check on the node itself that it asks");
}

async function readNodes(connection: GatewayConnection, attempt: Attempt): Promise<Read<SurveyedNode[]>> {
  const listed = await attempt(() => read(connection, "node.list", {}, nodesReply));
  if (listed instanceof ChannelError) return listed;
  return Promise.all(
    listed.nodes.map(async (node) => ({
      id: node.nodeId,
      name: node.displayName || node.nodeId,
      approvals: await attempt(() => readNodeApprovals(connection, node)),
    })),
  );
}

/** Reads the gateway and its nodes on a connection of its own, and changes nothing. A part that fails spoils no other. */
export async function surveyGateway(
  gateway: GatewayConfig,
  state: State,
  attempt: Attempt,
): Promise<Read<GatewaySurvey>> {
  const connection = await attempt(async () => new GatewayConnection(gateway, await loadDevice(state)));
  if (connection instanceof ChannelError) return connection;
  try {
    const opened = await attempt(() => connection.open());
    if (opened instanceof ChannelError) return opened;
    const [config, approvals, nodes, fullSessions, operators] = await Promise.all([
      attempt(() => readConfig(connection)),
      attempt(() => read(connection, "exec.approvals.get", {}, approvalsReply)),
      readNodes(connection, attempt),
      readFullSessions(connection, attempt),
      attempt(() => readOperators(connection)),
    ]);
    return { config, approvals, nodes, fullSessions, operators };
  } finally {
    await connection.close();
  }
}
