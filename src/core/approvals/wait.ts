import { Bell } from "../../base/timing.ts";
import type { Approval } from "../../model/approval.ts";
import { getApproval } from "../../store/approvals.ts";
import type { Store } from "../../store/store.ts";
import { outcomeTopic } from "./changes.ts";

/** The record once it has ended, or as it stands after this long or when the signal aborts. */
export async function waitForOutcome(
  store: Store,
  known: Approval,
  ms: number,
  signal: AbortSignal,
): Promise<Approval> {
  if (known.outcome || ms <= 0) return known;
  const until = performance.now() + ms;
  const bell = new Bell();
  const unwatch = store.watch(outcomeTopic(known.id), bell.ring);
  try {
    for (;;) {
      const approval = (await getApproval(store.db, known.id)) ?? known;
      if (approval.outcome || signal.aborted || performance.now() >= until) return approval;
      await bell.wait(until - performance.now(), signal);
    }
  } finally {
    unwatch();
  }
}
