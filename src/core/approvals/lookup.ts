import { isDeepStrictEqual } from "node:util";
import type { Approval } from "../../model/approval.ts";

/** A gateway that leaves the config and returns raises the same request again, and the new record replaces the old. */
function replaces(newer: Approval, older: Approval): boolean {
  return (
    older.outcome?.status === "withdrawn" &&
    older.source !== null &&
    older.source.id === newer.source?.id &&
    older.createdAt === newer.createdAt &&
    isDeepStrictEqual(older.request, newer.request)
  );
}

/**
 * Narrows the approvals that match a typed id (newest first) to those that it could mean. More than one is ambiguous.
 */
export function meantBy(typed: string, found: readonly Approval[]): Approval[] {
  const lower = typed.toLowerCase();
  const exact = found.filter(({ id }) => id === lower);
  if (exact.length > 0) return exact;
  const current = found.filter((each, index) => !found.slice(0, index).some((newer) => replaces(newer, each)));
  if (!current.some(({ kind }) => kind === "exec")) return current;
  // An exec request wins over a plugin request that shares the id. A plugin request's short id is the exception, and
  // stays ambiguous: a source's caller chooses its own id, and must not be able to capture the one on that card.
  return current.filter(({ kind, shortId }) => kind === "exec" || shortId === lower);
}
