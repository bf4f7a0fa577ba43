import { deleteSettled } from "../../store/approvals.ts";
import { deleteAuditThrough, oldestAudit } from "../../store/audit.ts";
import type { Store } from "../../store/store.ts";
import type { Transaction } from "../../store/transaction.ts";
import { forgetOldKeys } from "../../store/withdrawn-keys.ts";
import { anchorOf, faultIn } from "./verify.ts";

/** Small, so that answers never wait long behind it. */
const BATCH_SIZE = 500;
const DAY_MS = 86_400_000;

async function pruneAudit(tx: Transaction, before: number): Promise<number> {
  const rows = await oldestAudit(tx.db, BATCH_SIZE);
  if (!rows[0] || rows[0].at >= before) return 0;
  const anchor = await anchorOf(tx.db);
  if ("intact" in anchor) return 0;

  let last = anchor;
  for (const row of rows) {
    // Stop at a row that fails to verify. Otherwise someone could backdate a row to have it pruned without a trace.
    if (row.at >= before || faultIn(last, row)) break;
    last = { seq: row.seq, hash: row.hash };
  }
  if (last === anchor) return 0;
  await deleteAuditThrough(tx.db, last.seq);
  tx.audit({ type: "pruned", detail: { ...last } });
  return last.seq - anchor.seq;
}

/** Forgets the approvals that ended, and the audit rows that were written, more than this many days ago. */
export async function prune(store: Store, retentionDays: number): Promise<void> {
  const before = store.now() - retentionDays * DAY_MS;
  await store.write(({ db, now }) => forgetOldKeys(db, now));
  while ((await store.write(({ db }) => deleteSettled(db, before, BATCH_SIZE))) === BATCH_SIZE);
  while ((await store.write((tx) => pruneAudit(tx, before))) === BATCH_SIZE);
}
