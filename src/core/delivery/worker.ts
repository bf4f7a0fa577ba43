import { Bell, backoff, pause } from "../../base/timing.ts";
import { type Delivery, rankOf } from "../../model/delivery.ts";
import { StoreError } from "../../store/database.ts";
import { lanesWithWork, nextInLane, workTopic } from "../../store/deliveries.ts";
import type { Core } from "../approvals/core.ts";
import type { AccountSender } from "./account-sender.ts";
import { type Progress, recordProgress } from "./progress.ts";
import { step } from "./step.ts";

const STORE_RETRY_MS = 500;

interface Lane {
  name: string;
  bell: Bell;
  /** The delivery in hand. Aborting `waiting` ends its wait for a turn, and leaves alone a call that has begun. */
  current?: { rank: number; waiting: AbortController };
}

/**
 * Brings one account's messages in line with the records. Each lane has a loop of its own, so a slow chat delays no
 * other. A loop holds one delivery at a time: the backlog stays in the store.
 */
export class DeliveryWorker {
  readonly #core: Core;
  readonly #accountSender: AccountSender;
  readonly #signal: AbortSignal;
  readonly #lanes = new Map<string, { lane: Lane; done: Promise<void> }>();

  constructor(core: Core, accountSender: AccountSender, signal: AbortSignal) {
    this.#core = core;
    this.#accountSender = accountSender;
    this.#signal = signal;
  }

  /** Works until the signal aborts, and then finishes the calls in flight. */
  async run(): Promise<void> {
    const { store } = this.#core;
    const account = this.#accountSender.account.key;
    const rescan = new Bell();
    const unwatch = store.watch(workTopic(account), (lane) => (lane === undefined ? rescan.ring() : this.#wake(lane)));
    while (!this.#signal.aborted) {
      const lanes = await lanesWithWork(store.db, account).catch(() => undefined);
      for (const lane of lanes ?? []) this.#wake(lane);
      await rescan.wait(lanes ? Number.POSITIVE_INFINITY : STORE_RETRY_MS, this.#signal);
    }
    unwatch();
    for (const { lane } of this.#lanes.values()) lane.current?.waiting.abort();
    await Promise.all([...this.#lanes.values()].map(({ done }) => done));
  }

  #wake(name: string): void {
    const running = this.#lanes.get(name)?.lane;
    if (running) {
      running.bell.ring();
      // A store that is away is reported by the lane's own loop.
      this.#checkOrder(running).catch(() => {});
    } else if (!this.#signal.aborted) {
      const lane = { name, bell: new Bell() };
      this.#lanes.set(name, { lane, done: this.#work(lane) });
    }
  }

  #nextIn({ name }: Lane): Promise<Delivery | number | undefined> {
    const { store } = this.#core;
    return nextInLane(store.db, this.#accountSender.account.key, name, store.now());
  }

  /** A turn can be a minute away. If more urgent work arrives meanwhile, that gets the turn. */
  async #checkOrder(lane: Lane): Promise<void> {
    const { current } = lane;
    const next = current && (await this.#nextIn(lane));
    if (current && typeof next === "object" && rankOf(next) < current.rank) current.waiting.abort();
  }

  async #work(lane: Lane): Promise<void> {
    const { store } = this.#core;
    const { bell } = lane;
    // A signal of its own, since thousands of lanes listening to one would each take longer to add.
    const signal = AbortSignal.any([this.#signal]);
    for (let failures = 0; !signal.aborted; ) {
      try {
        const next = await this.#nextIn(lane);
        if (signal.aborted || (next === undefined && !bell.hasRung)) break;
        if (typeof next !== "object") await bell.wait((next ?? 0) - store.now(), signal);
        else {
          failures = (await this.#attempt(lane, next, signal)) ? 0 : failures + 1;
          // When a whole backlog is failing, trying each of it at once would only add to the platform's trouble.
          if (failures > 1) await pause(backoff(failures - 1, 50, 1000), signal);
        }
      } catch (error) {
        this.#accountSender.recordFailure(error);
        await pause(STORE_RETRY_MS, signal);
      }
    }
    this.#lanes.delete(lane.name);
  }

  /** False after a passing fault. */
  async #attempt(lane: Lane, delivery: Delivery, signal: AbortSignal): Promise<boolean> {
    let progress: Progress | undefined;
    const waiting = new AbortController();
    lane.current = { rank: rankOf(delivery), waiting };
    try {
      progress = await step(this.#core, this.#accountSender, delivery, waiting.signal);
    } catch (thrown) {
      if (thrown instanceof StoreError) throw thrown;
      const isConnectionError = thrown === this.#accountSender.connectionError();
      const error = this.#accountSender.recordFailure(thrown);
      const isQueued = delivery.state === "queued";
      const isLate = this.#core.store.now() > delivery.deadline;
      if (error.fault.kind === "rate-limited" && !isLate) {
        await pause(error.fault.retryAfterMs, signal);
        return false;
      }
      // A card that is already out there waits for its account to be mended, so that it is still closed.
      const isFinal = (error.fault.kind === "permanent" && (isQueued || !isConnectionError)) || (isLate && !isQueued);
      progress = {
        type: "failed",
        error,
        isFinal,
        mayHaveArrived: error.fault.kind === "transient" && !isConnectionError,
      };
    } finally {
      lane.current = undefined;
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
