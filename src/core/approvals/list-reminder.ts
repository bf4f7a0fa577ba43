import { type Delivery, isDelayed } from "../../model/delivery.ts";
import { accountKey } from "../../model/target.ts";
import { cardsLane } from "../../store/deliveries.ts";
import { getList, putList } from "../../store/lists.ts";
import type { Transaction } from "../../store/transaction.ts";

/** The reminders of a whole burst share one post in this time. */
const REMINDER_GAP_MS = 60_000;

/** A queued card has no message for a reminder to reply to, so its list is posted anew. False if it is in no list. */
export async function remindByList(tx: Transaction, delivery: Delivery): Promise<boolean> {
  if (delivery.role !== "card" || delivery.state !== "queued" || isDelayed(delivery)) return false;
  const account = accountKey(delivery.target);
  const list = await getList(tx.db, account, cardsLane(delivery.target));
  if (!list?.message) return false;
  const postAt = Math.max(tx.now, (list.postedAt ?? 0) + REMINDER_GAP_MS);
  if (postAt < list.postAt) await putList(tx, account, { ...list, postAt });
  return true;
}
