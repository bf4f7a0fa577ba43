import type { ExecRequest } from "../../model/request.ts";

/** The kinds of host that a gateway has. A node chooses its own name, and may not pass for one of these. */
const HOST_KINDS = ["gateway", "node", "sandbox"];
const NODE_ID = /^(node )?[\da-f]{64}$/;

/** A node matches by kind, id or name. It is `maybe` if its name is not known, and could be one of these. */
export function matchesHost(wanted: readonly string[], { host, node }: ExecRequest): boolean | "maybe" {
  if (host !== undefined && wanted.includes(host)) return true;
  if (!node) return false;
  if (wanted.includes("node") || wanted.includes(node.id)) return true;
  const names = wanted.filter((entry) => !HOST_KINDS.includes(entry) && !NODE_ID.test(entry));
  if (node.name === undefined) return names.length > 0 && "maybe";
  return names.includes(node.name) || names.includes(`node ${node.name}`);
}
