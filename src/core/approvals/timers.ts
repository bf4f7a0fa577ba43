import { Bell } from "../../base/timing.ts";
import type { Approval } from "../../model/approval.ts";
import { nextToWake, wakeTime } from "../../store/approvals.ts";
import type { Transaction } from "../../store/transaction.ts";
import { expireIfDue } from "./changes.ts";
import type { Core } from "./core.ts";
import { releaseCards } from "./delays.ts";
import { escalate, remind } from "./destinations.ts";

const BATCH_SIZE = 100;
/** Sleep no longer than this, since deadlines follow the wall clock and a timer does not notice when that jumps. */
const LONGEST_SLEEP_MS = 5000;

async function fire(core: Core, tx: Transaction, due: Approval): Promise<void> {
  let approval = await expireIfDue(tx, due);
  if (approval.releaseAt !== undefined && approval.releaseAt <= tx.now)
    ({ approval } = await releaseCards(tx, approval));
  if (approval.remindAt !== null && approval.remindAt <= tx.now) approval = await remind(tx, approval);
  while (approval.escalations[0] && approval.escalations[0].at <= tx.now) approval = await escalate(core, tx, approval);
}

/** Expires, releases, reminds and escalates whatever is due. Gives the time of the next timer. */
export async function fireTimers(core: Core): Promise<number> {
  const { store } = core;
  for (;;) {
    const [first] = await nextToWake(store.db, 1);
    const at = (first && wakeTime(first)) ?? Number.POSITIVE_INFINITY;
    if (at > store.now()) return at;
    await store.write(async (tx) => {
      for (const approval of await nextToWake(tx.db, BATCH_SIZE, tx.now)) await fire(core, tx, approval);
    });
  }
}

/** Every replica runs this. Whichever comes first does the work, and the others find none. */
export async function runTimers(core: Core, signal: AbortSignal): Promise<void> {
  const bell = new Bell();
  let next = Number.POSITIVE_INFINITY;
  const unwatch = core.store.watch("timers", (at) => {
    if (at === undefined || Number(at) < next) bell.ring();
  });
  try {
    while (!signal.aborted) {
      next = Number.POSITIVE_INFINITY;
      next = await fireTimers(core);
      await bell.wait(Math.min(next - core.store.now(), LONGEST_SLEEP_MS), signal);
    }
  } finally {
    unwatch();
  }
}
