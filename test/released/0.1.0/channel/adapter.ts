import type { z } from "zod";
import type { ChannelError } from "./error.ts";
import type { ChatEvent, Conversation, MessageRef, Sender } from "./events.ts";
import type { Message } from "./message.ts";

/** A parsed `to`. It may still be an alias or a person; `Connection.resolve` finds the conversation. */
export interface Address {
  type: "user" | "conversation";
  id: string;
  threadId?: string;
}

/** At most `count` calls in any `perMs`. */
export interface Rate {
  count: number;
  perMs: number;
}

/** The platform's limits on posts, edits and deletions: for the whole account, and for each conversation. */
export interface Pacing {
  account: readonly Rate[];
  direct: readonly Rate[];
  group: readonly Rate[];
}

/**
 * Who may answer, as dotted keys of the account's config. The first key that is set and not empty wins.
 * `commands.ownerAllowFrom` stands for that list's entries on this platform.
 */
export interface ApproverRule {
  exec: readonly string[];
  plugin: readonly string[];
  /** Also, in the chat where the request began, while the account names no `execApprovals.approvers`. */
  origin?: readonly string[];
}

/** One platform. Keep its module light: import the SDK inside `open`, so that only configured ones load. */
export interface Adapter<Config = unknown> {
  /** Its key under `channels`. */
  readonly name: string;
  /** What people call it. */
  readonly title: string;
  /** A strict object of the account's own keys. `enabled`, `execApprovals` and `pacing` are added for you. */
  readonly config: z.ZodType<Config>;
  /** The keys that hold secrets. They arrive resolved, are never inherited, and are scrubbed from errors. */
  readonly credentials: readonly string[];
  readonly approvers: ApproverRule;
  /** What an unset `execApprovals.enabled` means. Leave it out if the platform has no `execApprovals`. */
  readonly nativeDelivery?: "auto" | "off";
  readonly pacing: Pacing;
  /** The prefixes that cards show for typed commands, best first. Both are always accepted. */
  readonly commandPrefixes: readonly ("/" | "!")[];
  /** Examples for error messages, such as `user:<id> or channel:<id>`. */
  readonly forms: { userId: string; address: string };
  /** Serves `Connection.webhook` at `POST /<name>/<account>/<webhookPath>`. */
  readonly webhookPath?: string;
  /** For `init`: how to make a bot and get its credentials, and the keys that a new account starts with. */
  readonly setup?: { steps: readonly string[]; keys?: Readonly<Record<string, unknown>> };

  /** The stable id in a list entry, which has lost any `<name>:` prefix. Undefined if it is not one. */
  parseUserId(entry: string): string | undefined;
  /** Undefined if `to` (which has lost any `<name>:` prefix) or the thread has no valid form. */
  parseAddress(to: string, threadId?: string): Address | undefined;
  /** Whether the platform takes this message whole, as a post and as an edit, once it is escaped. */
  fits(message: Message): boolean;
  /** Prepares one account, without using the network. */
  open(config: Config, host: Host): Promise<Connection>;
}

/**
 * One account's link to its platform. Each method fails with a `ChannelError`, and retries nothing.
 * Give every call a time-out: one that hangs holds up its chat.
 */
export interface Connection {
  /**
   * Takes events until the signal aborts, then resolves. After a rejection it is called again, with back-off.
   * Read stored state anew on each call: another replica may have held the account in between.
   */
  listen(session: Session): Promise<void>;
  /** Two addresses of one place give the same conversation. */
  resolve(address: Address): Promise<Conversation>;
  post(conversation: Conversation, message: Message, options: PostOptions): Promise<MessageRef>;
  /** Succeeds if the message already says this, or is gone. */
  update(ref: MessageRef, message: Message): Promise<void>;
  /** Succeeds if the message is already gone. */
  remove(ref: MessageRef): Promise<void>;

  /** Any replica may be called, so it must work without `listen`. */
  webhook?(request: WebhookRequest): Promise<WebhookResponse>;
  /** For `init` and `doctor`: checks credentials and scopes, and gives the bot's name. It takes no events. */
  identify?(): Promise<string>;
  /** For `doctor`: fails if a card could not arrive there. It posts nothing and takes no events. */
  reach?(address: Address): Promise<void>;
}

export interface Session {
  signal: AbortSignal;
  /** Connected. Nothing is posted before the first call. */
  ready(): void;
  /** Disconnected, while the SDK reconnects by itself. Call `ready` when it has. */
  interrupted(error: ChannelError): void;
}

export interface PostOptions {
  /** Up to 25 letters, digits and dashes, the same on every try: use it as the platform's idempotency key. */
  key: string;
  /** The id of a message in this conversation that the new one answers. */
  replyTo?: string;
}

export interface WebhookRequest {
  headers: Readonly<Record<string, string | string[] | undefined>>;
  body: Buffer;
}

export interface WebhookResponse {
  status: number;
  /** Sent as JSON. */
  body?: unknown;
}

/** Durable text under keys that belong to one account. A write has reached the disk when it resolves. */
export interface State {
  get(key: string): Promise<string | undefined>;
  set(key: string, value: string): Promise<void>;
  delete(key: string): Promise<void>;
}

export interface Log {
  debug(message: string): void;
  info(message: string): void;
  warn(message: string): void;
}

/** What Countersign gives an account. */
export interface Host {
  readonly accountId: string;
  readonly state: State;
  readonly log: Log;
  /**
   * Resolves once any answer in the event is stored: only then move a poll offset or sync token past it.
   * It rejects if the store is away. Acknowledge the platform in time without waiting for it.
   */
  receive(event: ChatEvent): Promise<void>;
  /** The open requests that this person may answer, nearest deadline first, for autocompletion. */
  pending(sender: Sender, conversation: Conversation): Promise<{ shortId: string; summary: string }[]>;
  /** Whether any of the account's approver lists names this person, as when deciding on an invitation. */
  knows(userId: string): boolean;
}
