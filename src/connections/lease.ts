import { randomUUID } from "node:crypto";
import { pause } from "../base/timing.ts";
import type { State } from "../channel/index.ts";
import { getState, putState, stateOf } from "../store/state.ts";
import type { Store } from "../store/store.ts";
import type { Transaction } from "../store/transaction.ts";

const SCOPE = "holders";
const RETRY_MS = 250;

/**
 * This replica's exclusive right to run one account or source. A replica that was frozen wakes up believing that it
 * still has the lock, and would overwrite its successor's encryption keys. So each holder stores a random id, and each
 * of its writes checks that the stored id is still its own.
 */
export class Lease {
  readonly #store: Store;
  readonly #name: string;
  #current: { holderId: string; replaced: AbortController } | undefined;

  constructor(store: Store, name: string) {
    this.#store = store;
    this.#name = name;
  }

  /** Ends any earlier lease, and waits as `Store.hold` does. Once it resolves, no earlier holder can write. */
  async begin(signal: AbortSignal): Promise<AbortSignal> {
    this.#current = undefined;
    const [holderId, replaced] = [randomUUID(), new AbortController()];
    const held = await this.#store.hold(this.#name, AbortSignal.any([signal, replaced.signal]));
    while (this.#store.isShared && !held.aborted) {
      try {
        await this.#store.write(({ db }) => putState(db, SCOPE, this.#name, holderId));
        this.#current = { holderId, replaced };
        break;
      } catch {
        await pause(RETRY_MS, held);
      }
    }
    return held;
  }

  /**
   * The stored keys under this scope. Writes made without a lease are not checked, since any replica may handle a
   * webhook.
   */
  state(scope: string): State {
    return stateOf({ db: this.#store.db, write: (run) => this.#write(run) }, scope);
  }

  async #write<T>(run: (tx: Transaction) => Promise<T>): Promise<T> {
    const lease = this.#current;
    const written = await this.#store.write(async (tx) => {
      const isReplaced = lease && lease.holderId !== (await getState(tx.db, SCOPE, this.#name));
      return isReplaced ? undefined : { result: await run(tx) };
    });
    if (written) return written.result;
    lease?.replaced.abort();
    throw new Error("another replica has taken over");
  }
}
