import type { Delivery } from "../model/delivery.ts";
import { accountKey } from "../model/target.ts";
import { deliveriesOf } from "./deliveries.ts";
import type { Db } from "./tables.ts";

/** The delivery of a pending approval that posted this message as a part or a file. No index has those, so it scans. */
export async function findByPart(
  db: Db,
  account: string,
  conversationId: string,
  id: string,
): Promise<Delivery | undefined> {
  // Any character but a letter or a digit may be special in JSON or in a pattern.
  const pattern = `%"${id.replace(/[^a-z\d]+/gi, "%")}"%`;
  const rows = await db
    .selectFrom("approvals")
    .innerJoin("deliveries", "deliveries.approval_id", "approvals.id")
    .select("approvals.id")
    .where("approvals.wake_at", "is not", null)
    .where("deliveries.account", "=", account)
    .where("deliveries.data", "like", pattern)
    .execute();
  return (await deliveriesOf(db, ...rows.map((row) => row.id))).find(
    ({ target, conversation, partIds }) =>
      accountKey(target) === account && conversation?.id === conversationId && partIds.includes(id),
  );
}
