import { ChannelError } from "../../src/channel/index.ts";

/** QQ's refusal of a call. Its `code` is stable, and its words are not. */
export class Refusal extends Error {
  readonly status: number;
  readonly code: number;
  readonly retryAfterMs: number | undefined;

  constructor(status: number, code: number, words: string, retryAfterMs?: number) {
    super(`QQ answered ${code || status}${words && ` (${words})`}`);
    this.status = status;
    this.code = code;
    this.retryAfterMs = retryAfterMs;
  }
}

/** The groups of QQ's error codes that are handled alike. */
const CODES = {
  badCredentials: [10_004, 100_007, 100_016],
  tooFast: [100_001],
  tryAgain: [11_242, 11_252, 40_054_006, 50_055_001, 50_055_002],
  /** The message or event that a post answers is too old, or has had all its answers. */
  staleAnchor: [304_103, 40_034_005, 40_034_024, 40_034_025, 40_034_026, 40_034_027, 40_034_128, 40_054_005],
  unprompted: [40_034_105, 40_054_013],
  quota: [22_009, 40_034_100],
  notInChat: [40_034_101, 40_054_003, 40_054_004],
  muted: [40_054_002],
  link: [304_003, 40_054_010],
  noMarkdown: [50_056, 304_036, 304_037, 40_034_127],
  content: [40_034_006],
};

export const refusedFor = (error: unknown, reason: keyof typeof CODES): error is Refusal =>
  error instanceof Refusal && CODES[reason].includes(error.code);

const ALLOW_UNPROMPTED =
  "in QQ, open the bot's settings and turn on 允许主动发送; in a group, its owner turns on 机器人主动在群聊内发言. " +
  "Until then, a card arrives only shortly after someone writes to the bot there";

/** For each reason that someone must act on: our code, the cause, and how to fix it. */
const PERMANENT: Partial<Record<keyof typeof CODES, [code: string, cause: string, mend: string]>> = {
  badCredentials: [
    "bad-token",
    "QQ refused the bot's credentials",
    "copy the AppID and the AppSecret from q.qq.com into appId and clientSecret",
  ],
  unprompted: ["unprompted-refused", "QQ refuses a message here that answers nothing recent", ALLOW_UNPROMPTED],
  quota: [
    "quota-used",
    "the bot has used up QQ's quota of messages that answer nothing recent",
    "write to the bot, which may then answer, or wait for the quota to renew",
  ],
  notInChat: [
    "not-in-chat",
    "the bot is not in that group, or that person has not added it",
    "add the bot there, and send it /whoami: an OpenID from another bot does not work",
  ],
  muted: ["muted", "the bot is muted in that group", "ask an admin of the group to unmute it"],
  link: [
    "link-refused",
    "QQ refuses a web address in the request's text",
    "list its domain in the bot's message URL settings at q.qq.com, or answer in the console",
  ],
  noMarkdown: ["no-markdown", "this bot may not send Markdown or buttons", "ask for both at q.qq.com"],
  content: ["content-refused", "QQ's content filter refused the message", "answer this request in the console"],
};

const DEFAULT_RETRY_MS = 5000;

export function toChannelError(error: unknown): ChannelError {
  if (error instanceof ChannelError) return error;
  if (!(error instanceof Refusal)) {
    const { name, cause } = error as Error & { cause?: NodeJS.ErrnoException };
    return ChannelError.transient(`QQ did not answer (${cause?.code ?? name})`);
  }
  const { status, message, retryAfterMs = DEFAULT_RETRY_MS } = error;
  for (const [reason, [code, cause, mend]] of Object.entries(PERMANENT)) {
    if (CODES[reason as keyof typeof CODES].includes(error.code))
      return ChannelError.permanent(code, `${cause}: ${message}`, mend);
  }
  if (status === 429 || CODES.tooFast.includes(error.code)) return ChannelError.rateLimited(retryAfterMs, "account");
  if (status >= 500 || CODES.tryAgain.includes(error.code)) return ChannelError.transient(message);
  const mend =
    status === 401 || status === 403
      ? "at q.qq.com, check the bot's permissions, and that its IP allowlist has this server's address"
      : "check the OpenID by sending this bot /whoami, and look the code up at bot.q.qq.com/wiki";
  return ChannelError.permanent("refused", message, mend);
}

/** Why the gateway closed a socket. */
export function closeError(code: number): ChannelError {
  const permanent = (name: string, cause: string, mend: string): ChannelError =>
    ChannelError.permanent(name, `${cause} (close code ${code})`, mend);
  switch (code) {
    case 4008:
      return ChannelError.rateLimited(60_000, "account");
    case 4013:
    case 4014:
      return permanent(
        "missing-intent",
        "this bot may not receive chat messages or button presses",
        "at q.qq.com, enable it for direct chats and groups",
      );
    case 4914:
      return permanent(
        "sandbox-only",
        "the bot is not published, so it may connect only to QQ's sandbox",
        "publish it at q.qq.com, or set apiRoot to https://sandbox.api.sgroup.qq.com",
      );
    case 4915:
      return permanent("banned", "QQ has banned this bot", "appeal at q.qq.com");
    default:
      return ChannelError.transient(`the connection to QQ's gateway ended (close code ${code})`);
  }
}
