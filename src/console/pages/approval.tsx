import type { ReactNode } from "react";
import { ApiError } from "../../client/errors.ts";
import type { ApprovalRecord, AuditRecord } from "../../model/api.ts";
import { useLoad } from "../data/use-load.ts";
import { useRecord } from "../data/use-record.ts";
import { Empty } from "../parts/empty.tsx";
import { type Fact, Facts } from "../parts/facts.tsx";
import { Loaded } from "../parts/loaded.tsx";
import { Page } from "../parts/page.tsx";
import { fullTime } from "../parts/time.tsx";
import { Code } from "../parts/visible-text.tsx";
import { RequestCard } from "../request/card.tsx";
import { Deliveries } from "../request/deliveries.tsx";
import { Outcome } from "../request/outcome.tsx";
import { Timeline } from "../request/timeline.tsx";
import { useScrollFloor } from "../request/use-scroll-floor.ts";

/** The event stream says nothing of a refused attempt or a reminder. */
const TIMELINE_EVERY_MS = 5000;

function detailsOf({ id, request: { sessionKey }, source, expiresAt }: ApprovalRecord): Fact[] {
  const fact = (label: string, text: string | null | undefined): Fact => [label, text && <Code text={text} />];
  return [
    fact("Id", id),
    fact("Session", sessionKey),
    fact("Source", source && `${source.name} ${source.id}`),
    ["Deadline", fullTime(expiresAt)],
  ];
}

function RequestDetails({ record }: { record: ApprovalRecord }): ReactNode {
  const audit = useLoad<{ items: AuditRecord[] }>(`v1/approvals/${record.id}/audit`, {
    version: record,
    everyMs: TIMELINE_EVERY_MS,
  });
  return (
    <>
      <RequestCard record={record}>
        <Outcome record={record} />
        <Deliveries record={record} />
      </RequestCard>
      <section className="panel">
        <h2>Timeline</h2>
        <Loaded load={audit}>{({ items }) => <Timeline rows={items} record={record} />}</Loaded>
      </section>
      <section className="panel">
        <h2>Details</h2>
        <Facts facts={detailsOf(record)} />
      </section>
    </>
  );
}

export function ApprovalPage({ id }: { id: string }): ReactNode {
  const load = useRecord(id);
  useScrollFloor();
  const isUnknown = load.error instanceof ApiError && load.error.problem.status === 404;
  return (
    <Page title="Request" lead={load.value && `Raised ${fullTime(load.value.createdAt)}.`}>
      {isUnknown ? (
        <Empty icon="search" title="No request has that id">
          <p>It may be older than the store keeps.</p>
          <a href="#/history">Search the history</a>
        </Empty>
      ) : (
        // An error above a card that is already shown would move its buttons. The shell reports a lost connection.
        <Loaded load={load.value ? { ...load, error: undefined } : load}>
          {(record) => <RequestDetails record={record} />}
        </Loaded>
      )}
    </Page>
  );
}
