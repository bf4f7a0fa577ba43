import type { Approval } from "../../model/approval.ts";
import { deliveriesOf, insertDeliveries } from "../../store/deliveries.ts";
import type { Transaction } from "../../store/transaction.ts";
import { EDIT_WINDOW_MS } from "./changes.ts";
import { newDelivery } from "./destinations.ts";

/**
 * Tells each chat that was to be asked that the rule was passed over, whether or not its card had arrived. It is a new
 * message, since an edit notifies nobody.
 */
export async function alertApprovers(tx: Transaction, approval: Approval): Promise<void> {
  const deliveries = await deliveriesOf(tx.db, approval.id);
  const because = `the rule ${approval.rule?.name} was passed over`;
  const asked = deliveries.filter(
    ({ role, state, isExtra }) => role === "card" && !isExtra && state !== "failed" && state !== "duplicate",
  );
  const alerts = asked.map(({ target, conversation }, index) => ({
    ...newDelivery(approval, deliveries.length + index, "reminder", { ...target, because }, tx.now),
    conversation,
    deadline: tx.now + EDIT_WINDOW_MS,
    isAlert: true,
  }));
  await insertDeliveries(tx, alerts);
}
