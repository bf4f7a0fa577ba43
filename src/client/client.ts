import { setTimeout as sleep } from "node:timers/promises";
import type { ApprovalPage, ApprovalQuery, ApprovalRecord, AwayList, GrantList, GrantRecord } from "../model/api.ts";
import type { QuestionAnswer } from "../model/question.ts";
import type { ApprovalRequest, DeskAnswer, Plan, Run } from "../model/request.ts";
import type { Decision, DeskPlace, GrantScope } from "../model/terms.ts";
import { isTransient } from "./errors.ts";
import type { EventStream } from "./event-stream.ts";
import { type Endpoint, sendJson } from "./transport.ts";

export interface CallOptions {
  signal?: AbortSignal;
}

/** Each call fails with an `ApiError` or an `UnreachableError`. */
export interface Client {
  raise(request: ApprovalRequest, options?: CallOptions & { idempotencyKey?: string }): Promise<ApprovalRecord>;
  /** With `waitSeconds`, the call is held until the approval has ended, or for that long. */
  get(id: string, options?: CallOptions & { waitSeconds?: number }): Promise<ApprovalRecord>;
  /** Waits for the approval to end, and returns its record. It retries through a server restart, until the deadline. */
  outcome(approval: Pick<ApprovalRecord, "id" | "expiresAt">, options?: CallOptions): Promise<ApprovalRecord>;
  list(query?: ApprovalQuery): Promise<ApprovalPage>;
  /** `grant` is the id of one of the record's `grants`, and `answers` are to its questions. Each goes with `allow-once`. */
  decide(
    id: string,
    decision: Decision,
    reason?: string,
    options?: { grant?: GrantScope; answers?: QuestionAnswer[] },
  ): Promise<ApprovalRecord>;
  /** Denies all that an agent has waiting, within what the token may answer. Null means requests that name no agent. */
  denyAll(agentId: string | null, reason?: string): Promise<{ denied: number }>;
  /** The grants and session overrides in force, newest first. */
  grants(): Promise<GrantList>;
  revokeGrant(id: string): Promise<GrantRecord>;
  /** Gives those that it ended. */
  revokeAllGrants(): Promise<GrantList>;
  /** Lifts the delay on the caller's cards until `back`. `released` counts those that were waiting. */
  away(): Promise<AwayList & { released: number }>;
  /** Gives those who are still away. */
  back(): Promise<AwayList>;
  whoIsAway(): Promise<AwayList>;
  withdraw(id: string, options?: CallOptions): Promise<ApprovalRecord>;
  redeem(id: string, plan: Plan): Promise<ApprovalRecord>;
  /** The newest request that this token raised with the `callKey`. */
  findCall(callKey: string, options?: CallOptions): Promise<ApprovalRecord | undefined>;
  /**
   * Ends a request as answered in the agent's own prompt, with the status `withdrawn`. If it had ended in another way,
   * this fails with `already-ended`, and the problem holds the record.
   */
  reportDeskAnswer(id: string, answer: DeskAnswer, options?: CallOptions): Promise<ApprovalRecord>;
  /**
   * Works in any status, and ends a pending request as withdrawn. `allowedIn` says where a person let it run, and is
   * ignored if the request was allowed here.
   */
  reportRun(id: string, run: Run & { allowedIn?: DeskPlace }, options?: CallOptions): Promise<ApprovalRecord>;
  /**
   * Resolves once subscribed. The events end when the connection does; pass the stream's `lastEventId` to resume.
   * A new stream that is cut before its first event first tries for 3 seconds to resume by itself.
   */
  events(options?: CallOptions & { lastEventId?: string }): Promise<EventStream>;
}

const WAIT_SECONDS = 25;
const RETRY_MS = 500;
/** The server decides when a request expires, and its clock may differ from ours. */
const DEADLINE_GRACE_MS = 5000;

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
          if (!isTransient(error) || Date.now() > Date.parse(expiresAt) + DEADLINE_GRACE_MS) throw error;
          await sleep(RETRY_MS, undefined, { signal });
        }
      }
    },
    list: (query) => sendJson(endpoint, "GET", "/v1/approvals", { query: { ...query } }),
    decide: (id, decision, reason, { grant, answers } = {}) =>
      post(id, "decision", { decision, reason, grant, answers }),
    denyAll: (agentId, reason) =>
      sendJson(endpoint, "POST", "/v1/approvals/deny", { body: { agentId: agentId ?? "", reason } }),
    grants: () => sendJson(endpoint, "GET", "/v1/grants", {}),
    revokeGrant: (id) => sendJson(endpoint, "DELETE", `/v1/grants/${encodeURIComponent(id)}`, {}),
    revokeAllGrants: () => sendJson(endpoint, "DELETE", "/v1/grants", {}),
    away: () => sendJson(endpoint, "POST", "/v1/away", {}),
    back: () => sendJson(endpoint, "DELETE", "/v1/away", {}),
    whoIsAway: () => sendJson(endpoint, "GET", "/v1/away", {}),
    withdraw: (id, options) => post(id, "withdraw", {}, options),
    redeem: (id, plan) => post(id, "redeem", { plan }),
    async findCall(callKey, { signal } = {}) {
      const query = { callKey, limit: 1 };
      return (await sendJson<ApprovalPage>(endpoint, "GET", "/v1/approvals", { query, signal })).items[0];
    },
    reportDeskAnswer: (id, answer, options) => post(id, "desk-answer", answer, options),
    reportRun: (id, run, options) => post(id, "run", run, options),
    // Loaded on use, since a hook never needs web streams.
    events: async ({ lastEventId, signal } = {}) =>
      (await import("./event-stream.ts")).openEvents(endpoint, lastEventId, signal),
  };
}
