import {
  type APIApplication,
  type APIChannel,
  type APIMessage,
  ChannelType,
  RESTJSONErrorCodes as Code,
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
} from "../../src/channel/index.ts";
import { Api, restOptions } from "./api.ts";
import { COMMANDS } from "./commands.ts";
import { messageBody } from "./components.ts";
import { fail, refusedWith } from "./errors.ts";
import { Gateway } from "./gateway.ts";
import type { DiscordConfig } from "./index.ts";
import { Interactions } from "./interactions.ts";

export class DiscordConnection implements Connection {
  readonly #api: Api;
  readonly #gateway: Gateway;
  readonly #unregistered = new Set(COMMANDS);

  constructor(config: DiscordConfig, network: Network, host: Host) {
    const token = config.token.trim().replace(/^Bot\s+/i, "");
    const rest = restOptions(config.apiRoot, network);
    // The gateway's client has a REST queue of its own, so a rate-limited bot can still respond to interactions.
    this.#api = new Api(rest, token);
    this.#gateway = new Gateway({ rest, token, network, host, interactions: new Interactions(host) });
  }

  async listen(session: Session): Promise<void> {
    const { signal } = session;
    try {
      const application = await this.#application(signal);
      // One by one, because the bulk call would delete the application's other commands.
      for (const command of this.#unregistered) {
        await this.#api.call("post", Routes.applicationCommands(application.id), { body: command, signal }).catch(fail);
        this.#unregistered.delete(command);
      }
      await this.#gateway.run(application, session);
    } catch (error) {
      if (!signal.aborted) throw error;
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

  async post(conversation: Conversation, message: Message, { key, replyTo }: PostOptions): Promise<MessageRef> {
    const body = {
      ...messageBody(message),
      nonce: key,
      enforce_nonce: true,
      message_reference: replyTo && { message_id: replyTo, fail_if_not_exists: false },
    };
    const { id } = await this.#api
      .call<APIMessage>("post", Routes.channelMessages(conversation.id), { body })
      .catch(fail);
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
