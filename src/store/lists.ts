import { hash } from "node:crypto";
import type { MessageRef } from "../channel/index.ts";
import type { Approval } from "../model/approval.ts";
import type { AgentQueue, ChatList, OldList } from "../model/list.ts";
import { getApproval } from "./approvals.ts";
import { editsLane, workTopic } from "./deliveries.ts";
import { deleteState, getState, listState, putState } from "./state.ts";
import type { Db } from "./tables.ts";
import type { Transaction } from "./transaction.ts";

/** The topic that is notified when this account has an old list to clear away. Each item is its name. */
export const oldListTopic = (account: string): string => `old lists ${account}`;
const listScope = (account: string): string => `lists ${account}`;

export async function getList(db: Db, account: string, lane: string): Promise<ChatList | undefined> {
  const value = await getState(db, listScope(account), lane);
  return value && JSON.parse(value);
}

export async function listsOf(db: Db, account: string): Promise<ChatList[]> {
  return (await listState(db, listScope(account))).map(({ value }) => JSON.parse(value));
}

export function putList(tx: Transaction, account: string, list: ChatList): Promise<void> {
  tx.notify(workTopic(account), list.lane);
  return putState(tx.db, listScope(account), list.lane, JSON.stringify(list));
}

export function deleteList(tx: Transaction, account: string, lane: string): Promise<void> {
  return deleteState(tx.db, listScope(account), lane);
}

const nameOf = ({ conversation, id }: MessageRef): string => hash("sha256", JSON.stringify([conversation.id, id]));

export function putOldList(tx: Transaction, account: string, old: OldList): Promise<void> {
  tx.notify(oldListTopic(account), nameOf(old.ref));
  return putState(tx.db, oldListTopic(account), nameOf(old.ref), JSON.stringify(old));
}

export async function oldListNames(db: Db, account: string): Promise<string[]> {
  return (await listState(db, oldListTopic(account))).map(({ key }) => key);
}

export async function getOldList(db: Db, account: string, name: string): Promise<OldList | undefined> {
  const value = await getState(db, oldListTopic(account), name);
  return value && JSON.parse(value);
}

export function deleteOldList(tx: Transaction, account: string, name: string): Promise<void> {
  return deleteState(tx.db, oldListTopic(account), name);
}

// Each query below reads a bounded stretch of the index `deliveries_agent`, however long the queue is.
const cardsIn = (db: Db, account: string, lane: string) =>
  db.selectFrom("deliveries").where("account", "=", account).where("lane", "=", lane).where("agent", "is not", null);

async function countUpTo(db: Db, cards: ReturnType<typeof cardsIn>, most: number): Promise<number> {
  const { count } = await db
    .selectFrom(cards.select("deadline").limit(most).as("cards"))
    .select(({ fn }) => fn.countAll().as("count"))
    .executeTakeFirstOrThrow();
  return Number(count);
}

export function countQueuedCards(db: Db, account: string, lane: string, most: number): Promise<number> {
  return countUpTo(db, cardsIn(db, account, lane), most);
}

/** The cards that this lane has posted and not yet closed. */
export function countOpenCards(db: Db, account: string, lane: string, most: number): Promise<number> {
  return countUpTo(db, cardsIn(db, account, editsLane(lane)), most);
}

export interface Queue {
  /** In order of name. */
  agents: AgentQueue<Approval>[];
  hasMoreAgents: boolean;
  /** The last audit row once it was read. Deny all spares the requests that come after that row. */
  through: number;
}

/** The cards queued in a lane, by agent. The lines are shared out evenly. */
export async function readQueue(
  db: Db,
  account: string,
  lane: string,
  most: { agents: number; lines: (agents: number) => number; counted: number },
): Promise<Queue> {
  const cards = cardsIn(db, account, lane);
  const names: string[] = [];
  while (names.length <= most.agents) {
    const last = names.at(-1);
    const rest = last === undefined ? cards : cards.where("agent", ">", last);
    const next = await rest.select("agent").orderBy("agent").limit(1).executeTakeFirst();
    if (!next) break;
    names.push(next.agent ?? "");
  }

  const shown = names.slice(0, most.agents);
  const agents: AgentQueue<Approval>[] = [];
  for (const [index, name] of shown.entries()) {
    const theirs = cards.where("agent", "=", name);
    const linesLeft = most.lines(shown.length) - agents.reduce((sum, { first }) => sum + first.length, 0);
    const share = Math.max(1, Math.floor(linesLeft / (shown.length - index)));
    const rows = await theirs.select("approval_id").orderBy("deadline").limit(share).execute();
    const approvals = await Promise.all(rows.map(({ approval_id }) => getApproval(db, approval_id)));
    const first = approvals.filter((approval) => approval !== undefined);
    const last = await theirs.select("id").orderBy("deadline", "desc").limit(1).executeTakeFirst();
    const count = await countUpTo(db, theirs, most.counted + 1);
    if (first.length > 0 && last)
      agents.push({ count: Math.min(count, most.counted), hasMore: count > most.counted, first, lastId: last.id });
  }
  // This is read last, so that it covers a request that arrived while the queue was being read.
  const { audit_seq: through } = await db.selectFrom("head").select("audit_seq").executeTakeFirstOrThrow();
  return { agents, hasMoreAgents: names.length > shown.length, through };
}
