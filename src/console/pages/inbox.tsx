import { type ReactNode, useState } from "react";
import type { ApprovalRecord } from "../../client/api.ts";
import { useFeed } from "../data/feed.ts";
import { Empty } from "../parts/empty.tsx";
import { Loading } from "../parts/loaded.tsx";
import { Page } from "../parts/page.tsx";
import { RequestCard } from "../request/card.tsx";
import { RequestRows } from "../request/rows.tsx";

const CARDS_AT_ONCE = 25;

function Pending({ records }: { records: ApprovalRecord[] }): ReactNode {
  const [limit, setLimit] = useState(CARDS_AT_ONCE);
  if (records.length === 0) {
    return (
      <Empty icon="check" title="Nothing is waiting">
        <p>A request appears here as soon as it is raised. To try one:</p>
        <pre>countersign ask -- echo hello</pre>
      </Empty>
    );
  }
  return (
    <>
      {records.slice(0, limit).map((record) => (
        <RequestCard key={record.id} record={record} />
      ))}
      {records.length > limit && (
        <button type="button" onClick={() => setLimit(limit + CARDS_AT_ONCE)}>
          Show newer requests ({records.length - limit} more)
        </button>
      )}
    </>
  );
}

export function InboxPage(): ReactNode {
  const { pending, ended } = useFeed();
  const count = pending?.length ?? 0;
  const waiting = count === 1 ? "1 request is waiting." : `${count} requests are waiting, oldest first.`;
  return (
    <Page title="Inbox" lead={<span aria-live="polite">{count > 0 ? waiting : "Requests that need an answer."}</span>}>
      {pending ? <Pending records={pending} /> : <Loading />}
      {ended.length > 0 && (
        <section>
          <h2>Just ended</h2>
          <RequestRows records={ended} />
        </section>
      )}
    </Page>
  );
}
