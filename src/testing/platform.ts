import type { Adapter, Decision, TextFile } from "../channel/index.ts";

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
  /** With `choices`: the labels of its further buttons, or of its numbered reactions, in order. */
  choices?: string[];
  /** With `headline`: the text that a phone's notification shows, before the phone shortens it. */
  notification?: string;
  /** With `headline`, where the platform has a way to show it: whether the message is marked as a warning. */
  grave?: boolean;
  /** Where the platform colours code: the language of each block that names one. */
  languages?: string[];
  /** With `files`: the file that this message carries, as a reader who opens it gets it. */
  file?: TextFile;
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
 * A member that names a capability is needed only if the adapter declares it.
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
  /** Where a bot registers its own command menu: the names in it, with no prefix. */
  menu?(bot: FakeBot): string[];

  /** Presses the button, or adds the reaction, that this message offers or once offered. */
  press(person: FakePerson, message: SeenMessage, decision: Decision): Promise<void>;
  /** With `choices`: presses the button, or adds the reaction, for `message.choices[index]` as it was when seen. */
  choose?(person: FakePerson, message: SeenMessage, index: number): Promise<void>;
  /** With `replies`: sends text as a reply to a bot's message, in the way that the platform's apps do. */
  reply?(person: FakePerson, message: SeenMessage, text: string): Promise<void>;
  /** Sends a command such as `/approve ID deny` to the bot, in the way that works in this chat. */
  type(person: FakePerson, bot: FakeBot, chat: FakeChat, text: string): Promise<void>;
  /** Delivers the last event again, as a platform does when it has missed an acknowledgement. */
  replay(): Promise<void>;

  /** Makes the next `times` posts, uploads, edits or deletions fail. Zero ends an earlier fault. */
  fail(fault: FakeFault, times: number): void;
  /** From now on, answers this bot's credentials as it would wrong ones. */
  revoke(bot: FakeBot): void;
  dropConnections(): void;
  /** Each call that broke a documented limit or the protocol, or came before a `Retry-After` had passed. */
  violations(): string[];
  close(): Promise<void>;
}
