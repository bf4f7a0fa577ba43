import { formatDuration } from "../base/duration.ts";
import { safeLine } from "../base/safe-line.ts";
import { visibleLine } from "../base/visible.ts";
import { summaryOf } from "../core/cards/content.ts";
import { DECIDED, describeActor, describeDeciders, describeRun, utcTime } from "../core/cards/wording.ts";
import type { ApprovalRecord, DeliveryRecord } from "../model/api.ts";
import { contextEntriesOf } from "../model/context-entries.ts";
import { describeDeskAnswer, PASSED_OVER_WORDS, RAN_DESPITE_WORDS } from "../model/desk-words.ts";
import { groupByEffect } from "../model/effect-groups.ts";
import type { Cause } from "../model/findings.ts";
import { projectNamedBy } from "../model/grant-entries.ts";
import { hasStockTitle, headlineOf, isGrave, namesOf } from "../model/headline.ts";
import { agreeing, describeAnswer, isQuestion } from "../model/question.ts";
import { type Entry, entriesOf } from "../model/request-entries.ts";
import { sessionNameOf } from "../model/session-name.ts";
import { whyOf } from "../model/why.ts";
import { answerEntries, requestLines } from "./describe-request.ts";

// Records as a terminal shows them. Other people's text is escaped, so that it cannot send control sequences.

function timeLeft({ expiresAt }: ApprovalRecord): string {
  return `${formatDuration(Date.parse(expiresAt) - Date.now())} left`;
}

export function describeDelivery(delivery: DeliveryRecord): string {
  const { role, channel, accountId, to, threadId, state, error, delayedUntil } = delivery;
  const progress = delayedUntil ? `delayed until ${utcTime(Date.parse(delayedUntil))}` : state;
  const where = `${channel}/${accountId} ${to}${threadId === null ? "" : ` thread ${threadId}`}`;
  const failure = error ? ` (${error.cause}${error.mend ? `. To fix: ${error.mend}` : ""})` : "";
  return visibleLine(`${role} to ${where}: ${progress}${failure}`);
}

export function describeStatus(record: ApprovalRecord): string {
  const { status, decision, decidedBy, reason, rule, votes } = record;
  const why = reason ? `: ${visibleLine(reason)}` : "";
  if (record.coveredBy?.length)
    return status === "denied" ? `Denied by a session override${why}` : "Allowed by a grant";
  if (decision && decidedBy)
    return `${record.answers ? "Answered" : DECIDED[decision]} by ${describeDeciders(decision, decidedBy, votes)}${why}`;
  if (status === "withdrawn" && record.deskAnswer) return describeDeskAnswer(record.deskAnswer);
  if (status === "expired") return "Expired: nobody answered in time";
  if (status !== "pending") return `${status === "withdrawn" ? "Withdrawn" : "Undeliverable"}${why}`;
  return `Pending, ${timeLeft(record)}${rule && rule.quorum > 1 ? `, ${agreeing(votes)} of ${rule.quorum} approvals` : ""}`;
}

/** One entry for each effect, gravest first, such as `publish (git push)`. */
export function describeEffects(causes: readonly Cause[]): string[] {
  return groupByEffect(causes).map(({ effect, words, more }) =>
    words.length === 0 ? effect : `${effect} (${words.join(", ")}${more > 0 ? ` and ${more} more` : ""})`,
  );
}

/** The grants that covered the request, or the one that its answer made. */
function grantEntries({ grant, coveredBy = [] }: ApprovalRecord): Entry[] {
  if (coveredBy.length === 0) return grant ? [["Granted", `${grant.label} (${grant.id})`]] : [];
  return coveredBy.map(({ id, label, givenBy }) => [
    "Covered by",
    `${label} (${id}), given by ${describeActor(givenBy)}`,
  ]);
}

const entryLines = (entries: Entry[]): string[] =>
  entries.flatMap(([label, text]) => (text ? `${label}: ${visibleLine(text)}` : []));

