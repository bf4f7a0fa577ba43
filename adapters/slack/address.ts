import type { Address, Conversation } from "../../src/channel/index.ts";

// Ids are upper case. A lower-case one must have a digit as its second character, so that "walter" is not taken for one.
const ID = /^(?:[A-Z][A-Z0-9]+|[a-z]\d[a-z0-9]*)$/;
const MESSAGE_TS = /^\d+\.\d{6}$/;

function parseId(text: string, initials: string): string | undefined {
  const id = text.toUpperCase();
  return ID.test(text) && initials.includes(id.charAt(0)) ? id : undefined;
}

export function parseUserId(entry: string): string | undefined {
  return parseId(entry.replace(/^user:|^@|^<@(\w+)>$/i, "$1"), "UW");
}

export function parseAddress(to: string, threadId?: string): Address | undefined {
  if (threadId !== undefined && !MESSAGE_TS.test(threadId)) return undefined;
  const thread = threadId === undefined ? {} : { threadId };
  const user = parseUserId(to);
  if (user) return { type: "user", id: user, ...thread };
  const channel = parseId(to.replace(/^channel:/i, ""), "CDG");
  return channel ? { type: "conversation", id: channel, ...thread } : undefined;
}

export function conversationOf(channel: string, threadId?: string): Conversation {
  return { id: channel, direct: channel.startsWith("D"), ...(threadId === undefined ? {} : { threadId }) };
}
