import { randomBytes, randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { msteams } from "../../adapters/msteams/index.ts";
import { DECISIONS, type Decision } from "../../src/channel/index.ts";
import type { FakeBot, FakeChat, FakePerson, FakePlatform, SeenMessage } from "../../src/testing/platform.ts";
import type { Button } from "./msteams/cards.ts";
import { channelToken, ISSUER, type TokenOptions } from "./msteams/identity.ts";
import { service } from "./msteams/service.ts";
import { type Chat, type Post, Tenant } from "./msteams/tenant.ts";

const MENTION = "<at>Countersign</at>";
const INVOKE_LIMIT_MS = 5_000;
const MESSAGE_LIMIT_MS = 15_000;

/** One Teams tenant on loopback. `addGroup` makes a team's channel, since only those have threads. */
export async function startFakeTeams() {
  const tenant = new Tenant();
  const server = createServer({ keepAliveTimeout: 120_000 }, service(tenant)).listen(0, "127.0.0.1");
  await once(server, "listening");
  const origin = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  /** Activities name a region's address, not the global one in the config. */
  const serviceUrl = `${origin}/emea/`;
  const otherBots = new Set<string>();
  const choicesWhenSeen = new WeakMap<SeenMessage, Button[]>();
  let last: { appId: string; activity: Activity } | undefined;

  const named = (chat: Chat): FakeChat => ({ to: `conversation:${chat.id}` });
  const chatAt = ({ to }: FakeChat): Chat => tenant.chats.get(to.replace("conversation:", ""));

  function activityFrom(person: FakePerson, appId: string, chat: Chat, threadId?: string) {
    const isBot = otherBots.has(person.id) || tenant.bots.has(person.id);
    return {
      channelId: "msteams",
      serviceUrl,
      timestamp: new Date().toISOString(),
      from: { id: `${isBot ? 28 : 29}:${person.id}`, name: person.name, aadObjectId: person.id },
      recipient: { id: `28:${appId}`, name: "Countersign" },
      conversation: {
        id: chat.type === "channel" ? `${chat.id};messageid=${threadId}` : chat.id,
        conversationType: chat.type,
        tenantId: tenant.id,
      },
      channelData: { tenant: { id: tenant.id } },
    };
  }
  type Activity = ReturnType<typeof activityFrom> & { type: string };

  /** Outside a personal chat a bot hears only messages that mention it. */
  function typed(person: FakePerson, bot: FakeBot, where: FakeChat, text: string) {
    const chat = chatAt(where);
    const id = tenant.nextId();
    const common = { ...activityFrom(person, bot.id, chat, where.threadId ?? id), type: "message", id };
    if (chat.type === "personal") return { ...common, text };
    const entities = [{ type: "mention", text: MENTION, mentioned: common.recipient }];
    return { ...common, text: `${MENTION}\u00a0${text}\n`, entities };
  }

  /** `reason` is what the person has typed into the card's input. */
  function pressed(person: FakePerson, message: Pick<SeenMessage, "id">, decision: Decision, reason = "") {
    const button = tenant.posts.get(message.id).everOffered.get(decision);
    if (!button) throw new Error(`message ${message.id} never offered ${decision}`);
    return invoked(person, message, button, reason);
  }

  function invoked(person: FakePerson, message: Pick<SeenMessage, "id">, button: Button, reason = "") {
    const post = tenant.posts.get(message.id);
    const inputs = button.associatedInputs === "none" ? [] : post.firstInputs.map((id) => [id, reason]);
    const data = { ...button.data, ...Object.fromEntries(inputs) };
    return {
      ...activityFrom(person, post.appId, post.chat, post.threadId ?? post.id),
      type: "invoke",
      name: "adaptiveCard/action",
      id: `f:${randomUUID()}`,
      replyToId: post.id,
      value: { action: { type: "Action.Execute", verb: button.verb, data }, trigger: "manual" },
    };
  }

  function see({ id, appId, shown }: Post): SeenMessage {
    const isDecision = ({ verb }: Button) => DECISIONS.includes(verb as Decision);
    const choices = shown.buttons.filter((button) => !isDecision(button));
    const seen = {
      id,
      botId: appId,
      text: shown.text.desktop,
      offers: shown.buttons.filter(isDecision).map((button) => button.verb as Decision),
      choices: choices.map(({ label }) => label),
      effects: shown.effects,
      notification: shown.notification,
      grave: shown.grave,
    };
    choicesWhenSeen.set(seen, choices);
    return seen;
  }

  /** Teams keeps nothing for a bot that it cannot reach. */
  async function deliver(appId: string, activity: Activity): Promise<void> {
    const { webhook } = tenant.bots.get(appId);
    if (!webhook) throw new Error("this bot has no messaging endpoint: call setWebhook");
    last = { appId, activity };
    const invoke = activity.type === "invoke";
    const body = await fetch(webhook, {
      method: "POST",
      headers: {
        authorization: `Bearer ${channelToken(appId, serviceUrl)}`,
        "content-type": "application/json; charset=utf-8",
      },
      body: JSON.stringify(activity),
      signal: AbortSignal.timeout(invoke ? INVOKE_LIMIT_MS : MESSAGE_LIMIT_MS),
    })
      .then(async (response) => ({ ok: response.ok, text: await response.text() }))
      .catch((error) => {
        if (error.name === "TimeoutError")
          tenant.violations.push(`no response in time to an ${activity.type} activity`);
        return undefined;
      });
    if (!invoke) return;
    const toasts = tenant.people.get(activity.from.aadObjectId);
    if (!body?.ok) return void toasts?.push("Unable to reach app. Please try again.");
    const { statusCode, type, value } = JSON.parse(body.text || "{}");
    if (statusCode === 200 && type === "application/vnd.microsoft.activity.message") toasts?.push(value);
    else tenant.violations.push(`an invoke response that is not a message: ${body.text}`);
  }

  const platform: FakePlatform = {
    adapter: msteams,
    idempotent: false,
    addBot() {
      const bot = { appId: randomUUID(), secret: `s8Q~${randomBytes(27).toString("base64url")}`, revoked: false };
      tenant.bots.set(bot.appId, bot);
      const cloud = { loginUrl: `${origin}/login`, metadataUrl: `${origin}/openid`, issuer: ISSUER };
      return {
        id: bot.appId,
        config: {
          appId: bot.appId,
          appPassword: bot.secret,
          tenantId: tenant.id,
          serviceUrl: `${origin}/teams/`,
          cloud,
        },
      };
    },
    addPerson({ human = true } = {}) {
      const id = randomUUID();
      tenant.people.set(id, []);
      if (!human) otherBots.add(id);
      return { id, name: `Member ${tenant.people.size}` };
    },
    addGroup: () => named(tenant.addChat("channel")),
    addThread(group) {
      const threadId = tenant.nextId();
      chatAt(group).threads.set(threadId, new Map());
      return { to: group.to, threadId };
    },
    directChat: (bot, person) => named(tenant.personalChat(bot.id, person.id)),
    setWebhook(bot, url) {
      tenant.bots.get(bot.id).webhook = url;
    },
    messages(where) {
      const chat = chatAt(where);
      const posts = where.threadId ? chat.threads.get(where.threadId) : chat.posts;
      return [...posts.values()].filter((post) => !post.deleted).map(see);
    },
    privateReplies: (person) => [...tenant.people.get(person.id)],
    press: (person, message, decision) => deliver(message.botId, pressed(person, message, decision)),
    choose: (person, message, index) =>
      deliver(message.botId, invoked(person, message, choicesWhenSeen.get(message)[index])),
    type: (person, bot, chat, text) => deliver(bot.id, typed(person, bot, chat, text)),
    replay: () => deliver(last.appId, last.activity),
    fail(kind, times) {
      tenant.fault = { kind, times };
    },
    revoke(bot) {
      tenant.bots.get(bot.id).revoked = true;
    },
    dropConnections: () => server.closeAllConnections(),
    violations: () => [...tenant.violations],
    async close() {
      server.close();
      server.closeAllConnections();
      await once(server, "close");
    },
  };

  return {
    ...platform,
    origin,
    typed,
    pressed,
    deliver: (bot: FakeBot, activity: Activity) => deliver(bot.id, activity),
    token: (bot: FakeBot, options?: TokenOptions) => channelToken(bot.id, serviceUrl, options),
    addGroupChat: () => named(tenant.addChat("groupChat")),
    /** From now on bots get a 403 with this code there. */
    refuseIn(chat: FakeChat, code: string) {
      chatAt(chat).refusal = code;
    },
    /** Bots get ConversationNotFound there, until the returned function is called. A person's next chat has a new id. */
    loseChat(where: FakeChat): () => void {
      const chat = chatAt(where);
      tenant.chats.delete(chat.id);
      return () => void tenant.chats.set(chat.id, chat);
    },
    /** Loses the chat as soon as it has taken this many posts. */
    loseChatAfter: (where: FakeChat, posts: number) => void Object.assign(chatAt(where), { lostAtPost: posts }),
    /** A message's text on each client. */
    screens: (message: Pick<SeenMessage, "id">) => tenant.posts.get(message.id).shown.text,
    /** How the endpoint for the signing keys fails from now on. Undefined ends the outage. */
    setKeysOutage(outage?: Tenant["keysOutage"]) {
      tenant.keysOutage = outage;
    },
    expireTokens: () => tenant.tokens.clear(),
    /** The calls from now on, as `METHOD /path`. */
    recordCalls(): string[] {
      tenant.calls = [];
      return tenant.calls;
    },
  };
}
