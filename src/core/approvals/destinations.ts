import { type Approval, isOpen } from "../../model/approval.ts";
import type { Delivery } from "../../model/delivery.ts";
import { agentOf } from "../../model/request.ts";
import { accountKey, describeTarget, type Target } from "../../model/target.ts";
import { updateApproval } from "../../store/approvals.ts";
import { listAway } from "../../store/away.ts";
import { deliveriesOf, insertDeliveries } from "../../store/deliveries.ts";
import type { Transaction } from "../../store/transaction.ts";
import { liftsDelay } from "../access/away.ts";
import { type Destination, noticeTarget } from "../routing/route.ts";
import { settle } from "./changes.ts";
import type { Core } from "./core.ts";
import { endOfDelay, releaseCards, scheduleRelease } from "./delays.ts";
import { remindByList } from "./list-reminder.ts";

/** Short enough for PostgreSQL to index. */
const AGENT_KEY_LENGTH = 200;

/** A delivery's id is short, since it also serves as the platform's idempotency key. */
export function newDelivery(
  approval: Approval,
  index: number,
  role: Delivery["role"],
  to: Destination,
  now: number,
): Delivery {
  const { because, delay: _, ...target } = to;
  return {
    id: `${approval.shortId}-${index}`,
    approvalId: approval.id,
    role,
    target,
    agent: agentOf(approval.request)?.slice(0, AGENT_KEY_LENGTH),
    because,
    ...(approval.isTest && { askedAt: now }),
    state: "queued",
    dueAt: now,
    deadline: approval.expiresAt,
    failures: 0,
    error: null,
    conversation: null,
    partIds: [],
    messageId: null,
    replyTo: null,
  };
}

export async function addDeliveries(
  tx: Transaction,
  approval: Approval,
  existing: readonly Delivery[],
  role: Delivery["role"],
  destinations: Destination[],
): Promise<Delivery[]> {
  const added = destinations.map((to, index) => newDelivery(approval, existing.length + index, role, to, tx.now));
  await insertDeliveries(tx, added);
  return added;
}

/** Queues the cards that routing chose. Each waits for its delay, unless someone who could answer it is away. */
export async function addRoutedCards(
  { config }: Core,
  tx: Transaction,
  approval: Approval,
  existing: readonly Delivery[],
  destinations: Destination[],
): Promise<{ approval: Approval; deliveries: Delivery[] }> {
  const away = destinations.some(({ delay }) => delay) ? await listAway(tx.db) : [];
  const deliveries = destinations.map((to, index): Delivery => {
    const card = newDelivery(approval, existing.length + index, "card", to, tx.now);
    const delayedUntil = endOfDelay(approval, to.delay?.ms ?? 0, tx.now);
    const waits = delayedUntil > tx.now && !away.some(({ actor }) => liftsDelay(config, actor, approval, to));
    return waits ? { ...card, dueAt: null, delayedUntil } : card;
  });
  await insertDeliveries(tx, deliveries);
  return { approval: await scheduleRelease(tx, approval, [...existing, ...deliveries]), deliveries };
}

/** Queues a reminder as a reply to each open card, and has each list that holds a card back posted anew. */
export async function remind(tx: Transaction, approval: Approval): Promise<Approval> {
  const deliveries = await deliveriesOf(tx.db, approval.id);
  const because = `the reminder of the rule ${approval.rule?.name}`;
  const reminders = deliveries
    .filter(({ state }) => state === "posted")
    .map(({ target, conversation, messageId }, index) => ({
      ...newDelivery(approval, deliveries.length + index, "reminder", { ...target, because }, tx.now),
      conversation,
      replyTo: messageId,
    }));
  await insertDeliveries(tx, reminders);
  let lists = 0;
  for (const delivery of deliveries) if (await remindByList(tx, delivery)) lists += 1;
  tx.audit({
    type: "reminded",
    approvalId: approval.id,
    detail: { shortId: approval.shortId, cards: reminders.length, ...(lists > 0 && { lists }) },
  });

  const reminded = { ...approval, remindAt: null };
  await updateApproval(tx.db, reminded);
  return reminded;
}

/** Queues the cards of the rule's next escalation step. It ends every delay, so that the first to be asked are not the last. */
export async function escalate(core: Core, tx: Transaction, due: Approval): Promise<Approval> {
  const { approval } = await releaseCards(tx, due, () => true);
  const [step, ...escalations] = approval.escalations;
  const because = `an escalation of the rule ${approval.rule?.name}`;
  // The step was fixed when the request was raised, and an account may have left the config since.
  const isConfigured = (target: Target): boolean => core.config.accounts.some(({ key }) => key === accountKey(target));
  const targets = step?.targets ?? [];
  const destinations = targets.filter(isConfigured).map((target) => ({ ...target, because }));
  const removed = targets.filter((target) => !isConfigured(target)).map(describeTarget);
  await addDeliveries(tx, approval, await deliveriesOf(tx.db, approval.id), "card", destinations);
  tx.audit({
    type: "escalated",
    approvalId: approval.id,
    detail: {
      shortId: approval.shortId,
      to: destinations.map(describeTarget),
      ...(removed.length > 0 && { noLongerConfigured: removed }),
    },
  });

  const escalated = { ...approval, escalations };
  await updateApproval(tx.db, escalated);
  return escalated;
}

/**
 * Acts if an open approval has no card queued or posted. It escalates at once if it can, or else sends a notice to the
 * origin chat. Failing both, the approval ends as undeliverable, unless a source or an operator could answer it.
 */
export async function keepReachable(core: Core, tx: Transaction, approval: Approval): Promise<Approval> {
  const deliveries = await deliveriesOf(tx.db, approval.id);
  const isAlive = ({ role, state, messageId, accountRemoved }: Delivery): boolean =>
    role !== "reminder" && !accountRemoved && (state === "queued" || messageId !== null);
  if (!isOpen(approval, tx.now) || deliveries.some(isAlive)) return approval;
  if (approval.escalations.length > 0) return keepReachable(core, tx, await escalate(core, tx, approval));

  const origin = noticeTarget(core.config, approval.request);
  if (origin && !deliveries.some(({ role, accountRemoved }) => role === "notice" && !accountRemoved)) {
    await addDeliveries(tx, approval, deliveries, "notice", [{ ...origin, because: "no card arrived anywhere" }]);
    return approval;
  }
  // A test card checks a chat, so an operator who could answer it elsewhere does not keep it pending.
  if (approval.source || (core.hasOperator() && !approval.isTest)) return approval;

  const causes = new Set(
    deliveries.flatMap(({ target, error }) => (error ? `${accountKey(target)}: ${error.cause}` : [])),
  );
  const reason = [...causes].join("; ") || 'no destination takes this request; "countersign route" shows why';
  return settle(tx, approval, { status: "undeliverable", reason });
}
