import type { ApprovalPage, ApprovalRecord } from "../../model/api.ts";
import { call } from "./api.ts";
import { cell } from "./cell.ts";
import { withQuery } from "./location.ts";
import { listen } from "./shared-stream.ts";

const RECONNECT_MS = 2000;
const ENDED_KEPT = 5;

export interface Feed {
  connection: "connecting" | "live" | "lost";
  /** Oldest first, so that a new request moves no other. Undefined until it is first read. */
  pending: ApprovalRecord[] | undefined;
  /** The last few that ended while this page was open, newest first. */
  ended: ApprovalRecord[];
}

const INITIAL: Feed = { connection: "connecting", pending: undefined, ended: [] };
const feed = cell(INITIAL);
const update = (change: Partial<Feed>): void => feed.set({ ...feed.get(), ...change });

export const useFeed = feed.use;

/** Updates the feed with a record that the server has just sent. */
export function applyRecord(record: ApprovalRecord): void {
  const { pending = [], ended } = feed.get();
  const isOther = ({ id }: ApprovalRecord): boolean => id !== record.id;
  // The reply to an answer can arrive after the event for a later vote, so the record with more votes wins.
  const inPlace = (list: ApprovalRecord[]): ApprovalRecord[] =>
    list.map((each) => (isOther(each) || each.votes.length > record.votes.length ? each : record));
  const hasEnded = !ended.every(isOther);
  if (record.status !== "pending") {
    const latest = hasEnded ? inPlace(ended) : [record, ...ended].slice(0, ENDED_KEPT);
    update({ pending: pending.filter(isOther), ended: latest });
  } else if (!hasEnded) {
    update({ pending: pending.every(isOther) ? [...pending, record] : inPlace(pending) });
  }
}

async function readPending(): Promise<ApprovalRecord[]> {
  const records: ApprovalRecord[] = [];
  let cursor: string | null = null;
  do {
    const page: ApprovalPage = await call(
      "GET",
      withQuery("v1/approvals", { status: "pending", limit: "500", cursor }),
    );
    records.push(...page.items);
    cursor = page.nextCursor;
  } while (cursor);
  return records.reverse();
}

/**
 * Keeps the feed current until the returned function is called.
 * Each connection starts by reading the whole list, so nothing is missed while it is down.
 */
export function startFeed(): () => void {
  const stop = new AbortController();
  const onOpen = async (): Promise<void> => {
    const pending = await readPending();
    if (!stop.signal.aborted) update({ connection: "live", pending });
  };
  const connect = async (): Promise<void> => {
    await listen({ onOpen, onRecord: applyRecord }, stop.signal);
    if (stop.signal.aborted) return;
    update({ connection: "lost" });
    setTimeout(connect, RECONNECT_MS);
  };
  void connect();
  return () => {
    stop.abort();
    feed.set(INITIAL);
  };
}
