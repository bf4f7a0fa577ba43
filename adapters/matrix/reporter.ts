import { type ChatEvent, type Conversation, type Host, REACTIONS, type Sender } from "../../src/channel/index.ts";
import { isPostKey } from "./api.ts";
import { commandText } from "./command-text.ts";
import type { DirectRooms } from "./direct-rooms.ts";
import type { Device } from "./encryption/device.ts";
import { encryptionOff } from "./errors.ts";
import { type RoomEvent, threadOf } from "./room-event.ts";
import type { Rooms } from "./rooms.ts";
import type { Seeds } from "./seeds.ts";

/** A key may trail its message, across federation or after a long outage. */
const KEY_WAIT_MS = 60_000;
const MAX_AWAITING_KEYS = 200;

const bare = (emoji: string): string => emoji.replace(/[\uFE0E\uFE0F]/g, "");
const DECIDING = new Set(Object.values(REACTIONS).map(bare));

interface Parts {
  botId: string;
  host: Host;
  rooms: Rooms;
  directs: DirectRooms;
  seeds: Seeds;
  device: Device | undefined;
  signal: AbortSignal;
}

/** Tells the host who did what. */
export class Reporter {
  readonly #parts: Parts;
  #awaitingKeys: { roomId: string; event: RoomEvent; until: number }[] = [];
  readonly #unreadableRooms = new Set<string>();

  constructor(parts: Parts) {
    this.#parts = parts;
  }

  async report(roomId: string, event: RoomEvent): Promise<void> {
    const { botId, host } = this.#parts;
    const chatEvent = event.sender === botId ? await this.#echo(roomId, event) : await this.#deed(roomId, event);
    if (chatEvent) await host.receive(chatEvent);
  }

  /** Tries again the messages that came ahead of their keys. */
  async keysArrived(): Promise<void> {
    const waiting = this.#awaitingKeys.filter(({ until }) => until > Date.now());
    this.#awaitingKeys = [];
    for (const entry of waiting) {
      const result = await this.#parts.device?.decrypt(entry.roomId, entry.event);
      if (result && "event" in result) await this.report(entry.roomId, result.event);
      else this.#awaitingKeys.push(entry);
    }
  }

  async #echo(roomId: string, event: RoomEvent): Promise<ChatEvent | undefined> {
    const key = event.unsigned?.transaction_id;
    if (!key || !isPostKey(key)) return undefined;
    const message = { conversation: await this.#where(roomId, event), id: event.event_id };
    void this.#parts.seeds.landed(key, message);
    return { type: "posted", key, message };
  }

  async #deed(roomId: string, event: RoomEvent): Promise<ChatEvent | undefined> {
    const clear = event.type === "m.room.encrypted" ? await this.#decrypt(roomId, event) : event;
    if (clear?.type === "m.reaction") return this.#reaction(roomId, clear);
    const command = clear?.type === "m.room.message" && commandText(clear.content, this.#parts.botId);
    if (!command) return undefined;
    const [sender, conversation] = await Promise.all([this.#who(roomId, event), this.#where(roomId, event)]);
    return { type: "text", id: event.event_id, messageId: event.event_id, sender, conversation, ...command };
  }

  async #reaction(roomId: string, event: RoomEvent): Promise<ChatEvent | undefined> {
    const { botId, rooms, signal } = this.#parts;
    const { rel_type, event_id: messageId, key: emoji } = event.content["m.relates_to"] ?? {};
    if (rel_type !== "m.annotation" || !messageId || !emoji || !DECIDING.has(bare(emoji))) return undefined;
    // A reaction does not say which thread it is in, but its card does.
    const card = await rooms.event(roomId, messageId, signal);
    if (card && card.sender !== botId) return undefined;
    const [sender, conversation] = await Promise.all([this.#who(roomId, event), this.#where(roomId, card ?? event)]);
    return { type: "reaction", id: event.event_id, messageId, emoji, sender, conversation };
  }

  async #decrypt(roomId: string, event: RoomEvent): Promise<RoomEvent | undefined> {
    const { device, host } = this.#parts;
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
  async #who(roomId: string, { sender }: RoomEvent): Promise<Sender> {
    const name = (await this.#parts.rooms.member(roomId, sender, this.#parts.signal))?.displayname;
    return { id: sender, human: true, ...(typeof name === "string" && name && { name }) };
  }

  async #where(roomId: string, event: RoomEvent): Promise<Conversation> {
    const threadId = threadOf(event);
    const direct = await this.#parts.directs.isDirect(roomId, this.#parts.signal);
    return { id: roomId, direct, ...(threadId && { threadId }) };
  }
}
