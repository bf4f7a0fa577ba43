import { ChannelError } from "../../src/channel/index.ts";
import { parseAddress, serversOf } from "./address.ts";
import { type Api, path } from "./api.ts";
import { absent, roomUpgraded, tolerate } from "./errors.ts";
import { parseEvents, type RoomEvent } from "./room-event.ts";

const MAX_UPGRADES = 20;
const BEFORE_VERSION_12 = /^(?:[1-9]|10|11)$/;

export interface EncryptionState {
  rotation_period_ms?: unknown;
  rotation_period_msgs?: unknown;
}

export type Members = Map<string, "join" | "invite">;

/** Before room version 10, a level may be written as a string. */
type Level = number | string;

interface PowerLevels {
  users?: Record<string, Level>;
  users_default?: Level;
  events?: Record<string, Level>;
  events_default?: Level;
}

/**
 * Looks up and joins rooms. The homeserver is asked each time, since a cache would lag behind a room that has just
 * turned encrypted or a person who has just left.
 */
export class Rooms {
  readonly #api: Api;

  constructor(api: Api) {
    this.#api = api;
  }

  /**
   * Joins the room unless the bot is in it, which accepts any invitation, and follows the room's upgrades.
   * Returns the id of the room that is in use now.
   */
  async enter(idOrAlias: string): Promise<{ roomId: string; upgraded: boolean }> {
    const botId = await this.#api.userId();
    let roomId = idOrAlias.startsWith("#") ? await this.#lookUp(idOrAlias) : idOrAlias;
    if (!(await this.#hasJoined(roomId)) && !(await this.join(idOrAlias).catch(absent))) {
      throw ChannelError.permanent(
        "not-in-room",
        `the bot is not in ${idOrAlias} and may not join it`,
        `Invite ${botId} to the room, or correct the address.`,
      );
    }
    for (let upgrades = 0; upgrades <= MAX_UPGRADES; upgrades++) {
      const replacementId = await this.replacement(roomId);
      if (!replacementId) return { roomId, upgraded: upgrades > 0 };
      if (!(await this.#hasJoined(replacementId))) {
        const upgrader = (await this.#stateEvent(roomId, "m.room.tombstone"))?.sender;
        if (!(await this.join(replacementId, upgrader).catch(absent))) throw roomUpgraded(roomId, replacementId, botId);
      }
      roomId = replacementId;
    }
    throw ChannelError.permanent(
      "room-upgraded",
      `the upgrades of ${idOrAlias} form a loop, or number more than ${MAX_UPGRADES}`,
      "Use the address of the room that is in use now.",
    );
  }

  /** The id of the room that has replaced this one, if it was upgraded. */
  async replacement(roomId: string): Promise<string | undefined> {
    const tombstone = await this.#state<{ replacement_room?: unknown }>(roomId, "m.room.tombstone").catch(absent);
    const id = tombstone?.replacement_room;
    return typeof id === "string" && id.startsWith("!") && parseAddress(id) ? id : undefined;
  }

  async #hasJoined(roomId: string): Promise<boolean> {
    return (await this.member(roomId, await this.#api.userId()))?.membership === "join";
  }

  async #lookUp(alias: string): Promise<string> {
    const found = await this.#api.call<{ room_id: string }>("GET", path`/v3/directory/room/${alias}`).catch(absent);
    if (found) return found.room_id;
    throw ChannelError.permanent("no-such-room", `no room has the alias ${alias}`, "Correct it, or use the room's id.");
  }

  /** A homeserver joins a remote room through a server that is already in it, such as the server of `memberId`. */
  join(idOrAlias: string, memberId?: string, signal?: AbortSignal): Promise<object> {
    const via = serversOf(memberId ? [memberId, idOrAlias] : [idOrAlias]);
    // Before Matrix 1.12, `via` was called `server_name`.
    const query = { via, server_name: via };
    return this.#api.call("POST", path`/v3/join/${idOrAlias}`, { query, body: {}, signal });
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
    const own = levels?.users?.[userId] ?? levels?.users_default ?? 0;
    return Number(own) >= Number(needed) || this.#hasCreatorPower(roomId, userId);
  }

  /** From room version 12, a room's creators outrank everyone and are not listed in its power levels. */
  async #hasCreatorPower(roomId: string, userId: string): Promise<boolean> {
    const create = await this.#stateEvent(roomId, "m.room.create");
    if (!create || BEFORE_VERSION_12.test(String(create.content.room_version ?? "1"))) return false;
    return [create.sender, create.content.additional_creators].flat().includes(userId);
  }

  /** Undefined if it is gone, or the bot may not see it. */
  event(roomId: string, eventId: string, signal?: AbortSignal): Promise<RoomEvent | undefined> {
    return this.#event(roomId, eventId, signal).catch(absent);
  }

  /** Whether the event was deleted. Rejects if the bot may not see it, since others may still be able to. */
  async isGone(roomId: string, eventId: string): Promise<boolean> {
    return !(await this.#event(roomId, eventId).catch(tolerate("not-found")));
  }

  async #event(roomId: string, eventId: string, signal?: AbortSignal): Promise<RoomEvent | undefined> {
    const found = await this.#api.call("GET", path`/v3/rooms/${roomId}/event/${eventId}`, { signal });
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

  /** The whole event, with its sender. Older homeservers return the sender only as part of the room's whole state. */
  async #stateEvent(roomId: string, type: string): Promise<RoomEvent | undefined> {
    const state = parseEvents(await this.#api.call<unknown[]>("GET", path`/v3/rooms/${roomId}/state`));
    return state.find((event) => event.type === type && event.state_key === "");
  }

  #state<T>(roomId: string, type: string, key = "", signal?: AbortSignal): Promise<T> {
    return this.#api.call<T>("GET", path`/v3/rooms/${roomId}/state/${type}/${key}`, { signal });
  }
}
