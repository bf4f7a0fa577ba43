import type { ReactNode } from "react";
import { describeActor, LABELS } from "../../core/cards/wording.ts";
import type { ApprovalRecord, Vote } from "../../model/api.ts";
import { Badge } from "../parts/badge.tsx";
import { Icon } from "../parts/icon.tsx";
import { agreeingOf, quorumOf } from "./status.ts";

const choiceOf = ({ decision, answers }: Vote): string => (answers ? "answered" : LABELS[decision].toLowerCase());

/** A place for one vote, which is as wide empty as filled. Without a `name`, any approver may fill it. */
function VoteSlot({ name, vote, isPending }: { name?: string; vote: Vote | undefined; isPending: boolean }): ReactNode {
  const voter = name ?? (vote ? (vote.person ?? describeActor(vote.actor)) : "anyone");
  return (
    <Badge tone={vote && (vote.decision === "deny" ? "bad" : "good")}>
      <span className={name ? "voter" : "voter unnamed"} title={voter}>
        {voter}:
      </span>{" "}
      <span className="choice">{vote ? choiceOf(vote) : `no answer${isPending ? " yet" : ""}`}</span>
    </Badge>
  );
}

/** The rule that applies, how far its quorum has come, and who has yet to answer. */
export function Votes({ record }: { record: ApprovalRecord }): ReactNode {
  const { rule, votes, status } = record;
  if (!rule) return null;
  const isPending = status === "pending";
  const slots = rule.approvers
    ? rule.approvers.map((name) => ({ name, vote: votes.find(({ person }) => person === name) }))
    : Array.from({ length: rule.quorum > 1 ? rule.quorum : 0 }, (_, index) => ({ vote: votes[index] }));
  return (
    <div className="votes">
      <Icon name="people" />
      <span>
        <span className="muted">Rule</span> {rule.name}
      </span>
      {rule.quorum > 1 && (
        <strong>
          {agreeingOf(record)} of {quorumOf(record)} approvals
        </strong>
      )}
      {slots.map((slot, index) => (
        <VoteSlot key={index} {...slot} isPending={isPending} />
      ))}
    </div>
  );
}
