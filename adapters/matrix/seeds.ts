import { setTimeout as sleep } from "node:timers/promises";
import { ChannelError, type Log, type Message, type MessageRef, REACTIONS } from "../../src/channel/index.ts";
import { type Api, throwawayKey } from "./api.ts";
import { isPermanent, tolerate } from "./errors.ts";
import type { Rooms } from "./rooms.ts";
import { Turns } from "./turns.ts";

const RETRY_MS = 5000;
/** Added to a 429's wait, so that a waiting card goes first. */
const YIELD_MS = 500;
const MAX_BACKLOG = 200;

interface Wish {
  ref: MessageRef;
  emojis: string[];
}

/**
 * The bot's own reactions on a card, which make answering one tap. A card works without them, so their failure
 * never fails a post or an edit: they are caught up in the background.
 */
export class Seeds {
  readonly #api: Api;
  readonly #rooms: Rooms;
  readonly #log: Log;
  readonly #turns = new Turns();
  /** By event id, oldest first. */
  readonly #backlog = new Map<string, Wish>();
  #waitMs = RETRY_MS;
  #signal?: AbortSignal;
  #catchingUp = false;

  constructor(api: Api, rooms: Rooms, log: Log) {
    this.#api = api;
    this.#rooms = rooms;
    this.#log = log;
  }

  /** Background work goes on until the signal aborts. */
  runUntil(signal: AbortSignal): void {
    this.#signal = signal;
    void this.#catchUp();
  }

  /** Makes the reactions match the card's actions. A `fresh` card is taken to have none yet. */
  show(ref: MessageRef, card: Message, fresh: boolean): Promise<void> {
    const wish = { ref, emojis: card.actions.map((action) => REACTIONS[action.decision]) };
    return this.#turns.take(ref.id, async () => {
      if (await this.#attempt(wish, fresh)) return;
      const [oldest] = this.#backlog.keys();
      if (oldest && this.#backlog.size > MAX_BACKLOG) this.#backlog.delete(oldest);
      void this.#catchUp();
    });
  }

  async #catchUp(): Promise<void> {
    if (this.#catchingUp) return;
    this.#catchingUp = true;
    while (this.#backlog.size > 0 && this.#signal?.aborted === false) {
      await sleep(this.#waitMs, undefined, { signal: this.#signal }).catch(() => {});
      for (const id of [...this.#backlog.keys()]) {
        const done = await this.#turns.take(id, async () => {
          const wish = this.#backlog.get(id);
          return !wish || this.#attempt(wish, false);
        });
        if (!done) break;
      }
    }
    this.#catchingUp = false;
  }

  /** False if it is worth another try, in which case the wish is last in the backlog. */
  async #attempt(wish: Wish, fresh: boolean): Promise<boolean> {
    this.#backlog.delete(wish.ref.id);
    try {
      await this.#apply(wish, fresh);
      return true;
    } catch (error) {
      if (isPermanent(error)) {
        this.#log.warn(`could not set a card's reactions in ${wish.ref.conversation.id}: ${(error as Error).message}`);
        return true;
      }
      const fault = error instanceof ChannelError ? error.fault : undefined;
      this.#waitMs = fault?.kind === "rate-limited" ? fault.retryAfterMs + YIELD_MS : RETRY_MS;
      this.#backlog.set(wish.ref.id, wish);
      return false;
    }
  }

  async #apply({ ref, emojis }: Wish, fresh: boolean): Promise<void> {
    const roomId = ref.conversation.id;
    const signal = this.#signal;
    const missing = new Set(emojis);
    for (const seed of fresh ? [] : await this.#rooms.ownRelations(roomId, ref.id, "m.annotation", signal)) {
      const wanted = missing.delete(seed.content["m.relates_to"]?.key ?? "");
      if (!wanted) await this.#api.redact(roomId, seed.event_id, signal);
    }
    for (const key of missing) {
      const content = { "m.relates_to": { rel_type: "m.annotation", event_id: ref.id, key } };
      await this.#api.send(roomId, "m.reaction", content, throwawayKey(), signal).catch(tolerate("duplicate"));
    }
  }
}
