import { visibleLine } from "../../base/visible.ts";
import type { AuditRecord } from "../../model/api.ts";
import type { AuditRow } from "../../model/audit.ts";

export function auditRecord(row: AuditRow): AuditRecord {
  const { seq, type, approval_id: approvalId, actor, place, hash } = row;
  return {
    seq,
    at: new Date(row.at).toISOString(),
    type,
    approvalId,
    actor,
    place,
    detail: JSON.parse(row.detail),
    hash,
  };
}

export const CSV_HEADER = "seq,at,type,approvalId,actor,place,detail,hash";

/** A spreadsheet runs a cell that starts like a formula, unless an apostrophe comes first. */
function cell(value: string | null): string {
  return `"${(value ?? "").replace(/^(?=\s*[=+\-@])|^(?=[\t\r])/, "'").replaceAll('"', '""')}"`;
}

export function csvLine(row: AuditRow): string {
  const { seq, at, type, approvalId, actor, place, hash } = auditRecord(row);
  return [seq, ...[at, type, approvalId, actor, place, row.detail, hash].map(cell)].join(",");
}

export function textLine(row: AuditRow): string {
  const { seq, at, type, actor, place } = auditRecord(row);
  return visibleLine([seq, at, type, actor, place, row.detail].filter((each) => each !== null).join("  "));
}
