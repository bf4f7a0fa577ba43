import type { z } from "zod";
import type { ChannelError } from "./error.ts";
import type { ChatEvent, Conversation, MessageRef, Sender } from "./events.ts";
import type { Message, TextFile } from "./message.ts";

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

/** The calls of a `Connection` that are paced. */
export type Method = "post" | "update" | "remove";

/** The platform's limits on posts, edits and deletions: for the whole account, and for each conversation. */
export interface Pacing {
  account: readonly Rate[];
  direct: readonly Rate[];
  group: readonly Rate[];
  /** Further limits for the whole account, each of which counts one method alone. */
  methods?: Partial<Record<Method, readonly Rate[]>>;
}

/**
 * Who may answer, as dotted keys of the account's config. The first key that is set and not empty wins.
 * The key `commands.ownerAllowFrom` means the entries of that global list that belong to this platform.
 */
export interface ApproverRule {
  exec: readonly string[];
  plugin: readonly string[];
  /** Who else may answer in the chat where the request began. Used only if `execApprovals.approvers` is empty. */
  origin?: readonly string[];
}

/** What a platform can do beyond the basics. For each that is left out, Countersign uses text and typed commands. */
export interface Capabilities {
  /**
   * Shows `Message.choices`: up to `count` on one message, with labels of up to `labelLength` UTF-16 units.
   * A platform without buttons can number them and offer the first `count` of `CHOICE_REACTIONS`. It declares
   * `numbered`, and no edit then changes what a number means.
   */
  choices?: { count: number; labelLength: number; numbered?: boolean };
  /**
   * A message is a push notification, which is read alone and which nobody can type an answer to. So a card offers
   * Allow only if it holds the whole request, and prints no command. `buttons`, which is at least 3, counts its actions
   * and choices together.
   */
  notifications?: { buttons: number };
  /** Implements `Connection.upload`, for files of up to `maxBytes` in UTF-8. */
  files?: { maxBytes: number };
  /** Shows `Message.headline`. */
  headline?: boolean;
  /** Sets `TextEvent.replyTo`, so that a card can say "reply to this". */
  replies?: boolean;
  /**
   * False if a posted message cannot be changed. `Connection.update` is then never called: a card stays as it was
   * posted, and one short message gives its outcome.
   */
  edits?: boolean;
}

/** A new secret id, and how its owner comes to receive what is sent there. */
export interface Invitation {
  secret: string;
  /** Shown as a QR code. */
  link: string;
  steps: readonly string[];
}

/**
 * For a platform where whoever knows a person's id can answer as that person. An id is then also that person's
 * address, and there is no other kind. Only `parseUserId` and `check` are given an id itself. Everywhere else, in
 * addresses, conversations and events too, a stand-in takes its place, and `Host.reveal` gives the id back.
 */
export interface SecretIds<Config = unknown> {
  /** Why this account must not use the id, and how to fix that. It must not quote the id. */
  check(id: string, config: Config): string | undefined;
  /** For `init`, in place of the one-time code. */
  invite(config: Config): Invitation;
}

/** One platform. Keep its module light: import the SDK inside `open`, so that only configured ones load. */
export interface Adapter<Config = unknown> {
  /** Its key under `channels`. */
  readonly name: string;
  /** The name shown to people, such as `Microsoft Teams`. */
  readonly title: string;
  /** A strict object of the account's own keys. `enabled`, `execApprovals` and `pacing` are added for you. */
  readonly config: z.ZodType<Config>;
  /**
   * The keys that hold secrets. Secret references in them are resolved for you, and their values are removed from
   * errors. An account does not inherit them from the platform's config.
   */
  readonly credentials: readonly string[];
  /** The credential that tells one bot from another, which two accounts may not share. Default: all together. */
  readonly botCredential?: string;
  readonly secretIds?: SecretIds<Config>;
  readonly approvers: ApproverRule;
  /** What an unset `execApprovals.enabled` means. Leave it out if the platform has no `execApprovals`. */
  readonly nativeDelivery?: "auto" | "off";
  readonly pacing: Pacing;
  readonly capabilities?: Capabilities;
  /** The prefixes for typed commands, best first. A card shows the first, and a notice all. Both are always accepted. */
  readonly commandPrefixes: readonly ("/" | "!")[];
  /** Examples for error messages, such as `user:<id> or channel:<id>`. */
  readonly forms: { userId: string; address: string };
  /** Each bot has its own ids for people and chats, so `init` copies none from the config of OpenClaw's bot. */
  readonly idsPerBot?: boolean;
  /** Serves `Connection.webhook` at `POST /<name>/<account>/<webhookPath>`. */
  readonly webhookPath?: string;
  /** For `init`: how to make a bot and get its credentials, and the keys that a new account starts with. */
  readonly setup?: { steps: readonly string[]; keys?: Readonly<Record<string, unknown>> };

