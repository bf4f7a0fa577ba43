import { unescape as percentDecode } from "node:querystring";
import type { Address, Conversation } from "../../src/channel/index.ts";

const USER = /^(?:user:)?([0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})$/i;
const CONVERSATION = /^(?:conversation:)?(a:[\w-]+|19:[\w=+-]+@[a-z0-9.]+)(?:;messageid=(\d+))?$/;
const THREAD = ";messageid=";

/** Only a team's channels have threads. */
export function isChannel(id: string): boolean {
  return /@thread\.(?:tacv2|skype)$/.test(id);
}

export function parseUserId(entry: string): string | undefined {
  return USER.exec(entry.trim())?.[1]?.toLowerCase();
}

export function parseAddress(to: string, threadId?: string): Address | undefined {
  if (threadId !== undefined && !/^\d+$/.test(threadId)) return undefined;
  const user = parseUserId(to);
  if (user) return { type: "user", id: user };

  // People copy a channel's id out of its link, where it is percent-encoded.
  const [, id, ownThread] = CONVERSATION.exec(percentDecode(to.trim())) ?? [];
  if (!id || (ownThread && threadId && ownThread !== threadId)) return undefined;
  const thread = ownThread ?? threadId;
  return { type: "conversation", id, ...(thread && isChannel(id) && { threadId: thread }) };
}

export function conversationOf(id: string, threadId?: string): Conversation {
  return { id, ...(threadId && { threadId }), direct: id.startsWith("a:") };
}

/** On the wire a thread is a conversation of its own: the channel's id, then that of the thread's first post. */
export function encodeConversation(id: string, threadId?: string): string {
  return threadId ? `${id}${THREAD}${threadId}` : id;
}

/** A message's conversation. Teams puts a channel's post in the thread that it starts, but we count it as in the channel. */
export function decodeConversation(wireId: string, messageId?: string): Conversation {
  const [id = wireId, threadId] = wireId.split(THREAD);
  return conversationOf(id, threadId === messageId ? undefined : threadId);
}
