import { redact } from "../../base/log.ts";
import { safeLine } from "../../base/safe-line.ts";
import { ChannelError } from "../../channel/index.ts";
import { sourceScope } from "../../connections/source.ts";
import type { Core } from "../../core/approvals/core.ts";
import { openPolicyLink } from "../../platforms.ts";
import type { HostDocument, PolicyLink } from "../../policy/remote/link.ts";
import type { GatewayHosts, HostQuery, RemoteHost, RemoteNode } from "../../policy/remote/types.ts";
import { stateOf } from "../../store/state.ts";
import { Refusal } from "../problems.ts";

/** Makes text from a gateway safe to put in a message. */
export const quoted = ({ config }: Core, text: string): string => safeLine(redact(text, config.secrets), 600);

const nameOf = ({ name }: RemoteNode): string => safeLine(name, 100);

/** Runs the work on a connection of its own, so it does not matter which replica holds the source. */
export async function withLink<T>(core: Core, gateway: string, work: (link: PolicyLink) => Promise<T>): Promise<T> {
  const config = Object.hasOwn(core.config.gateways, gateway) ? core.config.gateways[gateway] : undefined;
  if (!config) throw new Refusal(404, "unknown", `No gateway has that name. ${knownGateways(core)}`);
  let link: PolicyLink | undefined;
  try {
    link = await openPolicyLink(config, stateOf(core.store, sourceScope({ name: gateway })));
    return await work(link);
  } catch (error) {
    if (!(error instanceof ChannelError)) throw error;
    const mend = error.fault.kind === "permanent" ? `. ${error.fault.mend}` : "";
    throw new Refusal(502, "gateway-failed", `Gateway ${gateway}: ${quoted(core, error.message)}${mend}`);
  } finally {
    await link?.close();
  }
}

function knownGateways({ config }: Core): string {
  const names = Object.keys(config.gateways);
  return `The server's config has ${names.join(", ") || "none"} under sources.openclaw`;
}

export function listHosts(core: Core): Promise<GatewayHosts[]> {
  const hostsOf = async (gateway: string): Promise<GatewayHosts> => {
    try {
      return { gateway, nodes: await withLink(core, gateway, (link) => link.nodes()), error: null };
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      return { gateway, nodes: [], error: error.message };
    }
  };
  return Promise.all(Object.keys(core.config.gateways).map(hostsOf));
}

/** A node chooses its own name, so an id comes first: no node can pass for another by taking its id as a name. */
function nodesCalled(nodes: RemoteNode[], typed: string): RemoteNode[] {
  const byId = nodes.filter(({ id }) => id === typed);
  return byId.length > 0 ? byId : nodes.filter(({ name }) => name.toLowerCase() === typed.toLowerCase());
}

async function chooseGateway(core: Core, { gateway, node }: HostQuery): Promise<string> {
  if (gateway !== undefined) return gateway;
  let names = Object.keys(core.config.gateways);
  if (names.length === 0) throw new Refusal(404, "unknown", `There is no gateway. ${knownGateways(core)}`);
  if (names.length > 1 && node !== undefined) {
    // A gateway that cannot be asked may have such a node too.
    const mayHave = (await listHosts(core)).filter(({ nodes, error }) => error || nodesCalled(nodes, node).length > 0);
    if (mayHave.length === 0) throw new Refusal(404, "unknown", "No gateway has a node with that name or id");
    names = mayHave.map((each) => each.gateway);
  }
  const [only] = names;
  if (only !== undefined && names.length === 1) return only;
  throw new Refusal(400, "ambiguous", `Name the gateway: ${names.join(" or ")}`);
}

function chooseNode(gateway: string, nodes: RemoteNode[], typed: string): RemoteHost {
  const [node, ...others] = nodesCalled(nodes, typed);
  if (!node) {
    const known = nodes.map(nameOf).join(", ") || "none";
    throw new Refusal(404, "unknown", `Gateway ${gateway} has no node with that name or id. It has ${known}`);
  }
  if (others.length > 0) {
    const ids = [node, ...others].map(({ id }) => safeLine(id, 100)).join(" or ");
    throw new Refusal(400, "ambiguous", `Several nodes are called ${nameOf(node)}. Give the id: ${ids}`);
  }
  const title = `node ${nameOf(node)} of gateway ${gateway}`;
  if (!node.connected)
    throw new Refusal(409, "node-offline", `The ${title} is offline. Its policy is kept on the node`);
  if (!node.offersPolicy) throw notOffered(title, "does not offer system.execApprovals.get and .set");
  return { gateway, node, title };
}

const notOffered = (title: string, cause: string): Refusal =>
  new Refusal(409, "not-offered", `The ${title} ${cause}. Change its policy on the node itself`);

export async function withHost<T>(
  core: Core,
  query: HostQuery,
  work: (host: RemoteHost, link: PolicyLink) => Promise<T>,
): Promise<T> {
  const gateway = await chooseGateway(core, query);
  return withLink(core, gateway, async (link) => {
    if (query.node === undefined) return work({ gateway, node: null, title: `gateway ${gateway}` }, link);
    return work(chooseNode(gateway, await link.nodes(), query.node), link);
  });
}

export async function readDocument({ node, title }: RemoteHost, link: PolicyLink): Promise<HostDocument> {
  const document = await link.read(node?.id ?? null);
  if (!document) throw notOffered(title, "keeps its policy in a format of its own");
  return document;
}
