import {
  type Address,
  ChannelError,
  type Connection,
  type Conversation,
  type Host,
  type Message,
  type MessageRef,
  type Network,
  type PostOptions,
  type Session,
  type TextFile,
} from "../../src/channel/index.ts";
import { Api, type Identity, randomTransactionId } from "./api.ts";
import { BatchProgress } from "./batch-progress.ts";
import { CardReactions } from "./card-reactions.ts";
import type { MatrixConfig } from "./config.ts";
import { type Content, editContent, emojisOf, placement, postContent } from "./content.ts";
import { DirectRooms } from "./direct-rooms.ts";
import type { Device } from "./encryption/device.ts";
import type { KeySources } from "./encryption/signing-key.ts";
import { encryptionOff, roomUpgraded, tolerate } from "./errors.ts";
import { Files } from "./files.ts";
import { Invitations } from "./invitations.ts";
import { Reporter } from "./reporter.ts";
import { Rooms } from "./rooms.ts";
import { type Batch, batchSince, newEvents, nextBatch } from "./sync.ts";

export class MatrixConnection implements Connection {
  readonly #host: Host;
  readonly #encrypting: boolean;
  readonly #api: Api;
  readonly #keySources: KeySources;
  readonly #rooms: Rooms;
  readonly #directRooms: DirectRooms;
  readonly #reactions: CardReactions;
  readonly #files: Files;
  /** Open only while listening, since only the replica that holds the account may use its keys. */
  #device?: Device;

  constructor(config: MatrixConfig, host: Host, network: Network) {
    this.#host = host;
    this.#encrypting = config.encryption ?? false;
    this.#api = new Api(config, network);
    this.#keySources = { api: this.#api, state: host.state, recoveryKey: config.recoveryKey };
    this.#rooms = new Rooms(this.#api);
    this.#directRooms = new DirectRooms(this.#api, this.#rooms, this.#encrypting);
    this.#reactions = new CardReactions(this.#api, this.#rooms, host);
    this.#files = new Files(this.#api);
  }

