import type { ApprovalRecord, DeliveryRecord } from "../client/api.ts";
import { deliveriesOf } from "../store/deliveries.ts";
import type { Db } from "../store/tables.ts";
import { type Approval, type Delivery, statusOf } from "./approval.ts";

const iso = (at: number): string => new Date(at).toISOString();

function deliveryRecord({ role, target, because, state, error }: Delivery): DeliveryRecord {
  const { channel, accountId, to, address } = target;
  return { role, channel, accountId, to, threadId: address.threadId ?? null, because, state, error };
}

/** An approval as the API gives it. A verdict appears only once it is the outcome. */
export function recordOf(approval: Approval, deliveries: readonly Delivery[]): ApprovalRecord {
  const { id, shortId, kind, request, outcome, source, rule, redeemedAt, run } = approval;
  const verdict = outcome && "decision" in outcome ? outcome : null;
  return {
    id,
    shortId,
    kind,
    status: statusOf(approval),
    decision: verdict?.decision ?? null,
    decidedBy: verdict?.actor ?? null,
    reason: outcome?.reason ?? null,
    createdAt: iso(approval.createdAt),
    expiresAt: iso(approval.expiresAt),
    settledAt: outcome && iso(outcome.at),
    request,
    allowedDecisions: approval.offered,
    source: source && { name: source.name, id: source.id },
    rule,
    votes: approval.votes.map((vote) => ({ ...vote, at: iso(vote.at) })),
    redeemedAt: redeemedAt === null ? null : iso(redeemedAt),
    run,
    deliveries: deliveries.map(deliveryRecord),
  };
}

export async function recordsOf(db: Db, approvals: readonly Approval[]): Promise<ApprovalRecord[]> {
  const deliveries = Map.groupBy(
    await deliveriesOf(db, ...approvals.map(({ id }) => id)),
    ({ approvalId }) => approvalId,
  );
  return approvals.map((approval) => recordOf(approval, deliveries.get(approval.id) ?? []));
}

export async function loadRecord(db: Db, approval: Approval): Promise<ApprovalRecord> {
  return recordOf(approval, await deliveriesOf(db, approval.id));
}
