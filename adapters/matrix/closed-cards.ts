import type { Host } from "../../src/channel/index.ts";
import { KeyedQueue } from "./keyed-queue.ts";

const KEY = "closed-cards";
const KEPT = 100;

/** The event ids of the cards that closed last. A repeated post, or a replica that was frozen, may reach one afterwards. */
export class ClosedCards {
  readonly #state: Host["state"];
  readonly #queue = new KeyedQueue();

  constructor(state: Host["state"]) {
    this.#state = state;
  }

  async has(id: string): Promise<boolean> {
    return (await this.#read()).includes(id);
  }

  set(id: string, isClosed: boolean): Promise<void> {
    return this.#queue.run("", async () => {
      const ids = await this.#read();
      if (ids.includes(id) === isClosed) return;
      const next = isClosed ? [...ids, id].slice(-KEPT) : ids.filter((each) => each !== id);
      await this.#state.set(KEY, JSON.stringify(next));
    });
  }

  async #read(): Promise<string[]> {
    return JSON.parse((await this.#state.get(KEY)) ?? "[]");
  }
}
