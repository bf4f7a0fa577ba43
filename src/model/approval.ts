import type { Actor } from "./actor.ts";
import type { ApprovalRecord, GrantRef } from "./api.ts";
import type { Cause } from "./findings.ts";
import type { TimedOffer } from "./grant.ts";
import type { QuestionAnswer } from "./question.ts";
import type { ApprovalRequest, DeskAnswer, Run } from "./request.ts";
import type { Target } from "./target.ts";
import type { Decision, GrantScope, Kind, RanDespite, Status } from "./terms.ts";

/** A decision, and who gave it. */
export interface FinalAnswer {
  decision: Decision;
  actor: Actor;
  reason: string | null;
  /** The offer that it takes. The grant is made once this answer is the outcome. */
  grant?: GrantScope;
  /** One for each of the request's questions. */
  answers?: QuestionAnswer[];
  /** Set if grants answered, and nobody was asked. The actor gave the first of them. */
  coveredBy?: GrantRef[];
}

export type Outcome =
  | ({ status: "allowed" | "denied" } & FinalAnswer)
  | { status: "expired" | "withdrawn" | "undeliverable"; reason: string | null };

export interface Vote {
  person: string | null;
  actor: Actor;
  decision: Decision;
  answers?: QuestionAnswer[];
  at: number;
}

/** The options that one approver has pressed on a question's card, and not yet sent. */
export interface Draft {
  /** Such as `telegram:42`. */
  owner: string;
  numbers: number[];
  /** The latest presses, so that a replayed one changes nothing. */
  eventIds: string[];
}

export interface Escalation {
  at: number;
  targets: Target[];
}

/** A request and all that has happened to it. Times are epoch ms. */
export interface Approval {
  id: string;
  shortId: string;
  kind: Kind;
  request: ApprovalRequest;
  offered: Decision[];
  createdAt: number;
  expiresAt: number;
  /** The name of the token that raised it. */
  requester: string | null;
  /** The source that owns it. Until `confirmed` is true, the source may still correct the outcome. */
  source: { name: string; id: string; confirmed: boolean } | null;
  rule: ApprovalRecord["rule"];
  /** A test card goes to the chats that were chosen for it. No route or rule applies. */
  isTest?: boolean;
  /** A record from store format 1 has neither of these. */
  effects?: Cause[];
  offers?: TimedOffer[];

  /** Incremented by every change that alters what its cards show. */
  revision: number;
  votes: Vote[];
  /** Dropped when it ends. */
  drafts?: Draft[];
  /** The final answer, if it is being submitted to the source. */
  submitting: FinalAnswer | null;
  outcome: (Outcome & { at: number }) | null;
  /** The grant that its answer made. */
  granted?: GrantRef & { expiresAt: number };
  /** When the rule's reminder is due. Null if it has none, or it has been sent. */
  remindAt: number | null;
  /** When the next of its delayed cards is due. */
  releaseAt?: number;
  /** The rule's escalation steps that have not fired yet, earliest first. */
  escalations: Escalation[];
  redeemedAt: number | null;
  run: Run | null;
  /** It changes no outcome, except that it ends a pending approval as withdrawn. */
  deskAnswer?: DeskAnswer;
}

export function statusOf(approval: Approval): Status {
  return approval.outcome?.status ?? "pending";
}

export function finalAnswerOf({ outcome, submitting }: Approval): FinalAnswer | null {
  if (!outcome) return submitting;
  return "decision" in outcome ? outcome : null;
}

/** Null unless its command ran without an allow. An answer at the desk stands in for one only where no rule asks for more. */
export function ranDespite({ run, outcome, rule, deskAnswer }: Approval): RanDespite | null {
  if (!run || run.state === "refused" || outcome?.status === "allowed") return null;
  if (outcome?.status === "denied" || deskAnswer?.allowed === false) return "deny";
  if (rule && (rule.quorum > 1 || rule.approvers)) return "quorum";
  if (outcome?.status === "expired") return "expiry";
  return deskAnswer ? null : "no-answer";
}

/** Whether it was allowed in its source's own interface, with less than its rule asks for. */
export function isRulePassedOver({ rule, outcome, offered, submitting }: Approval): boolean {
  if (!rule || outcome?.status !== "allowed" || outcome.actor.via !== "source") return false;
  // The rule's own people may have given the same answer a moment later.
  if (submitting?.decision === outcome.decision && !submitting.answers) return false;
  return rule.quorum > 1 || rule.approvers !== null || !offered.includes(outcome.decision);
}

/** Whether an answer could still count. */
export function isOpen(approval: Approval, now: number): boolean {
  return !approval.outcome && !approval.submitting && now < approval.expiresAt;
}

/**
 * Whether the approval's rule lets this person give this decision. If it names approvers, only they may answer.
 * Otherwise anyone may deny, but an allow towards a quorum must come from someone under `people`, so that nobody is
 * counted twice.
 */
export function ruleAdmits(rule: Approval["rule"], person: string | null, decision: Decision): boolean {
  if (rule?.approvers) return person !== null && rule.approvers.includes(person);
  return person !== null || decision === "deny" || (rule?.quorum ?? 1) === 1;
}
