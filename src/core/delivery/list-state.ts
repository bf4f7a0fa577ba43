import { randomBytes } from "node:crypto";
import type { Address, Conversation, MessageRef } from "../../channel/index.ts";
import { type Delivery, isAskedFor } from "../../model/delivery.ts";
import type { ChatList, ListChoice } from "../../model/list.ts";
import { accountKey } from "../../model/target.ts";
import { cardsLane, findByMessage } from "../../store/deliveries.ts";
import {
  countOpenCards,
  countQueuedCards,
  deleteList,
  getList,
  listsOf,
  putList,
  putOldList,
} from "../../store/lists.ts";
import type { Db } from "../../store/tables.ts";
import type { Transaction } from "../../store/transaction.ts";

/** A list keeps at least this many cards open. */
export const WINDOW = 3;
const WIDEST_WINDOW = 1000;
/** A list is posted anew after this long, since it may have been deleted or buried, and an edit notifies nobody. */
export const KEPT_MS = 300_000;

const KEY_PREFIX = "list-";
export const isListKey = (key: string): boolean => key.startsWith(KEY_PREFIX);

/** How a list treats a delivery: it must wait, it follows an answered card, it is edited, or no list has a say. */
export type Turn = "held" | "follows" | "edit" | "free";

export async function turnOf(db: Db, delivery: Delivery): Promise<Turn> {
  if (delivery.role !== "card" || isAskedFor(delivery)) return "free";
  const [account, lane] = [accountKey(delivery.target), cardsLane(delivery.target)];
  const list = await getList(db, account, lane);
  if (!list?.message) return "free";
  if (delivery.state !== "queued") return "edit";
  // A card that has begun is finished, so that its parts do not stand alone.
  if (delivery.partIds.length > 0) return "follows";
  return (await countOpenCards(db, account, lane, list.window)) < list.window ? "follows" : "held";
}

/** Whether someone may have seen this request in a list. If so, it must never count as one that reached nobody. */
export async function mayBeListed(db: Db, { role, target }: Delivery): Promise<boolean> {
  const list = role === "card" ? await getList(db, accountKey(target), cardsLane(target)) : undefined;
  return list !== undefined && (list.wasSeen || list.posting !== null);
}

export function newList(lane: string, address: Address, conversation: Conversation): ChatList {
  const unposted = { message: null, posting: null, postAt: 0, keptMs: 0, wasSeen: false };
  return { lane, address, conversation, window: WINDOW, ...unposted };
}

/** Stores a post before it is made, unless one has already begun. Gives the post to make. */
export async function beginPost(
  tx: Transaction,
  account: string,
  opened: ChatList,
  choices: ListChoice[],
): Promise<NonNullable<ChatList["posting"]>> {
  const list = (await getList(tx.db, account, opened.lane)) ?? opened;
  const posting = list.posting ?? { key: KEY_PREFIX + randomBytes(10).toString("hex"), choices };
  const wasSeen = list.wasSeen || list.posting !== null;
  await putList(tx, account, { ...list, conversation: opened.conversation, posting, wasSeen });
  return posting;
}

const isSameChat = (a: Conversation, b: Conversation): boolean => a.id === b.id && a.threadId === b.threadId;

export function listAt(lists: readonly ChatList[], conversationId: string, messageId: string): ChatList | undefined {
  return lists.find(({ message }) => message?.ref.id === messageId && message.ref.conversation.id === conversationId);
}

/**
 * Records a message that holds a list. We may learn of it from our own post or its echo, which give its key, or from a
 * press. A message that no list needs, such as a second one after a lost reply, is deleted.
 */
export async function recordList(tx: Transaction, account: string, ref: MessageRef, key?: string): Promise<void> {
  const lists = await listsOf(tx.db, account);
  if (listAt(lists, ref.conversation.id, ref.id)) return;
  // A client can send any token with any message, and a card must never be deleted as a list.
  if (await findByMessage(tx.db, account, ref.conversation.id, ref.id)) return;
  // The press may have come before the reply to the post.
  if (!key && lists.some((each) => each.posting && isSameChat(each.conversation, ref.conversation))) return;
  const list = lists.find(({ posting }) => posting && posting.key === key);
  if (!list?.posting) return putOldList(tx, account, { ref, isLast: false });

  if (list.message) await putOldList(tx, account, { ref: list.message.ref, isLast: false });
  // The cards that are already open set the window, so that answering any of them brings the next.
  const open = list.message ? list.window : await countOpenCards(tx.db, account, list.lane, WIDEST_WINDOW);
  // A list that nobody attends to comes back less and less often.
  const keptMs = list.message && tx.now >= list.postAt ? list.keptMs * 2 : KEPT_MS;
  await putList(tx, account, {
    ...list,
    conversation: ref.conversation,
    window: Math.max(WINDOW, open),
    message: { ...list.posting, ref },
    posting: null,
    postedAt: tx.now,
    postAt: tx.now + keptMs,
    keptMs,
    wasSeen: true,
  });
}

/** Changes a list, if it still has the message with this key. */
export async function amendList(
  tx: Transaction,
  account: string,
  { lane, message: seen }: ChatList,
  change: (list: ChatList, message: NonNullable<ChatList["message"]>) => Partial<ChatList>,
): Promise<void> {
  const list = await getList(tx.db, account, lane);
  if (list?.message && list.message.key === seen?.key)
    await putList(tx, account, { ...list, ...change(list, list.message) });
}

/** The platform has refused the list for good. Its cards go one by one, and it is tried again later. */
export async function recordRefusal(tx: Transaction, account: string, lane: string): Promise<void> {
  const list = await getList(tx.db, account, lane);
  if (!list) return;
  if (list.message) await putOldList(tx, account, { ref: list.message.ref, isLast: false });
  await putList(tx, account, { ...list, message: null, posting: null, postAt: tx.now + KEPT_MS });
}

/** Ends the list, unless a card is still queued. */
export async function closeIfEmpty(tx: Transaction, account: string, lane: string): Promise<void> {
  const list = await getList(tx.db, account, lane);
  if (!list || (await countQueuedCards(tx.db, account, lane, 1)) > 0) return;
  if (list.message) await putOldList(tx, account, { ref: list.message.ref, isLast: true });
  await deleteList(tx, account, lane);
}
