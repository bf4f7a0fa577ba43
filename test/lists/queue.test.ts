import { expect, test } from "vitest";
import { raise } from "../../src/core/approvals/raise.ts";
import { accountKey } from "../../src/model/target.ts";
import { pendingOfAgent } from "../../src/store/approvals.ts";
import { cardsLane } from "../../src/store/deliveries.ts";
import { readQueue } from "../../src/store/lists.ts";
import { openCore } from "../core.ts";

test("Deny all covers every request that its list shows, also one raised while the queue is read", async () => {
  const core = await openCore();
  const { store } = core;
  const ask = () => raise(core, { kind: "exec", command: "ls", agentId: "busy" }, { requester: "agent" });
  const [{ target }] = (await ask()).deliveries;
  const db = store.db.withPlugin({
    transformQuery: ({ node }) => node,
    transformResult: ({ result }) => ask().then(() => result),
  });

  const most = { agents: 1, lines: () => 10, counted: 100 };
  const { agents, through } = await readQueue(db, accountKey(target), cardsLane(target), most);
  const covered = (await Array.fromAsync(pendingOfAgent(store.db, "busy", through))).flat();
  expect(agents[0].first.length).toBeGreaterThan(1);
  expect(covered.map(({ id }) => id)).toEqual(expect.arrayContaining(agents[0].first.map(({ id }) => id)));
});
