import { type Client, createClient } from "../client/client.ts";
import { ApiError, NotConnectedError, UnreachableError } from "../client/errors.ts";
import { locateServer } from "../client/locate.ts";
import { raiseAndWait } from "../client/raise-and-wait.ts";
import type { ApprovalRecord } from "../model/api.ts";
import type { ApprovalRequest } from "../model/request.ts";
import { forFirstRelease, isFirstReleaseRefusal } from "./first-release.ts";

export type Reply =
  /** `atOnce` means that nobody was waited for, as when a grant covers the request. */
  | { outcome: "allowed"; record: ApprovalRecord; client: Client; atOnce: boolean }
  /** Only `denied` is an answer. `unreachable` means that no person could have seen it, so a fallback may apply. */
  | { outcome: "denied" | "refused" | "unreachable"; reason: string };

export interface WaitOptions {
  /** Its reason is text that says why the wait ended. */
  signal: AbortSignal;
  /** Receives progress messages and warnings for the user. */
  onNotice: (notice: string) => void;
  /** Is called once the request is pending. A request that a grant covers never is. */
  onRaised?: (id: string) => void;
  /** By this a later process finds the request. */
  callKey?: string;
}

/** Turns a termination signal into an abort. Until `release` is called, such a signal no longer ends the process. */
export function interruption(): { controller: AbortController; release: () => void } {
  const controller = new AbortController();
  const signals = ["SIGINT", "SIGTERM", "SIGHUP"] as const;
  const abort = (signal: string): void => controller.abort(`The wait was ended by ${signal}`);
  for (const signal of signals) process.on(signal, abort);
  const release = (): void => {
    for (const signal of signals) process.off(signal, abort);
  };
  return { controller, release };
}

/** A post that was in flight when the request ended leaves its delivery `posted` or `closed`. */
function mayHaveBeenSeen({ votes, deliveries }: ApprovalRecord): boolean {
  return (
    votes.length > 0 ||
    deliveries.some(({ state, mayHaveArrived }) => mayHaveArrived || state === "posted" || state === "closed")
  );
}

export function deniedBecause({ decidedBy, reason }: ApprovalRecord): string {
  const who = decidedBy ? ` by ${decidedBy.name ?? decidedBy.id}` : "";
  return `It was denied${who}${reason ? `: ${reason}` : ""}`;
}

function replyIn(record: ApprovalRecord, client: Client, atOnce: boolean): Reply {
  const { status } = record;
  if (status === "allowed") return { outcome: "allowed", record, client, atOnce };
  if (status === "undeliverable") {
    if (mayHaveBeenSeen(record))
      return { outcome: "refused", reason: "The request may have been seen, but can no longer be answered" };
    return { outcome: "unreachable", reason: "The request could not be delivered to any approver" };
  }
  if (status === "expired") return { outcome: "refused", reason: "The request expired before anyone answered" };
  if (status !== "denied") return { outcome: "refused", reason: "The request was withdrawn" };
  return { outcome: "denied", reason: deniedBecause(record) };
}

/** What to send in place of a request that the server refused, if anything. */
function retryFor(error: unknown, sent: ApprovalRequest, plain = sent): ApprovalRequest | undefined {
  if (isFirstReleaseRefusal(error)) return forFirstRelease(plain);
  const isTooLarge = error instanceof ApiError && error.problem.status === 413;
  return isTooLarge && sent.kind === "plugin" && sent.changes ? plain : undefined;
}

/**
 * Raises a request and waits for its outcome. The card is withdrawn if the wait ends first, however it ends. `plain`
 * says the same with no `changes`, for a server that cannot take them.
 */
export async function askPerson(
  request: ApprovalRequest,
  { signal, onNotice, onRaised: onPending, callKey }: WaitOptions,
  plain?: ApprovalRequest,
): Promise<Reply> {
  const ended = (): Reply => ({ outcome: "refused", reason: `${signal.reason}, before anyone answered` });
  if (signal.aborted) return ended();
  try {
    const endpoint = locateServer("request");
    let atOnce = true;
    const onRaised = ({ id, shortId }: ApprovalRecord): void => {
      atOnce = false;
      onPending?.(id);
      onNotice(`Waiting for an answer to ${shortId}`);
    };
    const keyed = (each: ApprovalRequest): ApprovalRequest => (callKey ? { ...each, callKey } : each);
    const ask = (sent: ApprovalRequest, retries: number): Promise<ApprovalRecord> =>
      raiseAndWait(endpoint, sent, { signal, onRaised }).catch((error: unknown) => {
        const next = retries > 0 && retryFor(error, sent, plain && keyed(plain));
        if (!next) throw error;
        return ask(next, retries - 1);
      });
    // An old server may refuse the size first, and then the keys.
    const record = await ask(keyed(request), 2);
    return signal.aborted ? ended() : replyIn(record, createClient(endpoint), atOnce);
  } catch (error) {
    const { message } = error as Error;
    if (signal.aborted) return ended();
    if (error instanceof NotConnectedError)
      return { outcome: "unreachable", reason: `Nobody could be asked. ${message}` };
    const reason = error instanceof UnreachableError ? message : `The request could not be raised: ${message}`;
    return { outcome: "refused", reason };
  }
}
