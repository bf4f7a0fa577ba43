import type { ReactNode } from "react";
import { describeActor, LABELS } from "../../cards/wording.ts";
import type { ApprovalRecord } from "../../client/api.ts";
import { Badge } from "../parts/badge.tsx";
import { Icon } from "../parts/icon.tsx";
import { allowsOf, quorumOf } from "./standing.ts";

/** The rule that applies, how far its quorum has come, and who has yet to answer. */
export function Votes({ record }: { record: ApprovalRecord }): ReactNode {
  const { rule, votes, status } = record;
  if (!rule) return null;
  const silent = rule.approvers?.filter((name) => votes.every(({ person }) => person !== name)) ?? [];
  return (
    <div className="votes">
      <Icon name="people" />
      <span>
        <span className="muted">Rule</span> {rule.name}
      </span>
      {rule.quorum > 1 && (
        <strong>
          {allowsOf(record).length} of {quorumOf(record)} approvals
        </strong>
      )}
      {votes.map(({ person, actor, decision }) => (
        <Badge key={`${actor.channel}:${actor.id}`} tone={decision === "deny" ? "bad" : "good"}>
          {person ?? describeActor(actor)}: {LABELS[decision].toLowerCase()}
        </Badge>
      ))}
      {status === "pending" && silent.map((name) => <Badge key={name}>{name}: no answer yet</Badge>)}
    </div>
  );
}
