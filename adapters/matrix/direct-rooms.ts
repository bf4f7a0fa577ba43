import { ChannelError, z } from "../../src/channel/index.ts";
import { type Api, path } from "./api.ts";
import { absent, tolerate } from "./errors.ts";
import { KeyedQueue } from "./keyed-queue.ts";
import type { Rooms } from "./rooms.ts";

const directory = z.record(z.string(), z.array(z.string()).catch([])).catch({});

/**
 * The bot's DMs. They are listed in the account's `m.direct`, as every Matrix client lists them, so that they
 * outlive Countersign's own store. A listed room counts only while the bot and that person are its only members.
 */
export class DirectRooms {
  readonly #api: Api;
  readonly #rooms: Rooms;
  readonly #encrypting: boolean;
  readonly #queue = new KeyedQueue();

  constructor(api: Api, rooms: Rooms, encrypting: boolean) {
    this.#api = api;
    this.#rooms = rooms;
    this.#encrypting = encrypting;
  }

  /** The DM with this person, made if there is none. */
  open(userId: string): Promise<string> {
    return this.#queue.run(userId, async () => (await this.find(userId)) ?? this.#create(userId));
  }

  /** The best of this person's DMs: one that the bot can write in, then one that they have joined, then the oldest. */
  async find(userId: string): Promise<string | undefined> {
    const listed = (await this.#read())[userId] ?? [];
    const live: { roomId: string; rank: number }[] = [];
    for (const roomId of listed) {
      const membership = await this.#membershipIfDirect(roomId, userId);
      if (!membership || (await this.#rooms.replacement(roomId))) continue;
      const unusable = listed.length > 1 && !this.#encrypting && (await this.#rooms.encryption(roomId));
      live.push({ roomId, rank: (unusable ? 2 : 0) + (membership === "invite" ? 1 : 0) });
    }
    return live.sort((a, b) => a.rank - b.rank)[0]?.roomId;
  }

  async isDirect(roomId: string, signal?: AbortSignal): Promise<boolean> {
    const [userId] = Object.entries(await this.#read(signal)).find(([, listed]) => listed.includes(roomId)) ?? [];
    return userId !== undefined && (await this.#membershipIfDirect(roomId, userId, signal)) !== undefined;
  }

  remember(userId: string, roomId: string, signal?: AbortSignal): Promise<void> {
    return this.#queue.run("m.direct", async () => {
      const all = await this.#read(signal);
      if (all[userId]?.includes(roomId)) return;
      const body = { ...all, [userId]: [...(all[userId] ?? []), roomId] };
      await this.#api.call("PUT", await this.#route(), { body, signal });
    });
  }

  /** A homeserver invites a user who does not exist without complaint, and the card would reach nobody. */
  async checkExists(userId: string): Promise<void> {
    if ((await this.#mayHaveProfile(userId)) || (await this.#hasDevices(userId))) return;
    throw ChannelError.permanent(
      "no-such-user",
      `${userId} does not exist`,
      "Correct the id; its case matters. If it is right, have them start a DM with the bot.",
    );
  }

  async #mayHaveProfile(userId: string): Promise<boolean> {
    // Synapse answers 404 for a whole profile that is empty, but for one field only if there is no such user.
    for (const route of [path`/v3/profile/${userId}`, path`/v3/profile/${userId}/displayname`]) {
      try {
        // A homeserver may keep profiles private, so a refusal does not mean that the user is missing.
        await this.#api.call("GET", route).catch(tolerate("forbidden"));
        return true;
      } catch (error) {
        absent(error);
      }
    }
    return false;
  }

  /** A second check, because the spec also lets a homeserver answer 404 for a user who has no display name. */
  async #hasDevices(userId: string): Promise<boolean> {
    const body = { device_keys: { [userId]: [] } };
    const found = await this.#api
      .call<{ device_keys?: Record<string, object> }>("POST", "/v3/keys/query", { body })
      .catch(absent);
    return Object.keys(found?.device_keys?.[userId] ?? {}).length > 0;
  }

  async #create(userId: string): Promise<string> {
    await this.checkExists(userId);
    const encryption = { type: "m.room.encryption", state_key: "", content: { algorithm: "m.megolm.v1.aes-sha2" } };
    const body = {
      preset: "trusted_private_chat",
      is_direct: true,
      invite: [userId],
      initial_state: this.#encrypting ? [encryption] : [],
    };
    const room = await this.#api.call<{ room_id: string }>("POST", "/v3/createRoom", { body }).catch((error) => {
      absent(error);
      throw ChannelError.permanent(
        "dm-closed",
        `the bot could not invite ${userId}: ${error.message}`,
        "Ask them to start a DM with the bot.",
      );
    });
    await this.remember(userId, room.room_id);
    return room.room_id;
  }

  /** The person's membership, if the bot has joined and nobody else is there. */
  async #membershipIfDirect(
    roomId: string,
    userId: string,
    signal?: AbortSignal,
  ): Promise<"join" | "invite" | undefined> {
    const members = await this.#rooms.members(roomId, signal).catch(absent);
    return members?.size === 2 && members.get(await this.#api.userId()) === "join" ? members.get(userId) : undefined;
  }

  async #read(signal?: AbortSignal): Promise<Record<string, string[]>> {
    return directory.parse(await this.#api.call("GET", await this.#route(), { signal }).catch(tolerate("not-found")));
  }

  async #route(): Promise<string> {
    return path`/v3/user/${await this.#api.userId()}/account_data/m.direct`;
  }
}
