import { Bell } from "../../base/timing.ts";
import { isCardsLane, lanesWithWork, workTopic } from "../../store/deliveries.ts";
import { deleteOldList, getOldList, listsOf, oldListNames, oldListTopic } from "../../store/lists.ts";
import type { Core } from "../approvals/core.ts";
import { CLOSED_LIST } from "../cards/list.ts";
import { canEdit } from "../cards/outcomes.ts";
import { type AccountSender, faultOf, paced } from "./account-sender.ts";
import { type Backlogs, ListKeeper } from "./list-keeper.ts";
import { Loops } from "./loops.ts";

const STORE_RETRY_MS = 500;

/** Closes or deletes a list's message. It is given up only if the platform refuses for good. */
async function clearAway({ store }: Core, sender: AccountSender, name: string, signal: AbortSignal): Promise<void> {
  const { account, connection } = sender;
  const old = await getOldList(store.db, account.key, name);
  if (!old) return;
  // It says that it is not updated, and its buttons reach only the requests that were queued when it was posted.
  if (!canEdit(account.adapter)) return store.write((tx) => deleteOldList(tx, account.key, name));
  const connectionError = sender.connectionError();
  if (connectionError) throw connectionError;

  const { ref } = old;
  const method = old.isLast && !account.cleanupAfterResolve ? "update" : "remove";
  const call = (): Promise<void> =>
    method === "update" ? connection.update(ref, CLOSED_LIST) : connection.remove(ref);
  try {
    const turn = { conversation: ref.conversation, method, rank: Number.MAX_SAFE_INTEGER } as const;
    await paced(sender, turn, signal, async () => call);
  } catch (error) {
    if (faultOf(error)?.kind !== "permanent") throw error;
    sender.recordFailure(error);
  }
  if (!signal.aborted) await store.write((tx) => deleteOldList(tx, account.key, name));
}

/** Keeps one account's lists in step with its queues, until the signal aborts. */
export async function keepLists(core: Core, sender: AccountSender, signal: AbortSignal): Promise<void> {
  const { store } = core;
  const account = sender.account.key;
  const backlogs: Backlogs = new Map();
  const lists = new Loops(
    (lane, own) => {
      const keeper = new ListKeeper(core, sender, lane, backlogs, own);
      return () => keeper.round();
    },
    sender.recordFailure,
    signal,
  );
  const oldLists = new Loops(
    (name, own) => () => clearAway(core, sender, name, own).then(() => undefined),
    sender.recordFailure,
    signal,
  );

  const rescan = new Bell();
  const wakeLane = (lane: string): void => void (isCardsLane(lane) && lists.wake(lane));
  const unwatch = [
    store.watch(workTopic(account), (lane) => (lane === undefined ? rescan.ring() : wakeLane(lane))),
    store.watch(oldListTopic(account), (name) => (name === undefined ? rescan.ring() : oldLists.wake(name))),
  ];
  const scan = async (): Promise<number> => {
    for (const lane of await lanesWithWork(store.db, account)) wakeLane(lane);
    for (const { lane } of await listsOf(store.db, account)) wakeLane(lane);
    for (const name of await oldListNames(store.db, account)) oldLists.wake(name);
    return Number.POSITIVE_INFINITY;
  };
  while (!signal.aborted) await rescan.wait(await scan().catch(() => STORE_RETRY_MS), signal);
  for (const stop of unwatch) stop();
  await Promise.all([lists.ended(), oldLists.ended()]);
}
