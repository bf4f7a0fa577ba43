import { RespondError, webApi } from "@slack/bolt";
import { ChannelError } from "../../src/channel/index.ts";

export type TokenKey = "botToken" | "appToken";

const TOKEN_FIXES: Readonly<Record<TokenKey, string>> = {
  botToken: "set botToken to the Bot User OAuth Token (xoxb-…) on the app's OAuth & Permissions page",
  appToken: "set appToken to an app-level token (xapp-…) with connections:write, from the app's Basic Information page",
};
const GONE = /^(message_not_found|file_not_found|file_deleted)$/;
const BAD_TOKEN = /^(invalid_auth|not_authed|token_expired|token_revoked|not_allowed_token_type|is_bot)$/;

/** Each row holds a pattern for Slack's error, our error code, the cause, and how to fix it. */
const REFUSALS: readonly (readonly [RegExp, string, string, string])[] = [
  [
    /^account_inactive$/,
    "not-installed",
    "the app is no longer installed in the workspace",
    "install it again, and set botToken to the new token",
  ],
  [
    /^(not_in_channel|channel_not_found|channel_is_limited_access|team_not_found)$/,
    "not-in-channel",
    "the bot is not in this channel, or there is no such channel",
    "check the channel's id, and invite the bot there with /invite",
  ],
  [/^(is_archived|is_inactive)$/, "archived", "the channel is archived", "unarchive it, or name another channel"],
  [
    /^messages_tab_disabled$/,
    "dm-closed",
    "the app's direct messages are turned off",
    "turn on the Messages Tab on the app's App Home page",
  ],
  [
    /^(user_not_found|user_not_visible|user_disabled|cannot_dm_bot)$/,
    "unknown-user",
    "the bot cannot message this user",
    "use the id of an active member, from Copy member ID in their profile",
  ],
  [
    /^invalid_user_combination$/,
    "external-user",
    "this user is in another organization, and shares no channel with the bot",
    "invite the bot to a Slack Connect channel that they are in, or send cards to that channel",
  ],
  [
    /^(cannot_reply_to_message|thread_not_found|restricted_action_(thread_locked|non_threadable_channel))$/,
    "bad-thread",
    "this thread takes no replies",
    "set threadId to the ts of the first message of an open thread",
  ],
  [
    /^(restricted_action\w*|no_permission|access_denied|ekm_access_denied|posting_to_channel_denied|slack_connect_\w+_blocked)$/,
    "restricted",
    "a workspace setting keeps the bot from posting here",
    "ask a workspace admin to let the app post in this channel",
  ],
  [
    /^(file_uploads_\w*disabled|file_type_not_allowed|file_upload_size_restricted|storage_limit_reached)$/,
    "files-refused",
    "the workspace does not take this file",
    "ask a workspace admin to allow uploads of text files, and to check the workspace's storage",
  ],
  [
    /^(cant_update_message|cant_delete_message|cant_delete_file|edit_window_closed)$/,
    "cannot-edit",
    "the bot may not change this message",
    "use the token of the app that posted it, and check the workspace's rules on editing",
  ],
  [
    /^(invalid_blocks\w*|msg_too_long|msg_blocks_too_long|no_text|invalid_arguments|missing_argument|snippet_too_large|block_mismatch)$/,
    "rejected",
    "Slack rejected the message",
    "answer with `countersign approvals resolve`, and report this as a bug",
  ],
  [
    /^(accesslimited|app_access_restricted|enterprise_is_restricted|team_access_not_granted|forbidden_team|two_factor_setup_required)$/,
    "restricted",
    "the workspace does not let the app make this call",
    "check the app's allowed IP ranges, and that an admin has approved it for this workspace",
  ],
  [
    /^(unknown_method|method_deprecated|deprecated_endpoint)$/,
    "unsupported",
    "Slack does not offer this call",
    "check apiRoot if it is set, and upgrade Countersign",
  ],
];

export function badToken(key: TokenKey, cause: string): ChannelError {
  return ChannelError.permanent("bad-token", cause, TOKEN_FIXES[key]);
}

export function missingScope(scopes: string): ChannelError {
  const mend = `add ${scopes} on the app's OAuth & Permissions page, and reinstall the app`;
  return ChannelError.permanent("missing-scope", `the bot lacks the scope ${scopes}`, mend);
}

export function isMessageGone(error: unknown): boolean {
  return error instanceof webApi.WebAPIPlatformError && GONE.test(error.data.error);
}

/** `limitScope` is what a 429 applies to: Slack limits posts for each channel, and other methods for the workspace. */
export function toChannelError(
  error: unknown,
  token: TokenKey = "botToken",
  limitScope: "conversation" | "account" = "account",
): ChannelError {
  if (error instanceof ChannelError) return error;
  if (error instanceof webApi.WebAPIRateLimitedError)
    return ChannelError.rateLimited(error.retryAfter * 1000, limitScope, { methodOnly: true });
  if (error instanceof webApi.WebAPIHTTPError || error instanceof RespondError) {
    return ChannelError.transient(`Slack answered HTTP ${error.statusCode}`);
  }
  if (error instanceof webApi.WebAPIPlatformError) return fromRefusal(error.data, token);
  const failure = (error instanceof webApi.WebAPIRequestError ? error.original : error) as Error | undefined;
  if (failure instanceof ChannelError) return failure;
  // Only a name or a code is kept: the message of a failed fetch can quote a header or a URL.
  const reason = (failure?.cause as NodeJS.ErrnoException | undefined)?.code ?? failure?.name ?? "closed";
  return ChannelError.transient(`could not reach Slack (${reason})`);
}

function fromRefusal({ error, needed }: { error: string; needed?: string }, token: TokenKey): ChannelError {
  // If the body is not JSON, such as a proxy's error page, the SDK gives that whole body as the error code.
  if (!/^\w{1,80}$/.test(error)) return ChannelError.transient("the reply did not come from Slack's Web API");
  if (BAD_TOKEN.test(error) || (error === "missing_scope" && token === "appToken")) {
    return badToken(token, `Slack refused ${token} (${error})`);
  }
  if (error === "missing_scope") return missingScope(needed ?? "that this call needs");
  const refusal = REFUSALS.find(([pattern]) => pattern.test(error));
  if (!refusal) return ChannelError.transient(`Slack answered ${error}`);
  const [, code, cause, mend] = refusal;
  return ChannelError.permanent(code, `${cause} (${error})`, mend);
}
