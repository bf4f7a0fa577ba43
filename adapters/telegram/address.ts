import type { Address, Conversation } from "../../src/channel/index.ts";

const USER = /^(?:user:)?([1-9]\d{0,15})$/;
const GROUP = /^(?:group:)?(-[1-9]\d{0,15}|@[a-z]\w{3,31})$/i;
const TOPIC = /^[1-9]\d{0,9}$/;
/** Messages in a forum's General topic carry no thread id, and Telegram refuses a post with this thread id. */
const GENERAL_TOPIC = "1";

export function parseUserId(entry: string): string | undefined {
  return USER.exec(entry)?.[1];
}

export function parseAddress(to: string, threadId?: string): Address | undefined {
  const [chat = "", ...inline] = to.split(":topic:");
  const topic = inline[0] ?? threadId;
  if (inline.length > 1 || (threadId !== undefined && threadId !== topic)) return undefined;
  if (topic !== undefined && !TOPIC.test(topic)) return undefined;

  const user = parseUserId(chat);
  const id = user ?? GROUP.exec(chat)?.[1]?.toLowerCase();
  return id === undefined ? undefined : { type: user ? "user" : "conversation", id, ...thread(topic) };
}

/** A private chat's id is the user's id. Every other chat has a negative id. */
export function conversationAt(chatId: number | string, topic?: number | string): Conversation {
  return { id: String(chatId), ...thread(topic?.toString()), direct: Number(chatId) > 0 };
}

function thread(topic: string | undefined): { threadId?: string } {
  return topic === undefined || topic === GENERAL_TOPIC ? {} : { threadId: topic };
}
