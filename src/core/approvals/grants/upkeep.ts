import type { Config } from "../../../config/config.ts";
import type { Store } from "../../../store/store.ts";
import { endExpiredGrants, endLapsedGrants } from "./lifecycle.ts";

/**
 * Gives a task that ends expired grants, and those that a config does not permit. Repeat it, and pass it each config
 * that comes into force. If the store is unavailable, it keeps that config for its next run.
 */
export function grantUpkeep(store: Store): (config?: Config) => Promise<void> {
  const unchecked = new Set<Config>();
  return async (config) => {
    if (config) unchecked.add(config);
    for (const each of unchecked) {
      await endLapsedGrants(store, each);
      unchecked.delete(each);
    }
    await endExpiredGrants(store);
  };
}
