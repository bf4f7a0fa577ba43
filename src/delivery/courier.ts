import type { Delivery } from "../approvals/approval.ts";
import type { Core } from "../approvals/core.ts";
import { StoreError } from "../store/database.ts";
import { lanesWithWork, nextInLane, workTopic } from "../store/deliveries.ts";
import { Bell, backoff, pause } from "../timing.ts";
import type { Outlet } from "./outlet.ts";
import { type Progress, recordProgress } from "./progress.ts";
import { step } from "./step.ts";

const STORE_RETRY_MS = 500;

/**
 * Brings one account's messages in line with the records. Each address is a lane with a loop of its own, so a slow
 * chat delays no other. A loop holds one delivery at a time: the backlog stays in the store.
 */
export class Courier {
  readonly #core: Core;
  readonly #outlet: Outlet;
  readonly #signal: AbortSignal;
  readonly #lanes = new Map<string, { bell: Bell; done: Promise<void> }>();

  constructor(core: Core, outlet: Outlet, signal: AbortSignal) {
    this.#core = core;
    this.#outlet = outlet;
    this.#signal = signal;
  }

  /** Works until the signal aborts, and then finishes the calls in flight. */
  async run(): Promise<void> {
    const { store } = this.#core;
    const account = this.#outlet.account.key;
    const rescan = new Bell();
    const unwatch = store.watch(workTopic(account), (lane) => (lane === undefined ? rescan.ring() : this.#wake(lane)));
    while (!this.#signal.aborted) {
      const lanes = await lanesWithWork(store.db, account).catch(() => undefined);
      for (const lane of lanes ?? []) this.#wake(lane);
      await rescan.wait(lanes ? Number.POSITIVE_INFINITY : STORE_RETRY_MS, this.#signal);
    }
    unwatch();
    await Promise.all([...this.#lanes.values()].map(({ done }) => done));
  }

  #wake(lane: string): void {
    const running = this.#lanes.get(lane);
    if (running) running.bell.ring();
    else if (!this.#signal.aborted) {
      const bell = new Bell();
      this.#lanes.set(lane, { bell, done: this.#work(lane, bell) });
    }
  }

  async #work(lane: string, bell: Bell): Promise<void> {
    const { store } = this.#core;
    // A signal of its own, since thousands of lanes listening to one would each take longer to add.
    const signal = AbortSignal.any([this.#signal]);
    for (let failures = 0; !signal.aborted; ) {
      try {
        const next = await nextInLane(store.db, this.#outlet.account.key, lane, store.now());
        if (next === undefined && !bell.hasRung) break;
        if (typeof next !== "object") await bell.wait((next ?? 0) - store.now(), signal);
        else {
          failures = (await this.#attempt(next, signal)) ? 0 : failures + 1;
          // When a whole backlog is failing, trying each of it at once would only add to the platform's trouble.
          if (failures > 1) await pause(backoff(failures - 1, 50, 1000), signal);
        }
      } catch (error) {
        this.#outlet.failed(error);
        await pause(STORE_RETRY_MS, signal);
      }
    }
    this.#lanes.delete(lane);
  }

  /** False after a passing fault. */
  async #attempt(delivery: Delivery, signal: AbortSignal): Promise<boolean> {
    let progress: Progress | undefined;
    try {
      progress = await step(this.#core, this.#outlet, delivery, signal);
    } catch (thrown) {
      if (thrown instanceof StoreError) throw thrown;
      const isBlocked = thrown === this.#outlet.blocker();
      const error = this.#outlet.failed(thrown);
      const isQueued = delivery.state === "queued";
      const isLate = this.#core.store.now() > delivery.deadline;
      if (error.fault.kind === "rate-limited" && !isLate) {
        await pause(error.fault.retryAfterMs, signal);
        return false;
      }
      // A card that is already out there waits for its account to be mended, so that it is still closed.
      const isFinal = (error.fault.kind === "permanent" && (isQueued || !isBlocked)) || (isLate && !isQueued);
      progress = { type: "failed", error, isFinal };
    }
    if (progress) await this.#record(delivery.id, progress, signal);
    return progress?.type !== "failed" || progress.isFinal;
  }

  /** Forgetting a post would mean posting it again, so this waits for a store that is away. */
  async #record(id: string, progress: Progress, signal: AbortSignal): Promise<void> {
    for (;;) {
      try {
        return await this.#core.store.write((tx) => recordProgress(this.#core, tx, id, progress));
      } catch (error) {
        if (!(error instanceof StoreError) || signal.aborted) throw error;
        await pause(STORE_RETRY_MS, signal);
      }
    }
  }
}
