import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { connect, createServer } from "node:net";
import { join } from "node:path";
import { pipeline } from "node:stream";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { Lease } from "../../src/connections/lease.ts";
import { FORMAT } from "../../src/store/migrations.ts";
import { telegramApprover } from "../openclaw/approver.ts";
import { runCli } from "../process.ts";
import { startRig } from "../rig.ts";
import { contents, openStore, placeOf, verify } from "../store/opened.ts";
import { coveringGrant, giveGrant, storeTests } from "../store/suite.ts";
import { query, startPostgres } from "./postgres.ts";

let postgres = null;
beforeAll(async () => {
  postgres = await startPostgres();
});
afterAll(() => postgres?.close());

const newPlace = async () => placeOf(await postgres.createDatabase());

storeTests(newPlace, query);

function runOn(url, ...args) {
  const { stateDir, config } = placeOf(url);
  writeFileSync(join(stateDir, "config.json5"), JSON.stringify(config));
  return runCli(args, { stateDir });
}

test("a SQLite store is copied whole, once, and a server carries on from the copy", async () => {
  const [from, to, approver] = [placeOf(), await newPlace(), await telegramApprover()];
  const channels = { telegram: approver.account };
  const before = await startRig({ channels }, from);
  await Promise.all(Array.from({ length: 250 }, (_, index) => before.raise({ command: `echo \0 ${index}` })));
  const grant = await giveGrant(before);
  const approval = await before.delivered(await before.raise());
  await before.stop();

  const copy = () => runCli(["store", "copy", "env:DATABASE_URL"], { ...from, env: { DATABASE_URL: to.location } });
  expect(await copy()).toMatchObject({ code: 0, stdout: expect.stringContaining("Copied 252 approvals") });
  expect(await copy()).toMatchObject({ code: 2, stderr: expect.stringContaining("already holds records") });
  expect(await contents(to.location)).toEqual(await contents(from.location));

  await approver.press(await approver.card("make deploy"), "allow-once");
  const after = await startRig({ ...to.config, channels }, to);
  await approver.closed("make deploy", "Allowed once");
  expect(await after.status(approval)).toBe("allowed");
  expect(await coveringGrant(after)).toEqual(grant);
  expect(await verify(to.location)).toMatchObject({ intact: true });
});

test("a database from a newer release is refused, and no row of it is written", async () => {
  const place = await newPlace();
  await (await startRig(place.config, place)).stop();
  await query(place.location, `update format set version = ${FORMAT + 1}`);
  // xmin is the transaction that last wrote a row.
  const tables = ["format", "head", "audit", "state"].map((table) => `select xmin::text, t::text from ${table} t`);
  const rows = () => query(place.location, tables.join(" union all "));
  const before = await rows();

  const result = await runOn(place.location, "serve");
  expect(result).toMatchObject({ code: 2, stderr: expect.stringContaining("from a newer Countersign") });
  expect(await rows()).toEqual(before);
});

test("replicas that start together on an empty database set it up once, and write one chain", async () => {
  const place = await newPlace();
  const stores = await Promise.all([openStore(place), openStore(place), openStore(place)]);
  const notes = (store) =>
    Array.from({ length: 300 }, () => store.write(async (tx) => tx.audit({ type: "policy", detail: {} })));
  await Promise.all(stores.flatMap(notes));
  expect(await verify(place.location)).toMatchObject({ intact: true, rows: 900 });
});

test("another replica hears every change of a write that is too large for one notification", async () => {
  const place = await newPlace();
  const [writer, watcher] = [await openStore(place), await openStore(place)];
  const heard = new Set();
  watcher.watch("topic", (item) => heard.add(item));
  const notify = (items) => writer.write(async (tx) => items.map((item) => tx.notify("topic", item)));
  await expect.poll(() => notify(["first"]).then(() => heard.has("first"))).toBe(true);
  heard.clear();

  const items = Array.from({ length: 2000 }, (_, index) => `é${index}`);
  await query(place.location, "notify countersign, 'not from a replica'");
  await expect.poll(() => heard.has(undefined)).toBe(true);
  heard.clear();
  await notify([...items, "x".repeat(9000)]);
  await expect.poll(() => [...items, undefined].filter((item) => !heard.has(item))).toEqual([]);
});

test("a commit whose reply is lost is not acknowledged, and still wakes those who watch", async () => {
  const url = new URL(await postgres.createDatabase());
  const port = Number(url.port);
  let isArmed = false;
  const relay = createServer((client) => {
    const server = connect(port, "127.0.0.1");
    server.on("data", (data) => (isArmed && data.includes("COMMIT") ? client.destroy() : client.write(data)));
    pipeline(client, server, () => client.destroy());
  });
  await once(relay.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void relay.close());
  url.port = relay.address().port;

  const store = await openStore({ location: url.href });
  const heard = [];
  store.watch("topic", (item) => heard.push(item));
  const notify = (item) => store.write(async (tx) => tx.notify("topic", item));
  await expect.poll(() => notify("first").then(() => heard)).toContain("first");
  isArmed = true;
  await expect(notify("second")).rejects.toThrow("store is unavailable");
  await expect.poll(() => heard).toContain("second");
});

test("a database that cannot hold all text is refused", async () => {
  const url = await postgres.createDatabase("encoding 'LATIN1' template template0");
  expect(await runOn(url, "serve")).toMatchObject({ code: 2, stderr: expect.stringContaining("encoding is LATIN1") });
});

test("a holder that has been replaced cannot write over its successor's keys", async () => {
  const place = await newPlace();
  const [old, next] = [new Lease(await openStore(place), "bot"), new Lease(await openStore(place), "bot")];
  const { signal } = new AbortController();
  await old.begin(signal);
  await old.state("bot").set("keys", "first");

  await query(place.location, "select pg_terminate_backend(pid) from pg_locks where locktype = 'advisory'");
  await next.begin(signal);
  await next.state("bot").set("keys", "second");
  await expect(old.state("bot").set("keys", "stale")).rejects.toThrow("taken over");
  expect(await old.state("bot").get("keys")).toBe("second");
});

test.for([
  ["is wrong", (url) => url.replace(postgres.password, "Wrong9Secret"), "password authentication failed"],
  ["is for a missing database", (url) => `${url}_missing`, "does not exist"],
  ["holds a /", (url) => url.replace(postgres.password, "Wrong9/Secret"), "percent-encode"],
  ["holds a #", (url) => url.replace(postgres.password, "Wrong9#Secret"), "percent-encode"],
  ["reads as a port and a path", (url) => url.replace(/countersign:.*@(.*)\//, "$1/Secret@$1/"), "percent-encode"],
])("a password that %s is not in the error", async ([, spoil, cause]) => {
  const { code, stdout, stderr } = await runOn(spoil(await postgres.createDatabase()), "serve");
  expect({ code, stderr }).toEqual({ code: 2, stderr: expect.stringContaining(cause) });
  expect(stdout + stderr).not.toMatch(new RegExp(`Wrong9|Secret|${postgres.password}`));
});
