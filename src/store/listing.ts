import { yieldToEventLoop } from "../base/timing.ts";
import type { ApprovalQuery } from "../model/api.ts";
import type { Approval } from "../model/approval.ts";
import { storable } from "../model/audit.ts";
import { type Searchable, searchFor } from "../model/search.ts";
import { readApproval } from "./approvals.ts";
import type { Db, Tables } from "./tables.ts";

/** How many approvals one query of a search may look at. */
const SEARCH_BATCH_SIZE = 200;

export interface Listing extends Omit<ApprovalQuery, "cursor" | "limit"> {
  requester?: string;
  before?: number;
  limit: number;
}

export interface Listed {
  /** Newest first. */
  approvals: Approval[];
  /** The `before` of the following page. */
  next: number | null;
}

type Row = Pick<Tables["approvals"], "seq" | "data" | "request">;

/** Applies the filters that an index serves. */
function candidates(db: Db, { status, callKey, before }: Listing) {
  let query = db.selectFrom("approvals").select("seq").orderBy("seq", "desc");
  if (status) query = query.where("status", "=", status);
  if (callKey) query = query.where("call_key", "=", storable(callKey));
  if (before !== undefined) query = query.where("seq", "<", before);
  return query;
}

/** Applies every filter but the search. */
function filtered(db: Db, listing: Listing) {
  const { kind, agent, requester } = listing;
  let query = candidates(db, listing).select(["data", "request"]);
  if (kind) query = query.where("kind", "=", kind);
  if (agent) query = query.where("agent_id", "=", storable(agent));
  if (requester) query = query.where("requester", "=", requester);
  return query;
}

/** The filtered rows, newest first. Each query covers one short range, however few rows in it pass the filters. */
async function* batches(db: Db, listing: Listing): AsyncIterable<Row[]> {
  for (let rest = listing; ; await yieldToEventLoop()) {
    const last = await candidates(db, rest)
      .limit(1)
      .offset(SEARCH_BATCH_SIZE - 1)
      .executeTakeFirst();
    yield await filtered(db, rest)
      .where("seq", ">=", last?.seq ?? 0)
      .execute();
    if (!last) return;
    rest = { ...rest, before: last.seq };
  }
}

function searchable(approval: Approval): Searchable {
  const { outcome } = approval;
  const decidedBy = outcome && "actor" in outcome ? outcome.actor : null;
  return { ...approval, reason: outcome?.reason ?? null, decidedBy };
}

/** The text is matched here and not in SQL, because SQLite and PostgreSQL each fold letter case in their own way. */
async function search(db: Db, listing: Listing, text: string, signal: AbortSignal): Promise<Row[]> {
  const matches = searchFor(text);
  const found: Row[] = [];
  for await (const rows of batches(db, listing)) {
    for (const row of rows) {
      if (matches(searchable(readApproval(row)))) found.push(row);
      if (found.length > listing.limit) return found;
      await yieldToEventLoop();
    }
    if (signal.aborted) break;
  }
  return found;
}

/** A search may read the whole store. Abort the signal once nobody waits for the result, and it stops early. */
export async function listApprovals(db: Db, listing: Listing, signal: AbortSignal): Promise<Listed> {
  const { limit } = listing;
  const rows = listing.search
    ? await search(db, listing, listing.search, signal)
    : await filtered(db, listing)
        .limit(limit + 1)
        .execute();
  return {
    approvals: rows.slice(0, limit).map(readApproval),
    next: (rows.length > limit && rows[limit - 1]?.seq) || null,
  };
}