  async listen(session: Session): Promise<void> {
    const ended = new AbortController();
    const signal = AbortSignal.any([session.signal, ended.signal]);
    try {
      const identity = await this.#api.whoami(signal);
      if (this.#encrypting) this.#device = await this.#openDevice(identity, signal);
      await this.#reactions.runUntil(signal);
      await this.#syncLoop(identity.userId, session, signal);
    } catch (error) {
      if (!session.signal.aborted) throw error;
    } finally {
      ended.abort();
      const device = this.#device;
      this.#device = undefined;
      await device?.close();
    }
  }

  async #openDevice(identity: Identity, signal: AbortSignal): Promise<Device> {
    const { Device } = await import("./encryption/device.ts");
    return Device.open(identity, { ...this.#keySources, signal }, this.#host.log);
  }

  async #syncLoop(botId: string, session: Session, signal: AbortSignal): Promise<void> {
    const host = this.#host;
    const deps = { botId, host, rooms: this.#rooms, directRooms: this.#directRooms, signal };
    const reporter = new Reporter({ ...deps, device: this.#device, reactions: this.#reactions });
    const invitations = new Invitations(deps);
    await invitations.load();

    const key = `sync:${botId}`;
    let since = await host.state.get(key);
    if (since === undefined) {
      since = await this.#skipHistory(invitations, signal);
      await host.state.set(key, since);
    }
    const progress = await BatchProgress.load(host.state, botId);
    for (let ready = false; ; ready = true) {
      const batch: Batch | undefined = await batchSince(this.#api, since, ready, signal);
      if (!batch) {
        await host.state.delete(key);
        throw ChannelError.transient("the homeserver refused the stored sync token, so syncing restarts from now");
      }
      await this.#device?.receiveSync(batch);
      await invitations.record(batch);
      // Joining a room on another server can be slow, and answers must not wait for it.
      void invitations.accept();
      if (!ready) session.ready();

      if (batch.to_device?.events?.length) await reporter.keysArrived();
      await reporter.reportBatch(newEvents(this.#api, batch, since, signal), progress);
      signal.throwIfAborted();
      if (batch.next_batch !== since) await host.state.set(key, batch.next_batch);
      since = batch.next_batch;
      await progress.clear();
      await this.#device?.prune();
    }
  }

  /** On the very first start, returns a sync token past all history, also in the rooms that it joins now. */
  async #skipHistory(invitations: Invitations, signal: AbortSignal): Promise<string> {
    let since: string | undefined;
    do {
      const batch = await nextBatch(this.#api, since, false, signal);
      await this.#device?.receiveSync(batch);
      await invitations.record(batch);
      since = batch.next_batch;
    } while (await invitations.accept());
    return since;
  }

  async resolve({ type, id, threadId }: Address): Promise<Conversation> {
    if (type === "user") return { id: await this.#directRooms.open(id), direct: true, ...(threadId && { threadId }) };
    const { roomId, upgraded } = await this.#rooms.enter(id);
    // After a room upgrade, a thread of the old room does not exist in the new one.
    const hasThread = threadId && (!upgraded || (await this.#rooms.event(roomId, threadId)));
    return { id: roomId, direct: await this.#directRooms.isDirect(roomId), ...(hasThread && { threadId }) };
  }

  async post(conversation: Conversation, message: Message, { key, replyTo }: PostOptions): Promise<MessageRef> {
    // The room may have been upgraded while the card waited, and nobody would look for it there.
    const replacementId = emojisOf(message).length > 0 && (await this.#rooms.replacement(conversation.id));
    if (replacementId) throw roomUpgraded(conversation.id, replacementId, await this.#api.userId());
    await this.#reactions.expect(key, message);
    const id = await this.#send(conversation.id, postContent(message, conversation.threadId, replyTo), key);
    const ref = { conversation, id };
    await this.#reactions.posted(key, ref);
    return ref;
  }

  async upload(conversation: Conversation, file: TextFile, { key, replyTo }: PostOptions): Promise<MessageRef> {
    const { id: roomId, threadId } = conversation;
    const encrypted = (await this.#rooms.encryption(roomId)) !== undefined;
    if (encrypted && !this.#encrypting) throw encryptionOff(roomId);
    const content = await this.#files.upload(file, key, encrypted);
    return { conversation, id: await this.#send(roomId, { ...content, ...placement(threadId, replyTo) }, key) };
  }

  async update(ref: MessageRef, message: Message): Promise<void> {
    // A homeserver accepts an edit of a deleted message, which would put its text back in the room.
    if (await this.#rooms.isGone(ref.conversation.id, ref.id)) return;
    await this.#send(ref.conversation.id, editContent(message, ref.id), randomTransactionId());
    await this.#reactions.edited(ref, message);
  }

  async remove({ conversation: { id: roomId }, id }: MessageRef): Promise<void> {
    if (await this.#rooms.isGone(roomId, id)) return;
    // Each edit contains the whole text, and is not deleted with the message.
    for (const edit of await this.#rooms.ownRelations(roomId, id, "m.replace")) {
      await this.#api.redact(roomId, edit.event_id);
    }
    await this.#api.redact(roomId, id).catch(tolerate("not-found"));
  }

  async #send(roomId: string, content: Content, key: string): Promise<string> {
    const encryption = await this.#rooms.encryption(roomId);
    if (!encryption) return this.#api.send(roomId, "m.room.message", content, key);
    if (!this.#encrypting) throw encryptionOff(roomId);
    if ("url" in content) throw ChannelError.transient("the room turned encrypted while the file was uploaded");
    const readers = await this.#rooms.readers(roomId);
    if (!this.#device) throw ChannelError.transient("the encryption keys are not loaded while reconnecting");
    const encrypted = await this.#device.encrypt(roomId, encryption, readers, content);
    return this.#api.send(roomId, "m.room.encrypted", encrypted, key);
  }

  async identify(): Promise<string> {
    const identity = await this.#api.whoami();
    if (this.#encrypting) {
      const { checkDevice } = await import("./encryption/ownership.ts");
      await checkDevice(this.#api, identity, this.#host.state);
    }
    return identity.userId;
  }

  async warnings(): Promise<ChannelError[]> {
    if (!this.#encrypting) return [];
    const { checkSigned } = await import("./encryption/signing-key.ts");
    const unsigned = await checkSigned(await this.#api.whoami(), this.#keySources);
    return unsigned ? [unsigned] : [];
  }

  async reach(address: Address): Promise<void> {
    const { type, id } = address;
    const { id: roomId, threadId } =
      type === "user" ? { ...address, id: await this.#directRooms.find(id) } : await this.resolve(address);
    if (!roomId) return this.#directRooms.checkExists(id);
    const encryption = await this.#rooms.encryption(roomId);
    if (encryption && !this.#encrypting) throw encryptionOff(roomId);
    if (!(await this.#rooms.maySend(roomId, encryption ? "m.room.encrypted" : "m.room.message"))) {
      throw ChannelError.permanent("forbidden", `the bot may not post in ${id}`, "Raise its power level in the room.");
    }
    if (threadId && !(await this.#rooms.event(roomId, threadId))) {
      throw ChannelError.permanent(
        "not-found",
        `${id} has no message ${threadId}`,
        "Set threadId to the event id of the thread's first message.",
      );
    }
  }
}
