import { Bell, backoff, pause } from "../../base/timing.ts";
import { type Delivery, rankOf } from "../../model/delivery.ts";
import { StoreError } from "../../store/database.ts";
import { lanesWithWork, nextInLane, workTopic } from "../../store/deliveries.ts";
import type { Core } from "../approvals/core.ts";
import type { AccountSender } from "./account-sender.ts";
import { type Turn, turnOf } from "./list-state.ts";
import { type Progress, recordProgress } from "./progress.ts";
import { step } from "./step.ts";

const STORE_RETRY_MS = 500;
/** A held card that was asked for may be backing off after a failure, and nothing rings when that ends. */
const HELD_MS = 1000;

interface Lane {
  name: string;
  bell: Bell;
  /** The delivery being worked on. Aborting `waiting` ends its wait for the pacer, but not a call that has begun. */
  current?: { rank: number; waiting: AbortController };
}

/**
 * Posts, edits and removes one account's messages until they match the stored approvals. Each lane (the queue of posts
 * or of edits for one address) has its own loop, so a slow chat delays no other. A loop holds one delivery at a time,
 * and the backlog stays in the store.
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
      // If the store is unavailable, the lane's own loop reports it.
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

  /** Cancels the current delivery's wait for the pacer, which can last a minute, if more urgent work has arrived. */
  async #checkOrder(lane: Lane): Promise<void> {
    const { current } = lane;
    const next = current && (await this.#nextIn(lane));
    if (current && typeof next === "object" && rankOf(next) < current.rank) current.waiting.abort();
  }

  async #work(lane: Lane): Promise<void> {
    const { store } = this.#core;
    const { bell } = lane;
    // Each lane gets its own signal, because adding a listener slows down when a signal has thousands.
    const signal = AbortSignal.any([this.#signal]);
    for (let failures = 0; !signal.aborted; ) {
      try {
        const next = await this.#nextIn(lane);
        const turn = typeof next === "object" ? await turnOf(store.db, next) : "free";
        if (turn === "held") {
          await bell.wait(HELD_MS, signal);
          continue;
        }
        if (signal.aborted || (next === undefined && !bell.hasRung)) break;
        if (typeof next !== "object") await bell.wait((next ?? 0) - store.now(), signal);
        else {
          failures = (await this.#attempt(lane, next, turn, signal)) ? 0 : failures + 1;
          // After repeated failures, pause between deliveries, so that a failing platform is not hit with the whole
          // backlog.
          if (failures > 1) await pause(backoff(failures - 1, 50, 1000), signal);
        }
      } catch (error) {
        this.#accountSender.recordFailure(error);
        await pause(STORE_RETRY_MS, signal);
      }
    }
    this.#lanes.delete(lane.name);
  }

  /** Runs one step and records its result. False after a failure that will be retried. */
  async #attempt(lane: Lane, delivery: Delivery, turn: Exclude<Turn, "held">, signal: AbortSignal): Promise<boolean> {
    let progress: Progress | undefined;
    const waiting = new AbortController();
    lane.current = { rank: rankOf(delivery), waiting };
    try {
      progress = await step(this.#core, this.#accountSender, delivery, turn, waiting.signal);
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
      // A permanent error ends the delivery, with one exception: a posted card keeps retrying while its account's
      // connection is at fault, so that it is still closed once the account is fixed.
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

  /** Retries while the store is unavailable, because a post that is not recorded would be posted again. */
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
