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

/** Of the records that go by an id, newest first, those that it could mean. With more than one it is ambiguous. */
export function meantBy(typed: string, found: readonly Approval[]): Approval[] {
  const lower = typed.toLowerCase();
  const exact = found.filter(({ id }) => id === lower);
  if (exact.length > 0) return exact;
  const current = found.filter((each, index) => !found.slice(0, index).some((newer) => replaces(newer, each)));
  if (!current.some(({ kind }) => kind === "exec")) return current;
  // A source's caller chooses its id, and must not be able to take over the one on a plugin request's card.
  return current.filter(({ kind, shortId }) => kind === "exec" || shortId === lower);
}
