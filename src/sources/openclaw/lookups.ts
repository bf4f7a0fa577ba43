import { z } from "zod";
import type { SourceHost, SourceRequest } from "../../model/source.ts";
import type { GatewayConnection } from "./connection.ts";
import { readCall } from "./history.ts";
import { namedNodes } from "./node-names.ts";
import { findingsOf } from "./requests.ts";
import { callOf } from "./runs.ts";

// Adds what a gateway's exec request leaves out. Rules and cards are safe without it, so a failure stops nothing.

const unredacted = z.object({
  request: z.object({ ask: z.unknown().optional(), systemRunPlan: z.object({ commandText: z.string() }).nullish() }),
});

const escaped = (text: string): string => text.replaceAll("\n", "\\u{A}").replaceAll("\t", "\\u{9}");

/** `payload` is what `pending` was parsed from. */
export async function withLookups(
  connection: GatewayConnection,
  { log, state }: SourceHost,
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
    const { id } = request.node;
    const nodes = await namedNodes(connection, state).catch(without("the node's name"));
    request.node = nodes?.find((node) => node.id === id) ?? { id };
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
