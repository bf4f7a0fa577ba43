import { hash } from "node:crypto";
import type { Conversation } from "../../channel/index.ts";
import type { Account } from "../../config/config.ts";
import { type Approval, isRulePassedOver } from "../../model/approval.ts";
import type { Delivery } from "../../model/delivery.ts";
import { accountKey } from "../../model/target.ts";
import { getApproval } from "../../store/approvals.ts";
import { deliveriesOf, dueEdits } from "../../store/deliveries.ts";
import type { Db } from "../../store/tables.ts";
import { type Ended, newsOf, renderOutcomes } from "../cards/outcomes.ts";
import type { AccountSender } from "./account-sender.ts";
import type { Progress } from "./progress.ts";

// Closes cards that cannot be edited, by telling their chat the outcome.

const MOST_IN_ONE_MESSAGE = 20;

const hasEnded = (approval: Approval | undefined): approval is Ended => Boolean(approval?.outcome);

/** Whether this card is deleted when its request ends. */
export const isDeleted = ({ cleanupAfterResolve }: Account, { removalRefused }: Delivery): boolean =>
  cleanupAfterResolve && !removalRefused;

const wentTo = ({ target, conversation }: Delivery, account: string, here: Conversation | null): boolean =>
  accountKey(target) === account && conversation?.id === here?.id && conversation?.threadId === here?.threadId;

const standsIn = (card: Delivery, account: string, here: Conversation | null): boolean =>
  card.messageId !== null && wentTo(card, account, here);

/** Whether this card's chat has yet to hear the outcome. Of several cards for one request there, the first tells it. */
export async function hasNews(db: Db, card: Delivery, approval: Approval): Promise<boolean> {
  if (!hasEnded(approval)) return false;
  const account = accountKey(card.target);
  const here = (await deliveriesOf(db, approval.id)).filter((each) => wentTo(each, account, card.conversation));
  const teller = here.find(({ messageId, dueAt }) => messageId !== null && dueAt !== null);
  const isAlerted = here.some(({ isAlert, state }) => isAlert && state !== "failed");
  // The alert about a rule gives the outcome too. Any other says that it ran, which leaves the outcome itself to tell.
  if (isAlerted && isRulePassedOver(approval)) return false;
  const enough = [newsOf(approval), ...(isAlerted ? [newsOf({ ...approval, run: null })] : [])];
  return teller?.id === card.id && !here.some(({ told = "" }) => enough.includes(told));
}

/** Whether this chat has a card whose closing shows that the request has ended, so that a reply need not. */
export async function hasCardIn(db: Db, account: string, { id }: Approval, here: Conversation): Promise<boolean> {
  const isShown = ({ role, state }: Delivery): boolean => role !== "reminder" && ["posted", "closed"].includes(state);
  return (await deliveriesOf(db, id)).some((card) => isShown(card) && wentTo(card, account, here));
}

/** The call that tells this card's outcome. Others that wait for the same chat go in the same message. */
export async function tellOutcomes(
  db: Db,
  { account, connection }: AccountSender,
  first: Delivery,
  conversation: Conversation,
): Promise<(() => Promise<Progress>) | undefined> {
  const others = (await dueEdits(db, first.target, MOST_IN_ONE_MESSAGE)).filter(
    (card) => card.id !== first.id && standsIn(card, account.key, conversation) && !isDeleted(account, card),
  );
  const untold: { card: Delivery; approval: Ended }[] = [];
  for (const card of [first, ...others]) {
    const approval = await getApproval(db, card.approvalId);
    if (hasEnded(approval) && (await hasNews(db, card, approval))) untold.push({ card, approval });
  }
  if (untold.length === 0) return undefined;

  const approvals = untold.map(({ approval }) => approval);
  const { message, count } = renderOutcomes(approvals, account.adapter);
  const outcomes = untold.slice(0, count).map(({ card, approval }) => ({ id: card.id, told: newsOf(approval) }));
  // A retry that has more to say must not be taken for a repeat.
  const key = `o-${hash("sha256", JSON.stringify(outcomes)).slice(0, 20)}`;
  const replyTo = (count === 1 && untold[0]?.card.messageId) || undefined;
  return async () => {
    await connection.post(conversation, message, { key, replyTo });
    return { type: "told", outcomes };
  };
}
