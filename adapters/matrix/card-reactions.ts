import { setTimeout as sleep } from "node:timers/promises";
import { ChannelError, type Host, type Message, type MessageRef, REACTIONS } from "../../src/channel/index.ts";
import { type Api, throwawayKey } from "./api.ts";
import { isPermanent, tolerate } from "./errors.ts";
import type { Rooms } from "./rooms.ts";
import { Turns } from "./turns.ts";

const RETRY_MS = 5000;
/** Added to a 429's wait, so that a waiting card goes first. */
const YIELD_MS = 500;
const MAX_WAITING = 200;
const CLOSED_KEY = "closed-with-seeds";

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
  readonly #host: Host;
  readonly #turns = new Turns();
  /** By post key. */
  readonly #expected = new Map<string, string[]>();
  /** By event id, oldest first. */
  readonly #backlog = new Map<string, Wish>();
  #waitMs = RETRY_MS;
  #signal?: AbortSignal;
  #catchingUp = false;

  constructor(api: Api, rooms: Rooms, host: Host) {
    this.#api = api;
    this.#rooms = rooms;
    this.#host = host;
  }

  /** Background work goes on until the signal aborts. It starts with what an earlier process left. */
  async runUntil(signal: AbortSignal): Promise<void> {
    const closed: MessageRef[] = JSON.parse((await this.#host.state.get(CLOSED_KEY)) ?? "[]");
    for (const ref of closed) this.#backlog.set(ref.id, { ref, emojis: [] });
    this.#signal = signal;
    void this.#catchUp();
  }

  /** Call before a post. Its reply may be lost, and then only its echo tells where the card is. */
  expect(key: string, card: Message): void {
    if (card.actions.length > 0) this.#expected.set(key, emojisOf(card));
    dropExcess(this.#expected);
  }

  /** Seeds a new card, at the reply to its post or at its echo, whichever comes first. */
  landed(key: string, ref: MessageRef): Promise<void> {
    const emojis = this.#expected.get(key);
    this.#expected.delete(key);
    return this.#turns.take(ref.id, async () => emojis && this.#grant({ ref, emojis }, true));
  }

  /** Makes an edited card's reactions match its actions. */
  edited(ref: MessageRef, card: Message): Promise<void> {
    return this.#turns.take(ref.id, () => this.#grant({ ref, emojis: emojisOf(card) }, false));
  }

  /** A `fresh` card is taken to have no reactions yet. */
  async #grant(wish: Wish, fresh: boolean): Promise<void> {
    if (await this.#attempt(wish, fresh)) return;
    void this.#catchUp();
    if (wish.emojis.length === 0) await this.#keepClosed();
  }

  /** Nothing else would ever come back to a closed card, and it would go on offering its reactions. */
  #keepClosed(): Promise<void> {
    const closed = [...this.#backlog.values()].filter(({ emojis }) => emojis.length === 0);
    return this.#host.state.set(CLOSED_KEY, JSON.stringify(closed.map(({ ref }) => ref)));
  }

  async #catchUp(): Promise<void> {
    if (this.#catchingUp) return;
    this.#catchingUp = true;
    while (this.#backlog.size > 0 && this.#signal?.aborted === false) {
      await sleep(this.#waitMs, undefined, { signal: this.#signal }).catch(() => {});
      for (const id of [...this.#backlog.keys()]) {
        const done = await this.#turns.take(id, async () => {
          const wish = this.#backlog.get(id);
          return !wish || this.#attempt(wish, false, this.#signal);
        });
        if (!done) break;
      }
      // If this fails, the next process only looks at those cards once more.
      if (!this.#signal.aborted) await this.#keepClosed().catch(() => {});
    }
    this.#catchingUp = false;
  }

  /** False if it is worth another try, in which case the wish is last in the backlog. */
  async #attempt(wish: Wish, fresh: boolean, signal?: AbortSignal): Promise<boolean> {
    try {
      await this.#apply(wish, fresh, signal);
      this.#backlog.delete(wish.ref.id);
      return true;
    } catch (error) {
      this.#backlog.delete(wish.ref.id);
      if (isPermanent(error)) {
        this.#host.log.warn(
          `could not set a card's reactions in ${wish.ref.conversation.id}: ${(error as Error).message}`,
        );
        return true;
      }
      const fault = error instanceof ChannelError ? error.fault : undefined;
      this.#waitMs = fault?.kind === "rate-limited" ? fault.retryAfterMs + YIELD_MS : RETRY_MS;
      this.#backlog.set(wish.ref.id, wish);
      dropExcess(this.#backlog);
      return false;
    }
  }

  async #apply({ ref, emojis }: Wish, fresh: boolean, signal?: AbortSignal): Promise<void> {
    const roomId = ref.conversation.id;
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

function emojisOf(card: Message): string[] {
  return card.actions.map((action) => REACTIONS[action.decision]);
}

function dropExcess(oldestFirst: Map<string, unknown>): void {
  const [oldest] = oldestFirst.keys();
  if (oldest && oldestFirst.size > MAX_WAITING) oldestFirst.delete(oldest);
}
