import { DECIDED, describeDeciders } from "../../core/cards/wording.ts";
import type { ApprovalRecord, Vote } from "../../model/api.ts";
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

export const quorumOf = ({ rule }: ApprovalRecord): number => rule?.quorum ?? 1;

export const allowsOf = ({ votes }: ApprovalRecord): Vote[] => votes.filter(({ decision }) => decision !== "deny");

/** The answers are in, and the gateway that owns the approval has yet to confirm them. */
export function awaitsSource(record: ApprovalRecord): boolean {
  const { status, votes } = record;
  return status === "pending" && (votes.length >= quorumOf(record) || allowsOf(record).length < votes.length);
}

/** A person has one vote, wherever they cast it. */
export function ownVote({ votes }: ApprovalRecord, { name, person }: SessionView): Vote | undefined {
  return votes.find(
    (vote) => (vote.actor.channel === "token" && vote.actor.id === name) || (person !== null && vote.person === person),
  );
}

export function describeOutcome({ status, decision, decidedBy, votes, coveredBy }: ApprovalRecord): string {
  if (coveredBy?.length) return status === "denied" ? "Denied by a session override" : "Allowed by a grant";
  if (decision && decidedBy) return `${DECIDED[decision]} by ${describeDeciders(decision, decidedBy, votes)}`;
  return status === "expired" ? "Expired unanswered" : STATUSES[status][0];
}
