import type { Config } from "../config/config.ts";
import type { Core } from "../core/approvals/core.ts";
import { rerouteStranded } from "../core/delivery/reroute.ts";
import type { ReplicaStatus } from "./replica-status.ts";

/**
 * Returns a task to repeat, which reroutes requests whose account or source has been removed from the config. It scans
 * at the start, after a reload, and when another replica drops one. An account that is still in any replica's config is
 * not removed, since that replica serves it.
 */
export function removalCheck(
  core: Core,
  replicas: ReplicaStatus,
  sourceConnectionName: (source: string) => string,
  signal: AbortSignal,
): () => Promise<void> {
  let last: { config: Config; elsewhere: Set<string> } | undefined;
  return async () => {
    const { config } = core;
    const elsewhere = new Set(await replicas.connectionsElsewhere());
    const configured = {
      hasAccount: (key: string) => elsewhere.has(key) || core.config.accounts.some((account) => account.key === key),
      hasSource: (name: string) =>
        elsewhere.has(sourceConnectionName(name)) || Object.hasOwn(core.config.gateways, name),
    };
    if (last?.config !== config || !last.elsewhere.isSubsetOf(elsewhere))
      await rerouteStranded(core, configured, signal);
    last = { config, elsewhere };
  };
}
