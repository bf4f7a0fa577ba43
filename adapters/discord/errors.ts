import {
  GatewayCloseCodes as Close,
  RESTJSONErrorCodes as Code,
  DiscordAPIError,
  DiscordjsErrorCodes,
  HTTPError,
  RateLimitError,
} from "discord.js";
import { ChannelError } from "../../src/channel/index.ts";

type Failure = readonly [code: string, cause: string, mend: string];

const BAD_TOKEN: Failure = [
  "bad-token",
  "Discord refused the bot's token",
  "Reset the token on the Bot page of the Developer Portal, and set `token` to the new one.",
];
const DM_CLOSED: Failure = [
  "dm-closed",
  "this person takes no direct messages from the bot",
  "They must share a server with the bot, allow Direct Messages in its Privacy Settings, and not block the bot.",
];
const MISSING_PERMISSION: Failure = [
  "missing-permission",
  "the bot lacks a permission in this channel",
  "Give it View Channel, Send Messages, Send Messages in Threads and Read Message History there.",
];
const TOO_LARGE: Failure = [
  "too-large",
  "Discord refused a file of this size",
  "If `apiRoot` is set, let the server there take files of 10 MiB.",
];
const UNKNOWN_USER: Failure = [
  "unknown-user",
  "Discord knows no person with this id",
  "Have them run /whoami, and use the id that it shows.",
];

const NOT_TEXT_CHANNEL: Failure = [
  "not-text-channel",
  "this is a forum or a category, which takes no messages",
  "Name a text channel, or give a forum post's id as `threadId`.",
];

/** Errors that are worth retrying, although they come with a 4xx status. */
const TEMPORARY: readonly Code[] = [
  Code.ActionCannotBePerformedDueToSlowmodeRateLimit,
  Code.AnnouncementEditLimitExceeded,
  Code.ChannelWriteRateLimit,
  Code.ServerWriteRateLimit,
  Code.MaximumDailyApplicationCommandCreatesReached,
  Code.MaximumNumberOfEditsToMessagesOlderThanOneHourReached,
  Code.OpeningDirectMessagesTooFast,
  Code.SendMessagesHasBeenTemporarilyDisabled,
  Code.FeatureTemporarilyDisabledServerSide,
  Code.ServiceResourceIsBeingRateLimited,
  Code.ApplicationNotYetAvailable,
  Code.APIResourceOverloaded,
];

const REFUSALS: Readonly<Record<number | string, Failure>> = {
  [Code.UnknownChannel]: [
    "unknown-channel",
    "Discord knows no channel or thread with this id",
    "Turn on Developer Mode, and use Copy Channel ID. A person is `user:<id>`.",
  ],
  [Code.UnknownUser]: UNKNOWN_USER,
  [Code.InvalidRecipients]: UNKNOWN_USER,
  [Code.MissingAccess]: [
    "not-in-channel",
    "the bot cannot see this channel",
    "Invite the bot to the server and give it View Channel there. Add it to a private thread by mentioning it.",
  ],
  [Code.MissingPermissions]: MISSING_PERMISSION,
  [Code.CannotReplyWithoutPermissionToReadMessageHistory]: MISSING_PERMISSION,
  [Code.CannotSendMessagesToThisUser]: DM_CLOSED,
  [Code.CannotSendMessagesToThisUserDueToHavingNoMutualGuilds]: DM_CLOSED,
  [Code.CannotSendMessagesInNonTextChannel]: NOT_TEXT_CHANNEL,
  [Code.CannotSendAMessageInAForumChannel]: NOT_TEXT_CHANNEL,
  [Code.RequestEntityTooLarge]: TOO_LARGE,
  [Code.FileUploadedExceedsMaximumSize]: TOO_LARGE,
  400001: [
    "uploads-limited",
    "Discord has limited file uploads in this server",
    "Send cards to a DM or to another server, or read the request in the console.",
  ],
  [Code.ThreadLocked]: ["thread-locked", "the thread is locked", "Unlock it, or give the bot Manage Threads."],
  [Code.MessageWasBlockedByAutomaticModeration]: [
    "filtered",
    "the server's moderation blocked the message",
    "Exempt the bot or the channel from the AutoMod rule, or send cards to a DM.",
  ],
  [Code.MessageBlockedByHarmfulLinksFilter]: [
    "filtered",
    "Discord blocked the message for a link in it",
    "Answer this request in the console, or with `countersign approvals resolve`.",
  ],
};

/** Keeps only Discord's message and code. The SDK's errors also contain URLs, and an interaction's URL is a secret. */
export function restError(error: unknown): ChannelError {
  if (error instanceof ChannelError) return error;
  if (error instanceof RateLimitError) {
    const waitMs = Math.ceil(Math.max(error.retryAfter, error.timeToReset));
    return ChannelError.rateLimited(waitMs, error.global ? "account" : "conversation");
  }
  // `Client.login` reports a 401 with this code.
  if ((error as NodeJS.ErrnoException).code === DiscordjsErrorCodes.TokenInvalid) {
    return ChannelError.permanent(...BAD_TOKEN);
  }
  if (error instanceof HTTPError) return ChannelError.transient(`Discord answered with HTTP ${error.status}`);
  if (!(error instanceof DiscordAPIError)) {
    const { code, name } = ((error as Error).cause ?? error) as NodeJS.ErrnoException;
    return ChannelError.transient(`Discord did not answer (${typeof code === "string" ? code : name})`);
  }
  if (refusedWith(error, ...TEMPORARY)) {
    return ChannelError.transient(`Discord refused the call for now: ${error.message} (code ${error.code})`);
  }
  const known = error.status === 401 ? BAD_TOKEN : REFUSALS[error.code];
  if (known) return ChannelError.permanent(...known);
  return ChannelError.permanent(
    "refused",
    `Discord refused the call: ${error.message} (HTTP ${error.status}, code ${error.code ?? "none"})`,
    "Look up the code in Discord's list of JSON error codes. If `apiRoot` is set, it must end before `/v10`.",
  );
}

export function fail(error: unknown): never {
  throw restError(error);
}

/** As `fail`, for an upload. Discord does not say which permission is missing. */
export function failUpload(error: unknown): never {
  if (!refusedWith(error, Code.MissingPermissions)) fail(error);
  throw ChannelError.permanent(
    "missing-permission",
    "the bot may not attach files in this channel",
    "Give it Attach Files there, as well as Send Messages and Send Messages in Threads.",
  );
}

export function refusedWith(error: unknown, ...codes: Code[]): boolean {
  return error instanceof DiscordAPIError && codes.some((code) => code === error.code);
}

/** The permanent error for a gateway close code, or undefined if connecting again may work. */
export function finalClose(code: number | undefined): ChannelError | undefined {
  switch (code) {
    case Close.AuthenticationFailed:
      return ChannelError.permanent(...BAD_TOKEN);
    case Close.InvalidIntents:
    case Close.DisallowedIntents:
      return ChannelError.permanent(
        "intents-refused",
        `Discord refused the bot's intents (close code ${code})`,
        "Countersign asks for no privileged intent. Check that no proxy behind `apiRoot` adds any.",
      );
    case Close.InvalidShard:
    case Close.ShardingRequired:
    case Close.InvalidAPIVersion:
      return ChannelError.permanent(
        "gateway-refused",
        `Discord's gateway refused the bot (close code ${code})`,
        "Use a bot that is in fewer than 2,500 servers, and the newest Countersign.",
      );
    default:
      return undefined;
  }
}
