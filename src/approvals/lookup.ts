import type { Approval } from "./approval.ts";

/** Of the records that go by an id, those that it could mean. More than one means that it is ambiguous. */
export function meantBy(typed: string, found: readonly Approval[]): Approval[] {
  const lower = typed.toLowerCase();
  const exact = found.filter(({ id }) => id === lower);
  if (exact.length > 0) return exact;
  if (!found.some(({ kind }) => kind === "exec")) return [...found];
  // A source's caller chooses its id, and must not be able to take over the one on a plugin request's card.
  return found.filter(({ kind, shortId }) => kind === "exec" || shortId === lower);
}
