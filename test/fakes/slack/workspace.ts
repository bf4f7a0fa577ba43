import { randomBytes } from "node:crypto";
import { readFileSync } from "node:fs";

export const manifest = JSON.parse(
  readFileSync(new URL("../../../docs/channels/slack-manifest.json", import.meta.url), "utf8"),
);

/** For each kind of conversation, the event that carries its messages and the scope that lets a bot read them. */
export const READING = {
  channel: { event: "message.channels", scope: "channels:history" },
  group: { event: "message.groups", scope: "groups:history" },
  im: { event: "message.im", scope: "im:history" },
  mpim: { event: "message.mpim", scope: "mpim:history" },
};

const secret = () => randomBytes(16).toString("hex");

/** Who and what is in one workspace. */
export class Workspace {
  bots = new Map();
  people = new Map();
  channels = new Map();
  /** By token, each bot with the kind of that token. */
  tokens = new Map();
  /** By trigger id, who may be shown a modal, and until when. */
  triggers = new Map();
  violations = [];
  #directs = new Map();
  #count = 0;
  #epoch = Math.floor(Date.now() / 1000);

  id(initial) {
    return `${initial}0${(++this.#count).toString(36).toUpperCase().padStart(9, "0")}`;
  }

  ts() {
    const count = ++this.#count;
    return `${this.#epoch + Math.floor(count / 1e6)}.${String(count % 1e6).padStart(6, "0")}`;
  }

  /** An app as the shipped manifest makes it, unless told otherwise. */
  addBot({
    scopes = manifest.oauth_config.scopes.bot,
    events = manifest.settings.event_subscriptions.bot_events,
    messagesTab = manifest.features.app_home.messages_tab_enabled,
  } = {}) {
    const credentials = { botToken: `xoxb-${secret()}`, appToken: `xapp-1-${secret()}`, signingSecret: secret() };
    const ids = { id: this.id("U"), botId: this.id("B"), appId: this.id("A") };
    const bot = { ...ids, ...credentials, scopes, events, messagesTab, sockets: new Set(), backlog: [] };
    this.bots.set(bot.id, bot);
    this.tokens.set(bot.botToken, { bot, kind: "bot" }).set(bot.appToken, { bot, kind: "app" });
    return bot;
  }

  addPerson(human) {
    const id = this.id("U");
    const person = { id, name: `member-${id.toLowerCase()}`, botId: human ? undefined : this.id("B"), ephemerals: [] };
    this.people.set(id, person);
    return person;
  }

  /** Without `members`, everyone is in it. */
  addChannel(type, members) {
    const channel = { id: this.id(type === "im" ? "D" : "C"), type, members, byTs: new Map(), threads: new Map() };
    this.channels.set(channel.id, channel);
    return channel;
  }

  direct(botId, personId) {
    const pair = `${botId} ${personId}`;
    const exists = this.channels.has(this.#directs.get(pair)?.id);
    if (!exists) this.#directs.set(pair, this.addChannel("im", [botId, personId]));
    return this.#directs.get(pair);
  }

  isMember(channel, userId) {
    return channel.members?.includes(userId) ?? true;
  }

  /** As on Slack, a reply to a reply joins its thread, and a reply to nothing lands in the channel. */
  addMessage(channel, threadTs, fields) {
    const parent = channel.byTs.get(threadTs);
    const message = { ...fields, channel, ts: this.ts(), threadTs: parent?.threadTs ?? parent?.ts };
    if (!channel.threads.has(message.threadTs)) channel.threads.set(message.threadTs, new Set());
    channel.threads.get(message.threadTs).add(message);
    channel.byTs.set(message.ts, message);
    return message;
  }

  removeMessage({ channel, ts, threadTs }) {
    channel.threads.get(threadTs).delete(channel.byTs.get(ts));
    channel.byTs.delete(ts);
  }
}
