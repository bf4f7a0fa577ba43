import type { ReactNode } from "react";
import { safeLine } from "../../base/safe-line.ts";
import { summaryOf } from "../../core/cards/content.ts";
import type { ApprovalRecord } from "../../model/api.ts";
import { agentOf } from "../../model/request.ts";
import { sessionNameOf } from "../../model/session-name.ts";
import { Ago } from "../parts/time.tsx";
import { StatusBadge } from "./outcome.tsx";
import { agreeingOf, describeAnswers, describeOutcome, quorumOf } from "./status.ts";

function Row({ record }: { record: ApprovalRecord }): ReactNode {
  const { id, shortId, kind, request, decision, answers, createdAt } = record;
  const notes = [
    shortId,
    safeLine(agentOf(request) ?? "", 40),
    request.sessionKey && sessionNameOf(request.sessionKey),
    quorumOf(record) > 1 && `${agreeingOf(record)} of ${quorumOf(record)}`,
    (decision || record.deskAnswer || record.ranDespite) && describeOutcome(record),
    answers && safeLine(describeAnswers(answers), 120),
  ];
  return (
    <a href={`#/history/${id}`}>
      <StatusBadge record={record} />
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
