import { once } from "node:events";
import type { ServerResponse } from "node:http";
import type { FastifyInstance } from "fastify";
import { Bell, yieldToEventLoop } from "../base/timing.ts";
import { hasScope } from "../core/access/approvers.ts";
import { loadRecord } from "../core/approvals/record.ts";
import type { AuditType } from "../model/audit.ts";
import { getApproval } from "../store/approvals.ts";
import { type AuditOutline, auditHead, auditOutlines, getAudit } from "../store/audit.ts";
import type { Store } from "../store/store.ts";
import type { Db } from "../store/tables.ts";
import { type Caller, requireScope } from "./auth.ts";
import { sessionOf } from "./console/browser.ts";
import type { ServerContext } from "./context.ts";
import type { HeldCalls } from "./held-calls.ts";
import { eventsQuery, lastEventId } from "./inputs.ts";
import { parseInput } from "./problems.ts";

const KEEP_ALIVE_MS = 15_000;
const EVENTS: AuditType[] = ["requested", "resolved", "run"];
const UPDATES: AuditType[] = [
  "answered",
  "delivered",
  "delivery-delayed",
  "delivery-failed",
  "card-closed",
  "escalated",
  "desk-answer",
];

const PAGE_SIZE = 50;
/** For a token without the `read` scope: how long after a request has ended a resumed stream still reports it. */
const CATCH_UP_MS = 15 * 60_000;

interface Subscription {
  after: number;
  types: AuditType[];
  maySee(row: AuditOutline): boolean;
  /** False once a reload has taken the caller's rights away, or their session has ended. */
  isAllowed(): Promise<boolean>;
}

/** Which approvals a stream shows, if it opens `now` at the row `head` and resumes `after` an earlier one. */
function visibility(caller: Caller, start: { after: number; head: number; now: number }): Subscription["maySee"] {
  requireScope(caller, "read", "request", "approvals");
  if (hasScope(caller.scopes, "read")) return () => true;
  const [mayRaise, mayDecide] = [hasScope(caller.scopes, "request"), hasScope(caller.scopes, "approvals")];
  const isCurrent = ({ seq, type, raisedSeq, settledAt }: AuditOutline): boolean => {
    if (settledAt === null || settledAt > start.now || Number(raisedSeq) > start.head) return true;
    // An end that is stored after the stream opened can bear an earlier time, from a slow write or another replica.
    if (type === "resolved" && seq > start.head) return true;
    // A client that lost its connection must hear how the requests that it knew of have ended.
    return Number(raisedSeq) <= start.after && settledAt > start.now - CATCH_UP_MS;
  };
  return (row) => (mayRaise && row.requester === caller.name) || (mayDecide && isCurrent(row));
}

async function eventName(db: Db, { seq, type }: AuditOutline): Promise<string> {
  if (type === "run") return `run.${JSON.parse((await getAudit(db, seq))?.detail ?? "{}").state}`;
  return `approval.${UPDATES.some((update) => update === type) ? "updated" : type}`;
}

/** Writes one event. False if the reader has fallen behind. */
async function send(db: Db, out: ServerResponse, row: AuditOutline): Promise<boolean> {
  const approval = row.approvalId === null ? undefined : await getApproval(db, row.approvalId);
  if (!approval) return true;
  const [name, record] = [await eventName(db, row), await loadRecord(db, approval)];
  return out.write(`id: ${row.seq}\nevent: ${record.kind}.${name}\ndata: ${JSON.stringify(record)}\n\n`);
}

/**
 * The audit log is the stream: its order is the commit order on every replica, and a row's number resumes it.
 * Records are read one at a time, so a reader that has stopped costs one record of memory.
 */
async function stream(
  store: Store,
  out: ServerResponse,
  subscription: Subscription,
  signal: AbortSignal,
): Promise<void> {
  const isWanted = (row: AuditOutline): boolean =>
    subscription.types.some((type) => type === row.type) && subscription.maySee(row);
  const bell = new Bell();
  const unwatch = store.watch("audit", bell.ring);
  const keepAlive = setInterval(() => out.writableNeedDrain || out.write(":\n\n"), KEEP_ALIVE_MS);
  try {
    for (let { after } = subscription; !signal.aborted && (await subscription.isAllowed()); await yieldToEventLoop()) {
      const page = await auditOutlines(store.db, after, PAGE_SIZE);
      for (const row of page.filter(isWanted)) {
        if (!(await send(store.db, out, row))) {
          await once(out, "drain", { signal });
          // A slow reader can stretch that wait for as long as it likes, so check its rights again.
          if (!(await subscription.isAllowed())) return;
        }
        await yieldToEventLoop();
      }
      after = page.at(-1)?.seq ?? after;
      if (page.length < PAGE_SIZE) await bell.wait(KEEP_ALIVE_MS, signal);
    }
  } finally {
    clearInterval(keepAlive);
    unwatch();
  }
}

export function eventRoutes(app: FastifyInstance, context: ServerContext, heldCalls: HeldCalls): void {
  const { core, replicas, log } = context;
  app.get("/v1/events", { exposeHeadRoute: false }, async (request, reply) => {
    const { caller, query, headers } = request;
    const { updates } = parseInput(eventsQuery, query);
    const resumeAt = parseInput(lastEventId, { "Last-Event-ID": headers["last-event-id"] })["Last-Event-ID"];
    const now = core.store.now();
    const head = (await auditHead(core.store.db)).seq;
    const after = Math.min(Number(resumeAt ?? head), head);
    const maySee = visibility(caller, { after, head, now });
    const signal = heldCalls.admit(reply);

    const currentToken = (): string => JSON.stringify(context.tokens().find(({ name }) => name === caller.name));
    const tokenAtStart = currentToken();
    const subscription = {
      after,
      types: updates ? [...EVENTS, ...UPDATES] : EVENTS,
      maySee,
      isAllowed: async () =>
        caller.via === "console" ? !!(await sessionOf(request, context)) : currentToken() === tokenAtStart,
    };
    const removeOperator = hasScope(caller.scopes, "approvals") ? replicas.addOperator() : undefined;
    const out = reply.hijack().raw;
    out.writeHead(200, {
      "content-type": "text/event-stream",
      "cache-control": "no-store",
      "x-accel-buffering": "no",
      "last-event-id": after,
    });
    // The header above, and this id with no data, tell a client where to resume if it is cut off before the first
    // event.
    out.write(`id: ${after}\n\n`);
    await stream(core.store, out, subscription, signal).catch((error: Error) => {
      if (!signal.aborted) log.warn(`an event stream ended: ${error.message}`);
    });
    removeOperator?.();
    out.end();
  });
}
