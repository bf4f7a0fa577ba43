import { randomBytes } from "node:crypto";
import { EventEmitter } from "node:events";
import { FloodControl } from "./flood-control.ts";
import { UpdateQueue } from "./updates.ts";

/** A reader knows a decision by its colour and its label. A button with no colour is a choice. */
const LABELS = { deny: /deny/i, "allow-always": /always/i, "allow-once": /allow|once|approve/i };
const decisionOf = (button) =>
  button.style && Object.keys(LABELS).find((decision) => LABELS[decision].test(button.text));

/** Topic 0 is the chat itself: in a forum, its General topic. */
const newChat = (info) => ({ info, lastMessageId: 0, posts: new Map(), topics: new Map([[0, new Set()]]) });

/** The bots, people, chats and messages that the fake holds. */
export class World {
  events = new EventEmitter();
  bots = new Map();
  people = new Map();
  #chats = new Map();
  #lastId = 5_000_000_000;
  #rateLimits;

  constructor(rateLimits) {
    this.#rateLimits = rateLimits;
  }

  addBot() {
    const id = ++this.#lastId;
    const bot = {
      user: { id, is_bot: true, first_name: "Approvals", username: `Approvals${id}_bot` },
      token: `${id}:${randomBytes(26).toString("base64url")}`,
      webhook: "",
      menus: new Map(),
      openTaps: new Map(),
      updates: new UpdateQueue(),
      floodControl: new FloodControl(this.#rateLimits),
    };
    this.bots.set(String(id), bot);
    return bot;
  }

  addPerson(human, id = ++this.#lastId) {
    const user = { id: Number(id), is_bot: !human, first_name: `Member ${this.people.size + 1}` };
    this.people.set(String(id), { user, toasts: [] });
    return user;
  }

  addGroup({ basic, username }) {
    const serial = ++this.#lastId;
    const kind = basic ? { id: -serial, type: "group" } : { id: -1e12 - serial, type: "supergroup", is_forum: true };
    const chat = newChat({ ...kind, title: "Operations", username });
    this.#chats.set(String(kind.id), chat);
    if (username) this.#chats.set(`@${username.toLowerCase()}`, chat);
    return chat;
  }

  user(id) {
    return this.people.get(String(id))?.user;
  }

  /** Each bot has a private chat of its own with a person, under that person's id. */
  findChat(bot, chatId) {
    const user = this.user(chatId);
    const key = user ? `${bot.user.id} ${chatId}` : String(chatId).toLowerCase();
    if (user && !this.#chats.has(key)) {
      this.#chats.set(key, newChat({ id: user.id, type: "private", first_name: user.first_name }));
    }
    return this.#chats.get(key);
  }

  /** The stored message that a `SeenMessage` shows. */
  findMessage({ id, botId }) {
    const [chatId, messageId] = id.split("/");
    return this.findChat(this.bots.get(botId), chatId).posts.get(Number(messageId));
  }

  record(change, message) {
    for (const button of message.keyboard.flat()) message.onceOffered.set(decisionOf(button), button);
    const chat = { to: String(message.chat.info.id), ...(message.topic && { threadId: String(message.topic) }) };
    this.events.emit(change, seen(message), chat);
  }
}

/** Telegram numbers messages within each chat, so the `id` here is `<chat>/<message>`. */
export function seen({ id, chat, bot, text, entities, effects, keyboard, file }) {
  const buttons = keyboard.flat();
  return {
    id: `${chat.info.id}/${id}`,
    botId: String(bot.user.id),
    text,
    offers: buttons.map(decisionOf).filter(Boolean),
    effects,
    buttons: buttons.map((button) => button.text),
    choices: buttons.filter(({ style }) => !style).map((button) => button.text),
    keyboard,
    notification: text,
    grave: text.startsWith("🔴"),
    languages: entities.flatMap(({ language }) => language ?? []),
    file,
  };
}