  /** The stable user id in an approver list's entry, or undefined if it has none. Any `<name>:` is already removed. */
  parseUserId(entry: string): string | undefined;
  /** Undefined if `to` or the thread id is not valid. Any `<name>:` prefix is already removed from `to`. */
  parseAddress(to: string, threadId?: string): Address | undefined;
  /** Whether this message, once escaped, is within the platform's limits for a post and for an edit. */
  fits(message: Message): boolean;
  /** Prepares one account, without using the network. */
  open(config: Config, host: Host): Promise<Connection>;
}

/**
 * One account's connection to its platform. Each method fails with a `ChannelError`, and retries nothing.
 * Give every call a time-out: one that hangs holds up its chat.
 */
export interface Connection {
  /**
   * Receives events until the signal aborts, then resolves. After a rejection it is called again, with back-off.
   * Read stored state anew on each call: another replica may have listened for this account since the last one.
   */
  listen(session: Session): Promise<void>;
  /** Finds the conversation for an address. Different addresses for the same chat must give the same result. */
  resolve(address: Address): Promise<Conversation>;
  post(conversation: Conversation, message: Message, options: PostOptions): Promise<MessageRef>;
  /** Succeeds if the message already says this, or is gone. With `edits: false` it is never called, and may reject. */
  update(ref: MessageRef, message: Message): Promise<void>;
  /** Succeeds if the message is already gone. */
  remove(ref: MessageRef): Promise<void>;

  /** Posts a file as a message of its own, which `remove` can delete. It is paced as a post. */
  upload?(conversation: Conversation, file: TextFile, options: PostOptions): Promise<MessageRef>;

  /** Handles a request from the platform. Any replica may get one, so this must work without `listen`. */
  webhook?(request: WebhookRequest): Promise<WebhookResponse>;
  /** For `init` and `doctor`: checks credentials and scopes, and gives the bot's name. It must not consume events. */
  identify?(): Promise<string>;
  /** For `doctor`, after `identify`: problems that leave the account working, but not for everyone. */
  warnings?(): Promise<ChannelError[]>;
  /** For `doctor`: fails if a card could not arrive there. It must not post, or consume events. */
  reach?(address: Address): Promise<void>;
}

export interface Session {
  signal: AbortSignal;
  /** Call this once connected. Nothing is posted before the first call. */
  ready(): void;
  /** Call this if the connection drops and the SDK is reconnecting by itself. Call `ready` again when it is back. */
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

/** A key-value store for one account. A write has reached the disk when it resolves. */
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

/** A chat command, for a platform's own command menu. */
export interface CommandInfo {
  /** Lower-case letters, with no prefix. */
  name: string;
  /** At most 100 characters. */
  description: string;
  /** What follows the name, such as `ID [reason]`. Unset if nothing does. */
  usage?: string;
}

/** What Countersign gives an account. */
export interface Host {
  readonly accountId: string;
  readonly state: State;
  readonly log: Log;
  /** Register these if the platform has a command menu, and report their use as text events. */
  readonly commands?: readonly CommandInfo[];
  /**
   * Resolves once any answer in the event is stored: only then move a poll offset or sync token past it.
   * It rejects if the store is unavailable. If the platform needs a quick acknowledgement, use `waitAtMost`.
   */
  receive(event: ChatEvent): Promise<void>;
  /** The open requests that this person may answer, nearest deadline first, for autocompletion. */
  pending(sender: Sender, conversation: Conversation): Promise<{ shortId: string; summary: string }[]>;
  /** Whether any of the account's approver lists names this person. Use it to decide whether to accept an invitation. */
  knows(userId: string): boolean;
  /** With `secretIds`: the id behind a stand-in, while the config names it as this account's approver or target. */
  reveal?(standIn: string): string | undefined;
}
