import { setTimeout as sleep } from "node:timers/promises";
import { ChannelError, type Host, type Message, type MessageRef } from "../../src/channel/index.ts";
import { type Api, randomTransactionId } from "./api.ts";
import { ClosedCards } from "./closed-cards.ts";
import { emojisOf } from "./content.ts";
import { isPermanent, tolerate } from "./errors.ts";
import { KeyedQueue } from "./keyed-queue.ts";
import type { Rooms } from "./rooms.ts";
import { UnfinishedReactions, type WantedReactions } from "./unfinished-reactions.ts";

const RETRY_MS = 5000;
/** Added to a 429's wait, so that a waiting card goes first. */
const YIELD_MS = 500;
const MAX_WAITING = 200;

/**
 * The bot's own reactions on a card, which make answering one tap. A card works without them, so their failure
 * never fails a post or an edit: they are retried in the background.
 */
export class CardReactions {
  readonly #api: Api;
  readonly #rooms: Rooms;
  readonly #host: Host;
  readonly #queue = new KeyedQueue();
  readonly #unfinished: UnfinishedReactions;
  readonly #closed: ClosedCards;
  #waitMs = RETRY_MS;
  #signal?: AbortSignal;
  #retrying = false;

  constructor(api: Api, rooms: Rooms, host: Host) {
    this.#api = api;
    this.#rooms = rooms;
    this.#host = host;
    this.#unfinished = new UnfinishedReactions(host.state);
    this.#closed = new ClosedCards(host.state);
  }

  /** Retries in the background until the signal aborts, starting with what an earlier process left. */
  async runUntil(signal: AbortSignal): Promise<void> {
    await this.#unfinished.load();
    this.#signal = signal;
    void this.#retryBacklog();
  }

  /** Call before a post. If the response is lost, the card's event id is learnt only when it comes back in a sync. */
  async expect(key: string, card: Message): Promise<void> {
    const emojis = emojisOf(card);
    if (emojis.length === 0) return;
    this.#unfinished.expected.set(key, emojis);
    dropExcess(this.#unfinished.expected);
    await this.#saveIfAble();
  }

  /** Adds a new card's reactions when the response to its post arrives, or when a sync shows it, whichever is first. */
  posted(key: string, ref: MessageRef): Promise<void> {
    return this.#queue.run(ref.id, async () => {
      const emojis = this.#unfinished.expected.get(key);
      if (!emojis) return;
      this.#unfinished.expected.delete(key);
      this.#unfinished.backlog.set(ref.id, { ref, emojis });
      void this.#saveIfAble();
      if (await this.#attempt({ ref, emojis }, true)) void this.#saveIfAble();
      else void this.#retryBacklog();
    });
  }

  /** Makes an edited card's reactions match its actions and choices. */
  edited(ref: MessageRef, card: Message): Promise<void> {
    return this.#queue.run(ref.id, async () => {
      const emojis = emojisOf(card);
      await this.#closed.set(ref.id, emojis.length === 0);
      await this.#unfinished.load();
      if (!(await this.#attempt({ ref, emojis }, false))) void this.#retryBacklog();
      // A closed card is never edited again, so if this fails, the edit must fail too and be repeated.
      await this.#unfinished.save();
    });
  }

  /** A post must not fail with the store. The next save makes up for one that fails. */
  #saveIfAble(): Promise<void> {
    return this.#unfinished.save().catch(() => {});
  }

  async #retryBacklog(): Promise<void> {
    if (this.#retrying) return;
    this.#retrying = true;
    while (this.#unfinished.backlog.size > 0 && this.#signal?.aborted === false) {
      await sleep(this.#waitMs, undefined, { signal: this.#signal }).catch(() => {});
      for (const id of [...this.#unfinished.backlog.keys()]) {
        const done = await this.#queue.run(id, async () => {
          const wanted = this.#unfinished.backlog.get(id);
          return !wanted || this.#attempt(wanted, false, this.#signal);
        });
        if (!done) break;
      }
      if (!this.#signal.aborted) await this.#saveIfAble();
    }
    this.#retrying = false;
  }

  /**
   * Returns false after a temporary failure, and moves the card to the end of the backlog. `isNew` skips looking up the
   * card's reactions, since a new card has none.
   */
  async #attempt(wanted: WantedReactions, isNew: boolean, signal?: AbortSignal): Promise<boolean> {
    try {
      await this.#apply(wanted, isNew, signal);
      // A card is marked closed before its reactions are looked up, so either that look-up or this check sees ours.
      if (wanted.emojis.length > 0 && (await this.#closed.has(wanted.ref.id)))
        await this.#apply({ ...wanted, emojis: [] }, false, signal);
      this.#unfinished.backlog.delete(wanted.ref.id);
      return true;
    } catch (error) {
      this.#unfinished.backlog.delete(wanted.ref.id);
      if (isPermanent(error)) {
        this.#host.log.warn(
          `could not set a card's reactions in ${wanted.ref.conversation.id}: ${(error as Error).message}`,
        );
        return true;
      }
      const fault = error instanceof ChannelError ? error.fault : undefined;
      this.#waitMs = fault?.kind === "rate-limited" ? fault.retryAfterMs + YIELD_MS : RETRY_MS;
      this.#unfinished.backlog.set(wanted.ref.id, wanted);
      dropExcess(this.#unfinished.backlog);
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
