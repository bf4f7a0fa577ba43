import { randomUUID } from "node:crypto";
import { homedir } from "node:os";
import { isDeepStrictEqual } from "node:util";
import { mask } from "../../base/mask.ts";
import type { Delay } from "../../config/config.ts";
import type { Approval } from "../../model/approval.ts";
import type { Delivery } from "../../model/delivery.ts";
import { type ApprovalRequest, agentOf } from "../../model/request.ts";
import { DEFAULT_TIMEOUT_MS } from "../../model/request-schema.ts";
import { type Need, needOf } from "../../policy/grants/need.ts";
import { findByIdempotencyKey, insertApproval, isShortIdTaken, wakeTime } from "../../store/approvals.ts";
import { deliveriesOf } from "../../store/deliveries.ts";
import type { Transaction } from "../../store/transaction.ts";
import { isKeyWithdrawn } from "../../store/withdrawn-keys.ts";
import { maskDiff } from "../cards/diff-secrets.ts";
import { concealOrigin, type Destination, route } from "../routing/route.ts";
import { decisionsOnOffer, ruleFor } from "../routing/rules.ts";
import { giveFinalAnswer } from "./conclude.ts";
import type { Core } from "./core.ts";
import { addRoutedCards, keepReachable } from "./destinations.ts";
import { consultGrants, useGrants } from "./grants/covering.ts";
import { requesterOf } from "./grants/lifecycle.ts";
import { newShortId } from "./short-id.ts";

const SHORT_ID_LENGTH = 8;

export interface Raised {
  approval: Approval;
  deliveries: Delivery[];
}

export interface Opening extends Pick<Approval, "request" | "createdAt" | "expiresAt" | "requester" | "source"> {
  need: Need;
  idempotencyKey?: string;
  /** Makes it a test card, which goes to these chats alone. */
  testIn?: Destination[];
}

/** Call it before the write begins, so that other writes do not wait while a long command is read. */
export function readRequest({ config }: Core, request: ApprovalRequest): Need {
  return needOf(request, { programs: config.programsFor(agentOf(request)), home: homedir() });
}

/** The request as the audit log keeps it: masked, and with nothing from the plan but its environment. */
function forAudit(request: ApprovalRequest): unknown {
  const env = request.kind === "exec" ? request.plan?.env : undefined;
  const changes = request.kind === "plugin" ? request.changes : undefined;
  const shown = {
    ...request,
    plan: undefined,
    env: env && Object.entries(env).map((pair) => pair.join("=")),
    changes: changes?.map((change) => ({ ...change, diff: maskDiff(change.diff) })),
  };
  return JSON.parse(JSON.stringify(shown, (_, value) => (typeof value === "string" ? mask(value) : value)));
}

/** Creates the approval, stores the rule that applies to it, and queues its cards unless grants answer it. */
export async function open(core: Core, tx: Transaction, opening: Opening): Promise<Raised> {
  const { createdAt, expiresAt, requester, source, need, testIn } = opening;
  const request = concealOrigin(core.config, opening.request);
  const effects = need.effects.map(({ effect }) => effect);
  const rule = testIn ? undefined : ruleFor(core.config.rules, request, effects, need.parts);
  const timeOf = (delay: Delay): number =>
    createdAt + ("ms" in delay ? delay.ms : Math.round(delay.share * (expiresAt - createdAt)));

  const approval: Approval = {
    id: randomUUID(),
    shortId: await newShortId(SHORT_ID_LENGTH, (id) => isShortIdTaken(tx.db, id)),
    kind: request.kind,
    request,
    offered: decisionsOnOffer(request, rule),
    createdAt,
    expiresAt,
    requester,
    source,
    rule: rule ? { name: rule.name, quorum: rule.quorum, approvers: rule.approvers } : null,
    ...(testIn && { isTest: true }),
    effects: need.effects,
    revision: 0,
    votes: [],
    submitting: null,
    outcome: null,
    remindAt: rule?.remindAfter ? timeOf(rule.remindAfter) : null,
    escalations: (rule?.escalate ?? [])
      .map(({ after, targets }) => ({ at: timeOf(after), targets }))
      .sort((a, b) => a.at - b.at),
    redeemedAt: null,
    run: null,
  };
  const { answering, offers } = await consultGrants(core, tx, approval, need, rule);
  approval.offers = offers;
  const seq = tx.audit({
    type: "requested",
    approvalId: approval.id,
    actor: requesterOf(approval),
    place: source ? "source" : "api",
    detail: { shortId: approval.shortId, kind: request.kind, rule: rule?.name, request: forAudit(request) },
  });
  await insertApproval(tx.db, approval, seq, opening.idempotencyKey);
  tx.pending += 1;
  tx.notify("timers", String(wakeTime(approval)));

  const [grant, ...others] = answering;
  if (grant) {
    const answer = await useGrants(tx, approval, grant, others);
    return { approval: await giveFinalAnswer(core, tx, approval, answer), deliveries: [] };
  }
  const destinations = testIn ?? route(core.config, request).destinations;
  if (destinations.length > 0) return addRoutedCards(core, tx, approval, [], destinations);
  return { approval: await keepReachable(core, tx, approval), deliveries: await deliveriesOf(tx.db, approval.id) };
}

export type RaiseResult = ({ type: "raised" } & Raised) | { type: "key-reused" | "key-withdrawn" | "too-many-pending" };

/** Opens a request that a token's holder sent through the API. A source's requests come through `sourceHost`. */
export function raise(
  core: Core,
  request: ApprovalRequest,
  options: { requester: string } & Pick<Opening, "idempotencyKey" | "testIn">,
): Promise<RaiseResult> {
  const { requester, idempotencyKey } = options;
  const need = readRequest(core, request);
  return core.store.write(async (tx): Promise<RaiseResult> => {
    const earlier = idempotencyKey && (await findByIdempotencyKey(tx.db, requester, idempotencyKey));
    if (earlier) {
      if (!isDeepStrictEqual(earlier.request, JSON.parse(JSON.stringify(concealOrigin(core.config, request)))))
        return { type: "key-reused" };
      return { type: "raised", approval: earlier, deliveries: await deliveriesOf(tx.db, earlier.id) };
    }
    if (idempotencyKey && (await isKeyWithdrawn(tx.db, requester, idempotencyKey))) return { type: "key-withdrawn" };
    if (tx.pending >= core.config.server.limits.pending) return { type: "too-many-pending" };

    const expiresAt = tx.now + (request.timeoutMs ?? DEFAULT_TIMEOUT_MS);
    return {
      type: "raised",
      ...(await open(core, tx, { ...options, request, need, createdAt: tx.now, expiresAt, source: null })),
    };
  });
}
