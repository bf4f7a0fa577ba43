import type { Address, Choice, Conversation, MessageRef } from "../channel/index.ts";

/** A list's button. `subject` names the request or the agent that it acts on. */
export interface ListChoice extends Choice {
  subject: string;
}

/**
 * The message that stands in for the cards queued in one lane. It holds no request itself: a held card is a queued
 * delivery like any other, so losing a list strands nothing.
 */
export interface ChatList {
  lane: string;
  address: Address;
  conversation: Conversation;
  /** How many cards may be open in the chat before the rest are held. */
  window: number;
  /** The message that people see. Cards are held only while there is one. */
  message: { ref: MessageRef; key: string; choices: ListChoice[] } | null;
  /** A post that has begun. It is stored first, so that a retry sends the same key and the same choices. */
  posting: { key: string; choices: ListChoice[] } | null;
  /** When its latest message was posted. */
  postedAt?: number;
  /** When to post it anew. */
  postAt: number;
  /** How long the latest message is kept before that. */
  keptMs: number;
  /** Whether a message may ever have arrived. */
  wasSeen: boolean;
}

/** A list's message that is no longer wanted. With `isLast` it is edited to say so, and otherwise deleted. */
export interface OldList {
  ref: MessageRef;
  isLast: boolean;
}

/** What one agent has queued in a lane. */
export interface AgentQueue<Line> {
  count: number;
  /** Counting stopped at `count`. */
  hasMore: boolean;
  /** Nearest deadline first. Never empty. */
  first: Line[];
  /** The id of the delivery at the back. */
  lastId: string;
}
