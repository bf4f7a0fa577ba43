import { type AuditRow, hashOf } from "../../model/audit.ts";
import { auditHead, auditPages, latestAudit } from "../../store/audit.ts";
import type { Db } from "../../store/tables.ts";

export interface ChainPosition {
  seq: number;
  hash: string;
}

export type Verification =
  { intact: true; rows: number; head: ChainPosition } | { intact: false; seq: number; fault: "altered" | "missing" };

/**
 * The position just before the oldest kept row. Pruning records it in a row of the chain, so changing it breaks the
 * chain.
 */
export async function anchorOf(db: Db): Promise<ChainPosition | Verification> {
  const pruned = await latestAudit(db, "pruned");
  if (!pruned) return { seq: 0, hash: "" };
  const [, seq, hash] = /^\{"seq":(\d+),"hash":"([\da-f]{64})"\}$/.exec(pruned.detail) ?? [];
  return hash ? { seq: Number(seq), hash } : { intact: false, seq: pruned.seq, fault: "altered" };
}

export function faultIn(previous: ChainPosition, row: AuditRow): Verification | undefined {
  if (row.seq > previous.seq + 1) return { intact: false, seq: previous.seq + 1, fault: "missing" };
  return hashOf(previous.hash, row) === row.hash ? undefined : { intact: false, seq: row.seq, fault: "altered" };
}

/** Walks the whole chain. Give it a snapshot, so that the head does not move meanwhile. */
export async function verifyAudit(db: Db): Promise<Verification> {
  const anchor = await anchorOf(db);
  if ("intact" in anchor) return anchor;

  let previous = anchor;
  for await (const rows of auditPages(db)) {
    for (const row of rows) {
      const fault = faultIn(previous, row);
      if (fault) return fault;
      previous = { seq: row.seq, hash: row.hash };
    }
  }
  const head = await auditHead(db);
  if (head.seq > previous.seq) return { intact: false, seq: previous.seq + 1, fault: "missing" };
  if (head.hash !== previous.hash) return { intact: false, seq: previous.seq, fault: "altered" };
  return { intact: true, rows: previous.seq - anchor.seq, head: previous };
}
