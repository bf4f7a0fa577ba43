import { randomBytes } from "node:crypto";

/** What Synapse adds to an event's content: ids, hashes, signatures and a few parents. */
const ENVELOPE_BYTES = 1500;

export class Refusal extends Error {
  constructor(status, errcode, message, extra = {}) {
    super(message);
    this.status = status;
    this.body = { errcode, error: message, ...extra };
  }
}

/** A refusal that a correct client never earns. */
export class Violation extends Refusal {}

export const randomId = () => randomBytes(32).toString("base64url");

/** The users, rooms and events of a homeserver, with its rules and none of its HTTP. */
export class Homeserver {
  users = new Map();
  rooms = new Map();
  aliases = new Map();
  /** Everything that a sync can tell, in order. A token is a position here. */
  stream = [];
  waiting = new Set();
  /** Uploads, by `mxc:` URI. The limit is Synapse's default. */
  media = new Map();
  maxUploadBytes = 50 * 1024 * 1024;
  /** False for a homeserver from before Matrix 1.11. */
  hasMediaConfig = true;

  addUser(id, name) {
    const user = { id, name, token: `syt_${randomId()}`, deviceId: "DEVICE", accountData: {}, sent: new Map() };
    this.users.set(id, user);
    return user;
  }

  addRoom(id = `!${randomId()}`) {
    const room = { id, state: new Map(), events: new Map(), timeline: [], threads: new Map() };
    this.rooms.set(room.id, room);
    return room;
  }

  announce(entry) {
    this.stream.push(entry);
    for (const wake of [...this.waiting]) wake();
  }

  membership(room, userId) {
    return room?.state.get(`m.room.member/${userId}`)?.content.membership;
  }

  /** The room, if this user is in it. */
  joined(roomId, user) {
    const room = this.rooms.get(roomId);
    if (this.membership(room, user.id) === "join") return room;
    throw new Refusal(403, "M_FORBIDDEN", `User ${user.id} not in room ${roomId}`);
  }

  setState(room, sender, type, key, content) {
    const unsigned = { prev_content: room.state.get(`${type}/${key}`)?.content };
    room.state.set(`${type}/${key}`, { type, sender, state_key: key, content, event_id: `$${randomId()}`, unsigned });
    this.#append(room, room.state.get(`${type}/${key}`));
  }

  setMembership(room, userId, membership, { by = userId, ...extra } = {}) {
    const content = { membership, displayname: this.users.get(userId)?.name, ...extra };
    this.setState(room, by, "m.room.member", userId, content);
  }

  send(room, sender, type, content, transactionId?) {
    if (Buffer.byteLength(JSON.stringify(content)) + ENVELOPE_BYTES > 65_536) {
      throw new Violation(413, "M_TOO_LARGE", "event too large");
    }
    if (type === "m.room.message" && (typeof content.body !== "string" || typeof content.msgtype !== "string")) {
      throw new Violation(400, "M_UNKNOWN", "a message needs a body and a msgtype");
    }
    const relation = content["m.relates_to"];
    const parent = relation?.rel_type && room.events.get(relation.event_id);
    if (relation?.rel_type && !parent) throw new Refusal(400, "M_UNKNOWN", "Can't send relation to unknown event");
    const repeats = ({ event }) => event.sender === sender && event.content["m.relates_to"]?.key === relation.key;
    if (relation?.rel_type === "m.annotation" && parent.children.some(repeats)) {
      throw new Refusal(400, "M_DUPLICATE_ANNOTATION", "Can't send same reaction twice");
    }

    const entry = this.#append(room, { type, sender, content, event_id: `$${randomId()}` }, transactionId);
    parent?.children.push(entry);
    if (type !== "m.reaction" && relation?.rel_type !== "m.replace") {
      const thread = relation?.rel_type === "m.thread" ? relation.event_id : undefined;
      if (!room.threads.has(thread)) room.threads.set(thread, []);
      room.threads.get(thread).push(entry);
    }
    return entry;
  }

  redact(room, sender, eventId) {
    const entry = this.#append(room, { type: "m.room.redaction", sender, content: {}, event_id: `$${randomId()}` });
    const target = room.events.get(eventId)?.event;
    if (target) Object.assign(target, { content: {}, unsigned: { redacted_because: entry.event } });
    return entry;
  }

  #append(room, event, transactionId?) {
    event.origin_server_ts = Date.now();
    const entry = { room, event, transactionId, position: this.stream.length, children: [] };
    room.events.set(event.event_id, entry);
    room.timeline.push(entry);
    this.announce(entry);
    return entry;
  }
}

/** An event as this user gets it: only its sender learns the transaction id. */
export function served({ event, transactionId }, user) {
  const own = event.sender === user.id && transactionId;
  return { ...event, unsigned: { ...event.unsigned, ...(own && { transaction_id: transactionId }) } };
}
