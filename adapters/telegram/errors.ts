import { GrammyError, HttpError } from "grammy";
import { ChannelError } from "../../src/channel/index.ts";

const USE_SEPARATE_BOT = "give Countersign a bot of its own from @BotFather";

export function webhookSet(): ChannelError {
  return ChannelError.permanent(
    "webhook-set",
    "this bot has a webhook, so its updates go to another program",
    `${USE_SEPARATE_BOT} or, if nothing uses the webhook, call the Bot API's deleteWebhook`,
  );
}

/** The Bot API tells its refusals apart only by their wording. The first match wins. */
const REFUSALS: readonly { wording: RegExp; code: string; cause: string; mend: string }[] = [
  {
    wording: /^Logged out/,
    code: "logged-out",
    cause: "the bot was logged out of this Bot API server",
    mend: "set apiRoot to the server that the bot moved to, or wait 10 minutes to use Telegram's own again",
  },
  {
    wording: /other getUpdates/i,
    code: "second-poller",
    cause: "another program is taking this bot's updates",
    mend: `stop the other program, or ${USE_SEPARATE_BOT}`,
  },
  {
    wording: /can't initiate conversation|blocked by the user/i,
    code: "dm-closed",
    cause: "this person has not started the bot, or has blocked it",
    mend: "have them open the bot in Telegram and press Start, or Restart",
  },
  {
    wording: /user is deactivated|send messages to (bots|the bot)|USER_IS_BOT|USER_BOT_INVALID|USER_DELETED/i,
    code: "not-a-person",
    cause: "this id belongs to a bot or a deleted account",
    mend: "use the id that the bot gives in answer to /whoami",
  },
  {
    wording: /chat not found/i,
    code: "chat-not-found",
    cause: "the bot knows no such chat",
    mend: "check the id; a person must press Start in the bot's chat first, and a group must have the bot as a member",
  },
  {
    wording: /was kicked|not a member|chat was deleted|can't access the chat|CHANNEL_PRIVATE/i,
    code: "not-in-chat",
    cause: "the bot is not in this chat",
    mend: "add the bot to the group or channel",
  },
  {
    wording: /rights to send documents|CHAT_SEND_(DOCS|MEDIA)_FORBIDDEN/i,
    code: "no-file-rights",
    cause: "the bot may not send files in this chat",
    mend: "in the group's Permissions, turn on Files under Send Media, or make the bot an administrator",
  },
  {
    wording: /Request Entity Too Large|file is too big/i,
    code: "too-large",
    cause: "the Bot API server refused a file of this size",
    mend: "if apiRoot is set, let the server there take requests of 50 MB",
  },
  {
    wording: /(not enough|no|administrator) rights|no write access|CHAT_(\w+_FORBIDDEN|RESTRICTED|ADMIN_REQUIRED)/i,
    code: "no-rights",
    cause: "the bot may not write in this chat",
    mend: "let it send messages there; in a channel, make it an administrator",
  },
  {
    wording: /(thread|topic) (not found|identifier)|doesn't have (threads|topics)|TOPIC_(DELETED|CLOSED)/i,
    code: "topic-unavailable",
    cause: "this topic is closed or does not exist",
    mend: "reopen the topic, or correct its number",
  },
  {
    wording: /upgraded to a supergroup/i,
    code: "chat-upgraded",
    cause: "the group became a supergroup, and the bot cannot change its earlier messages",
    mend: "delete the old card by hand; new cards follow the group",
  },
  {
    wording: /message can't be deleted/i,
    code: "too-old",
    cause: "a bot cannot delete a message after 48 hours",
    mend: "delete the card by hand",
  },
];

/** Throws an SDK error again as a `ChannelError`, and any other as it is. */
export function rethrow(error: unknown): never {
  if (error instanceof GrammyError) throw refusal(error);
  if (!(error instanceof HttpError)) throw error;
  if (error.error instanceof ChannelError) throw error.error;
  // The inner error's message quotes the URL, which holds the token.
  const { cause, code, type, name } = error.error as Error & {
    cause?: { code?: string };
    code?: string;
    type?: string;
  };
  const reason = cause?.code ?? code ?? type ?? (name === "SyntaxError" ? "invalid-json" : "timed out");
  throw ChannelError.transient(`no usable reply from Telegram (${reason})`);
}

/** A `catch` handler that treats a refusal with this wording as success. */
export function ignoreRefusal(wording: RegExp): (error: unknown) => void {
  return (error) => {
    if (!(error instanceof GrammyError && wording.test(error.description))) rethrow(error);
  };
}

/** The supergroup that the chat has become, if that is why the call failed. */
export function upgradedTo(error: unknown): number | undefined {
  return error instanceof GrammyError ? error.parameters.migrate_to_chat_id : undefined;
}

function refusal({ error_code: status, description, parameters }: GrammyError): ChannelError {
  if (status === 429) return ChannelError.rateLimited((parameters.retry_after ?? 1) * 1000);
  // The token is part of the path, so a malformed one is a 404.
  if (status === 401 || status === 404) {
    return ChannelError.permanent(
      "bad-token",
      `Telegram does not accept the bot token (${status})`,
      "set botToken to the whole token that @BotFather shows under /mybots, and check apiRoot if it is set",
    );
  }
  if (status === 409 && /webhook/i.test(description)) return webhookSet();

  const known = REFUSALS.find(({ wording }) => wording.test(description));
  if (known) return ChannelError.permanent(known.code, known.cause, known.mend);
  const cause = `Telegram answered ${status}: ${description}`;
  return status === 400 || status === 403
    ? ChannelError.permanent("refused", cause, "check the chat's id and the bot's rights there")
    : ChannelError.transient(cause);
}
