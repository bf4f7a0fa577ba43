import { expect, test } from "vitest";
import { raise } from "../../src/core/approvals/raise.ts";
import { withdraw } from "../../src/core/approvals/requester.ts";
import { RefusalLog } from "../../src/core/audit/refusals.ts";
import { recordProgress } from "../../src/core/delivery/progress.ts";
import { configure } from "../../src/platforms.ts";
import { getDelivery } from "../../src/store/deliveries.ts";
import { openStore, placeOf } from "../store/opened.ts";

test("a closed card is edited again if an older edit lands after the one that closed it", async () => {
  const store = await openStore(placeOf());
  const core = { store, config: await configure({ path: "none", content: {} }), refusals: new RefusalLog() };
  const { approval, deliveries } = await raise(core, { kind: "exec", command: "ls" }, { requester: "agent" });
  const [{ id }] = deliveries;
  const after = async (progress) => {
    await store.write((tx) => recordProgress(core, tx, id, progress));
    return getDelivery(store.db, id);
  };

  await after({ type: "posted", revision: 0, ref: { conversation: { id: "terminal", direct: true }, id: "1" } });
  await withdraw(core, approval, { channel: "token", id: "agent", via: "api" });
  expect(await after({ type: "edited", revision: 1 })).toMatchObject({ state: "closed", dueAt: null });
  expect(await after({ type: "edited", revision: 0 })).toMatchObject({ dueAt: expect.any(Number) });
});
