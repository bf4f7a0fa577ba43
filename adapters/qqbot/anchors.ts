import type { Conversation } from "../../src/channel/index.ts";

/** For how long, and how often, QQ lets a bot answer one message or press. */
const LIMITS = { direct: { lastsMs: 3_600_000, answers: 4 }, group: { lastsMs: 300_000, answers: 5 } };
const MOST_PER_CHAT = 5;
const MOST_CHATS = 1000;

/** A message or a press, as a post names it. */
export type Anchor = { msg_id: string } | { event_id: string };

interface Entry {
  anchor: Anchor;
  until: number;
  used: number;
}

const limitsOf = ({ direct }: Conversation) => LIMITS[direct ? "direct" : "group"];
const idOf = (anchor: Anchor): string => ("msg_id" in anchor ? anchor.msg_id : anchor.event_id);

/**
 * What people have lately done in each chat. A post that answers one of these needs no permission and no quota, so every
 * post does while it can.
 */
export class Anchors {
  /** The chat with the oldest activity comes first. */
  readonly #byChat = new Map<string, Entry[]>();

  add(chat: Conversation, anchor: Anchor): void {
    const entries = this.#byChat.get(chat.id) ?? [];
    if (entries.some((entry) => idOf(entry.anchor) === idOf(anchor))) return;
    const added = { anchor, until: Date.now() + limitsOf(chat).lastsMs, used: 0 };
    this.#byChat.delete(chat.id);
    this.#byChat.set(chat.id, [...entries, added].slice(-MOST_PER_CHAT));
    const [oldest = ""] = this.#byChat.keys();
    if (this.#byChat.size > MOST_CHATS) this.#byChat.delete(oldest);
  }

  /** Uses up one answer: to the message `preferred` if it has any left, or else to the latest that has. */
  take(chat: Conversation, preferred?: string): (Anchor & { msg_seq: number }) | undefined {
    const usable = (this.#byChat.get(chat.id) ?? []).filter(
      ({ until, used }) => Date.now() < until && used < limitsOf(chat).answers,
    );
    const entry = usable.find(({ anchor }) => idOf(anchor) === preferred) ?? usable.at(-1);
    if (!entry) return undefined;
    entry.used += 1;
    return { ...entry.anchor, msg_seq: entry.used };
  }

  /** QQ has refused it. */
  drop(chat: Conversation, anchor: Anchor): void {
    for (const entry of this.#byChat.get(chat.id) ?? []) if (idOf(entry.anchor) === idOf(anchor)) entry.until = 0;
  }
}
