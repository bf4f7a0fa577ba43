import { expect, test } from "vitest";
import { raise } from "../../src/core/approvals/raise.ts";
import { withdraw } from "../../src/core/approvals/requester.ts";
import { recordProgress } from "../../src/core/delivery/progress.ts";
import { auditPages } from "../../src/store/audit.ts";
import { getDelivery, updateDelivery } from "../../src/store/deliveries.ts";
import { openCore } from "../core.ts";

test("a closed card is edited again if an older edit lands after the one that closed it", async () => {
  const core = await openCore();
  const { store } = core;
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

async function raised() {
  const core = await openCore();
  const { store } = core;
  const { deliveries } = await raise(core, { kind: "exec", command: "ls" }, { requester: "agent" });
  const [delivery] = deliveries;
  const conversation = { id: "terminal", direct: true };
  return {
    change: (fields) => store.write((tx) => updateDelivery(tx, { ...delivery, ...fields })),
    post: (id) =>
      store.write((tx) =>
        recordProgress(core, tx, delivery.id, { type: "posted", revision: 0, ref: { conversation, id } }),
      ),
    async auditedRoles() {
      const pages = await Array.fromAsync(auditPages(store.db, { types: ["delivered"] }));
      return pages.flat().map(({ detail }) => JSON.parse(detail).role);
    },
  };
}

test("a second card for one delivery is audited as an extra one", async () => {
  const { post, auditedRoles } = await raised();
  await post("1");
  await post("2");
  expect(await auditedRoles()).toEqual(["card", "extra"]);
});

test.each([
  ["however its explanation is worded", { isExtra: true, because: "any words" }],
  ["as the first release stored it", { because: "an extra card, after a lost reply or a crash" }],
])("a stored extra card is audited as one, %s", async (_, stored) => {
  const { change, post, auditedRoles } = await raised();
  await change(stored);
  await post("1");
  expect(await auditedRoles()).toEqual(["extra"]);
});
