import type { Logger } from "../../base/log.ts";
import type { AuditEntry } from "../../model/audit.ts";

/** Logs a one-line summary of an audit entry. It leaves out the request's text. */
export function logAudit(log: Logger, { type, approvalId, actor, place, detail }: AuditEntry): void {
  const { shortId, status, decision, why, state, cause, mend, change, approvers, grant } = detail;
  const words = [
    shortId,
    type,
    status,
    decision,
    grant && `grant ${grant}`,
    why,
    state,
    actor && `by ${Array.isArray(approvers) ? approvers.join(" and ") : actor}`,
    place && `(${place})`,
    cause,
    change,
  ];
  const level = type === "delivery-failed" || type === "delivery-delayed" ? "warn" : "info";
  log[level](words.filter(Boolean).join(" ") + (mend ? `. To fix: ${mend}` : ""), { event: type, approvalId });
}
