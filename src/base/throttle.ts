const KEYS_KEPT = 10_000;

/** A token bucket for each key. The keys unused for longest are forgotten, so its memory is bounded. */
export class Throttle {
  /** When each bucket will be full again. */
  readonly #fullAt = new Map<string, number>();
  readonly #burst: number;
  readonly #refillMs: number;

  constructor(burst: number, refillMs: number) {
    this.#burst = burst;
    this.#refillMs = refillMs;
  }

  take(key: string, now: number): boolean {
    const owedMs = Math.max((this.#fullAt.get(key) ?? now) - now, 0);
    if (owedMs > (this.#burst - 0.5) * this.#refillMs) return false;
    remember(this.#fullAt, key, now + owedMs + this.#refillMs);
    return true;
  }
}

/** Sets the entry as the newest, and drops the oldest if there are too many. */
export function remember<Value>(map: Map<string, Value>, key: string, value: Value): void {
  map.delete(key);
  map.set(key, value);
  if (map.size > KEYS_KEPT) map.delete(map.keys().next().value as string);
}
