import { whoAndWhere } from "../../core/approvals/changes.ts";
import { changeDetail } from "../../core/audit/settings.ts";
import type { RemoteHost } from "../../policy/remote/types.ts";
import { actorOf, type Caller } from "../auth.ts";
import type { ServerContext } from "../context.ts";
import { Refusal } from "../problems.ts";

/**
 * The audit rows of one call. A host's write and ours cannot be one transaction, so each change is recorded before it is
 * sent, and again with what became of it.
 */
export interface EditAudit {
  /** Send nothing unless this succeeds. A change that is tried again gets no second row. */
  intend(changes: string[]): Promise<void>;
  saved(changes: string[]): Promise<void>;
  unconfirmed(changes: string[]): Promise<void>;
  /** Records that the other changes which were intended were not saved. It never fails. */
  close(): Promise<void>;
}

export function editAudit({ core, log }: ServerContext, caller: Caller, { title }: RemoteHost): EditAudit {
  const intended = new Set<string>();
  const detailsOf = (prefix: string, changes: string[]): { change: string }[] =>
    changes.map((change) => changeDetail(`${title}: ${prefix}${change}`));

  async function write(details: { change: string }[]): Promise<void> {
    if (details.length === 0) return;
    await core.store.write(async (tx) => {
      for (const detail of details) tx.audit({ type: "policy", ...whoAndWhere(actorOf(caller)), detail });
    });
  }

  async function conclude(prefix: string, changes: string[]): Promise<void> {
    for (const change of changes) intended.delete(change);
    const details = detailsOf(prefix, changes);
    try {
      await write(details);
    } catch {
      for (const { change } of details) log.error(`not audited: policy by token:${caller.name} ${change}`);
      const cause = `The change went to the ${title}, but the store failed, so the audit log may show only that it was being sent`;
      throw new Refusal(500, "not-audited", cause);
    }
  }

  return {
    async intend(changes) {
      const fresh = changes.filter((change) => !intended.has(change));
      await write(detailsOf("sending: ", fresh));
      for (const change of fresh) intended.add(change);
    },
    saved: (changes) => conclude("", changes),
    unconfirmed: (changes) => conclude("sent, but not confirmed: ", changes),
    close: () => conclude("not saved: ", [...intended]).catch(() => {}),
  };
}
