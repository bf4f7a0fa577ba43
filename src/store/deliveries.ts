import { hash } from "node:crypto";
import { storable } from "../model/audit.ts";
import { type Delivery, isDelayed, rankOf } from "../model/delivery.ts";
import { accountKey, addressKey, type Target } from "../model/target.ts";
import type { Db, Tables } from "./tables.ts";
import type { Transaction } from "./transaction.ts";

type Row = Tables["deliveries"];

/** The topic that is notified when this account has new delivery work. Each item names a lane. */
export const workTopic = (account: string): string => `work ${account}`;

const select = (db: Db) => db.selectFrom("deliveries").select(["data", "due_at", "agent"]);

/** Rows stored before `isExtra` existed mark an extra card with this `because`. It is stored data: never reword it. */
const OLD_EXTRA_MARK = "an extra card, after a lost reply or a crash";

function read({ data, due_at, agent }: Pick<Row, "data" | "due_at" | "agent">): Delivery {
  // A row from format 1 has its agent only in the column.
  const delivery: Delivery = { ...(agent && { agent }), ...JSON.parse(data), dueAt: due_at };
  return delivery.because === OLD_EXTRA_MARK ? { ...delivery, isExtra: true } : delivery;
}

const inOrder = (a: Delivery, b: Delivery): number => a.id.length - b.id.length || (a.id < b.id ? -1 : 1);

/** Some platforms number messages within each conversation, so the id alone does not name one. */
const messageKey = (conversationId: string, id: string): string => JSON.stringify([conversationId, id]);

export const cardsLane = (target: Target): string => hash("sha256", addressKey(target), "base64url").slice(0, 16);
export const editsLane = (cards: string): string => `${cards} edits`;
export const isCardsLane = (lane: string): boolean => !lane.includes(" ");

/**
 * A lane is a queue whose deliveries are worked one at a time. Each address has one for new cards, one for edits and
 * one for reminders and notices, so that neither a rate limit on one kind of call nor a list holds up the others.
 */
function laneOf({ target, messageId, role }: Delivery): string {
  const cards = cardsLane(target);
  if (messageId !== null) return editsLane(cards);
  return role === "card" ? cards : `${cards} notes`;
}

function rowOf(delivery: Delivery): Row {
  const { dueAt, ...data } = delivery;
  const { conversation, messageId, role, state, agent = "" } = delivery;
  const isListable = role === "card" && (state === "queued" || state === "posted") && !isDelayed(delivery);
  return {
    id: delivery.id,
    approval_id: delivery.approvalId,
    account: accountKey(delivery.target),
    lane: laneOf(delivery),
    message: conversation && messageId !== null ? messageKey(conversation.id, messageId) : null,
    due_at: dueAt,
    deadline: rankOf(delivery),
    agent: isListable ? storable(agent) : null,
    data: JSON.stringify(data),
  };
}

function announce(tx: Transaction, row: Row): void {
  if (row.due_at !== null) tx.notify(workTopic(row.account), row.lane);
}

export async function insertDeliveries(tx: Transaction, deliveries: Delivery[]): Promise<void> {
  if (deliveries.length === 0) return;
  const rows = deliveries.map(rowOf);
  await tx.db.insertInto("deliveries").values(rows).execute();
  for (const row of rows) announce(tx, row);
}

export async function updateDelivery(tx: Transaction, delivery: Delivery): Promise<void> {
  const row = rowOf(delivery);
  const { lane, message, due_at, deadline, agent, data } = row;
  await tx.db
    .updateTable("deliveries")
    .set({ lane, message, due_at, deadline, agent, data })
    .where("id", "=", row.id)
    .execute();
  announce(tx, row);
  // A card that is posted, closed or dropped changes its list, and may make room for a held one.
  if (delivery.role === "card" && due_at === null) tx.notify(workTopic(row.account), cardsLane(delivery.target));
}

export async function getDelivery(db: Db, id: string): Promise<Delivery | undefined> {
  const row = await select(db).where("id", "=", id).executeTakeFirst();
  return row && read(row);
}

export async function deliveriesOf(db: Db, ...approvalIds: string[]): Promise<Delivery[]> {
  if (approvalIds.length === 0) return [];
  return (await select(db).where("approval_id", "in", approvalIds).execute()).map(read).sort(inOrder);
}

export async function deliveriesByApproval(
  db: Db,
  approvals: readonly { id: string }[],
): Promise<Map<string, Delivery[]>> {
  return Map.groupBy(await deliveriesOf(db, ...approvals.map(({ id }) => id)), ({ approvalId }) => approvalId);
}

export async function findByMessage(
  db: Db,
  account: string,
  conversationId: string,
  id: string,
): Promise<Delivery | undefined> {
  const row = await select(db)
    .where("message", "=", messageKey(conversationId, id))
    .where("account", "=", account)
    .executeTakeFirst();
  return row && read(row);
}

const withWork = (db: Db, account: string) =>
  db.selectFrom("deliveries").where("account", "=", account).where("due_at", "is not", null);

export async function lanesWithWork(db: Db, account: string): Promise<string[]> {
  return (await withWork(db, account).select("lane").distinct().execute()).map(({ lane }) => lane);
}

/** The due delivery with the lowest rank, else the time when one falls due, else undefined. */
export async function nextInLane(
  db: Db,
  account: string,
  lane: string,
  now: number,
): Promise<Delivery | number | undefined> {
  const work = withWork(db, account).where("lane", "=", lane);
  const row = await work
    .select(["data", "due_at", "agent"])
    .where("due_at", "<=", now)
    .orderBy("deadline")
    .limit(1)
    .executeTakeFirst();
  if (row) return read(row);
  const soonest = await work.select(({ fn }) => fn.min("due_at").as("at")).executeTakeFirst();
  return soonest?.at ?? undefined;
}

/** The most urgent of the posted cards at this address that have work waiting. */
export async function dueEdits(db: Db, target: Target, most: number): Promise<Delivery[]> {
  const work = withWork(db, accountKey(target)).where("lane", "=", editsLane(cardsLane(target)));
  return (await work.select(["data", "due_at", "agent"]).orderBy("deadline").limit(most).execute()).map(read);
}

/** Ends every back-off, for an account that has just connected. */
export async function makeAllDue(tx: Transaction, account: string): Promise<void> {
  await tx.db
    .updateTable("deliveries")
    .set({ due_at: tx.now })
    .where("account", "=", account)
    .where("due_at", ">", tx.now)
    .execute();
  tx.notify(workTopic(account));
}
