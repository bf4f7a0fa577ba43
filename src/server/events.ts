import { once } from "node:events";
import type { ServerResponse } from "node:http";
import type { FastifyInstance } from "fastify";
import { hasScope } from "../access/approvers.ts";
import { recordsOf } from "../approvals/record.ts";
import type { AuditRow, AuditType } from "../audit/chain.ts";
import type { ApprovalRecord } from "../client/api.ts";
import { getApprovals } from "../store/approvals.ts";
import { auditHead, auditPages } from "../store/audit.ts";
import type { Store } from "../store/store.ts";
import { Bell } from "../timing.ts";
import { readableBy } from "./auth.ts";
import { sessionOf } from "./console/browser.ts";
import type { ServerContext } from "./context.ts";
import { eventsQuery, lastEventId } from "./inputs.ts";
import { parseInput } from "./problems.ts";
import type { WaitingRoom } from "./waiting.ts";

const KEEP_ALIVE_MS = 15_000;
const EVENTS: AuditType[] = ["requested", "resolved", "run"];
const UPDATES: AuditType[] = [
  "answered",
  "delivered",
  "delivery-delayed",
  "delivery-failed",
  "card-closed",
  "escalated",
];

interface Subscription {
  after: number;
  types: AuditType[];
  requester: string | undefined;
  /** False once a reload has taken the caller's rights away, or their session has ended. */
  isAllowed(): Promise<boolean>;
}

function frame(row: AuditRow, record: ApprovalRecord): string {
  const isUpdate = UPDATES.some((type) => type === row.type);
  const name =
    row.type === "run" ? `run.${JSON.parse(row.detail).state}` : `approval.${isUpdate ? "updated" : row.type}`;
  return `id: ${row.seq}\nevent: ${record.kind}.${name}\ndata: ${JSON.stringify(record)}\n\n`;
}

/** The audit log is the stream: its order is the commit order on every replica, and a row's number resumes it. */
async function stream(
  store: Store,
  out: ServerResponse,
  subscription: Subscription,
  signal: AbortSignal,
): Promise<void> {
  const { types, requester } = subscription;
  const bell = new Bell();
  const unwatch = store.watch("audit", bell.ring);
  const keepAlive = setInterval(() => out.write(":\n\n"), KEEP_ALIVE_MS);
  try {
    for (let { after } = subscription; !signal.aborted && (await subscription.isAllowed()); ) {
      for await (const page of auditPages(store.db, { after })) {
        const rows = page.filter((row) => types.some((type) => type === row.type));
        const approvals = await getApprovals(store.db, [...new Set(rows.flatMap((row) => row.approval_id ?? []))]);
        const visible = approvals.filter((approval) => requester === undefined || approval.requester === requester);
        const records = new Map((await recordsOf(store.db, visible)).map((record) => [record.id, record]));
        for (const row of rows) {
          const record = records.get(row.approval_id ?? "");
          if (record && !out.write(frame(row, record))) await once(out, "drain", { signal });
        }
        after = page.at(-1)?.seq ?? after;
      }
      await bell.wait(KEEP_ALIVE_MS, signal);
    }
  } finally {
    clearInterval(keepAlive);
    unwatch();
  }
}

export function eventRoutes(app: FastifyInstance, context: ServerContext, waiting: WaitingRoom): void {
  const { core, board, log } = context;
  app.get("/v1/events", { exposeHeadRoute: false }, async (request, reply) => {
    const { caller, query, headers } = request;
    const isOperator = hasScope(caller.scopes, "approvals");
    const requester = isOperator ? undefined : readableBy(caller);
    const { updates } = parseInput(eventsQuery, query);
    const resumeAt = parseInput(lastEventId, { "Last-Event-ID": headers["last-event-id"] })["Last-Event-ID"];
    const head = (await auditHead(core.store.db)).seq;
    const signal = waiting.admit(reply);

    const grant = (): string => JSON.stringify(context.tokens().find(({ name }) => name === caller.name));
    const granted = grant();
    const subscription = {
      after: Math.min(Number(resumeAt ?? head), head),
      types: updates ? [...EVENTS, ...UPDATES] : EVENTS,
      requester,
      isAllowed: async () => (caller.via === "console" ? !!(await sessionOf(request, context)) : grant() === granted),
    };
    const leave = isOperator ? board.attend() : undefined;
    const out = reply.hijack().raw;
    out.writeHead(200, { "content-type": "text/event-stream", "cache-control": "no-store", "x-accel-buffering": "no" });
    // An id with no data gives a client its place before the first event.
    out.write(`id: ${subscription.after}\n\n`);
    await stream(core.store, out, subscription, signal).catch((error: Error) => {
      if (!signal.aborted) log.warn(`an event stream ended: ${error.message}`);
    });
    leave?.();
    out.end();
  });
}
