import { type Logger, LogLevel, type RespondFn, type types, webApi } from "@slack/bolt";
import {
  ChannelError,
  type Conversation,
  callSignal,
  type Message,
  type MessageRef,
  type Network,
  type TextFile,
} from "../../src/channel/index.ts";
import { contentWithoutUnfurls, preview, toBlocks } from "./blocks.ts";
import type { SlackConfig } from "./config.ts";
import { badToken, isMessageGone, toChannelError } from "./errors.ts";
import { isFileId, snippetType, UPLOAD_TIMEOUT_MS } from "./files.ts";

export const TIMEOUT_MS = 15_000;

const ignore = (): void => {};

/** The SDK's log lines quote payloads and URLs that hold secrets, so they are dropped. Its errors are still thrown. */
export const silentLogger: Logger = {
  debug: ignore,
  info: ignore,
  warn: ignore,
  error: ignore,
  setLevel: ignore,
  setName: ignore,
  getLevel: () => LogLevel.ERROR,
};

/** A new object each time, since the SDK changes the one that it is given. */
export function clientOptions(config: SlackConfig, network: Network, signal?: AbortSignal): webApi.WebClientOptions {
  return {
    slackApiUrl: config.apiRoot,
    logger: silentLogger,
    retryConfig: { retries: 0 },
    rejectRateLimitedCalls: true,
    fetch: (url, init) => network.fetch(url, { ...init, signal: callSignal(signal, TIMEOUT_MS) }),
  };
}

export interface Identity {
  userId: string;
  botId: string;
  name: string;
  scopes: readonly string[] | undefined;
}

function fail(error: unknown): never {
  throw toChannelError(error);
}

function failUnlessGone(error: unknown): void {
  if (!isMessageGone(error)) fail(error);
}

/** Replies to a slash command through its `response_url`, which works even where the bot is not a member. */
export async function respondPrivately(respond: RespondFn, message: Message): Promise<void> {
  const response = await respond({ response_type: "ephemeral", ...contentWithoutUnfurls(message) }).catch(fail);
  // An unread body would keep the connection busy.
  await response.arrayBuffer().catch(ignore);
}

/** The adapter's calls to Slack's Web API. Each fails with a `ChannelError`. */
export class SlackApi {
  readonly #config: SlackConfig;
  readonly #network: Network;
  readonly #web: webApi.WebClient;
  #identity: Identity | undefined;

  constructor(config: SlackConfig, network: Network) {
    this.#config = config;
    this.#network = network;
    this.#web = new webApi.WebClient(config.botToken, clientOptions(config, network));
  }

  async authenticate(signal?: AbortSignal): Promise<Identity> {
    const web = new webApi.WebClient(this.#config.botToken, clientOptions(this.#config, this.#network, signal));
    const { user_id, bot_id, user, team, response_metadata } = await web.auth.test().catch(fail);
    if (!user_id || !bot_id) throw badToken("botToken", "botToken is not a bot's token");
    this.#identity = { userId: user_id, botId: bot_id, name: `@${user} in ${team}`, scopes: response_metadata?.scopes };
    return this.#identity;
  }

  async identity(): Promise<Identity> {
    return this.#identity ?? this.authenticate();
  }

  /** Asks for a socket URL but does not connect to it, so a running server loses no events to this check. */
  async checkAppToken(appToken: string): Promise<void> {
    await new webApi.WebClient(appToken, clientOptions(this.#config, this.#network)).apps.connections
      .open()
      .catch((error) => {
        throw toChannelError(error, "appToken");
      });
  }

  async openDirect(userId: string): Promise<string> {
    const { channel } = await this.#web.conversations.open({ users: userId }).catch(fail);
    if (!channel?.id) throw ChannelError.transient("Slack returned no direct channel for this user");
    return channel.id;
  }

  /** Only members may read a channel's history, and the bot already has the scopes for that to receive commands. */
  async checkMembership(channel: string): Promise<void> {
    await this.#web.conversations.history({ channel, limit: 1 }).catch(fail);
  }

  async post(conversation: Conversation, message: Message, key: string): Promise<MessageRef> {
    const { ts } = await this.#web.chat
      .postMessage({
        channel: conversation.id,
        thread_ts: conversation.threadId,
        text: preview(message),
        blocks: toBlocks(message, key),
        parse: "none",
        mrkdwn: false,
        unfurl_links: false,
        unfurl_media: false,
      })
      .catch((error) => {
        throw toChannelError(error, "botToken", "conversation");
      });
    if (!ts) throw ChannelError.transient("Slack returned no id for the posted message");
    return { conversation, id: ts };
  }

  /** Not the SDK's `filesUploadV2`: it sends a `FormData` that the `fetch` used with a proxy cannot read. */
  async upload(conversation: Conversation, { name, text }: TextFile): Promise<MessageRef> {
    const body = Buffer.from(text);
    const { upload_url, file_id: id } = await this.#web.files
      .getUploadURLExternal({ filename: name, length: body.length, snippet_type: snippetType(name, body.length) })
      .catch(fail);
    if (!upload_url || !id) throw ChannelError.transient("Slack returned no address for the upload");

    const signal = AbortSignal.timeout(UPLOAD_TIMEOUT_MS);
    const headers = { "content-type": "application/octet-stream" };
    const response = await this.#network
      .fetch(upload_url, { method: "POST", headers, body, redirect: "manual", signal })
      .catch(fail);
    await response.arrayBuffer().catch(ignore);
    if (response.status !== 200) throw ChannelError.transient(`Slack answered HTTP ${response.status} to the upload`);

    const { id: channel_id, threadId: thread_ts } = conversation;
    await this.#web.files
      .completeUploadExternal({
        files: [{ id, title: name }],
        ...(thread_ts ? { channel_id, thread_ts } : { channel_id }),
      })
      .catch(fail);
    return { conversation, id };
  }

  async update({ conversation, id }: MessageRef, message: Message): Promise<void> {
    await this.#web.chat
      .update({ channel: conversation.id, ts: id, parse: "none", ...contentWithoutUnfurls(message) })
      .catch(failUnlessGone);
  }

  async remove({ conversation, id }: MessageRef): Promise<void> {
    if (isFileId(id)) await this.#web.files.delete({ file: id }).catch(failUnlessGone);
    else await this.#web.chat.delete({ channel: conversation.id, ts: id }).catch(failUnlessGone);
  }

  async postEphemeral(conversation: Conversation, user: string, message: Message): Promise<void> {
    await this.#web.chat
      .postEphemeral({
        channel: conversation.id,
        thread_ts: conversation.threadId,
        user,
        ...contentWithoutUnfurls(message),
      })
      .catch(fail);
  }

  async openModal(triggerId: string, view: types.ModalView): Promise<void> {
    await this.#web.views.open({ trigger_id: triggerId, view }).catch(fail);
  }
}
