import { telegram } from "../../adapters/telegram/index.ts";
import { envelope, onTheWire } from "./telegram/methods.ts";
import { Refusal } from "./telegram/refusal.ts";
import { serveBotApi } from "./telegram/server.ts";
import { seen, World } from "./telegram/world.ts";

/**
 * A `FakePlatform` for the Telegram Bot API. With `rateLimits`, a bot that passes 1 message a second in a chat,
 * 20 a minute in a group or 30 a second in all gets a 429, which counts as a violation.
 */
export async function startFakeTelegram({ rateLimits = false } = {}) {
  const world = new World(rateLimits);
  const server = await serveBotApi(world);
  const botOf = ({ id }) => world.bots.get(id);
  let lastEvent = [];
  let lastTapId = 0;

  function raise(bots, kind, payload) {
    lastEvent = bots.map((bot) => ({ bot, update: bot.updates.push(kind, payload) })).filter(({ update }) => update);
  }

  function tap(person, message, button) {
    if (!button) throw new Error(`No such button on the message: ${message.text}`);
    const id = String(++lastTapId);
    const presser = world.people.get(person.id);
    message.bot.openTaps.set(id, presser);
    raise([message.bot], "callback_query", {
      id,
      from: presser.user,
      chat_instance: String(message.chat.info.id),
      // The bot learns only where a deleted message was.
      message: message.deleted ? { chat: message.chat.info, message_id: message.id, date: 0 } : onTheWire(message),
      data: button.callback_data,
    });
  }

  function write(person, bots, { to, threadId }, fields, kind = "message") {
    const chat = world.findChat(bots[0], to);
    const message = envelope(chat, Number(threadId ?? 0), ++chat.lastMessageId);
    // In a topic, a message that replies to nothing is a reply to the notice that opened it. Here the bot opened it.
    const opening = { ...envelope(chat, Number(threadId), Number(threadId)), from: bots[0].user };
    if (threadId) message.reply_to_message = { ...opening, forum_topic_created: { name: "Deploys", icon_color: 0 } };
    raise(bots, kind, { ...message, from: world.user(person.id), ...fields });
  }

  return {
    ...server,
    adapter: telegram,
    idempotent: false,
    /** Emits `post`, `edit` and `delete` with the message and its chat, before the bot has its reply. */
    events: world.events,

    addBot() {
      const { user, token } = world.addBot();
      return { id: String(user.id), username: user.username, config: { botToken: token, apiRoot: server.url } };
    },
    addPerson({ human = true, id } = {}) {
      const user = world.addPerson(human, id);
      return { id: String(user.id), name: user.first_name };
    },
    /** A forum, unless it is `basic`. With a `username` it is public. */
    addGroup: (options = {}) => ({ to: String(world.addGroup(options).info.id) }),
    addThread({ to }, id) {
      const chat = world.findChat(undefined, to);
      // A topic has the id of the message that opened it, and 1 is General.
      const topic = Number(id ?? chat.lastMessageId + 2);
      chat.lastMessageId = Math.max(chat.lastMessageId, topic);
      chat.topics.set(topic, new Set());
      return { to, threadId: String(topic) };
    },
    directChat: (bot, person) => ({ to: person.id, botId: bot.id }),

    messages({ to, threadId, botId }) {
      const bots = botId ? [botOf({ id: botId })] : [...world.bots.values()];
      const chats = new Set(bots.map((bot) => world.findChat(bot, to)));
      return [...chats].flatMap((chat) => [...chat.topics.get(Number(threadId ?? 0))].map(seen));
    },
    privateReplies: (person) => [...world.people.get(person.id).toasts],
    menu: (bot) => (botOf(bot).menus.get("default ") ?? []).map(({ command }) => command),

    async press(person, shown, decision) {
      const message = world.findMessage(shown);
      tap(person, message, message.onceOffered.get(decision));
    },
    async choose(person, shown, index) {
      tap(person, world.findMessage(shown), shown.keyboard.flat().filter(({ style }) => !style)[index]);
    },
    /** Presses a button that is there now: by its position from 0, its label, or a pattern for its label. */
    async pressButton(person, shown, which) {
      const message = world.findMessage(shown);
      const picked = ({ text }, index) =>
        which instanceof RegExp ? which.test(text) : which === text || which === index;
      tap(person, message, message.keyboard.flat().find(picked));
    },
    async type(person, bot, chat, text) {
      // In a group the apps add the bot's name to a command, and other bots there may see it too.
      const named = chat.to.startsWith("-") && /^\/\w+(?=\s|$)/.exec(text)?.[0];
      const sent = named ? `${named}@${botOf(bot).user.username}${text.slice(named.length)}` : text;
      const command = /^\/\w+(@\w+)?/.exec(sent)?.[0];
      const entities = command && [{ type: "bot_command", offset: 0, length: command.length }];
      write(person, named ? [...world.bots.values()] : [botOf(bot)], chat, { text: sent, entities });
    },
    async reply(person, shown, text) {
      const parent = world.findMessage(shown);
      const chat = { to: String(parent.chat.info.id), threadId: parent.topic || undefined };
      write(person, [parent.bot], chat, { text, reply_to_message: onTheWire(parent) });
    },
    /** Gives one bot a message with exactly these Bot API fields, as a `message` update or another kind. */
    send: (person, bot, chat, fields, kind) => write(person, [botOf(bot)], chat, fields, kind),
    async replay() {
      for (const { bot, update } of lastEvent) bot.updates.repeat(update);
    },

    revoke(bot) {
      botOf(bot).token = undefined;
      botOf(bot).updates.refuse(new Refusal(401, "Unauthorized"));
    },
    /** From now on, writing to the chat fails with this description. */
    refuse(bot, chat, description) {
      world.findChat(botOf(bot), chat.to).refusal = description;
    },
    forbidFiles(group) {
      world.findChat(undefined, group.to).filesForbidden = true;
    },
    /** Turns a basic group into a supergroup, which has a new id. */
    upgrade(group) {
      const { id } = world.addGroup({}).info;
      world.findChat(undefined, group.to).upgradedTo = id;
      return { to: String(id) };
    },
    /** Whether the bot has a long poll waiting. */
    polling: (bot) => botOf(bot).updates.polled,
    /** How many updates Telegram still keeps for the bot. */
    unconfirmed: (bot) => botOf(bot).updates.size,
    /** How many of the bot's buttons are still spinning. */
    unacknowledged: (bot) => botOf(bot).openTaps.size,
  };
}
