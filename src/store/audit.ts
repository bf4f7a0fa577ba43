import { type AuditRow, storable } from "../model/audit.ts";
import type { Db } from "./tables.ts";

export interface AuditFilter {
  after?: number;
  approvalId?: string;
  actor?: string;
  types?: readonly string[];
  since?: number;
  until?: number;
}

const PAGE_SIZE = 500;

/** Oldest first, a page at a time. */
export async function* auditPages(db: Db, filter: AuditFilter = {}): AsyncIterable<AuditRow[]> {
  const { approvalId, actor, types, since, until } = filter;
  let query = db.selectFrom("audit").selectAll().orderBy("seq").limit(PAGE_SIZE);
  if (approvalId !== undefined) query = query.where("approval_id", "=", approvalId);
  if (actor !== undefined) query = query.where("actor", "=", storable(actor));
  if (types !== undefined) query = query.where("type", "in", types);
  if (since !== undefined) query = query.where("at", ">=", since);
  if (until !== undefined) query = query.where("at", "<", until);

  for (let after = filter.after ?? Number.MIN_SAFE_INTEGER; ; ) {
    const rows = await query.where("seq", ">", after).execute();
    const last = rows.at(-1);
    if (last) yield rows;
    if (!last || rows.length < PAGE_SIZE) return;
    after = last.seq;
  }
}

/** An audit row without its text, and what decides who may see its approval. */
export interface AuditOutline {
  seq: number;
  type: string;
  approvalId: string | null;
  requester: string | null;
  /** The `seq` of the row that raised the approval. */
  raisedSeq: number | null;
  settledAt: number | null;
}

export function auditOutlines(db: Db, after: number, limit: number): Promise<AuditOutline[]> {
  return db
    .selectFrom("audit")
    .leftJoin("approvals", "approvals.id", "audit.approval_id")
    .select(["audit.seq", "type", "approvals.id as approvalId", "requester"])
    .select(["approvals.seq as raisedSeq", "settled_at as settledAt"])
    .where("audit.seq", ">", after)
    .orderBy("audit.seq")
    .limit(limit)
    .execute();
}

export function getAudit(db: Db, seq: number): Promise<AuditRow | undefined> {
  return db.selectFrom("audit").selectAll().where("seq", "=", seq).executeTakeFirst();
}

export function auditHead(db: Db): Promise<{ seq: number; hash: string }> {
  return db.selectFrom("head").select(["audit_seq as seq", "audit_hash as hash"]).executeTakeFirstOrThrow();
}

export function latestAudit(db: Db, type: string): Promise<AuditRow | undefined> {
  return db.selectFrom("audit").selectAll().where("type", "=", type).orderBy("seq", "desc").limit(1).executeTakeFirst();
}

export function oldestAudit(db: Db, limit: number): Promise<AuditRow[]> {
  return db.selectFrom("audit").selectAll().orderBy("seq").limit(limit).execute();
}

export async function deleteAuditThrough(db: Db, seq: number): Promise<void> {
  await db.deleteFrom("audit").where("seq", "<=", seq).execute();
}
