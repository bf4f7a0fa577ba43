import { type AuditEntry, type AuditRow, nextAuditRow } from "../model/audit.ts";
import type { Change } from "./database.ts";
import type { Db, Tables } from "./tables.ts";

const ROWS_PER_INSERT = 500;

/** A write in progress. Its audit rows and its notifications commit with it, or not at all. */
export class Transaction {
  readonly db: Db;
  /** Read after the lock was taken, so a deadline is judged when the write really happens. */
  readonly now: number;
  /** How many approvals are pending. */
  pending: number;
  readonly entries: AuditEntry[] = [];
  readonly #rows: AuditRow[] = [];
  readonly #changes = new Map<string, Change>();
  readonly #head: Tables["head"];

  constructor(db: Db, head: Tables["head"], now: number) {
    this.db = db;
    this.now = now;
    this.pending = head.pending;
    this.#head = head;
  }

  get changes(): Change[] {
    return [...this.#changes.values()];
  }

  /** Gives the row's place in the chain. */
  audit(entry: AuditEntry): number {
    const row = nextAuditRow(
      this.#rows.at(-1) ?? { seq: this.#head.audit_seq, hash: this.#head.audit_hash },
      entry,
      this.now,
    );
    this.#rows.push(row);
    this.entries.push(entry);
    this.notify("audit");
    return row.seq;
  }

  /** Wakes those who watch the topic, on every replica, after the commit. */
  notify(...change: Change): void {
    this.#changes.set(change.join(" "), change);
  }

  async flush(): Promise<void> {
    const last = this.#rows.at(-1);
    if (!last) return;
    for (let start = 0; start < this.#rows.length; start += ROWS_PER_INSERT) {
      await this.db
        .insertInto("audit")
        .values(this.#rows.slice(start, start + ROWS_PER_INSERT))
        .execute();
    }
    await this.db
      .updateTable("head")
      .set({ pending: this.pending, audit_seq: last.seq, audit_hash: last.hash })
      .execute();
  }
}
