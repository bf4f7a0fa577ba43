import { z } from "zod";
import type { Log } from "../../channel/index.ts";
import type { SourceRequest } from "../../model/source.ts";
import type { GatewayConnection } from "./connection.ts";
import { readCall } from "./history.ts";
import { findingsOf } from "./requests.ts";
import { callOf } from "./runs.ts";

// Adds what a gateway's exec request leaves out. Rules and cards are safe without it, so a failure stops nothing.

const nodeList = z.object({ nodes: z.array(z.object({ nodeId: z.string(), displayName: z.string().nullish() })) });

const unredacted = z.object({
  request: z.object({ ask: z.unknown().optional(), systemRunPlan: z.object({ commandText: z.string() }).nullish() }),
});

const escaped = (text: string): string => text.replaceAll("\n", "\\u{A}").replaceAll("\t", "\\u{9}");

/** It asks each time, since a node can be renamed. */
async function nodeName(connection: GatewayConnection, id: string): Promise<string | undefined> {
  const { nodes } = await connection.call("node.list", {}, nodeList);
  return nodes.find(({ nodeId }) => nodeId === id)?.displayName || undefined;
}

/** `payload` is what `pending` was parsed from. */
export async function withLookups(
  connection: GatewayConnection,
  log: Log,
  pending: SourceRequest,
  payload: unknown,
): Promise<SourceRequest> {
  if (pending.request.kind !== "exec") return pending;
  const request = { ...pending.request };
  const without =
    (what: string) =>
    (error: Error): undefined =>
      void log.warn(`Could not learn ${what} of the request ${pending.id}: ${error.message}`);

  if (request.node) {
    const name = await nodeName(connection, request.node.id).catch(without("the node's name"));
    request.node = { ...request.node, ...(name && { name }) };
  }

  // The gateway writes a line break as `\u{A}`, which an agent can also type, so only the original tells them apart.
  // It is used only if escaping it gives exactly the gateway's text, so it shows nothing that the gateway masked.
  if (/\\u\{[A9]\}/.test(request.command)) {
    const { ask, systemRunPlan } = unredacted.safeParse(payload).data?.request ?? {};
    const call = callOf(request);
    const original = request.node
      ? systemRunPlan?.commandText
      : call && (await readCall(connection, call).catch(without("the lines")))?.command;
    if (original !== undefined && escaped(original) === request.command) {
      request.command = original;
      request.findings = findingsOf({ command: original, host: request.node ? "node" : request.host, ask });
    }
  }
  return { ...pending, request };
}
