import { badRequest, malformed, Refusal } from "./refusal.ts";
import { readKeyboard, readText } from "./text.ts";

export const unixTime = () => Math.floor(Date.now() / 1000);

/** The fields that every message in this chat and topic has on the wire. */
export function envelope(chat, topic, id) {
  const inTopic = topic && { message_thread_id: topic, is_topic_message: true };
  return { message_id: id, date: unixTime(), chat: chat.info, ...inTopic };
}

export function onTheWire({ chat, topic, id, bot, text, entities, keyboard }) {
  const buttons = keyboard.length > 0 && { reply_markup: { inline_keyboard: keyboard } };
  return { ...envelope(chat, topic, id), from: bot.user, text, entities, ...buttons };
}

/** The Bot API's methods by name. Each takes the calling bot, its parameters and the HTTP response. */
export function botApi(world) {
  function writableChat(bot, chatId) {
    const chat = knownChat(bot, chatId);
    if (chat.upgradedTo) {
      throw badRequest("group chat was upgraded to a supergroup chat", { migrate_to_chat_id: chat.upgradedTo });
    }
    if (world.user(chatId)?.is_bot) throw new Refusal(403, "Forbidden: the bot can't send messages to the bot");
    if (chat.refusal) throw new Refusal(chat.refusal.startsWith("Forbidden") ? 403 : 400, chat.refusal);
    return chat;
  }

  function knownChat(bot, chatId) {
    const chat = world.findChat(bot, chatId);
    if (!chat) throw badRequest("chat not found");
    return chat;
  }

  function knownTopic(chat, { message_thread_id: id }) {
    if (id && !chat.topics.has(Number(id))) throw badRequest("message thread not found");
    return Number(id ?? 0);
  }

  function ownMessage(bot, params, verb) {
    const message = writableChat(bot, params.chat_id).posts.get(Number(params.message_id));
    if (!message || message.deleted) throw badRequest(`message to ${verb} not found`);
    if (message.bot !== bot) throw malformed(`message can't be ${verb === "edit" ? "edited" : "deleted"}`);
    return message;
  }

  function send(bot, params, readContent) {
    const chat = writableChat(bot, params.chat_id);
    const topic = knownTopic(chat, params);
    const reply = params.reply_parameters;
    if (reply && !(reply.message_id <= chat.lastMessageId) && !reply.allow_sending_without_reply) {
      throw badRequest("message to be replied not found");
    }
    const content = { ...readContent(chat), keyboard: readKeyboard(params.reply_markup) };
    const message = { id: ++chat.lastMessageId, bot, chat, topic, onceOffered: new Map(), ...content };
    chat.posts.set(message.id, message);
    chat.topics.get(topic).add(message);
    world.record("post", message);
    return onTheWire(message);
  }

  function edit(bot, params, newText) {
    const message = ownMessage(bot, params, "edit");
    const edited = { ...message, ...newText, keyboard: readKeyboard(params.reply_markup) };
    const looks = ({ text, entities, keyboard }) => JSON.stringify([text, entities, keyboard]);
    if (looks(edited) === looks(message)) throw badRequest("message is not modified");
    world.record("edit", Object.assign(message, edited));
    return { ...onTheWire(message), edit_date: unixTime() };
  }

  const menuScope = ({ scope, language_code }) => `${scope?.type ?? "default"} ${language_code ?? ""}`;

  return {
    getMe: (bot) => ({ ...bot.user, can_join_groups: true, can_read_all_group_messages: false }),
    getChat: (bot, params) => knownChat(bot, params.chat_id).info,
    getChatMember: (bot, params) => ({ status: "member", user: world.user(params.user_id) ?? bot.user }),

    getUpdates(bot, params, response) {
      if (bot.webhook) throw new Refusal(409, "Conflict: can't use getUpdates method while webhook is active");
      return bot.updates.poll(params, response);
    },
    getWebhookInfo: (bot) => ({ url: bot.webhook, pending_update_count: bot.updates.size }),
    /** The address is kept and never called. */
    setWebhook(bot, { url }) {
      bot.webhook = url;
      if (url) bot.updates.refuse(new Refusal(409, "Conflict: terminated by setWebhook request"));
    },
    deleteWebhook(bot) {
      bot.webhook = "";
    },

    getMyCommands: (bot, params) => bot.menus.get(menuScope(params)) ?? [],
    setMyCommands(bot, params) {
      const valid = ({ command, description }) => /^[a-z\d_]{1,32}$/.test(command) && /^.{1,256}$/s.test(description);
      if (params.commands.length > 100 || !params.commands.every(valid)) throw malformed("BOT_COMMAND_INVALID");
      bot.menus.set(menuScope(params), params.commands);
    },
    deleteMyCommands: (bot, params) => void bot.menus.delete(menuScope(params)),

    sendChatAction: (bot, params) => void knownTopic(writableChat(bot, params.chat_id), params),
    setMessageReaction: (bot, params) => void writableChat(bot, params.chat_id),

    sendMessage: (bot, params) => send(bot, params, () => readText(params)),
    sendDocument: (bot, params) =>
      send(bot, params, (chat) => {
        const file = params.document;
        if (!file?.name) throw malformed("there is no document in the request");
        if (!file.text) throw malformed("file must be non-empty");
        if (Buffer.byteLength(file.text) > 50 * 2 ** 20) throw new Refusal(413, "Request Entity Too Large");
        if (chat.filesForbidden) throw badRequest("not enough rights to send documents to the chat");
        return { text: "", entities: [], effects: [], file };
      }),
    editMessageText: (bot, params) => edit(bot, params, readText(params)),
    editMessageReplyMarkup: (bot, params) => edit(bot, params, {}),
    deleteMessage(bot, params) {
      const message = ownMessage(bot, params, "delete");
      message.deleted = true;
      message.chat.topics.get(message.topic).delete(message);
      world.record("delete", message);
    },

    answerCallbackQuery(bot, { callback_query_id: id, text = "" }) {
      if (text.length > 200 || !text.isWellFormed()) throw malformed("MESSAGE_TOO_LONG");
      const person = bot.openTaps.get(id);
      if (!person) throw badRequest("query is too old and response timeout expired or query ID is invalid");
      bot.openTaps.delete(id);
      if (text) person.toasts.push(text);
    },
  };
}
