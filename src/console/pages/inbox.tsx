import type { ReactNode } from "react";
import type { ApprovalRecord } from "../../model/api.ts";
import { agentOf } from "../../model/request.ts";
import { useFeed } from "../data/feed.ts";
import { replaceLocation, useLocation, withQuery } from "../data/location.ts";
import { useScrollRestoration } from "../data/scroll.ts";
import { useSession } from "../data/session.ts";
import { useLoad } from "../data/use-load.ts";
import { Empty } from "../parts/empty.tsx";
import { Loading } from "../parts/loaded.tsx";
import { Page } from "../parts/page.tsx";
import { RequestCard } from "../request/card.tsx";
import { DeliverySummary } from "../request/deliveries.tsx";
import { DenyAll } from "../request/deny-all.tsx";
import { type Card, useCards } from "../request/use-cards.ts";
import { useScrollFloor } from "../request/use-scroll-floor.ts";
import { InboxSearch } from "./inbox-search.tsx";

const CARDS_AT_ONCE = 25;

function InboxCard({ record: lastSeen, hasEnded }: Card): ReactNode {
  const isOutdated = hasEnded && lastSeen.status === "pending";
  const { value } = useLoad<ApprovalRecord>(isOutdated ? `v1/approvals/${lastSeen.id}` : null);
  const record = (isOutdated && value) || lastSeen;
  const { mayDecide } = useSession();
  const agent = agentOf(record.request);
  return (
    <RequestCard record={record} isGone={isOutdated && !value}>
      <DeliverySummary record={record}>{mayDecide && agent && <DenyAll agent={agent} />}</DeliverySummary>
    </RequestCard>
  );
}

function Cards({ cards }: { cards: Card[] }): ReactNode {
  // In the address, so that Back shows as many again.
  const { query } = useLocation();
  const limit = Math.max(Number(query.get("limit")) || 0, CARDS_AT_ONCE);
  const showMore = (): void =>
    replaceLocation(withQuery("#/", { search: query.get("search"), limit: String(limit + CARDS_AT_ONCE) }));
  if (cards.length === 0) {
    return (
      <Empty icon="check" title="Nothing is waiting">
        <p>A request appears here as soon as it is raised. To try one:</p>
        <pre>countersign ask -- echo hello</pre>
      </Empty>
    );
  }
  // Ended cards do not count towards the limit, so they never hide a pending one.
  const more = cards.filter(({ hasEnded }) => !hasEnded).slice(limit);
  return (
    <>
      {cards.slice(0, more[0] && cards.indexOf(more[0])).map((card) => (
        <InboxCard key={card.record.id} {...card} />
      ))}
      {more.length > 0 && (
        <button type="button" onClick={showMore}>
          Show newer requests ({more.length} more)
        </button>
      )}
    </>
  );
}

function describeWaiting(waiting: number, ended: number): string {
  if (waiting === 0) return ended > 0 ? "Nothing is waiting." : "Requests that need an answer.";
  return waiting === 1 ? "1 request is waiting." : `${waiting} requests are waiting, oldest first.`;
}

export function InboxPage(): ReactNode {
  const { pending } = useFeed();
  const { cards, clearEnded } = useCards();
  useScrollFloor();
  useScrollRestoration(pending !== undefined);
  const ended = cards.filter(({ hasEnded }) => hasEnded).length;
  const lead = (
    <>
      <span className="one-line" aria-live="polite">
        {describeWaiting(cards.length - ended, ended)}
      </span>
      {ended > 0 && (
        <button type="button" className="page-action" onClick={clearEnded}>
          Clear {ended} ended
        </button>
      )}
    </>
  );
  return (
    <Page title="Inbox" lead={lead}>
      {pending ? <InboxSearch cards={cards}>{(found) => <Cards cards={found} />}</InboxSearch> : <Loading />}
    </Page>
  );
}
