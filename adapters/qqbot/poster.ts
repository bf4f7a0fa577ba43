import { ChannelError, type Conversation, type Message, z } from "../../src/channel/index.ts";
import { messagesPath } from "./address.ts";
import type { Anchors } from "./anchors.ts";
import type { Api } from "./api.ts";
import { refusedFor } from "./errors.ts";
import { render } from "./render.ts";

/** One code stands for the minute's quota and for the day's. A refusal that outlasts a minute is the day's. */
const MINUTE_QUOTA_MS = 65_000;
const QUOTA_RETRY_MS = 10_000;

const posted = z.object({ id: z.string().min(1) });

/** Posts messages in whichever way QQ will take them. It tries another way only after a clear refusal. */
export class Poster {
  readonly #api: Api;
  readonly #anchors: Anchors;
  /** When each chat that is over its quota was first refused, and last. */
  readonly #overQuota = new Map<string, { since: number; last: number }>();

  constructor(api: Api, anchors: Anchors) {
    this.#api = api;
    this.#anchors = anchors;
  }

  /** Gives the message's id. */
  async post(chat: Conversation, message: Message, replyTo?: string): Promise<string> {
    const anchor = this.#anchors.take(chat, replyTo);
    try {
      const { id } = await this.#api.call(posted, "POST", messagesPath(chat), { ...render(message), ...anchor });
      if (!anchor) this.#overQuota.delete(chat.id);
      return id;
    } catch (error) {
      if (anchor && (refusedFor(error, "staleAnchor") || refusedFor(error, "quota"))) {
        this.#anchors.drop(chat, anchor);
        return this.post(chat, message);
      }
      // A card is whole without its link to the console.
      const blocks = message.blocks.filter((block) => !(block.type === "text" && block.url));
      if (refusedFor(error, "link") && blocks.length < message.blocks.length)
        return this.post(chat, { ...message, blocks }, replyTo);
      if (refusedFor(error, "quota") && this.#mayRenewSoon(chat)) throw ChannelError.rateLimited(QUOTA_RETRY_MS);
      throw error;
    }
  }

  #mayRenewSoon({ id }: Conversation): boolean {
    const now = Date.now();
    const earlier = this.#overQuota.get(id);
    const since = earlier && now - earlier.last < MINUTE_QUOTA_MS ? earlier.since : now;
    this.#overQuota.set(id, { since, last: now });
    return now - since < MINUTE_QUOTA_MS;
  }
}
