import { type ButtonEvent, type Sender, type TextEvent, z } from "../../src/channel/index.ts";
import { decodeConversation } from "./address.ts";

const optionalText = z.string().nullish();
const withId = z.object({ id: z.string().min(1) });

const activity = z.object({
  type: z.string(),
  id: optionalText,
  name: optionalText,
  channelId: z.string(),
  serviceUrl: z.string(),
  from: withId.extend({ name: optionalText, aadObjectId: optionalText, role: optionalText }),
  recipient: withId,
  conversation: withId.extend({ tenantId: optionalText }),
  channelData: z.object({ tenant: withId.nullish() }).nullish(),
  replyToId: optionalText,
  text: optionalText,
  entities: z.array(z.unknown()).nullish(),
  attachments: z.array(z.unknown()).nullish(),
  value: z.unknown().optional(),
});

const mention = z.object({ type: z.literal("mention"), text: z.string().min(1), mentioned: withId });
/** Teams attaches each message's HTML, and only there can a quote or a forward be told from the sender's own words. */
const quotation = z.object({ contentType: z.literal("text/html"), content: z.string().includes("<blockquote") });
const press = z.object({
  action: z.object({ verb: z.string(), data: z.object({ token: z.string(), reason: optionalText }) }),
});

export type Activity = z.output<typeof activity>;

export function parseActivity(body: Buffer): Activity | undefined {
  try {
    return activity.parse(JSON.parse(body.toString()));
  } catch {
    return undefined;
  }
}

/** An activity names its tenant in up to two places. */
export function isFromTenant({ conversation, channelData }: Activity, tenantId: string): boolean {
  const named = [conversation.tenantId, channelData?.tenant?.id].filter((id) => typeof id === "string");
  return named.length > 0 && named.every((id) => id.toLowerCase() === tenantId);
}

/** Bots' ids start with `28:`, and a meeting's anonymous guests have no object id. */
export function senderOf({ from }: Activity): Sender {
  return {
    id: from.aadObjectId?.toLowerCase() ?? from.id,
    name: from.name ?? undefined,
    human: Boolean(from.aadObjectId) && from.role !== "bot" && !from.id.startsWith("28:"),
  };
}

/** Undefined for what cannot be counted: the bot's own deed, or one with no id to know a repeat by. */
function eventId({ id, from, recipient, conversation }: Activity): string | undefined {
  return id && from.id !== recipient.id ? `${conversation.id}/${id}` : undefined;
}

export function buttonEvent(source: Activity): ButtonEvent | undefined {
  const id = eventId(source);
  const action = press.safeParse(source.value).data?.action;
  if (!id || !action || source.name !== "adaptiveCard/action") return undefined;
  const cardId = source.replyToId ?? undefined;
  const conversation = decodeConversation(source.conversation.id, cardId);
  const reason = action.verb === "deny" && action.data.reason?.trim();
  return {
    type: "button",
    id,
    sender: senderOf(source),
    conversation,
    token: action.data.token,
    ...(cardId && { message: { conversation, id: cardId } }),
    ...(reason && { reason }),
  };
}

export function textEvent(source: Activity): TextEvent | undefined {
  const id = eventId(source);
  if (!id || source.type !== "message") return undefined;
  if (source.attachments?.some((attachment) => quotation.safeParse(attachment).success)) return undefined;

  // The compose box puts a no-break space after a mention.
  const typed = (source.text ?? "").replace(/&nbsp;|\u00a0/g, " ").trim();
  const ownMention = source.entities
    ?.map((entity) => mention.safeParse(entity).data)
    .find((found) => found?.mentioned.id === source.recipient.id)?.text;
  const mentioned = ownMention !== undefined && typed.startsWith(ownMention);
  // Outside a personal chat the bot hears only what mentions it, and people put the mention anywhere.
  const text = ownMention ? typed.replace(ownMention, " ").trim() : typed;
  if (!mentioned && !/^[/!]/.test(text)) return undefined;

  const messageId = source.id ?? undefined;
  const conversation = decodeConversation(source.conversation.id, messageId);
  return { type: "text", id, sender: senderOf(source), conversation, text, mentioned, messageId };
}
