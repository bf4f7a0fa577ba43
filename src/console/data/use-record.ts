import { useState } from "react";
import type { ApprovalRecord } from "../../model/api.ts";
import { useFeed } from "./feed.ts";
import { type Load, useLoad } from "./use-load.ts";

/** One approval, by any form of its id. It is read again whenever the feed has a change to it. */
export function useRecord(id: string): Load<ApprovalRecord> {
  const { connection, pending = [], ended } = useFeed();
  // Only the server knows every form of an id, so the feed is searched for the one that it replies with.
  const [fullId, setFullId] = useState(id);
  const fromFeed = [...pending, ...ended].find((record) => record.id === fullId);
  const load = useLoad<ApprovalRecord>(`v1/approvals/${encodeURIComponent(id)}`, { version: fromFeed ?? connection });
  if (load.value && load.value.id !== fullId) setFullId(load.value.id);
  return fromFeed && load.value?.status === "pending" ? { ...load, value: fromFeed } : load;
}
