import { identityOf } from "../model/actor.ts";
import type { Away } from "../model/away.ts";
import { deleteState, listState, putState } from "./state.ts";
import type { Db } from "./tables.ts";

const SCOPE = "away";

/** Earliest first. */
export async function listAway(db: Db): Promise<Away[]> {
  return (await listState(db, SCOPE)).map(({ value }): Away => JSON.parse(value)).sort((a, b) => a.since - b.since);
}

export function putAway(db: Db, away: Away): Promise<void> {
  return putState(db, SCOPE, identityOf(away.actor), JSON.stringify(away));
}

export function deleteAway(db: Db, { actor }: Away): Promise<void> {
  return deleteState(db, SCOPE, identityOf(actor));
}
