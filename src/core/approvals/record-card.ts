import type { MessageRef } from "../../channel/index.ts";
import { type Approval, isOpen } from "../../model/approval.ts";
import type { Delivery } from "../../model/delivery.ts";
import { accountKey, describeTarget } from "../../model/target.ts";
import { getApproval } from "../../store/approvals.ts";
import { deliveriesOf, findByMessage, getDelivery, insertDeliveries, updateDelivery } from "../../store/deliveries.ts";
import type { Transaction } from "../../store/transaction.ts";
import type { ChatUser } from "../access/approvers.ts";
import { EDIT_WINDOW_MS } from "./changes.ts";
import { newDelivery } from "./destinations.ts";

/** A message that holds a card, and the revision of the record that it shows. */
export interface SeenCard {
  ref: MessageRef;
  revision: number;
  /** Someone has just pressed one of its buttons. */
  isPressed?: boolean;
}

function posted(tx: Transaction, approval: Approval, delivery: Delivery, seen: SeenCard): Delivery {
  const { ref, revision, isPressed } = seen;
  const isCurrent = revision === approval.revision;
  const isAnswered = isPressed || approval.votes.length > 0;
  tx.audit({
    type: "delivered",
    approvalId: approval.id,
    place: describeTarget(delivery.target),
    detail: {
      shortId: approval.shortId,
      role: delivery.isExtra ? "extra" : delivery.role,
      afterMs: tx.now - approval.createdAt,
    },
  });
  return {
    ...delivery,
    state: "posted",
    dueAt: isCurrent ? null : tx.now,
    answeredAt: !isCurrent && isAnswered ? tx.now : undefined,
    deadline: tx.now + EDIT_WINDOW_MS,
    failures: 0,
    error: null,
    conversation: ref.conversation,
    messageId: ref.id,
  };
}

/** An extra card gets a delivery of its own, so that it is closed too. */
async function recordExtra(
  tx: Transaction,
  approval: Approval,
  { target, fileRefused }: Pick<Delivery, "target" | "fileRefused">,
  seen: SeenCard,
): Promise<void> {
  const { length } = await deliveriesOf(tx.db, approval.id);
  const because = "an extra card, after a lost reply or a crash";
  const extra = {
    ...newDelivery(approval, length, "card", { ...target, because }, tx.now),
    fileRefused,
    isExtra: true,
  };
  await insertDeliveries(tx, [posted(tx, approval, extra, seen)]);
}

/**
 * Records the message that holds a delivery's card. We may first learn of it from our own post, the platform's echo of
 * that post, or a button press.
 */
export async function recordCard(
  tx: Transaction,
  approval: Approval,
  delivery: Delivery,
  seen: SeenCard,
): Promise<void> {
  const { ref } = seen;
  if (await findByMessage(tx.db, accountKey(delivery.target), ref.conversation.id, ref.id)) return;
  if (delivery.messageId !== null) await recordExtra(tx, approval, delivery, seen);
  else await updateDelivery(tx, posted(tx, approval, delivery, seen));
}

/**
 * Records the card whose button an approver pressed, if it was unknown. A known card that should have closed by now is
 * moved to the front of the queue.
 */
export async function adoptCard(
  tx: Transaction,
  approval: Approval,
  deliveries: readonly Delivery[],
  { account, sender }: ChatUser,
  ref: MessageRef,
): Promise<void> {
  const known = await findByMessage(tx.db, account.key, ref.conversation.id, ref.id);
  if (known) {
    // Its closing may have failed, or be waiting behind a backlog.
    const needsClosing = known.approvalId === approval.id && known.state !== "closed" && !isOpen(approval, tx.now);
    if (needsClosing && (known.dueAt !== null || known.state === "failed"))
      await updateDelivery(tx, { ...known, dueAt: tx.now, answeredAt: tx.now });
    return;
  }

  const here = ref.conversation;
  const isHere = ({ role, target, conversation }: Delivery): boolean =>
    role === "card" &&
    accountKey(target) === account.key &&
    (conversation
      ? conversation.id === here.id && conversation.threadId === here.threadId
      : target.address.threadId === here.threadId &&
        target.address.id === (target.address.type === "user" && here.direct ? sender.id : here.id));
  const delivery = deliveries.find(isHere);
  // Its revision is not known, so it is taken to be the first.
  const seen = { ref, revision: 0, isPressed: true };
  if (delivery) return recordCard(tx, approval, delivery, seen);
  const address = { type: "conversation", id: here.id, threadId: here.threadId } as const;
  const target = { channel: account.channel, accountId: account.id, to: here.id, address };
  await recordExtra(tx, approval, { target }, seen);
}

/** The platform echoed a post of ours, under the key that we gave it. */
export async function adoptEcho(tx: Transaction, account: string, key: string, ref: MessageRef): Promise<void> {
  const delivery = await getDelivery(tx.db, key);
  if (!delivery || delivery.role === "reminder" || delivery.isAlert || delivery.state === "closed") return;
  const approval = await getApproval(tx.db, delivery.approvalId);
  if (approval && accountKey(delivery.target) === account)
    await recordCard(tx, approval, delivery, { ref, revision: 0 });
}
