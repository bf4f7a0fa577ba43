import { GatewayIntentBits, type GatewayMessageCreateDispatchData, MessageType } from "discord.js";
import type { TextEvent } from "../../src/channel/index.ts";

/**
 * Replies need these, and neither is privileged. Without the privileged Message Content intent, Discord gives a
 * message's text only in a DM, or if it mentions the bot, as a reply does unless its ping is turned off.
 */
export const INTENTS: GatewayIntentBits = GatewayIntentBits.GuildMessages | GatewayIntentBits.DirectMessages;

/** Undefined unless the message is a reply to one of this bot's. */
export function replyEvent(message: GatewayMessageCreateDispatchData, botId: string): TextEvent | undefined {
  const { id, type, author, content, referenced_message: parent } = message;
  if (type !== MessageType.Reply || parent?.author.id !== botId || author.id === botId) return undefined;
  const text = content.replace(new RegExp(`^<@!?${botId}>[\\s,:]*`), "");
  return {
    type: "text",
    id,
    sender: { id: author.id, name: author.username, human: !author.bot && !author.system && !message.webhook_id },
    conversation: { id: message.channel_id, direct: !message.guild_id },
    text,
    mentioned: text !== content,
    messageId: id,
    replyTo: parent.id,
  };
}
