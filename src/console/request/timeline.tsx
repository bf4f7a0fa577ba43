import type { ReactNode } from "react";
import { DECIDED, describeDeciders, describeRun, LABELS } from "../../core/cards/wording.ts";
import { decidersOf } from "../../model/actor.ts";
import type { ApprovalRecord, AuditRecord } from "../../model/api.ts";
import type { AuditType } from "../../model/audit.ts";
import { describeDeskAnswer, RAN_DESPITE_WORDS } from "../../model/desk-words.ts";
import type { FailureInfo } from "../../model/failure.ts";
import type { QuestionAnswer } from "../../model/question.ts";
import type { DeskAnswer, Run } from "../../model/request.ts";
import type { Decision, RanDespite, Status } from "../../model/terms.ts";
import type { Tone } from "../parts/badge.tsx";
import { CauseAndFix } from "../parts/cause-and-fix.tsx";
import { fullTime } from "../parts/time.tsx";
import { VisibleText } from "../parts/visible-text.tsx";
import { describeAnswers, labelOf, STATUSES } from "./status.ts";

/** The fields that an approval's audit rows may have in `detail`. */
interface Detail extends Partial<FailureInfo> {
  decision: Decision;
  status: Status;
  role: string;
  to: string[];
  why: string;
  rule?: string;
  person?: string;
  name?: string;
  reason?: string;
  corrects?: string;
  deleted?: boolean;
  grant?: string;
  label?: string;
  givenBy?: string;
  answers?: QuestionAnswer[];
  deskAnswer?: DeskAnswer;
  ranDespite?: RanDespite;
}

const REFUSALS: Readonly<Record<string, string>> = {
  forbidden: "not an approver",
  "outside-rule": "not listed by the rule",
  ended: "it had already ended",
  "not-offered": "that decision was not on offer",
  "grant-not-offered": "that grant was not on offer",
  "needs-answers": "a plain allow does not answer a question",
  "bad-answers": "the answer did not fit the question",
  "not-a-question": "it asks no question",
  "too-long": "too long to read there",
  "not-shown": "it was not shown there",
};

const STEPS: Partial<Record<AuditType, (detail: Detail) => [words: string, tone: Tone]>> = {
  requested: ({ rule }) => [rule ? `Requested, under the rule ${rule}` : "Requested", "plain"],
  delivered: ({ role }) => [`Delivered the ${role === "extra" ? "card again" : role}`, "plain"],
  "delivery-delayed": ({ role }) => [`The ${role} was delayed`, "warn"],
  "delivery-failed": ({ role }) => [`The ${role} failed`, "bad"],
  "card-closed": ({ role, deleted }) => [`${deleted ? "Deleted" : "Closed"} the ${role}`, "plain"],
  answered: ({ person, decision, grant, answers }) => [
    `${person ? `${person} answered` : "Answered"}: ${answers ? describeAnswers(answers) : LABELS[decision]}${grant ? `, with a grant for the ${grant}` : ""}`,
    "plain",
  ],
  refused: ({ why }) => [`Refused an attempt: ${REFUSALS[why] ?? why}`, "warn"],
  reminded: () => ["A reminder was due", "plain"],
  escalated: ({ to }) => [`Escalated to ${to.join(", ") || "no new destination"}`, "warn"],
  resolved: ({ status, decision, deskAnswer, corrects }) => [
    (decision ? DECIDED[decision] : deskAnswer ? describeDeskAnswer(deskAnswer) : STATUSES[status][0]) +
      (corrects ? `, which corrects "${corrects}"` : ""),
    STATUSES[status][1],
  ],
  "grant-given": ({ grant, label }) => [`Gave the grant ${grant}: ${label}`, "good"],
  "grant-used": ({ grant, label, givenBy }) => [
    `Covered by the grant ${grant}, given by ${givenBy}: ${label}`,
    "plain",
  ],
  "grant-ended": ({ grant, why }) => [`The grant ${grant} ended: ${why}`, "plain"],
  redeemed: () => ["The requester used the approval", "plain"],
  "desk-answer": ({ deskAnswer }) => [describeDeskAnswer(deskAnswer as DeskAnswer), "plain"],
  run: ({ ranDespite, ...run }) => [
    `${ranDespite ? RAN_DESPITE_WORDS[ranDespite] : "Run"}: ${describeRun(run as unknown as Run, 200)}`,
    ranDespite ? "bad" : "plain",
  ],
};

/** Everyone who made up a quorum, since the row of its outcome names only the last to answer. */
function describeQuorumVoters(row: Detail, { decision, decidedBy, votes }: ApprovalRecord): string | undefined {
  if (!decidedBy || decision !== row.decision || decidersOf(decision, decidedBy, votes).length < 2) return undefined;
  return describeDeciders(decision, decidedBy, votes);
}

function Step({ row, record }: { row: AuditRecord; record: ApprovalRecord }): ReactNode {
  const { type, at, actor, place, detail: stored } = row;
  const detail = stored as unknown as Detail;
  const isAnswered = type === "resolved" && detail.status === "allowed" && record.answers;
  const [words, tone] = isAnswered ? labelOf(record) : (STEPS[type as AuditType]?.(detail) ?? [type, "plain"]);
  return (
    <li className={tone}>
      <time dateTime={at}>{fullTime(at)}</time>
      <div>
        <p className="title">
          <VisibleText text={words} />
        </p>
        <p className="muted">
          <VisibleText
            text={
              (type === "resolved" && describeQuorumVoters(detail, record)) ||
              [detail.name, actor, place].filter(Boolean).join(" · ")
            }
          />
        </p>
        {type === "answered" && detail.reason && (
          <q className="lines">
            <VisibleText text={detail.reason} multiline />
          </q>
        )}
        {detail.cause && <CauseAndFix cause={detail.cause} mend={detail.mend} />}
      </div>
    </li>
  );
}

export function Timeline({ rows, record }: { rows: AuditRecord[]; record: ApprovalRecord }): ReactNode {
  return (
    <ol className="timeline">
      {rows.map((row) => (
        <Step key={row.seq} row={row} record={record} />
      ))}
    </ol>
  );
}
