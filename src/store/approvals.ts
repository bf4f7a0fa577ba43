import { hash } from "node:crypto";
import { yieldToEventLoop } from "../base/timing.ts";
import { type Approval, finalAnswerOf, statusOf } from "../model/approval.ts";
import { storable } from "../model/audit.ts";
import { agentOf } from "../model/request.ts";
import type { Db, Tables } from "./tables.ts";

type Row = Tables["approvals"];

const UUID = /^(?:plugin:)?([\da-f]{8})(?:-[\da-f]{4}){3}-[\da-f]{12}$/i;

/** A long id is hashed, because a source chooses its own ids and PostgreSQL indexes at most 2,704 bytes. */
const sourceKey = (id: string): string => (id.length > 512 ? hash("sha256", id) : (storable(id) ?? ""));

const select = (db: Db) => db.selectFrom("approvals").select(["data", "request"]);

export function readApproval({ data, request }: Pick<Row, "data" | "request">): Approval {
  return { ...JSON.parse(data), request: JSON.parse(request) };
}

export function wakeTime({ outcome, expiresAt, releaseAt, remindAt, escalations }: Approval): number | null {
  return outcome
    ? null
    : Math.min(expiresAt, releaseAt ?? expiresAt, remindAt ?? expiresAt, escalations[0]?.at ?? expiresAt);
}

/** What is yet to pass between an approval and its source. */
type Awaits = "answer" | "outcome" | "run";

function awaited({ source, outcome, submitting, run }: Approval): Awaits | null {
  if (!source) return null;
  if (source.confirmed) return run?.state === "running" ? "run" : null;
  return submitting && !outcome ? "answer" : "outcome";
}

function mutableColumns(approval: Approval): Pick<Row, "status" | "awaits" | "wake_at" | "settled_at" | "data"> {
  const { request: _, ...data } = approval;
  const { outcome } = approval;
  return {
    status: statusOf(approval),
    awaits: awaited(approval),
    wake_at: wakeTime(approval),
    settled_at: outcome?.at ?? null,
    data: JSON.stringify(data),
  };
}

export async function insertApproval(db: Db, approval: Approval, seq: number, idempotencyKey?: string): Promise<void> {
  const { id, shortId, kind, request, requester, source } = approval;
  await db
    .insertInto("approvals")
    .values({
      seq,
      id,
      short_id: shortId,
      kind,
      agent_id: storable(agentOf(request)),
      requester,
      idempotency_key: storable(idempotencyKey),
      call_key: storable(request.callKey),
      source: source?.name ?? null,
      source_id: source && sourceKey(source.id),
      source_prefix: UUID.exec(source?.id ?? "")?.[1]?.toLowerCase() ?? null,
      request: JSON.stringify(request),
      ...mutableColumns(approval),
    })
    .execute();
}

export async function updateApproval(db: Db, approval: Approval): Promise<void> {
  await db.updateTable("approvals").set(mutableColumns(approval)).where("id", "=", approval.id).execute();
}

export async function getApproval(db: Db, id: string): Promise<Approval | undefined> {
  const row = await select(db).where("id", "=", id).executeTakeFirst();
  return row && readApproval(row);
}

export async function isShortIdTaken(db: Db, shortId: string): Promise<boolean> {
  return (
    (await db.selectFrom("approvals").select("seq").where("short_id", "=", shortId).executeTakeFirst()) !== undefined
  );
}

/** Every record that goes by this id in any of its forms, newest first. */
export async function findApprovals(db: Db, typed: string): Promise<Approval[]> {
  const exact = sourceKey(typed);
  const lower = exact.toLowerCase();
  const rows = await select(db)
    .select("seq")
    .where((is) =>
      is.or([
        is("id", "=", lower),
        is("short_id", "=", lower),
        is("source_id", "=", exact),
        is("source_id", "=", UUID.test(lower) ? lower : exact),
        is("source_prefix", "=", lower.replace(/^plugin:/, "")),
      ]),
    )
    .execute();
  return rows.sort((a, b) => b.seq - a.seq).map(readApproval);
}

