import { type ReactNode, useMemo } from "react";
import type { ApprovalRecord } from "../../model/api.ts";
import { searchFor } from "../../model/search.ts";
import { replaceLocation, useLocation, withQuery } from "../data/location.ts";
import { Empty } from "../parts/empty.tsx";
import { SearchField } from "../parts/search-field.tsx";
import type { Card } from "../request/use-cards.ts";

/** Matches each request only once. Otherwise a new vote could make one match, and its card would push the others down. */
function stableSearchFor(text: string): (record: ApprovalRecord) => boolean {
  const matches = searchFor(text);
  const results = new Map<string, boolean>();
  return (record) => {
    const result = results.get(record.id) ?? matches(record);
    results.set(record.id, result);
    return result;
  };
}

/** The search field, above the cards that match it. Its text lives in the address, so that Back returns to it. */
export function InboxSearch({ cards, children }: { cards: Card[]; children(found: Card[]): ReactNode }): ReactNode {
  const typed = useLocation().query.get("search") ?? "";
  const search = typed.trim();
  const matches = useMemo(() => stableSearchFor(search), [search]);
  const found = search ? cards.filter(({ record }) => matches(record)) : cards;
  return (
    <>
      <search>
        <SearchField value={typed} onChange={(text) => replaceLocation(withQuery("#/", { search: text }))} />
      </search>
      {search && found.length === 0 ? (
        <Empty icon="search" title="No waiting request matches">
          <a href={withQuery("#/history", { search })}>Search the history</a>
          <a href="#/">Clear the search</a>
        </Empty>
      ) : (
        children(found)
      )}
    </>
  );
}
