import { backoff } from "../../base/timing.ts";
import type { ChannelError, Conversation, MessageRef } from "../../channel/index.ts";
import type { Approval } from "../../model/approval.ts";
import type { AuditType } from "../../model/audit.ts";
import type { Delivery } from "../../model/delivery.ts";
import { type FailureInfo, failureInfoOf } from "../../model/failure.ts";
import { describeTarget } from "../../model/target.ts";
import { getApproval } from "../../store/approvals.ts";
import { deliveriesOf, getDelivery, updateDelivery } from "../../store/deliveries.ts";
import type { Transaction } from "../../store/transaction.ts";
import type { Core } from "../approvals/core.ts";
import { keepReachable } from "../approvals/destinations.ts";
import { recordCard } from "../approvals/record-card.ts";
import { mayBeListed } from "./list-state.ts";

/** What came of one step. `revision` is that of the record which the message now shows. */
export type Progress =
  | { type: "part"; ref: MessageRef }
  | { type: "file-refused"; error?: ChannelError }
  | { type: "moved"; conversation: Conversation }
  | { type: "posted"; ref: MessageRef; revision: number }
  | { type: "edited"; revision: number }
  /** One message has given the outcomes of these deliveries. */
  | { type: "told"; outcomes: { id: string; told: string }[] }
  | { type: "removed"; id: string }
  | { type: "removal-refused" }
  | { type: "sent" | "skipped" }
  /** `isFinal`: do not try this delivery again. */
  | { type: "failed"; error: ChannelError; isFinal: boolean; mayHaveArrived: boolean; isUpload?: boolean };

/**
 * Whether both deliveries go to one chat. A group is one chat for all bots, but each bot's direct chat with a person is
 * separate, even if the ids are equal.
 */
function isSamePlace(a: Delivery, b: Delivery): boolean {
  if (!a.conversation || !b.conversation || a.target.channel !== b.target.channel) return false;
  const { id, threadId, direct } = a.conversation;
  return (
    id === b.conversation.id &&
    threadId === b.conversation.threadId &&
    (!direct || a.target.accountId === b.target.accountId)
  );
}

/**
 * Claims a conversation and thread for this delivery, so that it gets only one card. False if this delivery should not
 * post.
 */
export async function claim(tx: Transaction, stale: Delivery, conversation: Conversation): Promise<boolean> {
  const deliveries = await deliveriesOf(tx.db, stale.approvalId);
  const current = deliveries.find(({ id }) => id === stale.id);
  if (current?.state !== "queued") return false;

  const placed = { ...current, conversation, ...((await mayBeListed(tx.db, current)) && { mayHaveArrived: true }) };
  const isTaken = deliveries.some(
    (other) => other !== current && ["queued", "posted"].includes(other.state) && isSamePlace(other, placed),
  );
  await updateDelivery(tx, isTaken ? { ...placed, state: "duplicate", dueAt: null } : placed);
  return !isTaken;
}

/**
 * Stores the result of a step. It reads the delivery and the approval again, since either may have changed during the
 * platform call.
 */
export async function recordProgress(core: Core, tx: Transaction, id: string, progress: Progress): Promise<void> {
  const delivery = await getDelivery(tx.db, id);
  const approval = delivery && (await getApproval(tx.db, delivery.approvalId));
  if (!delivery || !approval) return;
  const save = (change: Partial<Delivery>): Promise<void> =>
    updateDelivery(tx, { ...delivery, failures: 0, error: null, ...change });

  switch (progress.type) {
    case "part":
      // A write whose reply was lost is repeated, and must not count the part twice.
      if (delivery.partIds.includes(progress.ref.id)) return;
      return save({ conversation: progress.ref.conversation, partIds: [...delivery.partIds, progress.ref.id] });
    case "file-refused":
      if (progress.error) audit(tx, "delivery-delayed", approval, delivery, failureInfoOf(progress.error));
      return save({ fileRefused: true });
    case "moved":
      return save({ conversation: progress.conversation, partIds: [] });
    case "posted":
      return recordCard(tx, approval, delivery, progress);
    case "edited":
      // It may have landed after a newer edit, if it came from a replica that had been replaced.
      if (progress.revision !== approval.revision) return save({ dueAt: tx.now });
      if (approval.outcome && delivery.state !== "closed") audit(tx, "card-closed", approval, delivery);
      return save({ state: approval.outcome ? "closed" : "posted", dueAt: null, answeredAt: undefined });
    case "told":
      // Each stays due. Its next step finds nothing more to say, and closes it.
      for (const { id: toldId, told } of progress.outcomes) {
        const each = await getDelivery(tx.db, toldId);
        if (each) await updateDelivery(tx, { ...each, told, failures: 0, error: null });
      }
      return;
    case "removal-refused":
      return save({ removalRefused: true });
    case "removed":
      if (progress.id !== delivery.messageId)
        return save({ partIds: delivery.partIds.filter((part) => part !== progress.id) });
      audit(tx, "card-closed", approval, delivery, { deleted: true });
      return save({ state: "closed", dueAt: null, messageId: null });
    case "sent":
      audit(tx, "delivered", approval, delivery);
      return save({ state: "closed", dueAt: null });
    case "skipped":
      if (delivery.state !== "queued") return;
      return updateDelivery(tx, { ...delivery, state: "skipped", dueAt: null });
    case "failed":
      return recordFailure(core, tx, approval, delivery, progress);
  }
}

function audit(tx: Transaction, type: AuditType, approval: Approval, delivery: Delivery, detail: object = {}): void {
  const place = describeTarget(delivery.target);
  tx.audit({
    type,
    approvalId: approval.id,
    place,
    detail: { shortId: approval.shortId, role: delivery.role, ...detail },
  });
}

async function recordFailure(
  core: Core,
  tx: Transaction,
  approval: Approval,
  delivery: Delivery,
  { error, isFinal, mayHaveArrived, isUpload }: Progress & { type: "failed" },
): Promise<void> {
  const failing: Delivery & { error: FailureInfo } = {
    ...delivery,
    failures: delivery.failures + 1,
    error: failureInfoOf(error),
    ...(isUpload && { uploadFailedAt: delivery.uploadFailedAt ?? tx.now }),
    ...((mayHaveArrived || (await mayBeListed(tx.db, delivery))) && { mayHaveArrived: true }),
  };
  if (delivery.dueAt === null) return delivery.messageId === null ? updateDelivery(tx, failing) : undefined;
  if (!isFinal) {
    if (delivery.failures === 0) audit(tx, "delivery-delayed", approval, delivery, failing.error);
    return updateDelivery(tx, { ...failing, dueAt: tx.now + backoff(failing.failures) });
  }

  await giveUp(tx, approval, failing);
  if (delivery.state === "queued") await keepReachable(core, tx, approval);
}

/** Ends a delivery as failed, and retries any delivery that was skipped as its duplicate. */
export async function giveUp(
  tx: Transaction,
  approval: Approval,
  delivery: Delivery & { error: FailureInfo },
): Promise<void> {
  audit(tx, "delivery-failed", approval, delivery, delivery.error);
  await updateDelivery(tx, { ...delivery, state: "failed", dueAt: null });
  if (delivery.state !== "queued" && !delivery.accountRemoved) return;
  for (const other of await deliveriesOf(tx.db, approval.id)) {
    if (other.state !== "duplicate" || !isSamePlace(other, delivery)) continue;
    await updateDelivery(tx, { ...other, state: "queued", dueAt: tx.now, conversation: null });
  }
}
