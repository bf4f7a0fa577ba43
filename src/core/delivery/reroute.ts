import { type Approval, isOpen } from "../../model/approval.ts";
import type { Delivery } from "../../model/delivery.ts";
import { finishedWithoutCode } from "../../model/request.ts";
import { accountKey, addressKey, type Target } from "../../model/target.ts";
import { awaitingRun, getApproval, pendingPages } from "../../store/approvals.ts";
import { deliveriesByApproval, deliveriesOf } from "../../store/deliveries.ts";
import type { Transaction } from "../../store/transaction.ts";
import { settle } from "../approvals/changes.ts";
import type { Core } from "../approvals/core.ts";
import { addRoutedCards, keepReachable } from "../approvals/destinations.ts";
import { recordRun } from "../approvals/sourced.ts";
import { route } from "../routing/route.ts";
import { giveUp } from "./progress.ts";

/** The accounts and sources that this replica or another has in its config. */
export interface Configured {
  hasAccount(key: string): boolean;
  hasSource(name: string): boolean;
}

const placeOf = (target: Target): string => accountKey(target) + addressKey(target);

function strandedIn(deliveries: readonly Delivery[], configured: Configured): Delivery[] {
  return deliveries.filter(
    ({ target, state, messageId, accountRemoved }) =>
      !accountRemoved &&
      (state === "queued" || state === "duplicate" || messageId !== null) &&
      !configured.hasAccount(accountKey(target)),
  );
}

const hasLostSource = ({ source }: Approval, configured: Configured): boolean =>
  source !== null && !configured.hasSource(source.name);

async function reroute(core: Core, tx: Transaction, id: string, configured: Configured): Promise<void> {
  const approval = await getApproval(tx.db, id);
  if (!approval || !isOpen(approval, tx.now)) return;
  if (hasLostSource(approval, configured)) {
    // An answer could not be submitted. Under a new name, the source raises the request again.
    await settle(tx, approval, {
      status: "withdrawn",
      reason: `the gateway ${approval.source?.name} has left the config`,
    });
    return;
  }

  const stranded = strandedIn(await deliveriesOf(tx.db, id), configured);
  if (stranded.length === 0) return;
  const error = { cause: "this account is no longer in the config" };
  // Even a queued card may have arrived: its post can be in flight, or have been cut short by a crash.
  for (const delivery of stranded)
    await giveUp(tx, approval, { ...delivery, error, accountRemoved: true, mayHaveArrived: true });

  const deliveries = await deliveriesOf(tx.db, id);
  const tried = deliveries.filter(({ role, accountRemoved }) => role === "card" && !accountRemoved);
  const places = new Set(tried.map(({ target }) => placeOf(target)));
  const { destinations } = approval.isTest ? { destinations: [] } : route(core.config, approval.request);
  const untried = destinations.filter((destination) => !places.has(placeOf(destination)));
  const routed = await addRoutedCards(core, tx, approval, deliveries, untried);
  await keepReachable(core, tx, routed.approval);
}

/** Finds the open requests that depend on an account or a source which has left the config, and moves them on. */
export async function rerouteStranded(core: Core, configured: Configured, signal: AbortSignal): Promise<void> {
  const { store } = core;
  // A write that routed by the old config may not have committed yet. This one queues behind it.
  await store.write(async () => {});
  for await (const page of pendingPages(store.db)) {
    if (signal.aborted) return;
    const deliveries = await deliveriesByApproval(store.db, page);
    const stranded = page.filter(
      (each) => hasLostSource(each, configured) || strandedIn(deliveries.get(each.id) ?? [], configured).length > 0,
    );
    await Promise.all(stranded.map(({ id }) => store.write((tx) => reroute(core, tx, id, configured))));
  }
  // Only its source could have said how a run ends.
  for (const { source, kind } of await awaitingRun(store.db)) {
    if (!source || configured.hasSource(source.name)) continue;
    await store.write((tx) => recordRun(tx, source.name, { id: source.id, kind }, finishedWithoutCode()));
  }
}
