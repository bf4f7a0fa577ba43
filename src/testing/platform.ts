import type { Adapter, Decision } from "../channel/index.ts";

export interface FakeBot {
  /** Its user id on the platform. */
  id: string;
  /** The account keys that connect to the fake as this bot, credentials included. */
  config: Record<string, unknown>;
}

export interface FakePerson {
  /** The person's id, in the form that an approver list uses. */
  id: string;
  name: string;
}

/** A chat, or a thread in one, as a target or an origin names it. */
export interface FakeChat {
  to: string;
  threadId?: string;
}

/** A bot's message as a reader sees it now, after any edits. */
export interface SeenMessage {
  id: string;
  botId: string;
  /** With markup applied and escapes undone. */
  text: string;
  /** What its buttons, or the bot's own reactions on it, offer. */
  offers: Decision[];
  /** Each mention, link or preview that took effect. */
  effects: string[];
}

export type FakeFault =
  /** A 429 that asks for one second. */
  | "rate-limit"
  | "server-error"
  /** The call takes effect, and the connection closes before the reply. */
  | "lost-reply"
  /** A permanent refusal by the platform, such as "not in this channel". */
  | "refusal";

/**
 * A loopback server that speaks a platform's wire protocol and refuses what the platform refuses,
 * with the methods that the contract suite needs. An action resolves once the platform has accepted it.
 */
export interface FakePlatform {
  readonly adapter: Adapter;
  /** Whether a repeated post with one key leaves one message. */
  readonly idempotent: boolean;

  addBot(): FakeBot;
  /** Someone whom every bot may message. With `human: false`, another bot. */
  addPerson(options?: { human?: boolean }): FakePerson;
  /** A group that every bot and person is in, including those added later. */
  addGroup(): FakeChat;
  addThread(group: FakeChat): FakeChat;
  directChat(bot: FakeBot, person: FakePerson): FakeChat;
  /** For platforms that send webhooks: tells the fake where this bot's webhook is now served. */
  setWebhook?(bot: FakeBot, url: string): void;

  /** The bots' messages in exactly this chat or thread, oldest first, without deleted ones. */
  messages(chat: FakeChat): SeenMessage[];
  /** The toasts and ephemeral messages that only this person saw. */
  privateReplies(person: FakePerson): string[];

  /** Presses the button, or adds the reaction, that this message offers or once offered. */
  press(person: FakePerson, message: SeenMessage, decision: Decision): Promise<void>;
  /** Sends a command such as `/approve ID deny` to the bot, in the way that works in this chat. */
  type(person: FakePerson, bot: FakeBot, chat: FakeChat, text: string): Promise<void>;
  /** Delivers the last event again, as a platform does when it has missed an acknowledgement. */
  replay(): Promise<void>;

  /** Makes the next `times` posts, edits or deletions fail. Zero ends an earlier fault. */
  fail(fault: FakeFault, times: number): void;
  /** From now on, answers this bot's credentials as it would wrong ones. */
  revoke(bot: FakeBot): void;
  dropConnections(): void;
  /** Each call that broke a documented limit or the protocol, or came before a `Retry-After` had passed. */
  violations(): string[];
  close(): Promise<void>;
}
