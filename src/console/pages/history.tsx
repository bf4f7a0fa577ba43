import type { ReactNode } from "react";
import type { ApprovalPage } from "../../model/api.ts";
import { replaceLocation, useLocation, withQuery } from "../data/location.ts";
import { useScrollRestoration } from "../data/scroll.ts";
import { useLoad } from "../data/use-load.ts";
import { Empty } from "../parts/empty.tsx";
import { type Choice, SelectField, TextField } from "../parts/fields.tsx";
import { Loaded } from "../parts/loaded.tsx";
import { Page } from "../parts/page.tsx";
import { SearchField } from "../parts/search-field.tsx";
import { RequestRows } from "../request/rows.tsx";
import { STATUSES } from "../request/status.ts";

const FILTERS = ["search", "status", "kind", "agent"] as const;
type Filters = Record<(typeof FILTERS)[number], string>;

const STATUS_CHOICES = Object.entries(STATUSES).map(([status, [label]]): Choice => [status, label]);
const KIND_CHOICES: Choice[] = [
  ["exec", "Exec"],
  ["plugin", "Plugin"],
];

/** The filters live in the address, so that a search can be bookmarked and Back returns to it. */
function FilterBar({ filters }: { filters: Filters }): ReactNode {
  const bind = (name: keyof Filters): { value: string; onChange(value: string): void } => ({
    value: filters[name],
    onChange: (value) => replaceLocation(withQuery("#/history", { ...filters, [name]: value })),
  });
  return (
    <search className="filters">
      <SearchField {...bind("search")} />
      <SelectField label="Status" choices={[["", "Any"], ...STATUS_CHOICES]} {...bind("status")} />
      <SelectField label="Kind" choices={[["", "Any"], ...KIND_CHOICES]} {...bind("kind")} />
      <TextField label="Agent" placeholder="Any" {...bind("agent")} />
    </search>
  );
}

function NoMatch({ isFiltered }: { isFiltered: boolean }): ReactNode {
  return isFiltered ? (
    <Empty icon="search" title="No request matches">
      <a href="#/history">Clear the filters</a>
    </Empty>
  ) : (
    <Empty icon="clock" title="No requests yet">
      <p>Each one is kept here, with who answered it and where its cards went.</p>
    </Empty>
  );
}

export function HistoryPage(): ReactNode {
  const { query } = useLocation();
  const filters = Object.fromEntries(FILTERS.map((name) => [name, query.get(name) ?? ""])) as Filters;
  const cursor = query.get("cursor");
  const asked = { ...filters, search: filters.search.trim(), agent: filters.agent.trim(), cursor, limit: "50" };
  const load = useLoad<ApprovalPage>(withQuery("v1/approvals", asked), { afterMs: 150, everyMs: 10_000 });
  useScrollRestoration(load.value !== undefined);
  const pageLink = (label: string, from: string | null): ReactNode => (
    <a className="button" href={withQuery("#/history", { ...filters, cursor: from })}>
      {label}
    </a>
  );
  return (
    <Page title="History" lead={load.isStale ? "Searching…" : "Every request, newest first."}>
      <FilterBar filters={filters} />
      <Loaded load={load}>
        {({ items, nextCursor }) => (
          <>
            {items.length > 0 ? <RequestRows records={items} /> : <NoMatch isFiltered={query.size > 0} />}
            <div className="buttons">
              {cursor && pageLink("Newest", null)}
              {nextCursor && pageLink("Older", nextCursor)}
            </div>
          </>
        )}
      </Loaded>
    </Page>
  );
}
