import { ChannelError, parseRetryAfter, z } from "../../src/channel/index.ts";

const INSTALL = "Add the Countersign app in Teams: for this person, or to this chat or team";

/** Teams' error codes, each with a code of ours, the cause and how to fix it. */
const REFUSALS = new Map<string | undefined, [code: string, cause: string, fix: string]>([
  ["ForbiddenOperationException", ["not-installed", "the app is not installed for this person", INSTALL]],
  ["BotNotInConversationRoster", ["not-installed", "the app is not installed in this conversation", INSTALL]],
  [
    "ConversationBlockedByUser",
    ["blocked", "the bot is blocked in this conversation", "Unblock the bot, or let bots post in the channel"],
  ],
  [
    "BotDisabledByAdmin",
    ["app-blocked", "the tenant's admin has blocked the app", "Allow it under Manage apps in the Teams admin center"],
  ],
  [
    "InvalidBotApiHost",
    ["wrong-cloud", "this tenant is served from another cloud", "Set serviceUrl to that cloud's address"],
  ],
  [
    "ConversationNotFound",
    ["not-found", "Teams knows no such conversation", "Check the id in `to`, and that the chat still exists"],
  ],
  [
    "ActivityNotFoundInConversation",
    ["message-gone", "the message or thread is gone", "Check `threadId`, and that its first post still exists"],
  ],
]);

/** The error for a status that is worth retrying, from the login service or from Teams. */
export function temporaryFailure(
  service: string,
  status: number,
  retryAfter?: string | null,
): ChannelError | undefined {
  if (status === 429) return ChannelError.rateLimited(parseRetryAfter(retryAfter) ?? 2000);
  if (status === 408 || status === 412 || status >= 500) return ChannelError.transient(`${service} answered ${status}`);
  return undefined;
}

/** Quotes only the network's error code, because the request holds a secret. */
export function unreachable(service: string, error: unknown): ChannelError {
  const { name, code, cause } = error as { name?: string; code?: unknown; cause?: { code?: string } };
  // A proxy's failure is already described. The SDK wraps it.
  if (error instanceof ChannelError) return error;
  if (cause instanceof ChannelError) return cause;
  const timedOut = name === "AbortError" || name === "TimeoutError";
  return ChannelError.transient(
    `no answer from ${service} (${timedOut ? "timed out" : (cause?.code ?? code ?? name)})`,
  );
}

/** The parts of the SDK's error that are safe to read. */
export interface HttpError {
  response?: { status: number; headers: Record<string, string | undefined>; data: unknown };
}

const errorBody = z.object({ error: z.object({ code: z.string().nullish(), message: z.string().nullish() }) });

export function connectorFailure(error: unknown): ChannelError {
  if (error instanceof ChannelError) return error;
  const { response } = error as HttpError;
  if (!response || response.status < 300) return unreachable("Teams", error);
  const { status, headers, data } = response;
  const temporary = temporaryFailure("Teams", status, headers["retry-after"]);
  if (temporary) return temporary;

  if (status === 401) {
    return ChannelError.permanent(
      "bad-token",
      "Teams does not accept the bot's token",
      "Check that an Azure Bot has this appId and tenantId, and that its Microsoft Teams channel is on",
    );
  }
  const body = typeof data === "string" ? data : JSON.stringify(data);
  const { code, message } = errorBody.safeParse(data).data?.error ?? {};
  // One form of this refusal has no code, only JSON nested in its message.
  const known = REFUSALS.get(body.includes("MessageWritesBlocked") ? "ConversationBlockedByUser" : (code ?? undefined));
  if (known) return ChannelError.permanent(...known);
  return ChannelError.permanent(
    "refused",
    `Teams answered ${status} ${code ?? "with no code"}: ${(message ?? body).slice(0, 200)}`,
    "Check the id in `to` and serviceUrl, and that the app is installed there",
  );
}
