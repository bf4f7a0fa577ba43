import { setTimeout as sleep } from "node:timers/promises";
import type {
  ApprovalEvent,
  ApprovalPage,
  ApprovalQuery,
  ApprovalRecord,
  ApprovalRequest,
  Decision,
  Plan,
  Run,
} from "./api.ts";
import { ApiError, UnreachableError } from "./errors.ts";
import { readEvents } from "./event-stream.ts";
import { type Endpoint, send, sendJson } from "./transport.ts";

export interface CallOptions {
  signal?: AbortSignal;
}

/** Each call fails with an `ApiError` or an `UnreachableError`. */
export interface Client {
  raise(request: ApprovalRequest, options?: CallOptions & { idempotencyKey?: string }): Promise<ApprovalRecord>;
  /** With `waitSeconds`, the call is held until the approval has ended, or for that long. */
  get(id: string, options?: CallOptions & { waitSeconds?: number }): Promise<ApprovalRecord>;
  /** The record once it has ended. It rides out a server's restart, until the approval's deadline. */
  outcome(approval: Pick<ApprovalRecord, "id" | "expiresAt">, options?: CallOptions): Promise<ApprovalRecord>;
  list(query?: ApprovalQuery): Promise<ApprovalPage>;
  decide(id: string, decision: Decision, reason?: string): Promise<ApprovalRecord>;
  withdraw(id: string, options?: CallOptions): Promise<ApprovalRecord>;
  redeem(id: string, plan: Plan): Promise<ApprovalRecord>;
  reportRun(id: string, run: Run, options?: CallOptions): Promise<ApprovalRecord>;
  /** Resolves once subscribed. The events end when the connection does; pass the last id seen to resume. */
  events(options?: CallOptions & { lastEventId?: string }): Promise<AsyncIterable<ApprovalEvent>>;
}

const WAIT_SECONDS = 25;
const RETRY_MS = 500;
/** The server's clock may differ from this one, and it has the last word. */
const DEADLINE_GRACE_MS = 5000;

function isPassing(error: unknown): boolean {
  if (error instanceof ApiError) return error.problem.status >= 500 || error.problem.status === 429;
  return error instanceof UnreachableError;
}

export function createClient(endpoint: Endpoint): Client {
  const path = (id: string, rest = ""): string => `/v1/approvals/${encodeURIComponent(id)}${rest}`;
  const post = (id: string, action: string, body: object, options?: CallOptions): Promise<ApprovalRecord> =>
    sendJson(endpoint, "POST", path(id, `/${action}`), { body, ...options });

  const get: Client["get"] = (id, { waitSeconds, signal } = {}) =>
    sendJson(endpoint, "GET", path(id), { query: { wait: waitSeconds }, signal });

  return {
    get,
    raise: (request, { idempotencyKey, signal } = {}) =>
      sendJson(endpoint, "POST", "/v1/approvals", {
        body: request,
        headers: idempotencyKey === undefined ? {} : { "idempotency-key": idempotencyKey },
        signal,
      }),
    async outcome({ id, expiresAt }, { signal } = {}) {
      for (;;) {
        try {
          const record = await get(id, { waitSeconds: WAIT_SECONDS, signal });
          if (record.status !== "pending") return record;
        } catch (error) {
          if (!isPassing(error) || Date.now() > Date.parse(expiresAt) + DEADLINE_GRACE_MS) throw error;
          await sleep(RETRY_MS, undefined, { signal });
        }
      }
    },
    list: (query) => sendJson(endpoint, "GET", "/v1/approvals", { query: { ...query } }),
    decide: (id, decision, reason) => post(id, "decision", { decision, reason }),
    withdraw: (id, options) => post(id, "withdraw", {}, options),
    redeem: (id, plan) => post(id, "redeem", { plan }),
    reportRun: (id, run, options) => post(id, "run", run, options),
    async events({ lastEventId, signal } = {}) {
      const headers: Record<string, string> = lastEventId === undefined ? {} : { "last-event-id": lastEventId };
      return readEvents(await send(endpoint, "GET", "/v1/events", { headers, signal }));
    },
  };
}
