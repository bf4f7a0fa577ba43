import { DECIDED, describeDeciders } from "../../core/cards/wording.ts";
import type { ApprovalRecord, Vote } from "../../model/api.ts";
import { describeDeskAnswer, PASSED_OVER_WORDS, RAN_DESPITE_WORDS } from "../../model/desk-words.ts";
import { agreeing, describeAnswer, type QuestionAnswer } from "../../model/question.ts";
import type { Status } from "../../model/terms.ts";
import type { SessionView } from "../../server/console/protocol.ts";
import type { Tone } from "../parts/badge.tsx";

// An approval's status, votes and outcome, as read from its record.

export const STATUSES: Readonly<Record<Status, [label: string, tone: Tone]>> = {
  pending: ["Pending", "warn"],
  allowed: ["Allowed", "good"],
  denied: ["Denied", "bad"],
  expired: ["Expired", "plain"],
  withdrawn: ["Withdrawn", "plain"],
  undeliverable: ["Undeliverable", "bad"],
};

export function labelOf({
  status,
  answers,
  deskAnswer,
  ranDespite,
  rulePassedOver,
}: ApprovalRecord): [label: string, tone: Tone] {
  if (ranDespite) return ["Ran anyway", "bad"];
  if (rulePassedOver) return ["Past its rule", "bad"];
  if (status === "withdrawn" && deskAnswer) return ["At the desk", "plain"];
  return status === "allowed" && answers ? ["Answered", "good"] : STATUSES[status];
}

export const quorumOf = ({ rule }: ApprovalRecord): number => rule?.quorum ?? 1;

export const allowsOf = ({ votes }: ApprovalRecord): Vote[] => votes.filter(({ decision }) => decision !== "deny");

/** The allows that count towards the quorum. On a question, only the same answers add up. */
export function agreeingOf(record: ApprovalRecord): number {
  return agreeing(allowsOf(record));
}

export const describeAnswers = (answers: QuestionAnswer[]): string => answers.map(describeAnswer).join("; ");

/** The answers are in, and the gateway that owns the approval has yet to confirm them. */
export function awaitsSource(record: ApprovalRecord): boolean {
  const { status, votes } = record;
  return status === "pending" && (agreeingOf(record) >= quorumOf(record) || allowsOf(record).length < votes.length);
}

/** A person has one vote, wherever they cast it. */
export function ownVote({ votes }: ApprovalRecord, { name, person }: SessionView): Vote | undefined {
  return votes.find(
    (vote) => (vote.actor.channel === "token" && vote.actor.id === name) || (person !== null && vote.person === person),
  );
}

function describeEnd({ status, decision, decidedBy, votes, coveredBy, answers }: ApprovalRecord): string {
  if (coveredBy?.length) return status === "denied" ? "Denied by a session override" : "Allowed by a grant";
  if (decision && decidedBy)
    return `${answers ? "Answered" : DECIDED[decision]} by ${describeDeciders(decision, decidedBy, votes)}`;
  return status === "expired" ? "Expired unanswered" : STATUSES[status][0];
}

/** How it ended, and what the requester has said happened on its side. */
export function describeOutcome(record: ApprovalRecord): string {
  const { status, deskAnswer, ranDespite } = record;
  return [
    !(status === "withdrawn" && deskAnswer) && describeEnd(record),
    deskAnswer && describeDeskAnswer(deskAnswer),
    ranDespite && RAN_DESPITE_WORDS[ranDespite],
    record.rulePassedOver && PASSED_OVER_WORDS,
  ]
    .filter(Boolean)
    .join(". ");
}
