import { formatDuration } from "../base/duration.ts";
import { visible, visibleLine } from "../base/visible.ts";
import { summaryOf } from "../core/cards/content.ts";
import { DECIDED, describeActor, describeDeciders, describeRun, utcTime } from "../core/cards/wording.ts";
import type { ApprovalRecord, DeliveryRecord } from "../model/api.ts";
import { groupByEffect } from "../model/effect-groups.ts";
import type { Cause } from "../model/findings.ts";
import { projectNamedBy } from "../model/grant-entries.ts";
import { type Entry, entriesOf } from "../model/request-entries.ts";

// Records as a terminal shows them. Other people's text is escaped, so that it cannot send control sequences.

function timeLeft({ expiresAt }: ApprovalRecord): string {
  return `${formatDuration(Date.parse(expiresAt) - Date.now())} left`;
}

export function describeDelivery({ role, channel, accountId, to, threadId, state, error }: DeliveryRecord): string {
  const where = `${channel}/${accountId} ${to}${threadId === null ? "" : ` thread ${threadId}`}`;
  const failure = error ? ` (${error.cause}${error.mend ? `. To fix: ${error.mend}` : ""})` : "";
  return visibleLine(`${role} to ${where}: ${state}${failure}`);
}

export function describeStatus(record: ApprovalRecord): string {
  const { status, decision, decidedBy, reason, rule, votes } = record;
  const why = reason ? `: ${visibleLine(reason)}` : "";
  if (record.coveredBy?.length)
    return status === "denied" ? `Denied by a session override${why}` : "Allowed by a grant";
  if (decision && decidedBy) return `${DECIDED[decision]} by ${describeDeciders(decision, decidedBy, votes)}${why}`;
  if (status === "expired") return "Expired: nobody answered in time";
  if (status !== "pending") return `${status === "withdrawn" ? "Withdrawn" : "Undeliverable"}${why}`;
  return `Pending, ${timeLeft(record)}${rule && rule.quorum > 1 ? `, ${votes.length} of ${rule.quorum} approvals` : ""}`;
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

/** The status, and any grant that has a part in it. */
export function describeOutcome(record: ApprovalRecord): string {
  return [describeStatus(record), ...entryLines(grantEntries(record))].join("\n");
}

export function listLine(record: ApprovalRecord): string {
  return `${record.shortId}  ${record.kind.padEnd(6)}  ${timeLeft(record).padEnd(12)}  ${summaryOf(record.request)}`;
}

export function historyLine({ shortId, createdAt, status, request }: ApprovalRecord): string {
  return `${shortId}  ${utcTime(Date.parse(createdAt))}  ${status.padEnd(13)}  ${summaryOf(request)}`;
}

/** The whole request, with nothing masked or cut. This is where people read a request that is too long for chat. */
export function describeRecord(record: ApprovalRecord): string {
  const { request, status, source, rule, run, effects = [], grants = [] } = record;
  const { texts, fields } = entriesOf(request);
  const facts: Entry[] = [
    ["Id", `${record.shortId} (${record.id})`],
    ...fields,
    ...describeEffects(effects).map((text): Entry => ["Effect", text]),
    ["Project", request.project],
    ["Session", request.sessionKey],
    ["Source", source ? `${source.name} (${source.id})` : undefined],
    ["Rule", rule ? `${rule.name}${rule.approvers ? ` (${rule.approvers.join(", ")})` : ""}` : undefined],
    ["On offer", record.allowedDecisions.join(", ")],
    ...(status === "pending" ? grants : []).map(
      ({ id, label }): Entry => [
        `With --grant ${id}`,
        id === "project" ? `${label} (${projectNamedBy(request)})` : label,
      ],
    ),
    ...record.votes.map(({ decision, actor }): Entry => ["Answer", `${decision} by ${describeActor(actor)}`]),
    ["Run", run ? describeRun(run, 4096) : undefined],
  ];
  return [
    describeOutcome(record),
    ...texts.flatMap(([label, text]) => (text ? `${label}:\n  │ ${visible(text).replaceAll("\n", "\n  │ ")}` : [])),
    ...entryLines(facts),
    ...record.deliveries.map(describeDelivery),
  ].join("\n");
}
