import type { IActivity, IAdaptiveCardActionInvokeActivity, IMessageActivity } from "@microsoft/teams.api";
import { type ButtonEvent, type Sender, type TextEvent, z } from "../../src/channel/index.ts";
import { decodeConversation } from "./address.ts";

const html = z.object({ contentType: z.literal("text/html"), content: z.string() });
const press = z.object({
  action: z.object({ verb: z.string(), data: z.object({ token: z.string(), reason: z.string().nullish() }) }),
});

/** Bots' ids start with `28:`, and a meeting's anonymous guests have no object id. */
export function senderOf({ from }: IActivity): Sender {
  return {
    id: from.aadObjectId?.toLowerCase() ?? from.id,
    name: from.name,
    human: Boolean(from.aadObjectId) && from.role !== "bot" && !from.id.startsWith("28:"),
  };
}

/** Undefined for the bot's own activity, and for one with no id, since a repeat of it could not be recognised. */
function eventId({ id, from, recipient, conversation }: IActivity): string | undefined {
  return id && from.id !== recipient.id ? `${conversation.id}/${id}` : undefined;
}

export function buttonEvent(activity: IAdaptiveCardActionInvokeActivity): ButtonEvent | undefined {
  const id = eventId(activity);
  const action = press.safeParse(activity.value).data?.action;
  if (!id || !action) return undefined;
  const cardId = activity.replyToId;
  const conversation = decodeConversation(activity.conversation.id, cardId);
  const reason = action.verb === "deny" && action.data.reason?.trim();
  return {
    type: "button",
    id,
    sender: senderOf(activity),
    conversation,
    token: action.data.token,
    ...(cardId && { message: { conversation, id: cardId } }),
    ...(reason && { reason }),
  };
}

/**
 * The sender's own words, and the message that they quote. Undefined if the text holds someone else's words, as that
 * of a forward does. Only the message's HTML, which Teams attaches, shows that.
 */
function ownWords(activity: IMessageActivity): { words: string; quotedId?: string } | undefined {
  const text = activity.text ?? "";
  const quotedId = activity.getQuotedMessages()[0]?.quotedReply.messageId;
  // In a reply, this tag stands in for the quoted message.
  const words = quotedId ? text.replace(`<quoted messageId="${quotedId}"/>`, "") : text;
  const isReply = words !== text;
  const markup = activity.attachments?.map((attachment) => html.safeParse(attachment).data?.content).join("");
  const quotations = markup?.match(/<blockquote/g)?.length ?? 0;
  if (quotations > (isReply ? 1 : 0)) return undefined;
  return isReply ? { words, quotedId } : { words };
}

export function textEvent(activity: IMessageActivity): TextEvent | undefined {
  const id = eventId(activity);
  const own = ownWords(activity);
  if (!id || !own) return undefined;

  // The compose box puts a no-break space after a mention.
  const typed = own.words.replace(/&nbsp;|\u00a0/g, " ").trim();
  const ownMention = activity.getAccountMention(activity.recipient.id)?.text;
  const mentioned = ownMention ? typed.startsWith(ownMention) : false;
  // Outside a personal chat the bot gets only messages that mention it, and people put the mention anywhere.
  const text = ownMention ? typed.replace(ownMention, " ").trim() : typed;
  const conversation = decodeConversation(activity.conversation.id, activity.id);
  const replyTo = own.quotedId ?? conversation.threadId;
  if (!mentioned && !/^[/!]/.test(text) && !(replyTo && text)) return undefined;
  return {
    type: "text",
    id,
    sender: senderOf(activity),
    conversation,
    text,
    mentioned,
    messageId: activity.id,
    ...(replyTo && { replyTo }),
  };
}
