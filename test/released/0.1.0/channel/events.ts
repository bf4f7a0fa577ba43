import type { Reply } from "./message.ts";

/** A place where messages go, as the platform itself names it in events. */
export interface Conversation {
  id: string;
  threadId?: string;
  /** Between this bot and one person. */
  direct: boolean;
}

export interface MessageRef {
  conversation: Conversation;
  id: string;
}

export interface Sender {
  /** The stable id, in the form that `Adapter.parseUserId` gives. */
  id: string;
  name?: string;
  /** False for bots, webhooks and anonymous admins, who never count. */
  human: boolean;
}

interface Deed {
  /** The same whenever the platform repeats the event, so that it counts once. */
  id: string;
  sender: Sender;
  conversation: Conversation;
  /**
   * Answers so that only the sender sees it. It is called at most once, before `Host.receive` resolves.
   * Leave it out where the platform has no such thing, and the reply is posted as a message.
   */
  reply?(reply: Reply): Promise<void>;
}

/** A new message or slash command. Edits, quotes and forwards are not reported. */
export interface TextEvent extends Deed {
  type: "text";
  /** Without a leading mention of this bot, and without its name after a command. */
  text: string;
  /** It began with a mention of this bot, so a command needs no prefix. */
  mentioned?: boolean;
  messageId?: string;
}

export interface ButtonEvent extends Deed {
  type: "button";
  token: string;
  /** The card that holds the button. */
  message?: MessageRef;
  reason?: string;
}

export interface ReactionEvent extends Deed {
  type: "reaction";
  emoji: string;
  messageId: string;
}

/** The platform echoed one of this bot's posts with its key. That identifies a card whose reply was lost. */
export interface PostedEvent {
  type: "posted";
  key: string;
  message: MessageRef;
}

/** Who did what. An adapter reports it and judges nothing. */
export type ChatEvent = TextEvent | ButtonEvent | ReactionEvent | PostedEvent;
