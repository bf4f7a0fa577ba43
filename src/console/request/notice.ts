import { safeLine } from "../../base/safe-line.ts";
import type { ApprovalRecord } from "../../model/api.ts";
import type { SessionView } from "../../server/console/protocol.ts";
import type { Tone } from "../parts/badge.tsx";
import type { Attempt } from "./answer.ts";
import { agreeingOf, awaitsSource, describeAnswers, describeOutcome, labelOf, ownVote, quorumOf } from "./status.ts";

export type Notice = [text: string, tone: Tone];

const REASON_CHARACTERS = 80;

/** The notice has a fixed size, so it shows a reason on one line, and cuts a long one. */
export const shortReason = (reason: string): string => safeLine(reason, REASON_CHARACTERS);

function outcomeNotice(record: ApprovalRecord, attempt: Attempt | undefined, session: SessionView): Notice {
  const { status, reason, grant, answers } = record;
  const granted = grant && !record.coveredBy?.length ? ` Granted: ${shortReason(grant.label)}.` : "";
  const outcome = `${describeOutcome(record)}${answers ? `: ${shortReason(describeAnswers(answers))}` : "."}${granted}${reason ? ` Reason: ${shortReason(reason)}` : ""}`;
  const decision = attempt?.answer.decision;
  const vote = ownVote(record, session);
  const isAsAnswered =
    vote?.decision === decision &&
    describeAnswers(attempt?.answer.answers ?? []) === describeAnswers(answers ?? []) &&
    status === (decision === "deny" ? "denied" : "allowed");
  if (attempt && !isAsAnswered) return [`Your answer did not decide this. ${outcome}`, "warn"];
  if (attempt?.answer.grant && !grant) return [`No grant was made. ${outcome}`, "warn"];
  return [outcome, labelOf(record)[1]];
}

function attemptNotice(attempt: Attempt): Notice {
  switch (attempt.state) {
    case "sending":
      return ["Sending your answer…", "plain"];
    case "unknown":
      return ["No reply came, so your answer may not have been recorded. Checking…", "warn"];
    case "done":
      return ["Your answer was not recorded. The request is still pending.", "warn"];
    case "refused":
      return [`${attempt.message}.`, "warn"];
  }
}

/** The state of a request, and the result of this person's answer. It is read from the record, so it never goes stale. */
export function noticeOf(
  record: ApprovalRecord,
  attempt: Attempt | undefined,
  session: SessionView,
): Notice | undefined {
  if (record.status !== "pending") return outcomeNotice(record, attempt, session);
  const vote = ownVote(record, session);
  if (attempt && attempt.answer.decision !== vote?.decision) return attemptNotice(attempt);
  if (awaitsSource(record)) return ["Answered. Waiting for the gateway to confirm.", "good"];
  const count = `${agreeingOf(record)} of ${quorumOf(record)}`;
  const given = record.votes.flatMap(({ person, answers }) =>
    answers ? `${person}: ${shortReason(describeAnswers(answers))}` : [],
  );
  if (given.length > 0) return [`${count} matching answers. ${given.join(" · ")}`, vote ? "good" : "plain"];
  return vote && [`Your answer is counted: ${count}. It now needs someone else.`, "good"];
}
