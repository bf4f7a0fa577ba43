import { mask } from "../../base/mask.ts";
import { type Actor, decidersOf, identityOf } from "../../model/actor.ts";
import { type Approval, type FinalAnswer, isOpen, isRulePassedOver, type Outcome } from "../../model/approval.ts";
import type { AuditEntry } from "../../model/audit.ts";
import type { QuestionAnswer } from "../../model/question.ts";
import { updateApproval } from "../../store/approvals.ts";
import { deliveriesOf, updateDelivery } from "../../store/deliveries.ts";
import type { Transaction } from "../../store/transaction.ts";

/** How long to keep trying to bring a posted card up to date. */
export const EDIT_WINDOW_MS = 86_400_000;

/** The topic that is notified when this approval ends. */
export const outcomeTopic = (id: string): string => `outcome ${id}`;

export function whoAndWhere(actor: Actor): Pick<AuditEntry, "actor" | "place"> {
  const via = actor.companion ? "companion" : actor.via;
  const place = actor.accountId === undefined ? via : `${actor.channel}/${actor.accountId} ${via}`;
  return { actor: identityOf(actor), place };
}

export function maskAnswers(answers: QuestionAnswer[] | undefined): QuestionAnswer[] | undefined {
  return answers?.map(({ selected, text }) => ({ selected: selected.map(mask), text: text && mask(text) }));
}

export function outcomeOf(finalAnswer: FinalAnswer): Outcome {
  return { status: finalAnswer.decision === "deny" ? "denied" : "allowed", ...finalAnswer };
}

/**
 * Stores a change to an approval, and queues an edit of each of its cards. With `isAnswer`, the edits go ahead of any
 * backlog.
 */
export async function revise(tx: Transaction, changed: Approval, { isAnswer = false } = {}): Promise<Approval> {
  const approval = { ...changed, revision: changed.revision + 1 };
  await updateApproval(tx.db, approval);
  for (const delivery of await deliveriesOf(tx.db, approval.id)) {
    if (delivery.messageId !== null) {
      const answeredAt = isAnswer ? tx.now : delivery.answeredAt;
      await updateDelivery(tx, { ...delivery, dueAt: tx.now, deadline: tx.now + EDIT_WINDOW_MS, answeredAt });
    } else if (delivery.state === "queued" && !delivery.isAlert && !isOpen(approval, tx.now)) {
      await updateDelivery(tx, { ...delivery, state: "skipped", dueAt: null });
    }
  }
  return approval;
}

/** Ends an approval. Only a source may do that to one that has already ended, to correct it. */
export function settle(tx: Transaction, approval: Approval, outcome: Outcome, by?: Actor): Promise<Approval> {
  const { id, shortId, kind, createdAt } = approval;
  const finalAnswer = "decision" in outcome ? outcome : undefined;
  const actor = finalAnswer?.actor ?? by;
  const deciders = finalAnswer ? decidersOf(finalAnswer.decision, finalAnswer.actor, approval.votes) : [];
  const ended = {
    ...approval,
    outcome: { ...outcome, at: tx.now },
    releaseAt: undefined,
    remindAt: null,
    escalations: [],
    drafts: undefined,
  };
  if (!approval.outcome) tx.pending -= 1;
  tx.audit({
    type: "resolved",
    approvalId: id,
    ...(actor && whoAndWhere(actor)),
    ...(finalAnswer?.coveredBy && { place: "grant" }),
    detail: {
      shortId,
      kind,
      status: outcome.status,
      decision: finalAnswer?.decision,
      name: actor?.via === "source" && actor.name ? mask(actor.name) : undefined,
      rulePassedOver: isRulePassedOver(ended) ? approval.rule?.name : undefined,
      approvers: deciders.length > 1 ? deciders.map(identityOf) : undefined,
      grant: (approval.granted ?? finalAnswer?.coveredBy?.[0])?.id,
      reason: outcome.reason ? mask(outcome.reason) : undefined,
      answers: maskAnswers(finalAnswer?.answers),
      deskAnswer: approval.deskAnswer,
      corrects: approval.outcome?.status,
      afterMs: tx.now - createdAt,
    },
  });
  tx.notify(outcomeTopic(id));
  return revise(tx, ended, { isAnswer: finalAnswer !== undefined || approval.deskAnswer !== undefined });
}

/**
 * Expires the approval if its deadline has passed. The timer can fire late, and an answer must not count in the
 * meantime.
 */
export async function expireIfDue(tx: Transaction, approval: Approval): Promise<Approval> {
  if (approval.outcome || tx.now < approval.expiresAt) return approval;
  return settle(tx, approval, { status: "expired", reason: null });
}
