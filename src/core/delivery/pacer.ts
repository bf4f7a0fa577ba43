import { LONGEST_TIMER_MS } from "../../base/timing.ts";
import type { Conversation, Fault, Method, Pacing, Rate } from "../../channel/index.ts";

/** Bounds the sockets that one account holds open. */
const IN_FLIGHT: Rate = { count: 32, perMs: 0 };
/** A timer can fire a millisecond early. */
const MARGIN_MS = 2;
/** Once a limit with a longer period is used up, even the most urgent call waits too long. */
const SLOW_MS = 10_000;

/** A platform call that wants a turn. Of those that could go, the lowest `rank` goes first. */
export interface PacedCall {
  conversation: Conversation;
  method: Method;
  rank: number;
  /** The share of each slow limit that it may fill. The rest is kept for more urgent calls. Default: all. */
  share?: number;
}

/** Call it when the platform has answered, or with false if no call was made after all. */
export type Release = (used: boolean) => void;

/** One rate, applied to one account, method or conversation. */
interface Limit {
  key: string;
  rate: Rate;
}

interface Waiter {
  rank: number;
  limits: Limit[];
  scopes: string[];
  admit(): void;
}

const scopeKey = (conversation?: Conversation, method?: Method): string => JSON.stringify([conversation?.id, method]);
/** The scopes whose `Retry-After` would stop this call. */
const scopesOf = (conversation: Conversation, method: Method): string[] => [
  scopeKey(),
  scopeKey(conversation),
  scopeKey(undefined, method),
  scopeKey(conversation, method),
];
const limitsOf = (scope: string, rates: readonly Rate[] = []): Limit[] =>
  rates.map((rate, index) => ({ key: `${index} ${scope}`, rate }));

const narrowed = ({ key, rate }: Limit, share: number): Limit =>
  rate.perMs > SLOW_MS ? { key, rate: { ...rate, count: Math.ceil(rate.count * share) } } : { key, rate };

function addTo(counts: Map<string, number>, key: string, step: number): void {
  const count = (counts.get(key) ?? 0) + step;
  if (count > 0) counts.set(key, count);
  else counts.delete(key);
}

/**
 * Keeps one account's calls within its platform's limits, and within any `Retry-After`.
 *
 * A call takes a permit from each of its limits at once, or waits and takes none, so it never blocks a more urgent one.
 * A permit comes back `perMs` after the call has ended. Counting from the end means that the platform sees the rate
 * kept, whatever the network does to the timing.
 */
export class Pacer {
  readonly #pacing: Pacing;
  readonly #accountLimits: Limit[];
  /** How many permits of each limit are out. */
  readonly #taken = new Map<string, number>();
  /** The length of each `Retry-After` that is running, by scope. */
  readonly #holds = new Map<string, number[]>();
  /** In order of rank. */
  readonly #waiting: Waiter[] = [];

  constructor(pacing: Pacing) {
    this.#pacing = pacing;
    this.#accountLimits = limitsOf(scopeKey(), [...pacing.account, IN_FLIGHT]);
  }

  /** Waits for a turn. Undefined if the signal aborts first. */
  acquire({ conversation, method, rank, share = 1 }: PacedCall, signal: AbortSignal): Promise<Release | undefined> {
    const { promise, resolve } = Promise.withResolvers<Release | undefined>();
    const giveUp = (): void => {
      this.#waiting.splice(this.#waiting.indexOf(waiter), 1);
      resolve(undefined);
    };
    const waiter: Waiter = {
      rank,
      limits: this.#limitsFor(conversation, method).map((limit) => narrowed(limit, share)),
      scopes: scopesOf(conversation, method),
      admit: () => {
        signal.removeEventListener("abort", giveUp);
        resolve(this.#take(waiter.limits));
      },
    };

    if (signal.aborted) resolve(undefined);
    else if (this.#mayGo(waiter)) waiter.admit();
    else {
      signal.addEventListener("abort", giveUp);
      this.#waiting.splice(this.#waiting.findLastIndex((other) => other.rank <= rank) + 1, 0, waiter);
    }
    return promise;
  }

  /** Obeys the `Retry-After` that this call got, on behalf of every call that it covers. */
  hold(call: PacedCall, { retryAfterMs, scope, methodOnly }: Fault & { kind: "rate-limited" }): void {
    const key = scopeKey(scope === "account" ? undefined : call.conversation, methodOnly ? call.method : undefined);
    const running = this.#holds.get(key) ?? [];
    running.push(retryAfterMs);
    this.#holds.set(key, running);
    this.#after(retryAfterMs, () => {
      running.splice(running.indexOf(retryAfterMs), 1);
      if (running.length === 0) this.#holds.delete(key);
    });
  }

  /**
   * About how many such calls could begin within this time. A running `Retry-After` is taken as the time between calls,
   * since some platforms state their limits in no other way.
   */
  callsWithin(conversation: Conversation, method: Method, ms: number): number {
    const byLimits = this.#limitsFor(conversation, method).map(({ key, rate: { count, perMs } }) =>
      perMs > ms ? count - (this.#taken.get(key) ?? 0) : count * (Math.floor(ms / perMs) + 1),
    );
    const holds = scopesOf(conversation, method).flatMap((scope) => this.#holds.get(scope) ?? []);
    return Math.min(...byLimits, ...holds.map((holdMs) => Math.floor(ms / holdMs)));
  }

  /** The time between such calls, at the fastest pace that can be kept up. */
  gapMs(conversation: Conversation, method: Method): number {
    return Math.max(...this.#limitsFor(conversation, method).map(({ rate }) => rate.perMs / rate.count));
  }

  #limitsFor(conversation: Conversation, method: Method): Limit[] {
    return [
      ...limitsOf(scopeKey(conversation), this.#pacing[conversation.direct ? "direct" : "group"]),
      ...limitsOf(scopeKey(undefined, method), this.#pacing.methods?.[method]),
      ...this.#accountLimits,
    ];
  }

  #take(limits: Limit[]): Release {
    for (const { key } of limits) addTo(this.#taken, key, 1);
    return (used) => {
      for (const { key, rate } of limits) {
        if (used && rate.perMs > 0) this.#after(rate.perMs, () => addTo(this.#taken, key, -1));
        else addTo(this.#taken, key, -1);
      }
      this.#admitWaiting();
    };
  }

  #after(ms: number, lift: () => void): void {
    const end = (): void => {
      lift();
      this.#admitWaiting();
    };
    setTimeout(end, Math.min(ms + MARGIN_MS, LONGEST_TIMER_MS)).unref();
  }

  readonly #hasPermit = ({ key, rate }: Limit): boolean => (this.#taken.get(key) ?? 0) < rate.count;

  #mayGo({ limits, scopes }: Waiter): boolean {
    return limits.every(this.#hasPermit) && !scopes.some((scope) => this.#holds.has(scope));
  }

  #admitWaiting(): void {
    for (let index = 0; index < this.#waiting.length && this.#accountLimits.every(this.#hasPermit); ) {
      if (this.#mayGo(this.#waiting[index] as Waiter)) this.#waiting.splice(index, 1)[0]?.admit();
      else index += 1;
    }
  }
}
