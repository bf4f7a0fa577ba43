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

interface Dependencies {
  botId: string;
  host: Host;
  rooms: Rooms;
  directRooms: DirectRooms;
  signal: AbortSignal;
}

/**
 * Accepts an approver's invitation to any room, and a DM from anyone on the bot's own homeserver, who may want
 * `!whoami`. Other invitations are stored, since a sync reports each only once and its sender may become an approver.
 */
export class Invitations {
  readonly #deps: Dependencies;
  readonly #key: string;
  #waiting = new Map<string, Invitation>();
  #stored = "[]";
  readonly #joining = new Set<string>();

  constructor(deps: Dependencies) {
    this.#deps = deps;
    this.#key = `invitations:${deps.botId}`;
  }

  async load(): Promise<void> {
    this.#stored = (await this.#deps.host.state.get(this.#key)) ?? "[]";
    this.#waiting = new Map(JSON.parse(this.#stored));
  }

  async record({ rooms }: Batch): Promise<void> {
    const { botId, host } = this.#deps;
    for (const roomId of Object.keys({ ...rooms?.join, ...rooms?.leave })) this.#waiting.delete(roomId);
    for (const [roomId, room] of Object.entries(rooms?.invite ?? {})) {
      const event = room.invite_state?.events?.findLast((e) => e.type === "m.room.member" && e.state_key === botId);
      if (!event) continue;
      const invitation = { from: event.sender, direct: event.content?.is_direct === true };
      this.#waiting.set(roomId, invitation);
      if (!this.#mayAccept(invitation)) {
        host.log.info(`the invitation to ${roomId} is not accepted yet: ${event.sender} is on no approver list`);
      }
    }
    const unaccepted = [...this.#waiting].filter(([, invitation]) => !this.#mayAccept(invitation));
    for (const [roomId] of unaccepted.slice(0, -MAX_WAITING)) this.#waiting.delete(roomId);

    const stored = JSON.stringify([...this.#waiting]);
    if (stored !== this.#stored) await host.state.set(this.#key, stored);
    this.#stored = stored;
  }

  /** Whether any room was joined. It never rejects: a temporary error leaves the invitation for the next call. */
  async accept(): Promise<boolean> {
    const due = [...this.#waiting].filter(([id, invitation]) => !this.#joining.has(id) && this.#mayAccept(invitation));
    return (await Promise.all(due.map(([roomId, invitation]) => this.#join(roomId, invitation)))).includes(true);
  }

  #mayAccept({ from, direct }: Invitation): boolean {
    return this.#deps.host.knows(from) || (direct && serverOf(from) === serverOf(this.#deps.botId));
  }

  async #join(roomId: string, { from, direct }: Invitation): Promise<boolean> {
    const { host, rooms, directRooms, signal } = this.#deps;
    this.#joining.add(roomId);
    try {
      // Record the DM before joining, so that its first message is already treated as a direct message.
      if (direct) await directRooms.remember(from, roomId, signal);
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
