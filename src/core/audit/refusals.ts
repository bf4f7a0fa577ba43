import { Throttle } from "../../base/throttle.ts";
import type { AuditEntry } from "../../model/audit.ts";
import type { Transaction } from "../../store/transaction.ts";

/**
 * Anyone in a chat can cause a refusal, so their rows are rationed: for each actor, so that one cannot crowd out
 * the rest, and in all, so that many cannot fill the disk. The next row says how many were left out before it.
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
