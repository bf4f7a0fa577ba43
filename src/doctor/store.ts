import { existsSync, mkdirSync } from "node:fs";
import type { State } from "../channel/index.ts";
import type { Config } from "../config/config.ts";
import { countPending } from "../store/approvals.ts";
import { openDatabase, storeLocation } from "../store/open.ts";
import { stateOf } from "../store/state.ts";
import { Store } from "../store/store.ts";
import { type Finding, ok, problem } from "./finding.ts";

export interface CheckedStore {
  finding: Finding;
  state(scope: string): State;
  close(): Promise<void>;
}

const EMPTY: State = { get: async () => undefined, set: async () => {}, delete: async () => {} };
/** An empty state here would make a device look as if its keys were lost. */
const fail = (): Promise<never> => Promise.reject(new Error("it cannot be checked until the store opens"));
const UNAVAILABLE: State = { get: fail, set: fail, delete: fail };

/** Opens the store beside any server. It is created only for a gateway, whose pairing must outlast this run. */
export async function checkStore(config: Config, stateDir: string): Promise<CheckedStore> {
  const { url } = config.store;
  const location = storeLocation(url, stateDir);
  const subject = url ? "store.url" : location;
  const without = (finding: Finding, state: State): CheckedStore => ({
    finding,
    state: () => state,
    close: async () => {},
  });
  if (!url && !existsSync(location) && Object.keys(config.gateways).length === 0) {
    return without(ok(subject, "the first start creates it"), EMPTY);
  }
  try {
    if (!url) mkdirSync(stateDir, { recursive: true, mode: 0o700 });
    const store = new Store(await openDatabase(location, { serve: false }));
    return {
      finding: ok(subject, `${url ? "PostgreSQL" : "SQLite"}, with ${await countPending(store.db)} pending`),
      state: (scope) => stateOf(store, scope),
      close: () => store.close(),
    };
  } catch (error) {
    const mend = url
      ? "check the URL, and that the database is up and lets this user create tables"
      : "check the file's owner and the free space; if it is damaged, put a backup in its place";
    return without(problem("failure", subject, (error as Error).message, mend), UNAVAILABLE);
  }
}
