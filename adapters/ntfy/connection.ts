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
} from "../../src/channel/index.ts";
import { Api } from "./api.ts";
import type { NtfyConfig } from "./config.ts";
import { Signer } from "./presses.ts";
import { MAX_BUTTONS, render } from "./render.ts";
import { type Published, subscribe } from "./subscription.ts";
import { ANSWERS_PREFIX, isShort } from "./topics.ts";

/** Below `default` a notification makes no sound, and `min` puts it out of sight. */
type Priority = "min" | "low" | "default" | "high";

/**
 * ntfy decodes any RFC 2047 word in a title or in the buttons' JSON, even when it is published as JSON. Encoding the
 * whole value means that a word in the requester's text is left as it is.
 */
const encoded = (text: string): string => `=?UTF-8?B?${Buffer.from(text).toString("base64")}?=`;

const conversationOf = (id: string): Conversation => ({ id, direct: true });

/** Every id here is a stand-in. A topic's name is looked up only to make a call or check a signature. */
export class NtfyConnection implements Connection {
  readonly #url: string;
  readonly #api: Api;
  readonly #host: Host;
  /** The short topics that the server was seen to keep private. */
  readonly #private = new Set<string>();
  #signer: Signer | undefined;

  constructor(config: NtfyConfig, network: Network, host: Host) {
    this.#url = config.url;
    this.#api = new Api(config, network);
    this.#host = host;
  }

  async listen(session: Session): Promise<void> {
    const { state } = this.#host;
    // The server may have restarted with other rules.
    this.#private.clear();
    const signer = await Signer.open(state);
    this.#signer = signer;
    const topic = signer.answersTopic;
    try {
      await this.#checkButtons(topic, session.signal);
      await subscribe({ api: this.#api, state, topic }, session, (message) => this.#receive(signer, message));
    } catch (error) {
      if (!session.signal.aborted) throw error;
    }
  }

  async resolve({ id }: Address): Promise<Conversation> {
    this.#topicOf(id);
    return conversationOf(id);
  }

  /** The key is the sequence id, so a repeated post replaces the first. */
  async post(conversation: Conversation, message: Message, { key }: PostOptions): Promise<MessageRef> {
    const ref = { conversation, id: key };
    await this.#publish(ref, message, message.actions.length > 0 ? "high" : "default");
    return ref;
  }

  update(ref: MessageRef, message: Message): Promise<void> {
    return this.#publish(ref, message, message.actions.length > 0 || message.choices?.length ? "low" : "min");
  }

  async remove({ conversation, id }: MessageRef): Promise<void> {
    await this.#api.json("DELETE", `${this.#topicOf(conversation.id)}/${id}`, "id");
  }

  async identify(): Promise<string> {
    const { username } = await this.#api.json("GET", "v1/account", "username");
    // An access rule can match the real topic only by its prefix.
    const topic = `${ANSWERS_PREFIX}check`;
    if (!(await this.#api.mayRead(topic))) throw this.#api.forbidden();
    await this.#checkButtons(topic);
    return `${username === "*" ? "a guest" : username} at ${this.#url}`;
  }

  async warnings(): Promise<ChannelError[]> {
    const { limits } = await this.#api.json("GET", "v1/account", "username");
    if (Object(limits).messages_expiry_duration !== 0) return [];
    const cause = "The server keeps no messages, so an answer given while Countersign is down is lost";
    return [ChannelError.permanent("no-cache", cause, "Give the server a cache-duration, such as 12h")];
  }

  async reach({ id }: Address): Promise<void> {
    const topic = this.#topicOf(id);
    if (!(await this.#api.mayWrite(topic))) throw this.#api.forbidden();
    await this.#checkPrivate(topic);
  }

  /** A token lets a short name into the config, but only the server knows whether others are kept out. */
  async #checkPrivate(topic: string): Promise<void> {
    if (!isShort(topic) || this.#private.has(topic)) return;
    if (await this.#api.mayRead(topic, { anonymous: true })) {
      const cause = "The topic's name is short and anyone may read it, so whoever guesses it can answer";
      throw ChannelError.permanent("open-topic", cause, "Deny everyone access to it, or use a long random name");
    }
    this.#private.add(topic);
  }

  #topicOf(id: string): string {
    const topic = this.#host.reveal?.(id);
    if (topic) return topic;
    const mend = "List it under the account's execApprovals.approvers, or as a target";
    throw ChannelError.permanent("unknown-topic", "The config does not give this account that topic", mend);
  }

  /** A button carries no token, so it can publish only where everyone may. */
  async #checkButtons(topic: string, signal?: AbortSignal): Promise<void> {
    if (await this.#api.mayWrite(topic, { anonymous: true, signal })) return;
    const mend = `On the server, run: ntfy access everyone '${ANSWERS_PREFIX}*' write-only`;
    throw ChannelError.permanent("answers-closed", "The server would refuse what a button publishes", mend);
  }

  async #receive(signer: Signer, { id, message }: Published): Promise<boolean> {
    const press = signer.read(message, (person) => this.#host.reveal?.(person));
    if (!press) return false;
    const conversation = conversationOf(press.person);
    await this.#host.receive({
      type: "button",
      id,
      sender: { id: press.person, human: true },
      conversation,
      token: press.token,
      message: { conversation, id: press.messageId },
    });
    return true;
  }

  async #publish({ conversation, id }: MessageRef, message: Message, priority: Priority): Promise<void> {
    const signer = this.#signer;
    if (!signer) throw ChannelError.transient("ntfy is not connected yet");
    const topic = this.#topicOf(conversation.id);
    await this.#checkPrivate(topic);
    const { title, text, link } = render(message);
    const buttons = [...message.actions, ...(message.choices ?? [])].map(({ label, token }) => ({
      action: "http",
      label,
      url: `${this.#url}/${signer.answersTopic}?firebase=no`,
      body: signer.bodyOf({ person: conversation.id, messageId: id, token }, topic),
      clear: message.card !== undefined,
    }));
    const view = link && buttons.length < MAX_BUTTONS ? [{ action: "view", label: "Open the console", url: link }] : [];
    const headers = {
      "x-sequence-id": id,
      "x-priority": priority,
      "x-title": encoded(title),
      "x-actions": encoded(JSON.stringify([...buttons, ...view])),
    };
    await this.#api.json("POST", topic, "id", { headers, body: text });
  }
}
