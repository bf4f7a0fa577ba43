import {
  CHOICE_REACTIONS,
  type ChatEvent,
  type Conversation,
  type Host,
  REACTIONS,
  type Sender,
} from "../../src/channel/index.ts";
import { isPostKey } from "./api.ts";
import type { BatchProgress } from "./batch-progress.ts";
import type { CardReactions } from "./card-reactions.ts";
import { commandText } from "./command-text.ts";
import type { DirectRooms } from "./direct-rooms.ts";
import type { Device } from "./encryption/device.ts";
import { encryptionOff } from "./errors.ts";
import { parentOf, type RoomEvent, threadOf } from "./room-event.ts";
import type { Rooms } from "./rooms.ts";

/** A key may arrive after its message, across federation or after a long outage. */
const KEY_WAIT_MS = 60_000;
const MAX_AWAITING_KEYS = 200;

const withoutVariationSelector = (emoji: string): string => emoji.replace(/[\uFE0E\uFE0F]/g, "");
const ANSWER_EMOJIS = new Set([...Object.values(REACTIONS), ...CHOICE_REACTIONS].map(withoutVariationSelector));

interface Dependencies {
  botId: string;
  host: Host;
  rooms: Rooms;
  directRooms: DirectRooms;
  reactions: CardReactions;
  device: Device | undefined;
  signal: AbortSignal;
}

/** Turns room events into commands, replies, reactions and confirmations of the bot's own posts, and passes them to the host. */
export class Reporter {
  readonly #deps: Dependencies;
  #awaitingKeys: { roomId: string; event: RoomEvent; until: number }[] = [];
  readonly #unreadableRooms = new Set<string>();

  constructor(deps: Dependencies) {
    this.#deps = deps;
  }

  /** Goes on from where an earlier try at this batch stopped. */
  async reportBatch(events: AsyncIterable<[string, RoomEvent]>, progress: BatchProgress): Promise<void> {
    try {
      for await (const [roomId, event] of events) {
        this.#deps.signal.throwIfAborted();
        if (progress.has(event.event_id)) continue;
        await this.#report(roomId, event);
        if (!this.#awaitingKeys.some((entry) => entry.event === event)) await progress.add(event.event_id);
      }
    } catch (error) {
      // The fault may be in the store, and then those events are only handled again.
      await progress.save().catch(() => {});
      throw error;
    }
  }

  async #report(roomId: string, event: RoomEvent): Promise<void> {
    const { botId, host } = this.#deps;
    const chatEvent =
      event.sender === botId ? await this.#ownPost(roomId, event) : await this.#userEvent(roomId, event);
    if (chatEvent) await host.receive(chatEvent);
  }

  /** Retries the messages that arrived before their decryption keys. */
  async keysArrived(): Promise<void> {
    const waiting = this.#awaitingKeys.filter(({ until }) => until > Date.now());
    this.#awaitingKeys = [];
    for (const entry of waiting) {
      const result = await this.#deps.device?.decrypt(entry.roomId, entry.event);
      if (result && "event" in result) await this.#report(entry.roomId, result.event);
      else this.#awaitingKeys.push(entry);
    }
  }

  async #ownPost(roomId: string, event: RoomEvent): Promise<ChatEvent | undefined> {
    const key = event.unsigned?.transaction_id;
    if (!key || !isPostKey(key)) return undefined;
    const message = { conversation: await this.#conversationOf(roomId, event), id: event.event_id };
    void this.#deps.reactions.posted(key, message);
    return { type: "posted", key, message };
  }

  async #userEvent(roomId: string, event: RoomEvent): Promise<ChatEvent | undefined> {
    const decrypted = event.type === "m.room.encrypted" ? await this.#decrypt(roomId, event) : event;
    if (decrypted?.type === "m.reaction") return this.#reaction(roomId, decrypted);
    return decrypted?.type === "m.room.message" ? this.#text(roomId, decrypted) : undefined;
  }

  /** Reports what could be a command, and any reply to one of the bot's messages. */
  async #text(roomId: string, event: RoomEvent): Promise<ChatEvent | undefined> {
    const { botId, rooms, signal } = this.#deps;
    const parentId = parentOf(event);
    const isReply = parentId !== undefined && (await rooms.event(roomId, parentId, signal))?.sender === botId;
    const typed = commandText(event.content, botId, isReply);
    if (!typed) return undefined;
    const [sender, conversation] = await Promise.all([
      this.#senderOf(roomId, event),
      this.#conversationOf(roomId, event),
    ]);
    const id = event.event_id;
    return { type: "text", id, messageId: id, sender, conversation, ...typed, ...(isReply && { replyTo: parentId }) };
  }

  async #reaction(roomId: string, event: RoomEvent): Promise<ChatEvent | undefined> {
    const { botId, rooms, signal } = this.#deps;
    const { rel_type, event_id: messageId, key: emoji } = event.content["m.relates_to"] ?? {};
    if (rel_type !== "m.annotation" || !messageId || !emoji || !ANSWER_EMOJIS.has(withoutVariationSelector(emoji)))
      return undefined;
    // A reaction does not say which thread it is in, but its card does.
    const card = await rooms.event(roomId, messageId, signal);
    if (card && card.sender !== botId) return undefined;
    const [sender, conversation] = await Promise.all([
      this.#senderOf(roomId, event),
      this.#conversationOf(roomId, card ?? event),
    ]);
    return { type: "reaction", id: event.event_id, messageId, emoji, sender, conversation };
  }

  async #decrypt(roomId: string, event: RoomEvent): Promise<RoomEvent | undefined> {
    const { device, host } = this.#deps;
    if (event.unsigned?.redacted_because) return undefined;
    if (!device) {
      if (!this.#unreadableRooms.has(roomId)) host.log.warn(`${encryptionOff(roomId).message}: set encryption: true`);
      this.#unreadableRooms.add(roomId);
      return undefined;
    }
    const result = await device.decrypt(roomId, event);
    if ("event" in result) return result.event;
    host.log.warn(`could not decrypt ${event.event_id} from ${event.sender} in ${roomId} (${result.failure})`);
    this.#awaitingKeys.push({ roomId, event, until: Date.now() + KEY_WAIT_MS });
    this.#awaitingKeys.splice(0, this.#awaitingKeys.length - MAX_AWAITING_KEYS);
    return undefined;
  }

  /** Matrix does not mark an account as a bot. Bots write notices, which are never commands. */
  async #senderOf(roomId: string, { sender }: RoomEvent): Promise<Sender> {
    const name = (await this.#deps.rooms.member(roomId, sender, this.#deps.signal))?.displayname;
    return { id: sender, human: true, ...(typeof name === "string" && name && { name }) };
  }

  async #conversationOf(roomId: string, event: RoomEvent): Promise<Conversation> {
    const threadId = threadOf(event);
    const direct = await this.#deps.directRooms.isDirect(roomId, this.#deps.signal);
    return { id: roomId, direct, ...(threadId && { threadId }) };
  }
}
