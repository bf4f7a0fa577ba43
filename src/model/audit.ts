import { hash } from "node:crypto";

export const AUDIT_TYPES = [
  "requested",
  "delivered",
  "delivery-delayed",
  "delivery-failed",
  "card-closed",
  "answered",
  "refused",
  "reminded",
  "escalated",
  "resolved",
  "grant-given",
  "grant-used",
  "grant-ended",
  "redeemed",
  "desk-answer",
  "run",
  "away",
  "back",
  "policy",
  "config",
  "pruned",
] as const;
export type AuditType = (typeof AUDIT_TYPES)[number];

/** What happened, who did it and where. Text in it is already masked. */
export interface AuditEntry {
  type: AuditType;
  approvalId?: string;
  actor?: string;
  place?: string;
  detail: Record<string, unknown>;
}

/** An entry as it is stored. `detail` is JSON, and `at` is epoch ms. */
export interface AuditRow {
  seq: number;
  at: number;
  type: string;
  approval_id: string | null;
  actor: string | null;
  place: string | null;
  detail: string;
  hash: string;
}

/** Part of the stored format: SHA-256 over this JSON array, in hex. The first row follows the empty string. */
export function hashOf(previous: string, row: Omit<AuditRow, "hash">): string {
  return hash(
    "sha256",
    JSON.stringify([previous, row.seq, row.at, row.type, row.approval_id, row.actor, row.place, row.detail]),
  );
}

/**
 * Replaces NULs and lone surrogates. A text column must read back as it was hashed, and neither database keeps those.
 */
export function storable(text: string | undefined): string | null {
  return text?.toWellFormed().replaceAll("\0", "\uFFFD") ?? null;
}

/** The row that follows `previous` in the hash chain. */
export function nextAuditRow(previous: { seq: number; hash: string }, entry: AuditEntry, at: number): AuditRow {
  const row = {
    seq: previous.seq + 1,
    at,
    type: entry.type,
    approval_id: entry.approvalId ?? null,
    actor: storable(entry.actor),
    place: storable(entry.place),
    detail: JSON.stringify(entry.detail),
  };
  return { ...row, hash: hashOf(previous.hash, row) };
}
