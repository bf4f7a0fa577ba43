import type { Address } from "../../src/channel/index.ts";

const SERVER = String.raw`(?:[a-zA-Z\d.-]+|\[[\da-fA-F:.]+\])(?::\d{1,5})?`;
const USER = new RegExp(String.raw`^(?:user:)?(@[^:\s]+:${SERVER})$`);
// From room version 12 a room's id names no server.
const ROOM = new RegExp(String.raw`^(?:room:|channel:)?(![\w-]{43}|[!#][^:\s]+:${SERVER})$`);
const EVENT = /^\$\S+$/;

export function parseUserId(entry: string): string | undefined {
  return USER.exec(entry)?.[1];
}

export function parseAddress(to: string, threadId?: string): Address | undefined {
  if (threadId !== undefined && !EVENT.test(threadId)) return undefined;
  const user = parseUserId(to);
  const id = user ?? ROOM.exec(to)?.[1];
  if (!id) return undefined;
  return { type: user ? "user" : "conversation", id, ...(threadId && { threadId }) };
}

export function serverOf(userId: string): string {
  return userId.slice(userId.indexOf(":") + 1);
}

/** The servers that these user and room ids name, each once. */
export function serversOf(ids: readonly string[]): string[] {
  return [...new Set(ids.filter((id) => id.includes(":")).map(serverOf))];
}
