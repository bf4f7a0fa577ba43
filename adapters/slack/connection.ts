import { once } from "node:events";
import { App } from "@slack/bolt";
import {
  type Address,
  ChannelError,
  type Connection,
  type Conversation,
  type Host,
  openNetwork,
  type Session,
} from "../../src/channel/index.ts";
import { conversationOf } from "./address.ts";
import { clientOptions, SlackApi, silentLogger } from "./api.ts";
import type { SlackConfig } from "./config.ts";
import { missingScope } from "./errors.ts";
import { addListeners } from "./listeners.ts";
import { AckAfterStoreReceiver } from "./receiver.ts";
import { listenOnSocket } from "./socket.ts";
import { serveWebhook } from "./webhook.ts";

/** The bot scopes in docs/channels/slack-manifest.json, but for `FILES_SCOPE`. */
const SCOPES = [
  "channels:history",
  "chat:write",
  "commands",
  "groups:history",
  "im:history",
  "im:write",
  "mpim:history",
];
/** An app without it still delivers cards. */
const FILES_SCOPE = "files:write";

export async function connect(config: SlackConfig, host: Host): Promise<Connection> {
  const network = await openNetwork(config.proxy);
  const api = new SlackApi(config, network);
  const receiver = new AckAfterStoreReceiver(api, host.log);
  const app = new App({
    receiver,
    // Given a token, Bolt would call Slack at once. The listeners make their calls through `api`, so it needs none.
    authorize: async () => ({}),
    // The bot's own messages identify a card whose post got no response.
    ignoreSelf: false,
    convoStore: false,
    logger: silentLogger,
    clientOptions: clientOptions(config, network),
  });
  addListeners(app, api, host);
  const appToken = config.mode === "socket" ? config.appToken : undefined;
  const signingSecret = config.mode === "http" ? config.signingSecret : undefined;
  const channelByUser = new Map<string, string>();
  /** A channel that Slack no longer finds stays in this map, because other cards may still be queued for it. */
  const userByChannel = new Map<string, string>();

  async function listen(session: Session): Promise<void> {
    const { signal } = session;
    await api.authenticate(signal).catch((error) => {
      if (!signal.aborted) throw error;
    });
    if (signal.aborted) return;
    if (appToken) {
      return listenOnSocket({ ...config, appToken }, network, receiver, host.log, session);
    }
    const aborted = once(signal, "abort");
    session.ready();
    await aborted;
  }

  async function resolve({ type, id, threadId }: Address): Promise<Conversation> {
    if (type === "conversation") return conversationOf(id, threadId);
    const channel = channelByUser.get(id) ?? (await api.openDirect(id));
    channelByUser.set(id, channel);
    userByChannel.set(channel, id);
    return conversationOf(channel, threadId);
  }

  /** If Slack cannot find a person's direct channel, opens it again and does the work there. */
  async function withReopen<T>(conversation: Conversation, work: (where: Conversation) => Promise<T>): Promise<T> {
    try {
      return await work(conversation);
    } catch (error) {
      const user = userByChannel.get(conversation.id);
      if (!user || !(error instanceof ChannelError) || error.code !== "not-in-channel") throw error;
      if (channelByUser.get(user) === conversation.id) channelByUser.delete(user);
      return work(await resolve({ type: "user", id: user }));
    }
  }

  async function identify(): Promise<string> {
    const { name, scopes } = await api.authenticate();
    const missing = scopes ? SCOPES.filter((scope) => !scopes.includes(scope)) : [];
    if (missing.length > 0) throw missingScope(missing.join(", "));
    if (appToken) await api.checkAppToken(appToken);
    return name;
  }

  async function warnings(): Promise<ChannelError[]> {
    const { scopes } = await api.identity();
    return scopes && !scopes.includes(FILES_SCOPE) ? [missingScope(FILES_SCOPE)] : [];
  }

  return {
    listen,
    resolve,
    identify,
    warnings,
    // `replyTo` is left out: on Slack it would start a thread, where a reminder notifies nobody.
    post: (conversation, message, { key }) => withReopen(conversation, (where) => api.post(where, message, key)),
    upload: (conversation, file) => withReopen(conversation, (where) => api.upload(where, file)),
    update: (ref, message) => api.update(ref, message),
    remove: (ref) => api.remove(ref),
    reach: async (address) => withReopen(await resolve(address), ({ id }) => api.checkMembership(id)),
    webhook: signingSecret ? (request) => serveWebhook(request, signingSecret, receiver) : undefined,
  };
}
