import type { Host } from "../../src/channel/index.ts";
import { serverOf } from "./address.ts";
import type { DirectRooms } from "./direct-rooms.ts";
import { isAbsent } from "./errors.ts";
import type { Rooms } from "./rooms.ts";
import type { Batch } from "./sync.ts";

const MAX_WAITING = 100;

interface Invitation {
  from: string;
  direct: boolean;
}

interface Parts {
  botId: string;
  host: Host;
  rooms: Rooms;
  directs: DirectRooms;
  signal: AbortSignal;
}

/**
 * Accepts an approver's invitation to any room, and a DM from anyone on the bot's own homeserver, who may want
 * `!whoami`. The rest wait in the store, since a sync tells of each only once and the config may yet name its sender.
 */
export class Invitations {
  readonly #parts: Parts;
  readonly #key: string;
  #waiting = new Map<string, Invitation>();
  #stored = "[]";
  readonly #joining = new Set<string>();

  constructor(parts: Parts) {
    this.#parts = parts;
    this.#key = `invitations:${parts.botId}`;
  }

  async load(): Promise<void> {
    this.#stored = (await this.#parts.host.state.get(this.#key)) ?? "[]";
    this.#waiting = new Map(JSON.parse(this.#stored));
  }

  async note({ rooms }: Batch): Promise<void> {
    const { botId, host } = this.#parts;
    for (const roomId of Object.keys({ ...rooms?.join, ...rooms?.leave })) this.#waiting.delete(roomId);
    for (const [roomId, room] of Object.entries(rooms?.invite ?? {})) {
      const event = room.invite_state?.events?.findLast((e) => e.type === "m.room.member" && e.state_key === botId);
      if (!event) continue;
      const invitation = { from: event.sender, direct: event.content?.is_direct === true };
      this.#waiting.set(roomId, invitation);
      if (!this.#welcome(invitation)) {
        host.log.info(`the invitation to ${roomId} waits: ${event.sender} is on no approver list`);
      }
    }
    const unwelcome = [...this.#waiting].filter(([, invitation]) => !this.#welcome(invitation));
    for (const [roomId] of unwelcome.slice(0, -MAX_WAITING)) this.#waiting.delete(roomId);

    const stored = JSON.stringify([...this.#waiting]);
    if (stored !== this.#stored) await host.state.set(this.#key, stored);
    this.#stored = stored;
  }

  /** Says whether any room was joined. It never fails: a passing fault leaves the invitation for the next call. */
  async accept(): Promise<boolean> {
    const due = [...this.#waiting].filter(([id, invitation]) => !this.#joining.has(id) && this.#welcome(invitation));
    return (await Promise.all(due.map(([roomId, invitation]) => this.#join(roomId, invitation)))).includes(true);
  }

  #welcome({ from, direct }: Invitation): boolean {
    return this.#parts.host.knows(from) || (direct && serverOf(from) === serverOf(this.#parts.botId));
  }

  async #join(roomId: string, { from, direct }: Invitation): Promise<boolean> {
    const { host, rooms, directs, signal } = this.#parts;
    this.#joining.add(roomId);
    try {
      // Listed first, so that the room's first message is already known to be private.
      if (direct) await directs.remember(from, roomId, signal);
      await rooms.join(roomId, from, signal);
      this.#waiting.delete(roomId);
      host.log.info(`joined ${roomId} at the invitation of ${from}`);
      return true;
    } catch (error) {
      if (isAbsent(error)) this.#waiting.delete(roomId);
      if (!signal.aborted) host.log.warn(`could not join ${roomId}: ${(error as Error).message}`);
      return false;
    } finally {
      this.#joining.delete(roomId);
    }
  }
}
