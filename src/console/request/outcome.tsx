import type { ReactNode } from "react";
import { describeRun } from "../../core/cards/wording.ts";
import type { ApprovalRecord } from "../../model/api.ts";
import type { Status } from "../../model/terms.ts";
import { Badge } from "../parts/badge.tsx";
import { Facts } from "../parts/facts.tsx";
import { VisibleText } from "../parts/visible-text.tsx";
import { describeOutcome, STATUSES } from "./status.ts";

export function StatusBadge({ status }: { status: Status }): ReactNode {
  const [label, tone] = STATUSES[status];
  return <Badge tone={tone}>{label}</Badge>;
}

export function Outcome({ record }: { record: ApprovalRecord }): ReactNode {
  const { reason, run } = record;
  return (
    <Facts
      facts={[
        ["Outcome", describeOutcome(record)],
        [
          "Reason",
          reason && (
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
