import { Bell, backoff, pause } from "../../base/timing.ts";

/** One round of work. It gives how long to wait for the next unless woken, or undefined if there is no more to do. */
export type Round = () => Promise<number | undefined>;

/** The least time between two rounds of one loop, so that a flood of wake-ups costs little. */
const REST_MS = 100;

/** Runs one loop for each name that has work. A round that fails is tried again with back-off. */
export class Loops {
  readonly #running = new Map<string, { bell: Bell; done: Promise<void> }>();
  readonly #start: (name: string, signal: AbortSignal) => Round;
  readonly #onError: (error: unknown) => void;
  readonly #signal: AbortSignal;

  constructor(
    start: (name: string, signal: AbortSignal) => Round,
    onError: (error: unknown) => void,
    signal: AbortSignal,
  ) {
    this.#start = start;
    this.#onError = onError;
    this.#signal = signal;
  }

  wake(name: string): void {
    const running = this.#running.get(name);
    if (running) running.bell.ring();
    else if (!this.#signal.aborted) {
      const bell = new Bell();
      this.#running.set(name, { bell, done: this.#run(name, bell) });
    }
  }

  async ended(): Promise<void> {
    await Promise.all([...this.#running.values()].map(({ done }) => done));
  }

  async #run(name: string, bell: Bell): Promise<void> {
    const signal = AbortSignal.any([this.#signal]);
    const round = this.#start(name, signal);
    for (let failures = 0; ; ) {
      await pause(failures > 0 ? backoff(failures) : REST_MS, signal);
      await bell.wait(0, signal);
      if (signal.aborted) break;
      try {
        const waitMs = await round();
        failures = 0;
        if (waitMs === undefined && !bell.hasRung) break;
        await bell.wait(waitMs ?? 0, signal);
      } catch (error) {
        failures += 1;
        this.#onError(error);
      }
    }
    this.#running.delete(name);
  }
}
