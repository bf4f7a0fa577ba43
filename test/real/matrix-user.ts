import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";

const quiet = { trace() {}, debug() {}, info() {}, warn() {}, error() {}, getChild: () => quiet };
const room = (roomId) => `/rooms/${encodeURIComponent(roomId)}`;

/** A person on a real homeserver. After `enableEncryption` they read and write through a whole matrix-js-sdk client. */
export class MatrixUser {
  client = null;

  static async register(url, username) {
    const user = Object.assign(new MatrixUser(), { url, name: username, password: randomUUID() });
    const auth = { type: "m.login.dummy" };
    const login = await user.call("POST", "/register", { username, password: user.password, auth });
    return Object.assign(user, { id: login.user_id, token: login.access_token, deviceId: login.device_id });
  }

  get #credentials() {
    return { type: "m.login.password", identifier: { type: "m.id.user", user: this.id }, password: this.password };
  }

  /** The same account on a new device. */
  async logInAgain() {
    const { access_token: token, device_id: deviceId } = await this.call("POST", "/login", this.#credentials);
    return Object.assign(new MatrixUser(), this, { token, deviceId, client: null });
  }

  get config() {
    return { homeserver: this.url, accessToken: this.token };
  }

  async call(method, path, body?) {
    const headers = this.token ? { authorization: `Bearer ${this.token}` } : {};
    const url = `${this.url}/_matrix/client/v3${path}`;
    const response = await fetch(url, { method, headers, body: JSON.stringify(body) });
    const answer = await response.json();
    if (response.ok) return answer;
    if (response.status !== 429) throw new Error(`${method} ${path}: ${response.status} ${answer.error}`);
    await sleep(answer.retry_after_ms);
    return this.call(method, path, body);
  }

  /** Gives this user a device with keys of its own, held in memory. */
  async enableEncryption() {
    const { createClient, ClientEvent } = await import("matrix-js-sdk");
    (await import("matrix-js-sdk/lib/logger.js")).logger.disableAll();
    const { url: baseUrl, id: userId, token: accessToken, deviceId } = this;
    const client = createClient({ baseUrl, userId, accessToken, deviceId, logger: quiet });
    await client.initRustCrypto({ useIndexedDB: false });
    await client.getCrypto().bootstrapCrossSigning({ authUploadDeviceSigningKeys: (upload) => upload(null) });
    const synced = new Promise((resolve) => client.once(ClientEvent.Sync, resolve));
    await client.startClient();
    await synced;
    // It is for calls, and logs to the console.
    client.matrixRTC.stop();
    this.client = client;
    return this;
  }

  /** Does what a client's "reset identity" and "set up recovery" do, on a device of its own. Gives the recovery key. */
  async resetIdentity() {
    const { createClient } = await import("matrix-js-sdk");
    (await import("matrix-js-sdk/lib/logger.js")).logger.disableAll();
    const { url: baseUrl, id: userId, token: accessToken, deviceId } = await this.logInAgain();
    let key = null;
    const cryptoCallbacks = { getSecretStorageKey: async ({ keys }) => [Object.keys(keys)[0], key.privateKey] };
    const client = createClient({ baseUrl, userId, accessToken, deviceId, cryptoCallbacks, logger: quiet });
    await client.initRustCrypto({ useIndexedDB: false });
    const crypto = client.getCrypto();
    await crypto.resetEncryption((upload) => upload(this.#credentials));
    key = await crypto.createRecoveryKeyFromPassphrase();
    await crypto.bootstrapSecretStorage({ setupNewSecretStorage: true, createSecretStorageKey: async () => key });
    client.stopClient();
    return key.encodedPrivateKey;
  }

  /** Gives the new room's id. */
  async upgrade(roomId) {
    return (await this.call("POST", `${room(roomId)}/upgrade`, { new_version: "12" })).replacement_room;
  }

  /** Gives the room's id. `members` join at once; `invite` are only invited. */
  async createRoom({ members = [], invite = [], encrypted = false, direct = false, alias = undefined } = {}) {
    const encryption = { type: "m.room.encryption", content: { algorithm: "m.megolm.v1.aes-sha2" } };
    const { room_id: roomId } = await this.call("POST", "/createRoom", {
      preset: "private_chat",
      invite: [...members, ...invite].map((user) => user.id),
      is_direct: direct,
      room_alias_name: alias,
      initial_state: encrypted ? [encryption] : [],
    });
    for (const member of members) await member.join(roomId);
    return roomId;
  }

  join(roomId) {
    return this.call("POST", `${room(roomId)}/join`, {});
  }

  leave(roomId) {
    return this.call("POST", `${room(roomId)}/leave`, {});
  }

  /** Joins each room that this user is invited to, and gives the ids of all that they are in. */
  async acceptInvitations() {
    // A filter that differs each time gets past Synapse's cache of first syncs.
    const filter = JSON.stringify({ room: { timeline: { types: [`unused.${randomUUID()}`] } } });
    const { rooms } = await this.call("GET", `/sync?filter=${encodeURIComponent(filter)}`);
    for (const roomId of Object.keys(rooms?.invite ?? {})) await this.join(roomId);
    return (await this.call("GET", "/joined_rooms")).joined_rooms;
  }

  /** Gives the event's id. It is encrypted if the room is and this user has keys. */
  async sendText(roomId, body, { threadId = undefined, replyTo = undefined } = {}) {
    const reply = replyTo && { "m.relates_to": { "m.in_reply_to": { event_id: replyTo } } };
    const thread = threadId && { "m.relates_to": { rel_type: "m.thread", event_id: threadId } };
    const content = { msgtype: "m.text", body, ...thread, ...reply };
    if (!this.client) return this.#send(roomId, "m.room.message", content);
    // The client encrypts for the members that it has heard of.
    const { chunk } = await this.call("GET", `${room(roomId)}/members`);
    const heard = ({ state_key: id, content }) =>
      this.client.getRoom(roomId)?.getMember(id)?.membership === content.membership;
    const deadline = Date.now() + 10_000;
    while (!chunk.every(heard) && Date.now() < deadline) await sleep(50);
    return (await this.client.sendMessage(roomId, content)).event_id;
  }

  react(roomId, eventId, key) {
    return this.#send(roomId, "m.reaction", { "m.relates_to": { rel_type: "m.annotation", event_id: eventId, key } });
  }

  async #send(roomId, type, content) {
    return (await this.call("PUT", `${room(roomId)}/send/${type}/${randomUUID()}`, content)).event_id;
  }

  /**
   * The room's messages as this user reads them, oldest first, with edits applied and without deleted ones.
   * `offers` are the sender's own reactions. `text` is undefined while a message cannot be decrypted.
   */
  async messages(roomId, { from = undefined } = {}) {
    const { chunk } = await this.call("GET", `${room(roomId)}/messages?dir=b&limit=1000`);
    const messages = new Map();
    for (const event of chunk.reverse()) {
      const { event_id: id, sender, type } = event;
      const relation = event.content["m.relates_to"];
      const original = messages.get(relation?.event_id);
      if (event.unsigned?.redacted_because || (from && sender !== from.id)) continue;
      if (type === "m.reaction" && original?.sender === sender) original.offers.push(relation.key);
      if (type !== "m.room.message" && type !== "m.room.encrypted") continue;

      const content = await this.#read(event);
      if (relation?.rel_type !== "m.replace") {
        const threadId = relation?.rel_type === "m.thread" ? relation.event_id : undefined;
        const encrypted = type === "m.room.encrypted";
        messages.set(id, { id, sender, threadId, encrypted, content, text: content?.body, offers: [] });
      } else if (original?.sender === sender) {
        Object.assign(original, { content: content?.["m.new_content"], text: content?.["m.new_content"].body });
      }
    }
    return [...messages.values()];
  }

  /** The bytes at an `mxc:` URI, as the homeserver has them. */
  async download(uri) {
    const url = `${this.url}/_matrix/client/v1/media/download/${uri.replace("mxc://", "")}`;
    const response = await fetch(url, { headers: { authorization: `Bearer ${this.token}` } });
    if (!response.ok) throw new Error(`download of ${uri}: ${response.status}`);
    return Buffer.from(await response.arrayBuffer());
  }

  async #read(raw) {
    if (raw.type !== "m.room.encrypted") return raw.content;
    if (!this.client) return undefined;
    const event = this.client.getEventMapper({ decrypt: false })({ ...raw, unsigned: {} });
    await this.client.decryptEventIfNeeded(event);
    return event.isDecryptionFailure() ? undefined : event.getContent();
  }

  close() {
    this.client?.stopClient();
  }
}
