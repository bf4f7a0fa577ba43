import { mkdirSync } from "node:fs";
import type { State } from "../../channel/index.ts";
import type { Config } from "../../config/config.ts";
import { countPending } from "../../store/approvals.ts";
import { DamagedStoreError, type Database, StoreSetupError } from "../../store/database.ts";
import { openDatabase, storeLocation } from "../../store/open.ts";
import { hasStore } from "../../store/sqlite-files.ts";
import { stateOf } from "../../store/state.ts";
import { Store } from "../../store/store.ts";
import { type Finding, ok, problem } from "./finding.ts";

export interface CheckedStore {
  finding: Finding;
  state(scope: string): State;
  close(): Promise<void>;
}

const EMPTY: State = { get: async () => undefined, set: async () => {}, delete: async () => {} };
/** Stands in for a store that did not open. An empty state would make a device look as if its keys were lost. */
const fail = (): Promise<never> => Promise.reject(new Error("it cannot be checked until the store opens"));
const UNAVAILABLE: State = { get: fail, set: fail, delete: fail };

/**
 * Opens the store, even while a server runs. A missing store is created only for a gateway, whose pairing must be kept.
 */
export async function checkStore(config: Config, stateDir: string): Promise<CheckedStore> {
  const { url } = config.store;
  const location = storeLocation(url, stateDir);
  const subject = url ? "store.url" : location;
  const without = (finding: Finding, state: State): CheckedStore => ({
    finding,
    state: () => state,
    close: async () => {},
  });
  let database: Database | undefined;
  try {
    if (!url && !hasStore(location) && Object.keys(config.gateways).length === 0) {
      return without(ok(subject, "the first start creates it"), EMPTY);
    }
    if (!url) mkdirSync(stateDir, { recursive: true, mode: 0o700 });
    database = await openDatabase(location, { serve: false });
    await database.checkIntegrity?.();
    await database.checkPooling?.();
    const store = new Store(database);
    return {
      finding: ok(subject, `${url ? "PostgreSQL" : "SQLite"}, with ${await countPending(store.db)} pending`),
      state: (scope) => stateOf(store, scope),
      close: () => store.close(),
    };
  } catch (error) {
    await database?.close();
    if (error instanceof DamagedStoreError) {
      return without(problem("failure", subject, `it is damaged: ${error.fault}`, error.mend), UNAVAILABLE);
    }
    if (error instanceof StoreSetupError) {
      return without(problem("failure", subject, error.fault, error.mend), UNAVAILABLE);
    }
    const mend = url
      ? "check the URL, and that the database is up and lets this user create tables"
      : "check the file's owner and the free space";
    return without(problem("failure", subject, (error as Error).message, mend), UNAVAILABLE);
  }
}
