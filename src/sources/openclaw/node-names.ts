import { z } from "zod";
import type { State } from "../../channel/index.ts";
import type { ExecRequest } from "../../model/request.ts";
import type { GatewayConnection } from "./connection.ts";

// A node chooses its own name. Its earlier ones are kept, so that a new name does not free it from a rule.

const KEY = "node-names";
/** The oldest stay, or a node could push out the name that a rule has. */
const MAX_NAMES = 50;

const nodeList = z.object({ nodes: z.array(z.object({ nodeId: z.string(), displayName: z.string().nullish() })) });

/** Asks the gateway for its nodes, and records each name that is new. */
export async function namedNodes(
  connection: GatewayConnection,
  state: State,
): Promise<NonNullable<ExecRequest["node"]>[]> {
  const { nodes } = await connection.call("node.list", {}, nodeList);
  const stored = (await state.get(KEY)) ?? "[]";
  const seen = new Map<string, string[]>(JSON.parse(stored));
  const named = nodes.map(({ nodeId: id, displayName: name }) => {
    const names = seen.get(id) ?? [];
    if (name) seen.set(id, [...new Set([...names, name])].slice(0, MAX_NAMES));
    const formerNames = names.filter((each) => each !== name);
    return { id, ...(name && { name }), ...(formerNames.length > 0 && { formerNames }) };
  });
  const updated = JSON.stringify([...seen]);
  if (updated !== stored) await state.set(KEY, updated);
  return named;
}
