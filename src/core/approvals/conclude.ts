import type { Approval, FinalAnswer, Outcome } from "../../model/approval.ts";
import { grantRef } from "../../model/grant.ts";
import type { Transaction } from "../../store/transaction.ts";
import { outcomeOf, revise, settle } from "./changes.ts";
import type { Core } from "./core.ts";
import { giveGrant } from "./grants/lifecycle.ts";

/** Ends an approval, and makes the grant that the winning answer took. */
export async function conclude(core: Core, tx: Transaction, approval: Approval, outcome: Outcome): Promise<Approval> {
  const offer = outcome.status === "allowed" && approval.offers?.find(({ id }) => id === outcome.grant);
  const grant =
    offer && (await giveGrant(core.config, tx, approval, { ...offer, type: "allow", givenBy: outcome.actor }));
  const granted = grant ? { ...grantRef(grant), expiresAt: grant.expiresAt } : undefined;
  return settle(tx, granted ? { ...approval, granted } : approval, outcome);
}

/** A source decides the outcome of its own approvals, so those stay pending until it confirms one. */
export function giveFinalAnswer(
  core: Core,
  tx: Transaction,
  approval: Approval,
  answer: FinalAnswer,
): Promise<Approval> {
  if (!approval.source) return conclude(core, tx, approval, outcomeOf(answer));
  tx.notify("answers", approval.source.name);
  return revise(tx, { ...approval, submitting: answer, remindAt: null, escalations: [] }, { isAnswer: true });
}
