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
  /** False for bots, webhooks and anonymous admins, whose answers are never accepted. */
  human: boolean;
}

interface UserEvent {
  /** The same whenever the platform repeats the event, so that it is handled only once. */
  id: string;
  sender: Sender;
  conversation: Conversation;
  /**
   * Sends a reply that only the sender sees. It is called at most once, before `Host.receive` resolves.
   * Leave it out where the platform has no such thing, and the reply is posted as a message.
   */
  reply?(reply: Reply): Promise<void>;
}

/** A new message or slash command. Edits, quotes and forwards are not reported. */
export interface TextEvent extends UserEvent {
  type: "text";
  /** Without a leading mention of this bot, and without its name after a command. */
  text: string;
  /** It began with a mention of this bot, so a command needs no prefix. */
  mentioned?: boolean;
  messageId?: string;
  /**
   * The id of the message that this one replies to. `text` holds none of that message, and is empty if the
   * platform withholds the reply's own text.
   */
  replyTo?: string;
}

export interface ButtonEvent extends UserEvent {
  type: "button";
  token: string;
  /** The card that holds the button. */
  message?: MessageRef;
  reason?: string;
}

export interface ReactionEvent extends UserEvent {
  type: "reaction";
  emoji: string;
  messageId: string;
}

/** The platform sent back one of this bot's posts, with its key. This finds a card whose `post` got no response. */
export interface PostedEvent {
  type: "posted";
  key: string;
  message: MessageRef;
}

/** Something that happened in a chat. An adapter only reports it: Countersign decides who may answer. */
export type ChatEvent = TextEvent | ButtonEvent | ReactionEvent | PostedEvent;
