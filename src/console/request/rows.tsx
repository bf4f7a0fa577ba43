import type { ReactNode } from "react";
import { safeLine } from "../../base/safe-line.ts";
import { summaryOf } from "../../core/cards/content.ts";
import type { ApprovalRecord } from "../../model/api.ts";
import { agentOf } from "../../model/request.ts";
import { Ago } from "../parts/time.tsx";
import { StatusBadge } from "./outcome.tsx";
import { allowsOf, describeOutcome, quorumOf } from "./status.ts";

function Row({ record }: { record: ApprovalRecord }): ReactNode {
  const { id, shortId, kind, status, request, decision, createdAt } = record;
  const notes = [
    shortId,
    safeLine(agentOf(request) ?? "", 40),
    quorumOf(record) > 1 && `${allowsOf(record).length} of ${quorumOf(record)}`,
    decision && describeOutcome(record),
  ];
  return (
    <a href={`#/history/${id}`}>
      <StatusBadge status={status} />
      <span className={`summary ${kind}`}>{summaryOf(request, 160)}</span>
      <span className="notes">{notes.filter(Boolean).join(" · ")}</span>
      <Ago at={createdAt} />
    </a>
  );
}

/** One row for each request, which links to its timeline. Nothing is answered from here. */
export function RequestRows({ records }: { records: ApprovalRecord[] }): ReactNode {
  return (
    <ul className="panel rows">
      {records.map((record) => (
        <li key={record.id}>
          <Row record={record} />
        </li>
      ))}
    </ul>
  );
}
