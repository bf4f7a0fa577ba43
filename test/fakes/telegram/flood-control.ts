import { tooManyRequests } from "./refusal.ts";

/** Calls that a client spaces evenly can arrive closer together, especially on a busy machine. */
const JITTER_MS = 100;

/** One bot's rate limits. A 429's wait is always checked. The usual limits are checked only if `enforced`. */
export class FloodControl {
  #enforced;
  #recent = new Map();
  #heldUntil = new Map();

  constructor(enforced) {
    this.#enforced = enforced;
  }

  /** Counts a post, edit or deletion, or throws its 429. */
  admit(chatId) {
    const now = performance.now();
    const heldMs = (this.#heldUntil.get(chatId) ?? 0) - now;
    if (heldMs > JITTER_MS) throw tooManyRequests(Math.ceil(heldMs / 1000), true);
    if (!this.#enforced) return;

    const limits = [
      { key: "all", count: 30, perMs: 1000 },
      { key: `chat ${chatId}`, count: 1, perMs: 1000 },
      ...(chatId < 0 ? [{ key: `group ${chatId}`, count: 20, perMs: 60_000 }] : []),
    ];
    const waits = limits.map(({ key, count, perMs }) => (this.#recent.get(key)?.at(-count) ?? -Infinity) + perMs - now);
    const waitMs = Math.max(...waits);
    if (waitMs > JITTER_MS) throw this.hold(chatId, Math.ceil(waitMs / 1000), true);
    for (const { key, count } of limits) this.#recent.set(key, [...(this.#recent.get(key) ?? []), now].slice(-count));
  }

  /** Blocks the chat for a time, and returns the 429 that says so. */
  hold(chatId, seconds, violation = false) {
    this.#heldUntil.set(chatId, performance.now() + seconds * 1000);
    return tooManyRequests(seconds, violation);
  }
}
