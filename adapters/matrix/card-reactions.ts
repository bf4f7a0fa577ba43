import { setTimeout as sleep } from "node:timers/promises";
import { ChannelError, type Host, type Message, type MessageRef } from "../../src/channel/index.ts";
import { type Api, randomTransactionId } from "./api.ts";
import { emojisOf } from "./content.ts";
import { isPermanent, tolerate } from "./errors.ts";
import { KeyedQueue } from "./keyed-queue.ts";
import type { Rooms } from "./rooms.ts";

const RETRY_MS = 5000;
/** Added to a 429's wait, so that a waiting card goes first. */
const YIELD_MS = 500;
const MAX_WAITING = 200;
/** Closed cards that still have the bot's reactions. Existing stores use this name. */
const CLOSED_KEY = "closed-with-seeds";

/** The reactions that the bot should have on one card. */
interface WantedReactions {
  ref: MessageRef;
  emojis: string[];
}

/**
 * The bot's own reactions on a card, which make answering one tap. A card works without them, so their failure
 * never fails a post or an edit: they are retried in the background.
 */
export class CardReactions {
  readonly #api: Api;
  readonly #rooms: Rooms;
  readonly #host: Host;
  readonly #queue = new KeyedQueue();
  /** By post key. */
  readonly #expected = new Map<string, string[]>();
  /** By event id, oldest first. */
  readonly #backlog = new Map<string, WantedReactions>();
  #waitMs = RETRY_MS;
  #signal?: AbortSignal;
  #retrying = false;

  constructor(api: Api, rooms: Rooms, host: Host) {
    this.#api = api;
    this.#rooms = rooms;
    this.#host = host;
  }

  /** Retries in the background until the signal aborts, starting with the closed cards that an earlier process left. */
  async runUntil(signal: AbortSignal): Promise<void> {
    const closed: MessageRef[] = JSON.parse((await this.#host.state.get(CLOSED_KEY)) ?? "[]");
    for (const ref of closed) this.#backlog.set(ref.id, { ref, emojis: [] });
    this.#signal = signal;
    void this.#retryBacklog();
  }

  /** Call before a post. If the response is lost, the card's event id is learnt only when it comes back in a sync. */
  expect(key: string, card: Message): void {
    const emojis = emojisOf(card);
    if (emojis.length > 0) this.#expected.set(key, emojis);
    dropExcess(this.#expected);
  }

  /** Adds a new card's reactions when the response to its post arrives, or when a sync shows it, whichever is first. */
  posted(key: string, ref: MessageRef): Promise<void> {
    const emojis = this.#expected.get(key);
    this.#expected.delete(key);
    return this.#queue.run(ref.id, async () => emojis && this.#setOrRetryLater({ ref, emojis }, true));
  }

  /** Makes an edited card's reactions match its actions and choices. */
  edited(ref: MessageRef, card: Message): Promise<void> {
    return this.#queue.run(ref.id, () => this.#setOrRetryLater({ ref, emojis: emojisOf(card) }, false));
  }

  /** `isNew` skips looking up the card's reactions, since a new card has none. */
  async #setOrRetryLater(wanted: WantedReactions, isNew: boolean): Promise<void> {
    if (await this.#attempt(wanted, isNew)) return;
    void this.#retryBacklog();
    if (wanted.emojis.length === 0) await this.#storeClosedCards();
  }

  /** A closed card is never edited again, so without this record a restart would leave its reactions in place. */
  #storeClosedCards(): Promise<void> {
    const closed = [...this.#backlog.values()].filter(({ emojis }) => emojis.length === 0);
    return this.#host.state.set(CLOSED_KEY, JSON.stringify(closed.map(({ ref }) => ref)));
  }

  async #retryBacklog(): Promise<void> {
    if (this.#retrying) return;
    this.#retrying = true;
    while (this.#backlog.size > 0 && this.#signal?.aborted === false) {
      await sleep(this.#waitMs, undefined, { signal: this.#signal }).catch(() => {});
      for (const id of [...this.#backlog.keys()]) {
        const done = await this.#queue.run(id, async () => {
          const wanted = this.#backlog.get(id);
          return !wanted || this.#attempt(wanted, false, this.#signal);
        });
        if (!done) break;
      }
      // If this fails, the next process only looks at those cards once more.
      if (!this.#signal.aborted) await this.#storeClosedCards().catch(() => {});
    }
    this.#retrying = false;
  }

  /** Returns false after a temporary failure, and moves the card to the end of the backlog. */
  async #attempt(wanted: WantedReactions, isNew: boolean, signal?: AbortSignal): Promise<boolean> {
    try {
      await this.#apply(wanted, isNew, signal);
      this.#backlog.delete(wanted.ref.id);
      return true;
    } catch (error) {
      this.#backlog.delete(wanted.ref.id);
      if (isPermanent(error)) {
        this.#host.log.warn(
          `could not set a card's reactions in ${wanted.ref.conversation.id}: ${(error as Error).message}`,
        );
        return true;
      }
      const fault = error instanceof ChannelError ? error.fault : undefined;
      this.#waitMs = fault?.kind === "rate-limited" ? fault.retryAfterMs + YIELD_MS : RETRY_MS;
      this.#backlog.set(wanted.ref.id, wanted);
      dropExcess(this.#backlog);
      return false;
    }
  }

  async #apply({ ref, emojis }: WantedReactions, isNew: boolean, signal?: AbortSignal): Promise<void> {
    const roomId = ref.conversation.id;
    const missing = new Set(emojis);
    for (const reaction of isNew ? [] : await this.#rooms.ownRelations(roomId, ref.id, "m.annotation", signal)) {
      const keep = missing.delete(reaction.content["m.relates_to"]?.key ?? "");
      if (!keep) await this.#api.redact(roomId, reaction.event_id, signal);
    }
    for (const key of missing) {
      const content = { "m.relates_to": { rel_type: "m.annotation", event_id: ref.id, key } };
      await this.#api.send(roomId, "m.reaction", content, randomTransactionId(), signal).catch(tolerate("duplicate"));
    }
  }
}

function dropExcess(oldestFirst: Map<string, unknown>): void {
  const [oldest] = oldestFirst.keys();
  if (oldest && oldestFirst.size > MAX_WAITING) oldestFirst.delete(oldest);
}
