import type { ApprovalRecord } from "../../client/api.ts";
import { useFeed } from "./feed.ts";
import { type Load, useLoad } from "./use-load.ts";

/** One approval, by any form of its id. It is read again whenever the feed hears of it. */
export function useRecord(id: string): Load<ApprovalRecord> {
  const { pending = [], ended } = useFeed();
  const version = [...pending, ...ended].find((record) => [record.id, record.shortId, record.source?.id].includes(id));
  return useLoad(`v1/approvals/${encodeURIComponent(id)}`, { version });
}
