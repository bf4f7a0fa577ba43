import { setTimeout as sleep } from "node:timers/promises";

/** A longer timer would fire at once. */
const LONGEST_TIMER_MS = 2 ** 31 - 1;

/** Sleeps, and wakes early if the signal aborts. */
export function pause(ms: number, signal: AbortSignal): Promise<void> {
  return sleep(Math.min(Math.max(ms, 0), LONGEST_TIMER_MS), undefined, { signal }).catch(() => {});
}

/** Doubles with each failure, with jitter so that those who failed together do not retry together. */
export function backoff(failures: number, firstMs = 250, longestMs = 15_000): number {
  return Math.round(Math.min(firstMs * 2 ** (failures - 1), longestMs) * (0.5 + Math.random() / 2));
}

/** Waits for the work, but no longer than this. */
export async function atMost(ms: number, work: Promise<unknown>): Promise<void> {
  const done = new AbortController();
  await Promise.race([work, pause(ms, done.signal)]).finally(() => done.abort());
}

/** What a worker sleeps on. A ring that comes while it is awake is kept, so that none is missed. */
export class Bell {
  #rung = false;
  #wake: (() => void) | undefined;

  readonly ring = (): void => {
    this.#rung = true;
    this.#wake?.();
  };

  get hasRung(): boolean {
    return this.#rung;
  }

  async wait(ms: number, signal: AbortSignal): Promise<void> {
    if (!this.#rung && !signal.aborted) {
      const { promise, resolve } = Promise.withResolvers<void>();
      const wake = (): void => resolve();
      const timer = setTimeout(wake, Math.min(Math.max(ms, 0), LONGEST_TIMER_MS));
      signal.addEventListener("abort", wake);
      this.#wake = wake;
      await promise;
      clearTimeout(timer);
      signal.removeEventListener("abort", wake);
    }
    this.#rung = false;
  }
}
