import { setImmediate as nextTurn, setTimeout as sleep } from "node:timers/promises";

/** The largest delay that `setTimeout` accepts. With a larger one it fires at once. */
export const LONGEST_TIMER_MS = 2 ** 31 - 1;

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

const SLICE_MS = { shortest: 0.5, longest: 25 };
let sliceEndsAt = 0;
let slices: Promise<void> = Promise.resolve();

/**
 * Long-running work calls this between its steps to let other work run, because SQLite queries are synchronous. All
 * callers share one time slice in each turn of the event loop. The slice lasts as long as the turn's other work did, so
 * an idle server responds quickly and a busy one still makes progress.
 */
export function yieldToEventLoop(): Promise<void> | undefined {
  if (performance.now() < sliceEndsAt) return undefined;
  slices = slices.then(async () => {
    const askedAt = performance.now();
    await nextTurn();
    const othersMs = performance.now() - Math.max(askedAt, sliceEndsAt);
    sliceEndsAt = performance.now() + Math.min(Math.max(othersMs, SLICE_MS.shortest), SLICE_MS.longest);
  });
  return slices;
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
