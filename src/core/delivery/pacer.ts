import { LONGEST_TIMER_MS } from "../../base/timing.ts";
import type { Conversation, Fault, Method, Pacing, Rate } from "../../channel/index.ts";

/** Bounds the sockets that one account holds open. */
const IN_FLIGHT: Rate = { count: 32, perMs: 0 };
/** A timer can fire a millisecond early. */
const MARGIN_MS = 2;

/** A platform call that wants a turn. Of those that could go, the lowest `rank` goes first. */
export interface PacedCall {
  conversation: Conversation;
  method: Method;
  rank: number;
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
  /** The scopes whose `Retry-After` would stop it. */
  scopes: string[];
  admit(): void;
}

const scopeKey = (conversation?: Conversation, method?: Method): string => JSON.stringify([conversation?.id, method]);
const limitsOf = (scope: string, rates: readonly Rate[] = []): Limit[] =>
  rates.map((rate, index) => ({ key: `${index} ${scope}`, rate }));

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
  /** How many `Retry-After`s are running for each scope. */
  readonly #holds = new Map<string, number>();
  /** In order of rank. */
  readonly #waiting: Waiter[] = [];

  constructor(pacing: Pacing) {
    this.#pacing = pacing;
    this.#accountLimits = limitsOf(scopeKey(), [...pacing.account, IN_FLIGHT]);
  }

  /** Waits for a turn. Undefined if the signal aborts first. */
  acquire({ conversation, method, rank }: PacedCall, signal: AbortSignal): Promise<Release | undefined> {
    const { promise, resolve } = Promise.withResolvers<Release | undefined>();
    const giveUp = (): void => {
      this.#waiting.splice(this.#waiting.indexOf(waiter), 1);
      resolve(undefined);
    };
    const [inChat, forMethod] = [scopeKey(conversation), scopeKey(undefined, method)];
    const waiter: Waiter = {
      rank,
      limits: [
        ...limitsOf(inChat, this.#pacing[conversation.direct ? "direct" : "group"]),
        ...limitsOf(forMethod, this.#pacing.methods?.[method]),
        ...this.#accountLimits,
      ],
      scopes: [scopeKey(), inChat, forMethod, scopeKey(conversation, method)],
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
    addTo(this.#holds, key, 1);
    this.#after(retryAfterMs, () => addTo(this.#holds, key, -1));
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
