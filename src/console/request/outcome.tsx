import { type ReactNode, useState } from "react";
import { describeActor, describeRun } from "../../core/cards/wording.ts";
import type { ApprovalRecord, GrantRef } from "../../model/api.ts";
import { Badge } from "../parts/badge.tsx";
import { type Fact, Facts } from "../parts/facts.tsx";
import { VisibleText } from "../parts/visible-text.tsx";
import { shortReason } from "./notice.ts";
import { describeAnswers, describeOutcome, labelOf } from "./status.ts";

export function StatusBadge({ record }: { record: ApprovalRecord }): ReactNode {
  const [label, tone] = labelOf(record);
  return <Badge tone={tone}>{label}</Badge>;
}

function Grant({ id, label, givenBy }: GrantRef): ReactNode {
  return (
    <>
      <span className="title">
        <VisibleText text={label} />
      </span>{" "}
      <span className="id">{id}</span>
      <p className="muted">Given by {describeActor(givenBy)}</p>
    </>
  );
}

/** How a request ended. If it ended while its card was shown, this adds only what the card's notice leaves out. */
export function Outcome({ record }: { record: ApprovalRecord }): ReactNode {
  const { status, reason, run, grant, answers, coveredBy = [] } = record;
  const [hasNotice] = useState(status === "pending");
  if (status === "pending") return null;
  return (
    <Facts
      facts={[
        ["Outcome", !hasNotice && describeOutcome(record)],
        ...coveredBy.map((each): Fact => ["Covered by", <Grant key={each.id} {...each} />]),
        [
          "Answer",
          answers && (
            <span className="lines">
              <VisibleText text={describeAnswers(answers)} multiline />
            </span>
          ),
        ],
        ["Granted", grant && coveredBy.length === 0 && <Grant {...grant} />],
        [
          "Reason",
          reason && !(hasNotice && shortReason(reason) === reason) && (
            <span className="lines">
              <VisibleText text={reason} multiline />
            </span>
          ),
        ],
        ["Run", run && describeRun(run, 4096)],
      ]}
    />
  );
}
