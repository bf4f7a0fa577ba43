import {
  type APIApplication,
  type APIChannel,
  type APIMessage,
  ChannelType,
  RESTJSONErrorCodes as Code,
  MessageFlags,
  Routes,
} from "discord.js";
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
  waitAtMost,
} from "../../src/channel/index.ts";
import { Api, restOptions } from "./api.ts";
import { messageBody } from "./components.ts";
import { fail, failUpload, refusedWith } from "./errors.ts";
import { Gateway } from "./gateway.ts";
import type { DiscordConfig } from "./index.ts";
import { Interactions } from "./interactions.ts";
import { registerCommands } from "./register.ts";

/** Discord allows only a few registrations at a time. The rest are made while the account is already working. */
const REGISTRATION_WAIT_MS = 3000;

export class DiscordConnection implements Connection {
  readonly #api: Api;
  readonly #gateway: Gateway;
  readonly #host: Host;

  constructor(config: DiscordConfig, network: Network, host: Host) {
    const token = config.token.trim().replace(/^Bot\s+/i, "");
    const rest = restOptions(config.apiRoot, network);
    this.#host = host;
    // The gateway's client has a REST queue of its own, so a rate-limited bot can still respond to interactions.
    this.#api = new Api(rest, token);
    this.#gateway = new Gateway({ rest, token, network, host, interactions: new Interactions(host) });
  }

  async listen(session: Session): Promise<void> {
    const { signal } = session;
    const ended = new AbortController();
    try {
      const application = await this.#application(signal);
      const registering = registerCommands(
        this.#api,
        application.id,
        this.#host,
        AbortSignal.any([signal, ended.signal]),
      );
      await waitAtMost(REGISTRATION_WAIT_MS, registering);
      await this.#gateway.run(application, session);
    } catch (error) {
      if (!signal.aborted) throw error;
    } finally {
      ended.abort();
    }
  }

  /** A thread is a channel with an id of its own, and an interaction gives only that id. */
  async resolve({ type, id, threadId }: Address): Promise<Conversation> {
    const lookup: Promise<APIChannel> =
      type === "user"
        ? this.#api.call("post", Routes.userChannels(), { body: { recipient_id: id } })
        : this.#api.call("get", Routes.channel(threadId ?? id));
    const channel = await lookup.catch(fail);
    if (threadId && threadId !== id && !("parent_id" in channel && channel.parent_id === id)) {
      throw ChannelError.permanent(
        "wrong-thread",
        `${threadId} is not a thread of channel ${id}`,
        `Correct the ids, or name the thread alone, as channel:${threadId}.`,
      );
    }
    return { id: channel.id, direct: channel.type === ChannelType.DM };
  }

  async post(conversation: Conversation, message: Message, options: PostOptions): Promise<MessageRef> {
    const body = { ...messageBody(message), ...postFields(options) };
    const { id } = await this.#api
      .call<APIMessage>("post", Routes.channelMessages(conversation.id), { body })
      .catch(fail);
    return { conversation, id };
  }

  /** A file makes no notification, since its card does. */
  async upload(conversation: Conversation, { name, text }: TextFile, options: PostOptions): Promise<MessageRef> {
    const body = { flags: MessageFlags.SuppressNotifications, ...postFields(options) };
    const files = [{ name, data: Buffer.from(text), contentType: "text/plain; charset=utf-8" }];
    const { id } = await this.#api
      .call<APIMessage>("post", Routes.channelMessages(conversation.id), { body, files })
      .catch(failUpload);
    return { conversation, id };
  }

  update(ref: MessageRef, message: Message): Promise<void> {
    return this.#change("patch", ref, messageBody(message));
  }

  remove(ref: MessageRef): Promise<void> {
    return this.#change("delete", ref);
  }

  async identify(): Promise<string> {
    const { bot, name } = await this.#application();
    return bot?.username ?? name;
  }

  /** Tests access by sending an empty message. Discord checks access first, and then refuses to post it. */
  async reach(address: Address): Promise<void> {
    const { id } = await this.resolve(address);
    await this.#api.call("post", Routes.channelMessages(id), { body: {} }).catch((error) => {
      if (!refusedWith(error, Code.CannotSendAnEmptyMessage)) fail(error);
    });
  }

  async #application(signal?: AbortSignal): Promise<APIApplication> {
    const application = await this.#api
      .call<APIApplication>("get", Routes.currentApplication(), { signal })
      .catch(fail);
    if (!application.interactions_endpoint_url) return application;
    throw ChannelError.permanent(
      "interactions-elsewhere",
      "Discord sends this bot's buttons and commands to a web address, so no answer would arrive",
      "Clear Interactions Endpoint URL on the General Information page of the Developer Portal.",
    );
  }

  /** Edits or deletes a message. Unlike a post, these do not reopen an archived thread, so this reopens it first. */
  async #change(method: "patch" | "delete", { conversation, id }: MessageRef, body?: unknown): Promise<void> {
    const change = (): Promise<unknown> => this.#api.call(method, Routes.channelMessage(conversation.id, id), { body });
    try {
      await change().catch(async (error) => {
        if (!refusedWith(error, Code.InvalidActionOnArchivedThread)) throw error;
        await this.#api.call("patch", Routes.channel(conversation.id), { body: { archived: false } });
        await change();
      });
    } catch (error) {
      if (!refusedWith(error, Code.UnknownMessage, Code.UnknownChannel)) fail(error);
    }
  }
}

function postFields({ key, replyTo }: PostOptions): object {
  return {
    nonce: key,
    enforce_nonce: true,
    message_reference: replyTo && { message_id: replyTo, fail_if_not_exists: false },
  };
}
