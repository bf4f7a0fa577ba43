import type { Approval } from "../../model/approval.ts";
import { type Delivery, isDelayed } from "../../model/delivery.ts";
import { updateApproval } from "../../store/approvals.ts";
import { deliveriesOf, updateDelivery } from "../../store/deliveries.ts";
import type { Transaction } from "../../store/transaction.ts";

// A delayed card is queued with no due time, so no worker takes it. Its approval's timer gives it one.

/** When a delay ends. It counts from the request, and leaves at least half of its life for an answer in chat. */
export function endOfDelay({ createdAt, expiresAt }: Approval, ms: number, now: number): number {
  // A gateway's clock may be ahead of ours.
  const start = Math.min(createdAt, now);
  return start + Math.min(ms, Math.floor((expiresAt - start) / 2));
}

/** Sets the approval's timer for the first of these cards that is still delayed. */
export async function scheduleRelease(
  tx: Transaction,
  approval: Approval,
  deliveries: readonly Delivery[],
): Promise<Approval> {
  const times = deliveries.filter(isDelayed).map(({ delayedUntil }) => delayedUntil);
  const releaseAt = times.length > 0 ? Math.min(...times) : undefined;
  if (releaseAt === approval.releaseAt) return approval;
  const scheduled = { ...approval, releaseAt };
  await updateApproval(tx.db, scheduled);
  if (releaseAt !== undefined) tx.notify("timers", String(releaseAt));
  return scheduled;
}

/** Lets go the cards whose delay has ended, and those for which it is lifted. */
export async function releaseCards(
  tx: Transaction,
  approval: Approval,
  isLifted: (card: Delivery) => boolean = () => false,
): Promise<{ approval: Approval; released: number }> {
  const delayed = (await deliveriesOf(tx.db, approval.id)).filter(isDelayed);
  const going = delayed.filter((card) => card.delayedUntil <= tx.now || isLifted(card));
  for (const card of going) await updateDelivery(tx, { ...card, dueAt: tx.now });
  const staying = delayed.filter((card) => !going.includes(card));
  return { approval: await scheduleRelease(tx, approval, staying), released: going.length };
}
