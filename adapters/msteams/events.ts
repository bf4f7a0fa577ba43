import type { IActivity, IAdaptiveCardActionInvokeActivity, IMessageActivity } from "@microsoft/teams.api";
import { type ButtonEvent, type Sender, type TextEvent, z } from "../../src/channel/index.ts";
import { decodeConversation } from "./address.ts";

/** Teams attaches each message's HTML. Only that shows whether the text is a quote or a forward. */
const quotation = z.object({ contentType: z.literal("text/html"), content: z.string().includes("<blockquote") });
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

export function textEvent(activity: IMessageActivity): TextEvent | undefined {
  const id = eventId(activity);
  if (!id || activity.attachments?.some((attachment) => quotation.safeParse(attachment).success)) return undefined;

  // The compose box puts a no-break space after a mention.
  const typed = (activity.text ?? "").replace(/&nbsp;|\u00a0/g, " ").trim();
  const ownMention = activity.getAccountMention(activity.recipient.id)?.text;
  const mentioned = ownMention ? typed.startsWith(ownMention) : false;
  // Outside a personal chat the bot gets only messages that mention it, and people put the mention anywhere.
  const text = ownMention ? typed.replace(ownMention, " ").trim() : typed;
  if (!mentioned && !/^[/!]/.test(text)) return undefined;

  const conversation = decodeConversation(activity.conversation.id, activity.id);
  return { type: "text", id, sender: senderOf(activity), conversation, text, mentioned, messageId: activity.id };
}
