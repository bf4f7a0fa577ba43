import type { Host, MessageRef } from "../../src/channel/index.ts";
import { KeyedQueue } from "./keyed-queue.ts";

/** Closed cards that still have the bot's reactions. Existing stores use this name. */
const CLOSED_KEY = "closed-with-seeds";
const OPEN_KEY = "open-without-reactions";
const EXPECTED_KEY = "expected-reactions";
type Key = typeof CLOSED_KEY | typeof OPEN_KEY | typeof EXPECTED_KEY;

/** The reactions that the bot should have on one card. */
export interface WantedReactions {
  ref: MessageRef;
  emojis: string[];
}

/** The reactions that the bot has yet to add or remove. They are stored, since nothing asks for them again. */
export class UnfinishedReactions {
  /** For posts whose event id is not known yet, by post key. */
  readonly expected = new Map<string, string[]>();
  /** By event id, oldest first. */
  readonly backlog = new Map<string, WantedReactions>();
  readonly #state: Host["state"];
  readonly #queue = new KeyedQueue();
  /** What the store was last known to hold under each key. */
  readonly #stored = { [CLOSED_KEY]: "[]", [OPEN_KEY]: "[]", [EXPECTED_KEY]: "[]" };

  constructor(state: Host["state"]) {
    this.#state = state;
  }

  /** Takes in what an earlier process or another replica has written. */
  load(): Promise<void> {
    return this.#queue.run("", async () => {
      // In this order, since closed is a card's last state.
      await this.#takeIn(EXPECTED_KEY, this.expected, (entry: [string, string[]]) => entry);
      await this.#takeIn(OPEN_KEY, this.backlog, (wanted: WantedReactions) => [wanted.ref.id, wanted]);
      await this.#takeIn(CLOSED_KEY, this.backlog, (ref: MessageRef) => [ref.id, { ref, emojis: [] }]);
    });
  }

  async #takeIn<Item, Value>(
    key: Key,
    map: Map<string, Value>,
    entryOf: (item: Item) => [string, Value],
  ): Promise<void> {
    const value = (await this.#state.get(key)) ?? "[]";
    if (value === this.#stored[key]) return;
    for (const item of JSON.parse(this.#stored[key])) map.delete(entryOf(item)[0]);
    for (const item of JSON.parse(value)) map.set(...entryOf(item));
    this.#stored[key] = value;
  }

  /** Writes what has changed. A card is written to its next key before it leaves the last, so a crash loses none. */
  async save(): Promise<void> {
    await this.load();
    await this.#queue.run("", async () => {
      const cards = [...this.backlog.values()];
      const expected = [...this.expected];
      const closed = cards.filter(({ emojis }) => emojis.length === 0).map(({ ref }) => ref);
      const open = cards.filter(({ emojis }) => emojis.length > 0);
      await this.#write(CLOSED_KEY, closed);
      await this.#write(OPEN_KEY, open);
      await this.#write(EXPECTED_KEY, expected);
    });
  }

  async #write(key: Key, items: unknown[]): Promise<void> {
    const value = JSON.stringify(items);
    if (value === this.#stored[key]) return;
    await this.#state.set(key, value);
    this.#stored[key] = value;
  }
}