export async function findByIdempotencyKey(db: Db, requester: string, key: string): Promise<Approval | undefined> {
  const row = await select(db)
    .where("requester", "=", requester)
    .where("idempotency_key", "=", storable(key))
    .executeTakeFirst();
  return row && readApproval(row);
}

/** Newest first. There can be several, because a source may reuse an id once the earlier request has ended. */
export async function findBySource(db: Db, source: string, id: string): Promise<Approval[]> {
  return (await findApprovals(db, id)).filter(
    (approval) => approval.source?.name === source && approval.source.id === id,
  );
}

export async function awaitingSource(db: Db, source: string, what: Awaits[]): Promise<Approval[]> {
  return (await select(db).where("source", "=", source).where("awaits", "in", what).execute()).map(readApproval);
}

/** The approvals of every source whose run has yet to end. */
export async function awaitingRun(db: Db): Promise<Approval[]> {
  return (await select(db).where("awaits", "=", "run").execute()).map(readApproval);
}

/** A source's latest requests that were answered with Always, newest first. */
export async function allowedAlways(db: Db, source: string, limit: number): Promise<Approval[]> {
  const rows = await select(db)
    .where("status", "=", "allowed")
    .where("source", "=", source)
    .where("data", "like", '%"decision":"allow-always"%')
    .orderBy("seq", "desc")
    .limit(limit)
    .execute();
  // The text also fits a vote for Always in a quorum that ended as once.
  return rows.map(readApproval).filter((approval) => finalAnswerOf(approval)?.decision === "allow-always");
}

/** Pending approvals, in the order of their next timer, up to the time given. */
export async function nextToWake(db: Db, limit: number, until = Number.MAX_SAFE_INTEGER): Promise<Approval[]> {
  return (await select(db).where("wake_at", "<=", until).orderBy("wake_at").limit(limit).execute()).map(readApproval);
}

const PENDING_PAGE_SIZE = 25;

/** Every pending approval, in the order of its next timer. Other work goes on between the pages. */
export async function* pendingPages(db: Db): AsyncIterable<Approval[]> {
  for (let after = { wake_at: 0 as number | null, seq: 0 }; ; await yieldToEventLoop()) {
    const rows = await select(db)
      .select(["wake_at", "seq"])
      .where("wake_at", ">=", after.wake_at)
      .where((is) => is.or([is("wake_at", ">", after.wake_at), is("seq", ">", after.seq)]))
      .orderBy("wake_at")
      .orderBy("seq")
      .limit(PENDING_PAGE_SIZE)
      .execute();
    const last = rows.at(-1);
    if (!last) return;
    yield rows.map(readApproval);
    after = last;
  }
}

/** One agent's pending approvals, newest first, so that one raised meanwhile is never reached. */
export async function* pendingOfAgent(
  db: Db,
  agent: string | null,
  throughSeq = Number.MAX_SAFE_INTEGER,
): AsyncIterable<Approval[]> {
  for (let last = throughSeq; ; await yieldToEventLoop()) {
    const rows = await select(db)
      .select("seq")
      .where("status", "=", "pending")
      .where("seq", "<=", last)
      .where((is) => is(is.fn.coalesce("agent_id", is.val("")), "=", storable(agent ?? "") ?? ""))
      .orderBy("seq", "desc")
      .limit(PENDING_PAGE_SIZE)
      .execute();
    const oldest = rows.at(-1);
    if (!oldest) return;
    yield rows.map(readApproval);
    last = oldest.seq - 1;
  }
}

export async function countPending(db: Db): Promise<number> {
  return (await db.selectFrom("head").select("pending").executeTakeFirstOrThrow()).pending;
}

/** Deletes up to `limit` approvals that ended before this time, with their deliveries. Returns how many. */
export async function deleteSettled(db: Db, before: number, limit: number): Promise<number> {
  const rows = await db.selectFrom("approvals").select("id").where("settled_at", "<", before).limit(limit).execute();
  const ids = rows.map(({ id }) => id);
  if (ids.length === 0) return 0;
  await db.deleteFrom("deliveries").where("approval_id", "in", ids).execute();
  await db.deleteFrom("approvals").where("id", "in", ids).execute();
  return ids.length;
}
