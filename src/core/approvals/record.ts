import type { ApprovalRecord, DeliveryRecord, GrantRecord } from "../../model/api.ts";
import { type Approval, isRulePassedOver, ranDespite, statusOf } from "../../model/approval.ts";
import { type Delivery, isDelayed } from "../../model/delivery.ts";
import { isTooDeep, MAX_DEPTH } from "../../model/depth.ts";
import { type Grant, grantRef } from "../../model/grant.ts";
import { isQuestion } from "../../model/question.ts";
import type { ApprovalRequest, Plan } from "../../model/request.ts";
import { deliveriesByApproval, deliveriesOf } from "../../store/deliveries.ts";
import type { Db } from "../../store/tables.ts";

const iso = (at: number): string => new Date(at).toISOString();

function deliveryRecord(delivery: Delivery): DeliveryRecord {
  const { role, target, because, state, error } = delivery;
  const { channel, accountId, to, address } = target;
  const wasPosted = delivery.messageId !== null || delivery.partIds.length > 0;
  const mayHaveArrived = state === "failed" && (wasPosted || delivery.mayHaveArrived);
  const threadId = address.threadId ?? null;
  return {
    role,
    channel,
    accountId,
    to,
    threadId,
    because,
    state,
    error,
    ...(mayHaveArrived && { mayHaveArrived }),
    ...(isDelayed(delivery) && { delayedUntil: iso(delivery.delayedUntil) }),
  };
}

/**
 * A stored plan may be older than the depth limit, and too deep to serialize. Its deep fields are replaced here, and
 * stay whole in the store.
 */
function withinDepth(request: ApprovalRequest): ApprovalRequest {
  if (request.kind !== "exec" || !request.plan || !isTooDeep(request)) return request;
  const shown = Object.entries(request.plan).map(([key, value]) => [
    key,
    isTooDeep(value, MAX_DEPTH - 2) ? `(not shown: it is nested more than ${MAX_DEPTH} deep)` : value,
  ]);
  return { ...request, plan: Object.fromEntries(shown) as Plan };
}

/** An approval as the API gives it. A final answer appears only once it is the outcome. */
export function recordOf(approval: Approval, deliveries: readonly Delivery[]): ApprovalRecord {
  const { id, shortId, kind, request, outcome, source, rule, redeemedAt, run } = approval;
  const finalAnswer = outcome && "decision" in outcome ? outcome : null;
  const coveredBy = finalAnswer?.coveredBy ?? [];
  return {
    id,
    shortId,
    kind,
    status: statusOf(approval),
    decision: finalAnswer?.decision ?? null,
    decidedBy: finalAnswer?.actor ?? null,
    reason: outcome?.reason ?? null,
    createdAt: iso(approval.createdAt),
    expiresAt: iso(approval.expiresAt),
    settledAt: outcome && iso(outcome.at),
    request: withinDepth(request),
    allowedDecisions: approval.offered,
    effects: approval.effects ?? [],
    grants: (approval.offers ?? []).map(({ id, label }) => ({ id, label })),
    grant: approval.granted ? grantRef(approval.granted) : (coveredBy[0] ?? null),
    coveredBy,
    ...(isQuestion(request) && { answers: finalAnswer?.answers ?? null }),
    source: source && { name: source.name, id: source.id },
    rule,
    votes: approval.votes.map((vote) => ({ ...vote, at: iso(vote.at) })),
    redeemedAt: redeemedAt === null ? null : iso(redeemedAt),
    run,
    deskAnswer: approval.deskAnswer ?? null,
    ranDespite: ranDespite(approval),
    ...(isRulePassedOver(approval) && { rulePassedOver: true }),
    deliveries: deliveries.map(deliveryRecord),
  };
}

export async function recordsOf(db: Db, approvals: readonly Approval[]): Promise<ApprovalRecord[]> {
  const deliveries = await deliveriesByApproval(db, approvals);
  return approvals.map((approval) => recordOf(approval, deliveries.get(approval.id) ?? []));
}

export async function loadRecord(db: Db, approval: Approval): Promise<ApprovalRecord> {
  return recordOf(approval, await deliveriesOf(db, approval.id));
}

export function grantRecordOf(grant: Grant): GrantRecord {
  const { type, scope, within, requester, agentId, host, approvalId, uses, lastUsedAt } = grant;
  return {
    ...grantRef(grant),
    type,
    scope,
    requester,
    kind: type === "allow" ? grant.kind : null,
    agentId,
    host,
    project: scope === "project" ? within : null,
    sessionKey: scope === "session" ? within : null,
    approvalId,
    createdAt: iso(grant.createdAt),
    expiresAt: iso(grant.expiresAt),
    uses,
    lastUsedAt: lastUsedAt === null ? null : iso(lastUsedAt),
  };
}
