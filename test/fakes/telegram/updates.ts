import { Refusal } from "./refusal.ts";

const SECOND_POLLER =
  "Conflict: terminated by other getUpdates request; make sure that only one bot instance is running";

/** One bot's updates, which are kept until a poll's offset is past them. */
export class UpdateQueue {
  #nextId = 700_000;
  #kept = [];
  #repeats = [];
  #allowed = [];
  #waiting;

  get size() {
    return this.#kept.length;
  }

  get polled() {
    return this.#waiting !== undefined;
  }

  /** Gives the update, or nothing if the bot has asked for other kinds only. */
  push(kind, payload) {
    if (this.#allowed.length > 0 && !this.#allowed.includes(kind)) return undefined;
    const update = { update_id: this.#nextId++, [kind]: payload };
    this.#kept.push(update);
    this.#waiting?.resolve();
    return update;
  }

  /** Hands out an update once more, whatever the offset. */
  repeat(update) {
    this.#repeats.push(update);
    this.#waiting?.resolve();
  }

  async poll({ offset = 0, limit = 100, timeout = 0, allowed_updates }, response) {
    this.#allowed = allowed_updates ?? this.#allowed;
    if (offset < 0) this.#kept = this.#kept.slice(Number(offset));
    // Telegram ignores an offset that is well past the end of the queue.
    while (offset <= this.#nextId + 10 && this.#kept[0]?.update_id < offset) this.#kept.shift();
    if (timeout > 0 && this.#kept.length + this.#repeats.length === 0) await this.#wait(timeout, response);
    if (response.destroyed) return [];
    return [...this.#repeats.splice(0), ...this.#kept.slice(0, Number(limit))];
  }

  /** Ends the poll that is waiting, if there is one. */
  refuse(refusal) {
    this.#waiting?.reject(refusal);
  }

  async #wait(seconds, response) {
    this.refuse(new Refusal(409, SECOND_POLLER));
    const waiting = Promise.withResolvers();
    this.#waiting = waiting;
    const timer = setTimeout(waiting.resolve, seconds * 1000);
    response.once("close", waiting.resolve);
    try {
      await waiting.promise;
    } finally {
      clearTimeout(timer);
      if (this.#waiting === waiting) this.#waiting = undefined;
    }
  }
}
