import { type ButtonEvent, type TextEvent, z } from "../../src/channel/index.ts";
import { directChat, groupChat } from "./address.ts";
import type { Anchor } from "./anchors.ts";

/** An event as the gateway sends it. */
export interface Dispatch {
  id?: string;
  t?: string;
  d?: unknown;
}

/** What a person did. A press has an id to acknowledge. */
export interface Incoming {
  event: TextEvent | ButtonEvent;
  anchor?: Anchor;
  pressId?: string;
}

const BUTTON = 11;
/** Forwarded chat records, whose text is not the sender's own. */
const FORWARDS = [101, 102];

/** A field that does not apply may be left out, or empty. */
const openId = z
  .string()
  .nullish()
  .transform((id) => id?.toUpperCase() || undefined);

const message = z.object({
  id: z.string(),
  content: z.string(),
  message_type: z.number().nullish(),
  group_openid: openId,
  author: z.object({
    user_openid: openId,
    member_openid: openId,
    username: z.string().nullish(),
    bot: z.boolean().nullish(),
  }),
  mentions: z.array(z.object({ is_you: z.boolean().nullish() })).nullish(),
});

const press = z.object({
  id: z.string(),
  type: z.literal(BUTTON),
  user_openid: openId,
  group_openid: openId,
  group_member_openid: openId,
  data: z.object({ resolved: z.object({ button_data: z.string() }) }),
});

function readMessage({ t: type, d }: Dispatch): Incoming | undefined {
  const { data } = message.safeParse(d);
  if (!data || FORWARDS.includes(data.message_type ?? 0)) return undefined;
  const { id, content, author, group_openid: group, mentions } = data;
  const senderId = group ? author.member_openid : author.user_openid;
  if (!senderId) return undefined;
  // A bot that may read a whole group gets every message under another name, with the mention left in.
  const mentioned = type === "GROUP_AT_MESSAGE_CREATE" || Boolean(mentions?.some(({ is_you }) => is_you));
  const event: TextEvent = {
    type: "text",
    id,
    messageId: id,
    text: (mentioned ? content.replace(/^\s*<@!?[\w-]+>/, "") : content).trim(),
    mentioned,
    sender: { id: senderId, name: author.username || undefined, human: !author.bot },
    conversation: group ? groupChat(group) : directChat(senderId),
  };
  return { event, anchor: { msg_id: id } };
}

function readPress({ id: eventId, d }: Dispatch): Incoming | undefined {
  const { data } = press.safeParse(d);
  const senderId = data?.group_openid ? data.group_member_openid : data?.user_openid;
  if (!data || !senderId) return undefined;
  // Outside guilds, QQ does not say which message holds the button.
  const event: ButtonEvent = {
    type: "button",
    id: data.id,
    token: data.data.resolved.button_data,
    sender: { id: senderId, human: true },
    conversation: data.group_openid ? groupChat(data.group_openid) : directChat(senderId),
  };
  // A post names the id of the envelope, and the acknowledgement that of the press.
  return { event, anchor: eventId ? { event_id: eventId } : undefined, pressId: data.id };
}

/** Undefined for anything but a message or a press in a direct chat or a group. */
export function readEvent(dispatch: Dispatch): Incoming | undefined {
  switch (dispatch.t) {
    case "C2C_MESSAGE_CREATE":
    case "GROUP_AT_MESSAGE_CREATE":
    case "GROUP_MESSAGE_CREATE":
      return readMessage(dispatch);
    case "INTERACTION_CREATE":
      return readPress(dispatch);
    default:
      return undefined;
  }
}
