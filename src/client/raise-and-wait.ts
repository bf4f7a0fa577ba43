import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import type { ApprovalRecord } from "../model/api.ts";
import type { ApprovalRequest } from "../model/request.ts";
import { createClient } from "./client.ts";
import { ApiError, NotConnectedError, UnreachableError } from "./errors.ts";
import { type Endpoint, send } from "./transport.ts";
import { startWatcher } from "./watcher.ts";

/** Longer than a call takes to give up on connecting, since only that failure proves that nothing was sent. */
const RAISE_TIMEOUT_MS = 12_000;
/** How long a raise is retried: while it has certainly not reached the server, and once it may have. */
const RETRY_FOR_MS = { unsent: 400, sent: 5000 };
const RETRY_MS = 200;
const WITHDRAW_TIMEOUT_MS = 2000;

export interface WaitOptions {
  /** Ends the wait and withdraws the request. */
  signal: AbortSignal;
  /** Is called once the request is pending. */
  onRaised(record: ApprovalRecord): void;
}

/** Reports a time-out as an `UnreachableError`, like any other call that gets no reply. */
async function withTimeout<T>(ms: number, call: (signal: AbortSignal) => Promise<T>): Promise<T> {
  const limit = AbortSignal.timeout(ms);
  return call(limit).catch((error: unknown) => {
    throw limit.aborted ? new UnreachableError("Countersign did not reply in time") : error;
  });
}

/** Withdraws by id, which returns the final record, or by idempotency key if the server's reply never arrived. */
export function withdraw(endpoint: Endpoint, key: string, id?: string): Promise<ApprovalRecord | undefined> {
  return withTimeout(WITHDRAW_TIMEOUT_MS, async (signal) => {
    if (id === undefined) {
      await send(endpoint, "POST", "/v1/approvals/withdraw", { headers: { "idempotency-key": key }, signal });
      return undefined;
    }
    return createClient(endpoint)
      .withdraw(id, { signal })
      .catch((error: unknown) => {
        // An answer came first.
        if (error instanceof ApiError && error.problem.approval) return error.problem.approval;
        throw error;
      });
  });
}

/** A raise that failed, but may have reached the server on this try or an earlier one. */
class UnconfirmedRaise extends UnreachableError {}

async function raise(
  endpoint: Endpoint,
  request: ApprovalRequest,
  idempotencyKey: string,
  stop: AbortSignal,
): Promise<ApprovalRecord> {
  const client = createClient(endpoint);
  let mayHaveArrived = false;
  for (const startedAt = performance.now(); ; await sleep(RETRY_MS)) {
    try {
      return await withTimeout(RAISE_TIMEOUT_MS, (limit) =>
        client.raise(request, { idempotencyKey, signal: AbortSignal.any([limit, stop]) }),
      );
    } catch (error) {
      // A proxy's 502 or 504, and the server's own 503, do not say whether the request was stored.
      const isRefusal = error instanceof ApiError && error.problem.status < 500;
      mayHaveArrived ||= !isRefusal && !(error instanceof NotConnectedError);
      const isLate = performance.now() - startedAt > RETRY_FOR_MS[mayHaveArrived ? "sent" : "unsent"];
      if (!isRefusal && !isLate && !stop.aborted) continue;
      if (!mayHaveArrived) throw error;
      const cause = stop.aborted ? "The wait was ended" : (error as Error).message;
      throw new UnconfirmedRaise(`${cause}. The request may have arrived, so it is being withdrawn`);
    }
  }
}

/**
 * Raises a request and gives its record once it has ended. However the wait ends, the request is not left open.
 * It fails with a `NotConnectedError` only if the request certainly never reached the server.
 */
export async function raiseAndWait(
  endpoint: Endpoint,
  request: ApprovalRequest,
  { signal, onRaised }: WaitOptions,
): Promise<ApprovalRecord> {
  const key = randomUUID();
  const watcher = startWatcher(key);
  let raised: ApprovalRecord | undefined;
  let isSettled = true;
  try {
    raised = await raise(endpoint, request, key, signal);
    if (raised.status !== "pending") return raised;
    watcher.setId(raised.id);
    onRaised(raised);
    return await createClient(endpoint).outcome(raised, { signal });
  } catch (error) {
    if (!raised && !(error instanceof UnconfirmedRaise)) throw error;
    const ended = await withdraw(endpoint, key, raised?.id).catch(() => {
      isSettled = false;
    });
    if (ended && signal.aborted) return ended;
    if (!raised) throw error;
    const cause = signal.aborted ? "The server did not confirm the withdrawal" : (error as Error).message;
    throw new UnreachableError(`No answer could be fetched: ${cause}`);
  } finally {
    watcher.end(isSettled);
  }
}
