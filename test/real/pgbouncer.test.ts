import { sql } from "kysely";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { checkStore } from "../../src/cli/doctor/store.ts";
import { telegramApprover } from "../openclaw/approver.ts";
import { startServe } from "../process.ts";
import { scratchFolder } from "../rig.ts";
import { openStore, verify } from "../store/opened.ts";
import { startPgBouncer } from "./pgbouncer.ts";
import { query, startPostgres } from "./postgres.ts";

let postgres = null;
beforeAll(async () => {
  postgres = await startPostgres();
});
afterAll(() => postgres?.close());

const pooled = async (settings) => startPgBouncer(await postgres.createDatabase(), settings);

test("two replicas work in session mode, and one takes over from the other, killed or frozen", async () => {
  const [url, approver] = [await pooled({ pool_mode: "session" }), await telegramApprover()];
  const config = { store: { url }, channels: { telegram: approver.account } };
  const [first, second] = [await startServe(config), await startServe(config)];
  const roundTrip = async (raiser, waiter, command) => {
    const { id } = await raiser.raise({ command });
    const waiting = waiter.call("GET", `/v1/approvals/${id}?wait=300`);
    await approver.press(await approver.card(command), "allow-once");
    expect(await (await waiting).json()).toMatchObject({ status: "allowed" });
    await approver.closed(command, "Allowed once");
  };
  await roundTrip(first, second, "make one");
  expect(second.run.stderr).not.toContain(": connected");

  await first.kill();
  await roundTrip(second, second, "make two");

  await first.start();
  second.run.child.kill("SIGSTOP");
  await expect.poll(() => first.run.stderr, { timeout: 20_000 }).toContain(": connected");
  await roundTrip(first, first, "make three");
  expect(approver.messages()).toHaveLength(3);
  expect(await verify(url)).toMatchObject({ intact: true });
});

test("in session mode the database still ends a transaction that is left idle, and frees the write lock", async () => {
  const location = await pooled({ pool_mode: "session" });
  const [stuck, other] = [await openStore({ location }), await openStore({ location })];
  const [locked, woken] = [Promise.withResolvers(), Promise.withResolvers()];
  onTestFinished(woken.resolve);
  const late = stuck.write(async ({ db }) => {
    locked.resolve();
    await woken.promise;
    await sql`select 1`.execute(db);
  });
  await locked.promise;
  await other.write(async (tx) => tx.audit({ type: "policy", detail: {} }));
  woken.resolve();
  await expect(late).rejects.toThrow("store is unavailable");
});

test.for([
  { pool_mode: "transaction" },
  { pool_mode: "transaction", server_round_robin: 1 },
  { pool_mode: "transaction", default_pool_size: 1 },
  { pool_mode: "statement" },
])("a server and doctor refuse %o, and say what to set", async (settings) => {
  const url = await pooled(settings);
  // As on a pooler in use, several sessions are open and idle.
  await Promise.all([1, 2, 3].map(() => query(url, "select pg_sleep(0.1)")));
  await expect(openStore({ location: url })).rejects.toThrow(/transaction or statement mode.*pool_mode = session/);
  expect((await checkStore({ store: { url } }, scratchFolder())).finding).toMatchObject({
    status: "failure",
    mend: expect.stringContaining("pool_mode = session"),
  });
});

test("a command that only reads works in transaction mode", async () => {
  expect(await verify(await pooled({ pool_mode: "transaction" }))).toMatchObject({ intact: true });
});

test("a parameter in the URL that PgBouncer refuses is named", async () => {
  const location = `${await pooled({ pool_mode: "session" })}?statement_timeout=1000`;
  await expect(openStore({ location })).rejects.toThrow(/statement_timeout.*take it out of the URL/);
});
