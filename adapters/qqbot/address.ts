import type { Address, Conversation } from "../../src/channel/index.ts";

const OPEN_ID = /^(?:[\dA-F]{32}|[\dA-F]{8}(?:-[\dA-F]{4}){3}-[\dA-F]{12})$/i;
const GROUP = "group:";

/** QQ writes OpenIDs in capitals, and people may not. */
const parseOpenId = (text: string): string | undefined => (OPEN_ID.test(text) ? text.toUpperCase() : undefined);

export function parseUserId(entry: string): string | undefined {
  return parseOpenId(entry.replace(/^(c2c|direct|user):/i, ""));
}

/** A group's OpenID looks like a person's, so its prefix stays in the id. QQ has no threads. */
export function parseAddress(to: string, threadId?: string): Address | undefined {
  if (threadId !== undefined) return undefined;
  const isGroup = to.toLowerCase().startsWith(GROUP);
  const id = isGroup ? parseOpenId(to.slice(GROUP.length)) : parseUserId(to);
  if (id === undefined) return undefined;
  return isGroup ? { type: "conversation", id: GROUP + id } : { type: "user", id };
}

export const directChat = (openId: string): Conversation => ({ id: openId, direct: true });
export const groupChat = (openId: string): Conversation => ({ id: GROUP + openId, direct: false });
export const conversationAt = ({ id }: Address): Conversation => ({ id, direct: !id.startsWith(GROUP) });

export function messagesPath({ id, direct }: Conversation): string {
  return `/v2/${direct ? "users" : "groups"}/${encodeURIComponent(direct ? id : id.slice(GROUP.length))}/messages`;
}
