import { type ReactNode, useState } from "react";
import { describeRun } from "../../core/cards/wording.ts";
import type { ApprovalRecord } from "../../model/api.ts";
import type { Status } from "../../model/terms.ts";
import { Badge } from "../parts/badge.tsx";
import { Facts } from "../parts/facts.tsx";
import { VisibleText } from "../parts/visible-text.tsx";
import { shortReason } from "./notice.ts";
import { describeOutcome, STATUSES } from "./status.ts";

export function StatusBadge({ status }: { status: Status }): ReactNode {
  const [label, tone] = STATUSES[status];
  return <Badge tone={tone}>{label}</Badge>;
}

/** How a request ended. If it ended while its card was shown, this adds only what the card's notice leaves out. */
export function Outcome({ record }: { record: ApprovalRecord }): ReactNode {
  const { status, reason, run } = record;
  const [hasNotice] = useState(status === "pending");
  if (status === "pending") return null;
  return (
    <Facts
      facts={[
        ["Outcome", !hasNotice && describeOutcome(record)],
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
