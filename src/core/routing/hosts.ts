import type { ExecRequest } from "../../model/request.ts";

/** The kinds of host that a gateway has. A node chooses its own name, and may not pass for one of these. */
export const HOST_KINDS: readonly string[] = ["gateway", "node", "sandbox"];
const NODE_ID = /^(node )?[\da-f]{64}$/;

/** OpenClaw takes `Build Box` and `build-box` for one name. */
const loosely = (name: string): string =>
  name
    .normalize()
    .toLowerCase()
    .replace(/[^\p{L}\p{M}\p{N}]+/gu, " ")
    .trim();

/** Where a request that someone describes would run. They may know a node by its name or by its id. */
export function describedHost(host: string | undefined, node: string | undefined): Pick<ExecRequest, "host" | "node"> {
  return node ? { host: "node", node: { id: node, name: node } } : { host };
}

/**
 * A node matches by kind, id or name. It is `maybe` if its name is not known, or if one of these is a former name or
 * another spelling.
 */
export function matchesHost(
  wanted: readonly string[],
  { host, node }: Pick<ExecRequest, "host" | "node">,
): boolean | "maybe" {
  if (host !== undefined && wanted.includes(host)) return true;
  if (!node) return false;
  if (wanted.includes("node") || wanted.includes(node.id)) return true;
  const names = wanted.filter((entry) => !HOST_KINDS.includes(entry) && !NODE_ID.test(entry));
  if (node.name === undefined) return names.length > 0 && "maybe";
  if (names.includes(node.name) || names.includes(`node ${node.name}`)) return true;
  const known = [node.name, ...(node.formerNames ?? [])].flatMap((name) => [name, `node ${name}`]).map(loosely);
  return names.some((name) => known.includes(loosely(name))) && "maybe";
}
