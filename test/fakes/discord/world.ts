import { randomBytes } from "node:crypto";

export const CHANNEL = { text: 0, dm: 1, thread: 11, forum: 15 };

export interface Bot {
  id: string;
  applicationId: string;
  name: string;
  token: string;
  revoked: boolean;
  commands: Map<string, { name: string; options?: CommandOption[] }>;
  /** Called for each command that is registered. It may return the error code with which to refuse it. */
  onRegister?(name: string): number | undefined;
  /** When it logged in. A resume is not a login. */
  logins: number[];
  loginLimit: { total: number; remaining: number; reset_after: number };
  interactionsUrl: string | null;
}

export interface CommandOption {
  name: string;
  required?: boolean;
  autocomplete?: boolean;
  choices?: { value: string }[];
}

export interface Person {
  id: string;
  name: string;
  bot: boolean;
  privateReplies: Map<string, string>;
}

export interface Button {
  style: number;
  label: string;
  custom_id: string;
}

export interface StoredMessage {
  id: string;
  bot: Bot;
  channel: Channel;
  content: string;
  rows: Button[][];
  file?: { name: string; text: string };
  /** Every button it has had, as on a phone that has not seen the edit yet. */
  pastButtons: Button[];
  pings: string[];
  replyTo?: string;
}

export interface Channel {
  id: string;
  type: number;
  parentId?: string;
  /** The two sides of a DM. */
  members?: string[];
  archived?: boolean;
  locked?: boolean;
  /** The JSON error code with which every post is refused. */
  refusal?: number;
  /** The bot lacks Attach Files. */
  filesForbidden?: boolean;
  messages: Map<string, StoredMessage>;
}

const REFUSALS = {
  0: [401, "401: Unauthorized"],
  429: [429, "You are being rate limited."],
  10003: [404, "Unknown Channel"],
  10008: [404, "Unknown Message"],
  10013: [404, "Unknown User"],
  10015: [404, "Unknown Webhook"],
  10062: [404, "Unknown interaction"],
  20016: [400, "This action cannot be performed due to slowmode rate limit"],
  20028: [400, "The write action you are performing on the channel has hit the write rate limit"],
  30032: [400, "Maximum number of application commands reached"],
  30046: [400, "Maximum number of edits to messages older than 1 hour reached. Try again later"],
  40003: [400, "You are opening direct messages too fast"],
  40004: [403, "Send messages has been temporarily disabled"],
  40005: [413, "Request entity too large"],
  40006: [403, "This feature has been temporarily disabled server-side"],
  40058: [400, "Cannot send a message in a forum channel"],
  40060: [400, "Interaction has already been acknowledged."],
  50001: [403, "Missing Access"],
  50005: [403, "Cannot edit a message authored by another user"],
  50006: [400, "Cannot send an empty message"],
  50007: [403, "Cannot send messages to this user"],
  50008: [400, "Cannot send messages in a non-text channel"],
  50013: [403, "Missing Permissions"],
  50035: [400, "Invalid Form Body"],
  50083: [400, "Thread is archived"],
  50278: [403, "Cannot send messages to this user due to having no mutual guilds"],
  130000: [400, "API resource is currently overloaded. Try again a little later"],
  160005: [403, "Thread is locked"],
  200000: [400, "Message was blocked by automatic moderation"],
};

export class Refusal extends Error {
  readonly status: number;
  readonly code: number;

  constructor(code: number) {
    super(REFUSALS[code][1]);
    this.status = REFUSALS[code][0];
    this.code = code;
  }
}

/** Everything that the fake Discord knows. */
export class World {
  readonly bots = new Map<string, Bot>();
  readonly people = new Map<string, Person>();
  readonly channels = new Map<string, Channel>();
  /** Deleted ones too, since a stale screen can still press them. */
  readonly messages = new Map<string, StoredMessage>();
  readonly violations: string[] = [];
  readonly #dms = new Map<string, Channel>();
  #lastId = (BigInt(Date.now()) - 1_420_070_400_000n) << 22n;
  readonly guildId = this.nextId();

  nextId(): string {
    return String(++this.#lastId);
  }

  addBot(): Bot {
    const id = this.nextId();
    const bot = {
      id,
      applicationId: this.nextId(),
      name: `countersign${this.bots.size + 1}`,
      token: `${btoa(id).replaceAll("=", "")}.fake.${randomBytes(20).toString("base64url")}`,
      revoked: false,
      commands: new Map(),
      logins: [],
      loginLimit: { total: 1000, remaining: 1000, reset_after: 86_400_000 },
      interactionsUrl: null,
    };
    this.bots.set(id, bot);
    return bot;
  }

  botWithToken(token: string): Bot | undefined {
    const bot = this.bots.get(Buffer.from(token.split(".")[0], "base64").toString());
    return bot?.token === token && !bot.revoked ? bot : undefined;
  }

  addChannel(fields: Partial<Channel> & { type: number }): Channel {
    const channel = { id: this.nextId(), messages: new Map(), ...fields };
    this.channels.set(channel.id, channel);
    return channel;
  }

  dm(botId: string, personId: string): Channel {
    const key = `${botId}:${personId}`;
    if (!this.#dms.has(key)) this.#dms.set(key, this.addChannel({ type: CHANNEL.dm, members: [botId, personId] }));
    return this.#dms.get(key);
  }

  /** Refuses a body that breaks a documented limit, and remembers it. */
  check(schema, body: unknown) {
    const result = schema.safeParse(body);
    if (result.success) return result.data;
    this.violations.push(result.error.issues.map(({ path, message }) => `${path.join(".")}: ${message}`).join("; "));
    throw new Refusal(50035);
  }

  wireChannel({ id, type, parentId, archived = false, locked = false }: Channel) {
    if (type === CHANNEL.dm) return { id, type };
    const thread = type === CHANNEL.thread ? { thread_metadata: { archived, locked } } : {};
    return { id, type, guild_id: this.guildId, parent_id: parentId ?? null, ...thread };
  }
}
