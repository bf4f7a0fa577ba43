import { type Actor, identityOf } from "../../model/actor.ts";
import type { Away } from "../../model/away.ts";
import { getApproval, pendingPages } from "../../store/approvals.ts";
import { deleteAway, listAway, putAway } from "../../store/away.ts";
import type { Transaction } from "../../store/transaction.ts";
import { personOf } from "../access/approvers.ts";
import { endsAway, liftsDelay, maySayAway, speaksForEveryone } from "../access/away.ts";
import { expireIfDue, whoAndWhere } from "./changes.ts";
import type { Core } from "./core.ts";
import { releaseCards } from "./delays.ts";

/** Those whose `away` counts under the config now in force. */
export async function whoIsAway({ store, config }: Core): Promise<Away[]> {
  return (await listAway(store.db)).filter(({ actor }) => maySayAway(config, actor));
}

/** Reads who is away again, since a `back` may have come meanwhile. */
async function liftDelays({ config }: Core, tx: Transaction, ids: string[]): Promise<number> {
  const away = await listAway(tx.db);
  let count = 0;
  for (const id of ids) {
    const found = await getApproval(tx.db, id);
    if (!found) continue;
    const approval = await expireIfDue(tx, found);
    const { released } = await releaseCards(tx, approval, ({ target }) =>
      away.some(({ actor }) => liftsDelay(config, actor, approval, target)),
    );
    count += released;
  }
  return count;
}

/** Lifts the delay on this person's cards until they are back. Gives how many were waiting, and now go. */
export async function goAway(core: Core, actor: Actor): Promise<number> {
  const { store } = core;
  await store.write(async (tx) => {
    const earlier = (await listAway(tx.db)).find((each) => identityOf(each.actor) === identityOf(actor));
    await putAway(tx.db, { actor, since: earlier?.since ?? tx.now });
    if (earlier) return;
    const detail = {
      person: personOf(core.config, actor) ?? undefined,
      everyone: speaksForEveryone(core.config, actor) || undefined,
    };
    tx.audit({ type: "away", ...whoAndWhere(actor), detail });
  });

  // A request raised from here on sees that row, and one raised before it is in these pages.
  let released = 0;
  for await (const page of pendingPages(store.db)) {
    const ids = page.filter(({ releaseAt }) => releaseAt !== undefined).map(({ id }) => id);
    if (ids.length > 0) released += await store.write((tx) => liftDelays(core, tx, ids));
  }
  return released;
}

/** Lets delays hold again for later requests. Gives each `away` that it ended. */
export function comeBack(core: Core, actor: Actor): Promise<Away[]> {
  return core.store.write(async (tx) => {
    const ended = (await listAway(tx.db)).filter((away) => endsAway(core.config, actor, away.actor));
    for (const away of ended) await deleteAway(tx.db, away);
    if (ended.length > 0)
      tx.audit({ type: "back", ...whoAndWhere(actor), detail: { ends: ended.map((away) => identityOf(away.actor)) } });
    return ended;
  });
}
