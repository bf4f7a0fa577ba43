import { deleteState, getState, listState, putState } from "./state.ts";
import type { Db } from "./tables.ts";

// Idempotency keys that were withdrawn before their request arrived. Each is stored with the time of the withdrawal.

const SCOPE = "withdrawn keys";
const KEPT_MS = 3_600_000;

const nameOf = (requester: string, key: string): string => JSON.stringify([requester, key]);

export function markKeyWithdrawn(db: Db, requester: string, key: string, now: number): Promise<void> {
  return putState(db, SCOPE, nameOf(requester, key), String(now));
}

export async function isKeyWithdrawn(db: Db, requester: string, key: string): Promise<boolean> {
  return (await getState(db, SCOPE, nameOf(requester, key))) !== undefined;
}

export async function forgetOldKeys(db: Db, now: number): Promise<void> {
  for (const { key, value } of await listState(db, SCOPE)) {
    if (Number(value) < now - KEPT_MS) await deleteState(db, SCOPE, key);
  }
}
