import { HTTPError, MatrixError, safeGetRetryAfterMs } from "matrix-js-sdk/lib/http-api/errors.js";
import { ChannelError } from "../../src/channel/index.ts";

const BAD_TOKEN = ["bad-token", "Log in as the bot again, and put the new token in accessToken."] as const;
const BLOCKED = ["account-blocked", "Ask the homeserver's admin to restore the bot's account."] as const;
const OVER_LIMIT = ["homeserver-limit", "Ask the homeserver's admin to lift the limit."] as const;

/** For each Matrix error code: our own code, and how to fix the error. */
const REFUSALS: Readonly<Record<string, readonly [string, string]>> = {
  M_UNKNOWN_TOKEN: BAD_TOKEN,
  M_MISSING_TOKEN: BAD_TOKEN,
  M_USER_DEACTIVATED: BLOCKED,
  M_USER_LOCKED: BLOCKED,
  M_USER_SUSPENDED: BLOCKED,
  M_RESOURCE_LIMIT_EXCEEDED: OVER_LIMIT,
  M_USER_LIMIT_EXCEEDED: OVER_LIMIT,
  M_CONSENT_NOT_GIVEN: ["terms-not-accepted", "Log in as the bot in a client, and accept the homeserver's terms."],
  M_FORBIDDEN: ["forbidden", "Invite the bot to the room, and give it the power to send messages and reactions."],
  M_NOT_FOUND: ["not-found", "Check the room, alias or user in the config."],
  M_DUPLICATE_ANNOTATION: ["duplicate", "Nothing: the reaction is there already."],
};

/** Turns whatever a call threw into a `ChannelError` that contains neither the token nor a message's text. */
export function channelError(error: unknown): ChannelError {
  // The answer was a web page.
  if (error instanceof SyntaxError) return notAHomeserver();
  if (!(error instanceof HTTPError)) return ChannelError.transient("the homeserver's answer was cut short");

  const status = error.httpStatus ?? 500;
  if (status === 429) return ChannelError.rateLimited(safeGetRetryAfterMs(error, 5000), "account");
  if (status >= 500 || status === 408) return ChannelError.transient(`the homeserver answered ${status}`);
  if (status === 413) {
    return ChannelError.permanent(
      "too-large",
      "the message or file was too large",
      "Let any proxy accept requests of 10 MB.",
    );
  }
  if (!(error instanceof MatrixError) || !error.errcode || error.errcode === "M_UNRECOGNIZED") return notAHomeserver();

  const [code, mend] = REFUSALS[error.errcode] ?? ["refused", "Check the room, thread or user in the config."];
  return ChannelError.permanent(code, `the homeserver refused: ${error.error} (${error.errcode})`, mend);
}

function notAHomeserver(): ChannelError {
  return ChannelError.permanent(
    "not-a-homeserver",
    "the server did not answer as a Matrix homeserver does",
    "Set homeserver to the base_url in https://<your domain>/.well-known/matrix/client.",
  );
}

export function encryptionOff(roomId: string): ChannelError {
  return ChannelError.permanent(
    "encryption-off",
    `the room ${roomId} is encrypted, and this account's encryption is off`,
    "Set encryption: true on the Matrix account.",
  );
}

export function roomUpgraded(roomId: string, replacementId: string, botId: string): ChannelError {
  return ChannelError.permanent(
    "room-upgraded",
    `the room ${roomId} was upgraded, and ${replacementId} has replaced it`,
    `Invite ${botId} to the new room. Later cards go there.`,
  );
}

/** For `catch`: returns undefined for these codes, and throws anything else. */
export function tolerate(...codes: string[]): (error: unknown) => undefined {
  return (error) => {
    if (error instanceof ChannelError && codes.includes(error.code)) return undefined;
    throw error;
  };
}

/** Errors about one room, user or event. The others, such as a bad token or a limit, apply to the whole account. */
const ABSENT = ["not-found", "forbidden", "refused"];

/** For `catch`: returns undefined if the thing asked for is not there, or the bot may not see it. */
export const absent = tolerate(...ABSENT);

export function isAbsent(error: unknown): boolean {
  return error instanceof ChannelError && ABSENT.includes(error.code);
}

export function isPermanent(error: unknown): boolean {
  return error instanceof ChannelError && error.fault.kind === "permanent";
}
