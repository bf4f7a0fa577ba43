import { type Approval, isOpen, ruleAdmits } from "../../model/approval.ts";
import { pendingPages, wakeTime } from "../../store/approvals.ts";
import { deliveriesByApproval } from "../../store/deliveries.ts";
import { type ChatUser, isApprover, isListed, personOf } from "../access/approvers.ts";
import type { Core } from "../approvals/core.ts";

const LISTED = 25;

/** The open requests that this person may answer, nearest deadline first. */
export async function pendingFor({ store, config }: Core, user: ChatUser): Promise<Approval[]> {
  const { account, sender } = user;
  if (!isListed(account, sender.id)) return [];

  const person = personOf(config, { channel: account.channel, id: sender.id });
  let nearest: Approval[] = [];
  for await (const page of pendingPages(store.db)) {
    // Pages are ordered by next timer, which is never after expiry. Once that passes the last deadline in a full list,
    // no later request can belong in it.
    if ((nearest[LISTED - 1]?.expiresAt ?? Number.POSITIVE_INFINITY) <= (wakeTime(page[0] as Approval) ?? 0)) break;
    const open = page.filter(
      (approval) =>
        isOpen(approval, store.now()) &&
        ruleAdmits(approval.rule, person, "deny") &&
        !nearest.some(({ id }) => id === approval.id),
    );
    const deliveries = await deliveriesByApproval(store.db, open);
    const theirs = open.filter((approval) => isApprover(config, approval, deliveries.get(approval.id) ?? [], user));
    nearest = [...nearest, ...theirs].sort((a, b) => a.expiresAt - b.expiresAt).slice(0, LISTED);
  }
  return nearest;
}
