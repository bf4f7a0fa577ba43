import type { Host } from "../../src/channel/index.ts";

/** Most batches take less time than this, and so cost no write. */
const SAVE_EVERY_MS = 250;
const MOST_SAVED = 5000;

/**
 * The events that have been handled since the stored sync token. The token moves only after a whole batch, so without
 * these each fault would start a long batch over, and its last answers might never be reached.
 */
export class BatchProgress {
  readonly #state: Host["state"];
  readonly #key: string;
  readonly #handled: Set<string>;
  #isStored: boolean;
  #savedAt = performance.now();

  private constructor(state: Host["state"], key: string, stored: string | undefined) {
    this.#state = state;
    this.#key = key;
    this.#handled = new Set(JSON.parse(stored ?? "[]"));
    this.#isStored = stored !== undefined;
  }

  static async load(state: Host["state"], botId: string): Promise<BatchProgress> {
    const key = `handled:${botId}`;
    return new BatchProgress(state, key, await state.get(key));
  }

  has(eventId: string): boolean {
    return this.#handled.has(eventId);
  }

  async add(eventId: string): Promise<void> {
    if (this.#handled.size === 0) this.#savedAt = performance.now();
    this.#handled.add(eventId);
    if (performance.now() - this.#savedAt >= SAVE_EVERY_MS) await this.save();
  }

  async save(): Promise<void> {
    if (this.#handled.size === 0) return;
    await this.#state.set(this.#key, JSON.stringify([...this.#handled].slice(-MOST_SAVED)));
    this.#isStored = true;
    this.#savedAt = performance.now();
  }

  /** Call once the next token is stored. */
  async clear(): Promise<void> {
    this.#handled.clear();
    if (this.#isStored) await this.#state.delete(this.#key);
    this.#isStored = false;
  }
}
