import { useState } from "react";
import type { GrantRecord } from "../../../model/api.ts";

export interface Row {
  /** As it was last seen. */
  grant: GrantRecord;
  hasEnded: boolean;
}

/** Every row keeps its place, and new grants go to the end. An end is final, whatever a slower reply says. */
function merge(rows: Row[], inForce: GrantRecord[]): Row[] {
  const ended = new Set(rows.filter(({ hasEnded }) => hasEnded).map(({ grant }) => grant.id));
  const merged = new Map(rows.map(({ grant }) => [grant.id, { grant, hasEnded: true }]));
  for (const grant of inForce.toReversed()) merged.set(grant.id, { grant, hasEnded: ended.has(grant.id) });
  return [...merged.values()];
}

/** The page's rows, oldest first. A grant that ends stays, since taking it out would move another's button. */
export function useRows(inForce: GrantRecord[]): { rows: Row[]; markEnded(grants: GrantRecord[]): void } {
  const [merged, setMerged] = useState(inForce);
  const [rows, setRows] = useState(() => merge([], inForce));
  if (merged !== inForce) {
    setMerged(inForce);
    setRows(merge(rows, inForce));
  }
  const markEnded = (grants: GrantRecord[]): void =>
    setRows((all) =>
      all.map((row) => (grants.some(({ id }) => id === row.grant.id) ? { ...row, hasEnded: true } : row)),
    );
  return { rows, markEnded };
}
