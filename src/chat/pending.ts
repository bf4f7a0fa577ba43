import { isApprover, isListed, type Member, personOf, ruleAdmits } from "../access/approvers.ts";
import { type Approval, isOpen } from "../approvals/approval.ts";
import type { Core } from "../approvals/core.ts";
import { nextToWake } from "../store/approvals.ts";
import { deliveriesOf } from "../store/deliveries.ts";

/** Autocompletion asks on every key press, so a long backlog is not read to its end. */
const SCANNED = 1000;
const LISTED = 25;

/** The open requests that this person may answer, nearest deadline first. */
export async function pendingFor({ store, config }: Core, member: Member): Promise<Approval[]> {
  const { account, sender } = member;
  if (!isListed(account, sender.id)) return [];

  const person = personOf(config, { channel: account.channel, id: sender.id });
  const open = (await nextToWake(store.db, SCANNED)).filter(
    (approval) => isOpen(approval, store.now()) && ruleAdmits(approval.rule, person, "deny"),
  );
  const deliveries = Map.groupBy(
    await deliveriesOf(store.db, ...open.map(({ id }) => id)),
    ({ approvalId }) => approvalId,
  );
  return open
    .filter((approval) => isApprover(config, approval, deliveries.get(approval.id) ?? [], member))
    .sort((a, b) => a.expiresAt - b.expiresAt)
    .slice(0, LISTED);
}
