import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { expect, test } from "vitest";
import { prune } from "../../src/core/audit/prune.ts";
import { RefusalLog } from "../../src/core/audit/refusals.ts";
import { verifyAudit } from "../../src/core/audit/verify.ts";
import { auditPages } from "../../src/store/audit.ts";
import { runCli } from "../process.ts";
import { scratchFolder } from "../rig.ts";
import { openStore } from "../store/opened.ts";

const DAY_MS = 86_400_000;

/** A store with one audit row a day, for ten days. */
async function tenDays() {
  const stateDir = scratchFolder();
  const path = join(stateDir, "store.sqlite");
  const clock = { now: 0 };
  const store = await openStore({ location: path }, () => clock.now);
  for (let day = 1; day <= 10; day += 1) {
    clock.now = day * DAY_MS;
    await store.write(async (tx) => tx.audit({ type: "policy", actor: "token:ops", detail: { day } }));
  }
  const byHand = (sql) => {
    const sqlite = new DatabaseSync(path);
    sqlite.exec(sql);
    sqlite.close();
  };
  const rows = async (filter) => (await Array.fromAsync(auditPages(store.db, filter))).flat();
  return { stateDir, store, clock, byHand, rows };
}

test("audit verify prints the head hash, and names a row that was changed by hand", async () => {
  const { stateDir, byHand, rows } = await tenDays();
  const verify = () => runCli(["audit", "verify"], { stateDir });
  expect(await verify()).toMatchObject({
    code: 0,
    stdout: expect.stringContaining(`10 ${(await rows()).at(-1).hash}`),
  });
  byHand("update audit set actor = 'token:agent' where seq in (4, 8)");
  expect(await verify()).toMatchObject({ code: 1, stdout: "The chain is broken: row 4 is altered.\n" });
});

test.each([
  ...["at = 5", "type = 'config'", "approval_id = 'x'", "place = 'api'", "detail = '{}'", "hash = 'x'"].map(
    (change) => [`update audit set ${change} where seq = 3`, 3, "altered"],
  ),
  ["delete from audit where seq = 1", 1, "missing"],
  ["delete from audit where seq = 6", 6, "missing"],
  ["delete from audit where seq > 8", 9, "missing"],
  ["delete from audit", 1, "missing"],
])("after `%s`, row %i is %s", async (sql, seq, fault) => {
  const { store, byHand } = await tenDays();
  byHand(sql);
  expect(await verifyAudit(store.db)).toEqual({ intact: false, seq, fault });
});

test("pruning drops old rows and leaves a chain in which a further loss still shows", async () => {
  const { store, byHand, rows } = await tenDays();
  await prune(store, 6);
  await prune(store, 3);
  expect((await rows({ types: ["policy"] })).map(({ seq }) => seq)).toEqual([7, 8, 9, 10]);
  expect(await verifyAudit(store.db)).toMatchObject({ intact: true });
  byHand("delete from audit where seq = 7");
  expect(await verifyAudit(store.db)).toEqual({ intact: false, seq: 7, fault: "missing" });
});

test("backdating a row does not get it pruned", async () => {
  const { store, byHand } = await tenDays();
  byHand("update audit set at = 0 where seq = 7");
  await prune(store, 3);
  expect(await verifyAudit(store.db)).toEqual({ intact: false, seq: 7, fault: "altered" });
});

test.each([
  ["one actor", () => "telegram:1", 100],
  ["many actors", (index) => `telegram:${index}`, 1000],
])("a flood of refusals from %s is rationed, and the next row counts what was left out", async (_, actorOf, kept) => {
  const { store, clock, rows } = await tenDays();
  const refusals = new RefusalLog();
  await store.write(async (tx) => {
    for (let index = 0; index < 5000; index += 1) refusals.record(tx, { actor: actorOf(index), detail: {} });
  });
  clock.now += 60_000;
  await store.write(async (tx) => refusals.record(tx, { actor: "telegram:1", detail: {} }));
  const refused = await rows({ types: ["refused"] });
  expect(refused).toHaveLength(kept + 1);
  expect(JSON.parse(refused.at(-1).detail)).toEqual({ omittedBefore: 5000 - kept });
});
