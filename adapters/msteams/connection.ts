import { once } from "node:events";
import type { Account } from "@microsoft/teams.api";
import {
  type Address,
  ChannelError,
  type Connection,
  type Conversation,
  type Host,
  type MessageRef,
  type Network,
} from "../../src/channel/index.ts";
import { conversationOf, encodeConversation, isChannel } from "./address.ts";
import { createApp } from "./app.ts";
import { render } from "./card.ts";
import type { Config } from "./config.ts";
import { createConnector, type Operation } from "./connector.ts";
import { Login } from "./login.ts";
import { References } from "./references.ts";
import { addRoutes } from "./routes.ts";
import { SigningKeys } from "./signing-keys.ts";
import { createWebhook } from "./webhook.ts";

/** The SDK puts ids into a URL's path as they are. */
const inPath = encodeURIComponent;

function hasCode(error: unknown, code: string): boolean {
  return error instanceof ChannelError && error.code === code;
}

export function connect(config: Config, host: Host, network: Network): Connection {
  const { appId, tenantId } = config;
  const login = new Login(config, network);
  const app = createApp(config, host, network, login);
  const connector = createConnector(app, login);
  const keys = new SigningKeys(config.cloud.metadataUrl, network, host.log);
  const references = new References(config, host.state);
  addRoutes(app, host, references);

  async function call<T>(conversation: Conversation, operation: Operation<T>): Promise<T> {
    return connector(await references.serviceUrl(conversation.id), operation);
  }

  async function openPersonalChat(userId: string): Promise<string> {
    // The SDK's type for a member demands fields that Teams does not.
    const chat = {
      isGroup: false,
      bot: { id: `28:${appId}` },
      members: [{ id: userId } as Account],
      tenantId,
      channelData: { tenant: { id: tenantId } },
    };
    const { id } = await connector(config.serviceUrl, (api) => api.create(chat));
    if (!id) throw ChannelError.transient("Teams gave the chat no id");
    await references.savePersonalChat(userId, id);
    return id;
  }

  async function resolve({ type, id, threadId }: Address): Promise<Conversation> {
    if (type === "conversation") return conversationOf(id, threadId);
    return conversationOf((await references.personalChat(id)) ?? (await openPersonalChat(id)));
  }

  /** If Teams cannot find a person's stored chat, opens their chat again and does the work there. */
  async function reopening<T>(conversation: Conversation, work: (where: Conversation) => Promise<T>): Promise<T> {
    try {
      return await work(conversation);
    } catch (error) {
      const owner = hasCode(error, "not-found") && (await references.dropPersonalChat(conversation.id));
      if (!owner) throw error;
      return work(await resolve({ type: "user", id: owner }));
    }
  }

  async function change(
    { conversation }: MessageRef,
    operation: (wireId: string) => Operation<unknown>,
  ): Promise<void> {
    try {
      await call(conversation, operation(encodeConversation(conversation.id, conversation.threadId)));
    } catch (error) {
      if (hasCode(error, "message-gone")) return;
      if (!hasCode(error, "not-found")) throw error;
      // Teams sometimes reports this for a conversation that still exists. Retry, or the card would keep its buttons.
      await references.dropPersonalChat(conversation.id);
      throw ChannelError.transient("Teams did not find the card's conversation");
    }
  }

  return {
    /** Activities arrive by webhook, so the account counts as connected once it has a token. */
    async listen({ signal, ready }) {
      if (signal.aborted) return;
      const stopped = once(signal, "abort");
      await Promise.race([login.renew(), stopped]);
      if (!signal.aborted) ready();
      await stopped;
    },

    resolve,

    post: (target, message, { replyTo }) =>
      reopening(target, async (conversation) => {
        const threadId = conversation.threadId ?? (isChannel(conversation.id) ? replyTo : undefined);
        const wireId = encodeConversation(conversation.id, threadId);
        const { id } = await call(conversation, (api) => api.createActivity(inPath(wireId), render(message)));
        if (!id) throw ChannelError.transient("Teams gave the message no id");
        return { conversation, id };
      }),

    update: (ref, message) =>
      change(ref, (wireId) => (api) => api.updateActivity(inPath(wireId), inPath(ref.id), render(message))),

    remove: (ref) => change(ref, (wireId) => (api) => api.deleteActivity(inPath(wireId), inPath(ref.id))),

    webhook: createWebhook(app, config, keys, host.log),

    /** Returns the app id, because Teams tells a bot its name only in activities. */
    async identify() {
      await Promise.all([login.renew(), keys.load()]);
      return `app ${appId}`;
    },

    /** Only a bot that is installed in a conversation may list its members. */
    async reach(address) {
      await reopening(await resolve(address), (conversation) =>
        call(conversation, (api) => api.getPagedMembers(inPath(conversation.id))),
      );
    },
  };
}
