import { once } from "node:events";
import {
  type Address,
  type Connection,
  type Conversation,
  type Host,
  openNetwork,
  type Session,
} from "../../src/channel/index.ts";
import { conversationOf } from "./address.ts";
import { SlackApi } from "./api.ts";
import type { SlackConfig } from "./config.ts";
import { missingScope } from "./errors.ts";
import { Inbox } from "./inbox.ts";
import { serveWebhook } from "./webhook.ts";

/** The bot scopes in docs/slack-manifest.json. */
const SCOPES = [
  "channels:history",
  "chat:write",
  "commands",
  "groups:history",
  "im:history",
  "im:write",
  "mpim:history",
];

export async function connect(config: SlackConfig, host: Host): Promise<Connection> {
  const network = await openNetwork(config.proxy);
  const api = new SlackApi(config, network);
  const inbox = new Inbox(api, host);
  const appToken = config.mode === "socket" ? config.appToken : undefined;
  const signingSecret = config.mode === "http" ? config.signingSecret : undefined;
  const directChannels = new Map<string, string>();

  async function listen(session: Session): Promise<void> {
    const { signal } = session;
    await api.authenticate(signal).catch((error) => {
      if (!signal.aborted) throw error;
    });
    if (signal.aborted) return;
    if (appToken) {
      const { listenOnSocket } = await import("./socket.ts");
      return listenOnSocket({ ...config, appToken }, network, inbox, host.log, session);
    }
    const aborted = once(signal, "abort");
    session.ready();
    await aborted;
  }

  async function resolve({ type, id, threadId }: Address): Promise<Conversation> {
    if (type === "conversation") return conversationOf(id, threadId);
    const channel = directChannels.get(id) ?? (await api.openDirect(id));
    directChannels.set(id, channel);
    return conversationOf(channel, threadId);
  }

  async function identify(): Promise<string> {
    const { name, scopes } = await api.authenticate();
    const missing = scopes ? SCOPES.filter((scope) => !scopes.includes(scope)) : [];
    if (missing.length > 0) throw missingScope(missing.join(", "));
    if (appToken) await api.checkAppToken(appToken);
    return name;
  }

  return {
    listen,
    resolve,
    identify,
    // `replyTo` is left out: on Slack it would start a thread, where a reminder notifies nobody.
    post: (conversation, message, { key }) => api.post(conversation, message, key),
    update: (ref, message) => api.update(ref, message),
    remove: (ref) => api.remove(ref),
    reach: async (address) => api.checkMembership((await resolve(address)).id),
    webhook: signingSecret ? (request) => serveWebhook(request, signingSecret, inbox) : undefined,
  };
}