/** The status, any answers, and any grant that has a part in it. */
export function describeOutcome(record: ApprovalRecord): string {
  const { status, deskAnswer, ranDespite } = record;
  return [
    describeStatus(record),
    ...(deskAnswer && status !== "withdrawn" ? [describeDeskAnswer(deskAnswer)] : []),
    ...(ranDespite ? [RAN_DESPITE_WORDS[ranDespite]] : []),
    ...(record.rulePassedOver ? [PASSED_OVER_WORDS] : []),
    ...entryLines([...answerEntries(record.answers ?? []), ...grantEntries(record)]),
  ].join("\n");
}

/** What tells one request from the next in a list: who asks, what it changes, and what was answered. */
function notesOn({ request, answers, deskAnswer, ranDespite }: ApprovalRecord): string {
  const { agent, project, branch } = namesOf(request);
  // With a stock title, the summary has the paths.
  const changes = (request.kind === "plugin" && !hasStockTitle(request) && request.changes) || [];
  const notes = [
    agent && `${agent}${project && ` in ${project}`}${branch && ` (${branch})`}`,
    request.sessionKey && sessionNameOf(request.sessionKey),
    changes.length > 0 && safeLine(changes.map(({ path }) => path).join(", "), 60),
    isQuestion(request) && (answers ? `answer: ${safeLine(answers.map(describeAnswer).join("; "), 60)}` : "question"),
    ranDespite ? RAN_DESPITE_WORDS[ranDespite] : deskAnswer && describeDeskAnswer(deskAnswer),
  ].filter(Boolean);
  return notes.length > 0 ? `  [${notes.join(" · ")}]` : "";
}

export function listLine(record: ApprovalRecord): string {
  const { shortId, kind, request } = record;
  return `${shortId}  ${kind.padEnd(6)}  ${timeLeft(record).padEnd(12)}  ${summaryOf(request)}${notesOn(record)}`;
}

export function historyLine(record: ApprovalRecord): string {
  const { shortId, createdAt, status, request } = record;
  return `${shortId}  ${utcTime(Date.parse(createdAt))}  ${status.padEnd(13)}  ${summaryOf(request)}${notesOn(record)}`;
}

/** The whole request, with nothing masked or cut. This is where people read a request that is too long for chat. */
export function describeRecord(record: ApprovalRecord): string {
  const { request, status, source, rule, run, effects = [], grants = [] } = record;
  const { fields } = entriesOf(request);
  const facts: Entry[] = [
    ["Id", `${record.shortId} (${record.id})`],
    ["Purpose, in the agent's own words", request.purpose],
    ...fields,
    ["Why it asks", record.coveredBy?.length ? undefined : whyOf(record)],
    ...describeEffects(isQuestion(request) && !isGrave(record) ? [] : effects).map((text): Entry => ["Effect", text]),
    ...contextEntriesOf(request),
    ["Session", request.sessionKey],
    ["Source", source ? `${source.name} (${source.id})` : undefined],
    ["Rule", rule ? `${rule.name}${rule.approvers ? ` (${rule.approvers.join(", ")})` : ""}` : undefined],
    ["On offer", isQuestion(request) ? "an answer, deny" : record.allowedDecisions.join(", ")],
    ...(status === "pending" ? grants : []).map(
      ({ id, label }): Entry => [
        `With --grant ${id}`,
        id === "project" ? `${label} (${projectNamedBy(request)})` : label,
      ],
    ),
    ...record.votes.map(
      ({ decision, answers, actor }): Entry => [
        "Answer",
        `${answers?.map(describeAnswer).join("; ") ?? decision} by ${describeActor(actor)}`,
      ],
    ),
    ["Run", run ? describeRun(run, 4096) : undefined],
  ];
  return [
    describeOutcome(record),
    headlineOf(record, { ended: status !== "pending" }),
    ...requestLines(request),
    ...entryLines(facts),
    ...record.deliveries.map(describeDelivery),
  ].join("\n");
}
