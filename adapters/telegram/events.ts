import type { CallbackQuery, MaybeInaccessibleMessage, Message, User, UserFromGetMe } from "grammy/types";
import type { ButtonEvent, Conversation, Sender, TextEvent } from "../../src/channel/index.ts";
import { conversationAt } from "./address.ts";

const LEADING_MENTION = /^@(\w+)[\s,:]*/;
const NAMED_COMMAND = /^[/!]\w*@\w/;

export function buttonEvent({ id, from, message, data }: CallbackQuery): ButtonEvent | undefined {
  if (!message || data === undefined) return undefined;
  const conversation = conversationOf(message);
  return {
    type: "button",
    id: `tap:${id}`,
    sender: person(from),
    conversation,
    token: data,
    message: { conversation, id: String(message.message_id) },
  };
}

/** Undefined unless the message could be a command or is a reply to this bot, in the sender's own words. */
export function textEvent(message: Message, bot: UserFromGetMe): TextEvent | undefined {
  const { text, from, sender_chat: chat } = message;
  if (!text || !from || from.id === bot.id || isQuotedOrForwarded(message)) return undefined;
  const replyTo = repliedTo(message, bot);
  // A reply may be any text, unless it is a command that names another bot.
  const asReply = replyTo && !NAMED_COMMAND.test(text) ? { text } : undefined;
  const content = commandIn(text, bot.username) ?? asReply;
  if (!content) return undefined;
  return {
    type: "text",
    id: `message:${message.chat.id}:${message.message_id}`,
    // When an admin writes anonymously or as a channel, `from` is a placeholder user shared by all such messages.
    sender: chat ? { id: String(chat.id), name: chat.title, human: false } : person(from),
    conversation: conversationOf(message),
    messageId: String(message.message_id),
    ...content,
    ...(replyTo && { replyTo }),
  };
}

/** In a forum, a message that replies to nothing is given as a reply to the notice that opened its topic. */
function repliedTo({ reply_to_message: parent }: Message, bot: UserFromGetMe): string | undefined {
  return parent?.from?.id === bot.id && !parent.forum_topic_created ? String(parent.message_id) : undefined;
}

/** Forwarded, written by an inline bot, or with a block quote where the command would begin. */
function isQuotedOrForwarded({ text = "", forward_origin, via_bot, entities = [] }: Message): boolean {
  const start = LEADING_MENTION.exec(text)?.[0].length ?? 0;
  const quoted = entities.some(({ type, offset }) => type.endsWith("blockquote") && offset <= start);
  return quoted || forward_origin !== undefined || via_bot !== undefined;
}

function commandIn(typed: string, username: string): Pick<TextEvent, "text" | "mentioned"> | undefined {
  const isOurs = (name: string): boolean => name.toLowerCase() === username.toLowerCase();
  const [mention = "", mentionedName] = LEADING_MENTION.exec(typed) ?? [];
  if (mentionedName && !isOurs(mentionedName)) return undefined;
  const mentioned = mentionedName !== undefined;
  const text = typed.slice(mention.length);

  const [whole, verb, addressee] = /^([/!]\w*)(?:@(\w+))?/.exec(text) ?? [];
  if (!whole || !verb) return mentioned ? { text, mentioned } : undefined;
  if (addressee && !isOurs(addressee)) return undefined;
  // The Start button sends `/start`. Treat it as `/whoami`, since a new user needs their id for the config.
  if (verb.toLowerCase() === "/start") return { text: "/whoami", mentioned };
  return { text: verb + text.slice(whole.length), mentioned };
}

function conversationOf(message: MaybeInaccessibleMessage): Conversation {
  // Outside topics, `message_thread_id` names a chain of replies.
  return conversationAt(message.chat.id, message.is_topic_message ? message.message_thread_id : undefined);
}

function person({ id, is_bot, first_name, last_name }: User): Sender {
  return { id: String(id), name: last_name ? `${first_name} ${last_name}` : first_name, human: !is_bot };
}
