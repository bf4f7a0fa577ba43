import { ChannelError } from "../../src/channel/index.ts";
import { type Api, path } from "./api.ts";
import { absent, tolerate } from "./errors.ts";
import { parseEvents, type RoomEvent } from "./room-event.ts";

export interface EncryptionState {
  rotation_period_ms?: unknown;
  rotation_period_msgs?: unknown;
}

export type Members = Map<string, "join" | "invite">;

interface PowerLevels {
  users?: Record<string, number>;
  users_default?: number;
  events?: Record<string, number>;
  events_default?: number;
}

/**
 * Questions about rooms. The homeserver is asked each time, since a copy would lag behind a room that has just
 * turned encrypted or a person who has just left.
 */
export class Rooms {
  readonly #api: Api;

  constructor(api: Api) {
    this.#api = api;
  }

  /** Joins the room unless the bot is in it, which accepts any invitation. Gives the room's id. */
  async enter(idOrAlias: string): Promise<string> {
    const roomId = idOrAlias.startsWith("#") ? await this.#lookUp(idOrAlias) : idOrAlias;
    const own = await this.member(roomId, await this.#api.userId());
    if (own?.membership === "join" || (await this.join(idOrAlias).catch(absent))) return roomId;
    throw ChannelError.permanent(
      "not-in-room",
      `the bot is not in ${idOrAlias} and may not join it`,
      `Invite ${await this.#api.userId()} to the room, or correct the address.`,
    );
  }

  async #lookUp(alias: string): Promise<string> {
    const found = await this.#api.call<{ room_id: string }>("GET", path`/v3/directory/room/${alias}`).catch(absent);
    if (found) return found.room_id;
    throw ChannelError.permanent("no-such-room", `no room has the alias ${alias}`, "Correct it, or use the room's id.");
  }

  join(idOrAlias: string, signal?: AbortSignal): Promise<object> {
    return this.#api.call("POST", path`/v3/join/${idOrAlias}`, { body: {}, signal });
  }

  /** Undefined only if the homeserver says that the room is not encrypted. */
  encryption(roomId: string): Promise<EncryptionState | undefined> {
    return this.#state<EncryptionState>(roomId, "m.room.encryption").catch(tolerate("not-found"));
  }

  member(
    roomId: string,
    userId: string,
    signal?: AbortSignal,
  ): Promise<{ membership?: unknown; displayname?: unknown } | undefined> {
    return this.#state<object>(roomId, "m.room.member", userId, signal).catch(absent);
  }

  /** Those who are in the room or invited to it. */
  async members(roomId: string, signal?: AbortSignal): Promise<Members> {
    const { chunk } = await this.#api.call<{ chunk: unknown[] }>("GET", path`/v3/rooms/${roomId}/members`, {
      query: { not_membership: "leave" },
      signal,
    });
    const members: Members = new Map();
    for (const { state_key: userId, content } of parseEvents(chunk)) {
      if (userId && (content.membership === "join" || content.membership === "invite")) {
        members.set(userId, content.membership);
      }
    }
    return members;
  }

  /** Those who may read what is sent now. */
  async readers(roomId: string): Promise<Members> {
    const [members, history] = await Promise.all([
      this.members(roomId),
      this.#state<{ history_visibility?: unknown }>(roomId, "m.room.history_visibility").catch(tolerate("not-found")),
    ]);
    if (history?.history_visibility !== "joined") return members;
    return new Map([...members].filter(([, membership]) => membership === "join"));
  }

  async maySend(roomId: string, type: string): Promise<boolean> {
    const userId = await this.#api.userId();
    const levels = await this.#state<PowerLevels>(roomId, "m.room.power_levels").catch(tolerate("not-found"));
    const needed = levels?.events?.[type] ?? levels?.events_default ?? 0;
    return (levels?.users?.[userId] ?? levels?.users_default ?? 0) >= needed;
  }

  /** Undefined if it is gone. */
  async event(roomId: string, eventId: string, signal?: AbortSignal): Promise<RoomEvent | undefined> {
    const found = await this.#api.call("GET", path`/v3/rooms/${roomId}/event/${eventId}`, { signal }).catch(absent);
    const [event] = parseEvents([found]);
    return event?.unsigned?.redacted_because ? undefined : event;
  }

  /** The bot's own reactions to an event, or its edits of it. */
  async ownRelations(
    roomId: string,
    eventId: string,
    type: "m.annotation" | "m.replace",
    signal?: AbortSignal,
  ): Promise<RoomEvent[]> {
    const userId = await this.#api.userId();
    const own: RoomEvent[] = [];
    let from: string | undefined;
    do {
      const page: { chunk: unknown[]; next_batch?: string } = await this.#api.call(
        "GET",
        path`/v1/rooms/${roomId}/relations/${eventId}/${type}`,
        { query: { from, limit: 100 }, signal },
      );
      own.push(...parseEvents(page.chunk).filter((event) => event.sender === userId && event.content["m.relates_to"]));
      from = page.next_batch;
    } while (from);
    return own;
  }

  #state<T>(roomId: string, type: string, key = "", signal?: AbortSignal): Promise<T> {
    return this.#api.call<T>("GET", path`/v3/rooms/${roomId}/state/${type}/${key}`, { signal });
  }
}
