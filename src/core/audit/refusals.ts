import { Throttle } from "../../base/throttle.ts";
import type { AuditEntry } from "../../model/audit.ts";
import type { Transaction } from "../../store/transaction.ts";

/**
 * Writes `refused` audit rows, with rate limits, since anyone in a chat can cause one. The limit for each actor stops
 * one from crowding out the rest, and the overall limit stops many from filling the disk. The next row that is written
 * says how many were left out.
 */
export class RefusalLog {
  readonly #each = new Throttle(100, 60_000);
  readonly #all = new Throttle(1000, 10_000);
  #omitted = 0;

  record(tx: Transaction, entry: Omit<AuditEntry, "type">): void {
    if (!this.#each.take(entry.actor ?? "", tx.now) || !this.#all.take("", tx.now)) {
      this.#omitted += 1;
      return;
    }
    tx.audit({ ...entry, type: "refused", detail: { ...entry.detail, omittedBefore: this.#omitted || undefined } });
    this.#omitted = 0;
  }
}
