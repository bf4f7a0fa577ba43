import { LONGEST_TIMER_MS, pause } from "../base/timing.ts";
import type { NextTry } from "../model/api.ts";
import type { Store } from "../store/store.ts";

/** At most 240 a day. With the automatic tries, that stays well within Discord's 1,000 logins. */
const EARLY_TRIES = { count: 5, perMs: 1_800_000 };

const topicOf = (name: string): string => `retry:${name}`;

/** Asks the replica that holds the connection to end this wait and retry now. Asking twice causes only one retry. */
export function askToTryNow(store: Store, name: string, { at }: NextTry): Promise<void> {
  return store.write(async (tx) => tx.notify(topicOf(name), at));
}

/** The wait between attempts to connect, which an admin may end early a limited number of times. */
export class RetryWait {
  readonly #store: Store;
  readonly #name: string;
  readonly #announce: (next: NextTry | undefined) => void;
  #earlyTries: number[] = [];

  constructor(store: Store, name: string, announce: (next: NextTry | undefined) => void) {
    this.#store = store;
    this.#name = name;
    this.#announce = announce;
  }

  /** A wait that the platform asked for is never ended early. */
  async wait(ms: number, isRateLimited: boolean, signal: AbortSignal): Promise<void> {
    const now = Date.now();
    this.#earlyTries = this.#earlyTries.filter((at) => now - at < EARLY_TRIES.perMs);
    const isUsedUp = this.#earlyTries.length >= EARLY_TRIES.count;
    const next: NextTry = {
      at: new Date(now + Math.min(ms || 0, LONGEST_TIMER_MS)).toISOString(),
      mustWait: isRateLimited ? "rate-limited" : isUsedUp ? "tried-too-often" : null,
    };

    const asked = new AbortController();
    const unwatch = this.#store.watch(topicOf(this.#name), (at) => {
      if (at === next.at && !next.mustWait) asked.abort();
    });
    this.#announce(next);
    await pause(ms, AbortSignal.any([signal, asked.signal]));
    unwatch();
    if (asked.signal.aborted) this.#earlyTries.push(Date.now());
    this.#announce(undefined);
  }
}
