import { safeLine } from "../../base/safe-line.ts";
import type { Conversation, Reply } from "../../channel/index.ts";
import { directTo } from "../../config/config.ts";
import { isOpen, ruleAdmits } from "../../model/approval.ts";
import type { Delivery } from "../../model/delivery.ts";
import type { ChatList } from "../../model/list.ts";
import { agentOf } from "../../model/request.ts";
import { accountKey, type Target } from "../../model/target.ts";
import { cardsLane, insertDeliveries, updateDelivery } from "../../store/deliveries.ts";
import { listsOf } from "../../store/lists.ts";
import type { Transaction } from "../../store/transaction.ts";
import { personOf } from "../access/approvers.ts";
import { expireIfDue, whoAndWhere } from "../approvals/changes.ts";
import type { Core } from "../approvals/core.ts";
import { actorOf, type ChatAnswerer, type Located, locate, type Refused } from "../approvals/decide.ts";
import { countWaiting, denyAll } from "../approvals/deny-all.ts";
import { newDelivery } from "../approvals/destinations.ts";
import { text } from "../cards/blocks.ts";
import type { ListAction } from "../cards/list.ts";
import { deniedAll, reply } from "./replies.ts";

/** A card is not posted again within this time of being asked for. */
const REPEAT_AFTER_MS = 60_000;

/** A refusal, or else what to tell the person. With `comesHere` the card is answer enough, and a post would delay it. */
export type ListResult = Refused | { type: "done"; reply: Reply; comesHere?: boolean };

/** Finds the request as `decide` would, and records a refusal in the same way. */
async function admit(core: Core, tx: Transaction, id: string, by: ChatAnswerer): Promise<Located | Refused> {
  const found = await locate(core, tx, { id, by });
  if (!("type" in found)) return found;
  const approvalId = "approval" in found ? found.approval?.id : undefined;
  core.refusals.record(tx, {
    approvalId,
    ...whoAndWhere(actorOf(by)),
    detail: { why: found.type, id: safeLine(id, 140) },
  });
  return found;
}

/** Where a delivery's card is or will be. An address is resolved only when its card is due, but its list knows. */
function placeOf(delivery: Delivery, lists: readonly ChatList[], by: ChatAnswerer): Omit<Conversation, "direct"> {
  const { address } = delivery.target;
  const known = delivery.conversation ?? lists.find(({ lane }) => lane === cardsLane(delivery.target))?.conversation;
  const isTheirChat = address.type === "user" && address.id === by.sender.id && by.conversation.direct;
  return known ?? { id: isTheirChat ? by.conversation.id : address.id, threadId: address.threadId };
}

function addCard(tx: Transaction, { approval, deliveries }: Located, target: Target, like?: Delivery): Promise<void> {
  const card = newDelivery(approval, deliveries.length, "card", { ...target, because: "an approver asked" }, tx.now);
  const again = like && { conversation: like.conversation, isExtra: true };
  return insertDeliveries(tx, [{ ...card, ...again, askedAt: tx.now }]);
}

async function bringCard(tx: Transaction, found: Located, by: ChatAnswerer): Promise<ListResult> {
  const { account, sender, conversation: here } = by;
  const lists = await listsOf(tx.db, account.key);
  const cards = found.deliveries.filter(
    ({ role, state, target }) =>
      role === "card" && accountKey(target) === account.key && (state === "queued" || state === "posted"),
  );
  const inChat = cards.filter((card) => placeOf(card, lists, by).id === here.id);
  const inThread = inChat.filter((card) => placeOf(card, lists, by).threadId === here.threadId);
  // A request is never shown in a group that it was not routed to.
  const inPrivate = cards.filter(({ target: { address } }) => address.type === "user" && address.id === sender.id);
  const nearest = [inThread, inChat, inPrivate].find(({ length }) => length > 0) ?? [];
  const card = nearest.findLast(({ state }) => state === "queued") ?? nearest.at(-1);

  const { shortId } = found.approval;
  if (!card) {
    await addCard(tx, found, directTo(account, sender.id));
  } else if (card.state === "queued") {
    await updateDelivery(tx, { ...card, askedAt: card.askedAt ?? tx.now, dueAt: tx.now });
  } else if (by.via === "command" && tx.now >= (card.askedAt ?? 0) + REPEAT_AFTER_MS) {
    await addCard(tx, found, card.target, card);
  } else return { type: "done", reply: reply(text(`The card of ${shortId} has already been posted.`)) };

  const comesHere = inThread.length > 0 || (here.direct && inChat.length === 0);
  const where = comesHere ? "" : `, in ${inChat.length > 0 ? "its thread" : "your direct chat"}`;
  return { type: "done", reply: reply(text(`The card of ${shortId} comes next${where}.`)), comesHere };
}

/** Puts a request's card at the front of the queue, for someone who may answer it. */
function showCard(core: Core, id: string, by: ChatAnswerer): Promise<ListResult> {
  return core.store.write(async (tx): Promise<ListResult> => {
    const found = await admit(core, tx, id, by);
    if ("type" in found) return found;
    const approval = await expireIfDue(tx, found.approval);
    if (!ruleAdmits(approval.rule, personOf(core.config, actorOf(by)), "deny"))
      return { type: "outside-rule", approval };
    return isOpen(approval, tx.now) ? bringCard(tx, found, by) : { type: "ended", approval };
  });
}

/** Denies all that this request's agent has waiting. The request itself may have ended. */
async function denyAgentOf(
  core: Core,
  { id, through, reason }: ListAction & { name: "denyall" },
  by: ChatAnswerer,
): Promise<ListResult> {
  const found = await core.store.write((tx) => admit(core, tx, id, by));
  if ("type" in found) return found;
  const agent = agentOf(found.approval.request) ?? null;
  const denied = await denyAll(core, { agent, through, reason, by });
  const spared = through === undefined ? 0 : await countWaiting(core, { agent, by });
  return { type: "done", reply: deniedAll(found.approval, denied, spared, by.account.adapter) };
}

/** Does what a list's button, or the command that stands for it, asks. Neither can allow anything. */
export function runListAction(core: Core, action: ListAction, by: ChatAnswerer): Promise<ListResult> {
  return action.name === "show" ? showCard(core, action.id, by) : denyAgentOf(core, action, by);
}
