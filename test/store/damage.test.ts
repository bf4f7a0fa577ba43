import fs from "node:fs";
import { basename, join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { beforeEach, expect, onTestFinished, test, vi } from "vitest";
import { checkStore } from "../../src/cli/doctor/store.ts";
import { countPending } from "../../src/store/approvals.ts";
import { openDatabase } from "../../src/store/open.ts";
import { runCli, startServe } from "../process.ts";
import { scratchFolder, startRig } from "../rig.ts";
import { contents, placeOf } from "./opened.ts";

const PAGE = 4096;
const ADVICE = /move (\S+) and its -wal and -shm files to another folder, and copy a backup to (\S+)\. With no backup/;

// With no channel in the config, every card would be printed.
beforeEach(() => {
  const spy = vi.spyOn(process.stdout, "write").mockImplementation((_, done) => done?.());
  return () => spy.mockRestore();
});

/** A stopped server's store, and a backup of it. */
async function used() {
  const place = placeOf();
  const rig = await startRig({}, place);
  const approvals = await Promise.all(Array.from({ length: 100 }, () => rig.raise()));
  for (const approval of approvals) await rig.delivered(approval);
  await rig.stop();
  const backup = join(scratchFolder(), "backup.sqlite");
  fs.copyFileSync(place.location, backup);
  return { ...place, approvals, backup };
}

function onFile(path, use) {
  using sqlite = new DatabaseSync(path);
  return use(sqlite);
}

function zero(path, pages) {
  const file = fs.openSync(path, "r+");
  for (const page of pages) fs.writeSync(file, Buffer.alloc(PAGE), 0, PAGE, (page - 1) * PAGE);
  fs.closeSync(file);
}

const pagesOf = (path, table, type = "leaf") =>
  onFile(path, (sqlite) =>
    sqlite
      .prepare("select pageno from dbstat where name = ? and pagetype = ? order by path limit 8")
      .all(table, type)
      .map(({ pageno }) => pageno),
  );

/** No start reads these pages for its own sake. */
const zeroOldRequests = (path) => zero(path, pagesOf(path, "approvals"));

/** Writes without a checkpoint, as a server does before it is killed. */
function leaveLog(path) {
  const log = onFile(path, (sqlite) => {
    sqlite.exec("delete from approvals");
    return fs.readFileSync(`${path}-wal`);
  });
  fs.writeFileSync(`${path}-wal`, log);
}

/** Does what the message says. */
function restore(message, backup) {
  const [, file, destination] = ADVICE.exec(message);
  const aside = scratchFolder();
  for (const path of [file, `${file}-wal`, `${file}-shm`].filter(fs.existsSync)) {
    fs.renameSync(path, join(aside, basename(path)));
  }
  if (backup) fs.copyFileSync(backup, destination);
}

const failureOf = (promise) =>
  promise.then(
    () => "no error",
    ({ message }) => message,
  );

async function diagnose({ stateDir }) {
  const { finding, close } = await checkStore({ store: {}, gateways: {} }, stateDir);
  await close();
  return finding;
}

async function readiness(server) {
  const response = await fetch(`${server.url}/readyz`);
  return { ...(await response.json()), status: response.status };
}

test.for([
  ["has eight pages zeroed", zeroOldRequests, "check reports"],
  ["has its first page zeroed", (path) => zero(path, [1]), "not a database"],
  ["is empty", (path) => fs.truncateSync(path), "the file is empty"],
  ["is empty beside its log", (path) => [leaveLog(path), fs.truncateSync(path)], "the file is empty"],
  ["is missing beside its log", (path) => [leaveLog(path), fs.rmSync(path)], "the file is missing"],
  ["is cut in half", (path) => fs.truncateSync(path, fs.statSync(path).size / 2), "malformed"],
  ["is cut inside its last page", (path) => fs.truncateSync(path, fs.statSync(path).size - 2000), "damaged"],
  ["is cut to one byte", (path) => fs.truncateSync(path, 1), "the file is empty"],
  [
    "is another program's database",
    (path) => [fs.rmSync(path), onFile(path, (sqlite) => sqlite.exec("create table notes (text)"))],
    "not a Countersign store",
  ],
])("a store that %s stops the start and fails doctor, with a restore that works", async ([, damage, fault]) => {
  const place = await used();
  damage(place.location);
  const files = () =>
    [place.location, `${place.location}-wal`].map((path) => fs.existsSync(path) && fs.readFileSync(path, "hex"));
  const before = files();

  const message = await failureOf(startRig({}, place));
  expect(message).toContain(fault);
  expect(await diagnose(place)).toMatchObject({
    status: "failure",
    message: expect.stringContaining(fault),
    mend: expect.stringMatching(ADVICE),
  });
  expect(files()).toEqual(before);

  restore(message, place.backup);
  const rig = await startRig({}, place);
  expect(await rig.ops.decide(place.approvals[0].id, "deny")).toMatchObject({ status: "denied" });
  expect(await diagnose(place)).toMatchObject({ status: "ok", message: "SQLite, with 99 pending" });
});

test("with no backup, the advice leads to an empty store, also behind a link", async () => {
  const [real, linked] = [placeOf(), placeOf()];
  fs.writeFileSync(real.location, "");
  fs.symlinkSync(real.location, linked.location);
  restore(await failureOf(startRig({}, linked)));

  const rig = await startRig({}, linked);
  await rig.raise();
  expect((await contents(real.location)).approvals).toHaveLength(1);
});

test.for([
  [
    "before its tables were committed",
    (path) => [fs.writeFileSync(`${path}.new`, "half"), fs.writeFileSync(`${path}.new-journal`, "half")],
  ],
  ["under the first release", (path) => onFile(path, (sqlite) => sqlite.exec("pragma journal_mode = wal"))],
])("a first start that was killed %s does not stop the next", async ([, leave]) => {
  const place = placeOf();
  leave(place.location);
  const rig = await startRig({}, place);
  expect(await rig.status(await rig.raise())).toBe("pending");
});

test("a damaged store gives no backup, and is not copied", async () => {
  const place = await used();
  // A copy never reads this index.
  zero(place.location, pagesOf(place.location, "approvals_wake"));
  const folder = scratchFolder();
  const [backup, copy] = await Promise.all([
    runCli(["store", "backup", join(folder, "backup.sqlite")], place),
    runCli(["store", "copy", "--from", place.location, "postgres://127.0.0.1:1/unused"], placeOf()),
  ]);
  expect(backup).toMatchObject({ code: 2, stderr: expect.stringMatching(/No backup was written.*is damaged/) });
  expect(fs.readdirSync(folder)).toEqual([]);
  expect(copy).toMatchObject({ code: 2, stderr: expect.stringMatching(/is damaged.*Use another backup/) });
});

test("damage that a running server meets fails /readyz from then on, and stops its writes", async () => {
  const place = await used();
  const pages = pagesOf(place.location, "approvals");
  const server = await startServe({}, place);
  onFile(place.location, (sqlite) => sqlite.exec("pragma busy_timeout = 5000; pragma wal_checkpoint(truncate)"));
  zero(place.location, pages);
  // Another connection's commit makes the server drop the pages that it has cached.
  onFile(place.location, (sqlite) =>
    sqlite.exec("pragma busy_timeout = 5000; insert into state values ('a', 'b', '1')"),
  );

  await expect(server.ops.decide(place.approvals[0].id, "deny")).rejects.toMatchObject({ problem: { status: 503 } });
  const { status, detail } = await readiness(server);
  expect({ status, detail }).toEqual({ status: 503, detail: expect.stringMatching(ADVICE) });
  expect(detail).not.toContain(place.stateDir);
  await expect(server.raise()).rejects.toMatchObject({ problem: { status: 503, code: "store-unavailable", detail } });

  restore((await server.kill()).stderr, place.backup);
  await server.start();
  expect(await server.status(place.approvals[0])).toBe("pending");
});

test.for([
  ["emptied", (path) => fs.truncateSync(path), "is empty"],
  ["removed", (path) => fs.rmSync(path), "was removed"],
  [
    "replaced",
    (path) => [fs.writeFileSync(`${path}.other`, "other"), fs.renameSync(`${path}.other`, path)],
    "was replaced",
  ],
])("a store that is %s under a server is noticed", async ([, lose, fault]) => {
  const { location } = placeOf();
  vi.useFakeTimers({ toFake: ["setInterval", "clearInterval"] });
  onTestFinished(() => void vi.useRealTimers());
  const database = await openDatabase(location, { serve: true });
  onTestFinished(() => database.close());
  vi.advanceTimersByTime(1000);
  expect(await countPending(database.db)).toBe(0);

  lose(location);
  vi.advanceTimersByTime(1000);
  await expect(countPending(database.db)).rejects.toThrow(fault);
});

test.for([
  ["that only the background check reads", (path) => pagesOf(path, "state", "overflow")],
  ["that the start itself reads", (path) => pagesOf(path, "head")],
])("in a large store, damage to pages %s reaches the log, /readyz and doctor", async ([, pages]) => {
  const place = await used();
  onFile(place.location, (sqlite) => sqlite.exec("insert into state values ('test', 'large', zeroblob(34e6))"));
  expect(await diagnose(place)).toMatchObject({ status: "ok" });
  zero(place.location, pages(place.location));

  const server = await startServe({}, { ...place, ready: false });
  await expect.poll(() => server.run.stderr).toMatch(ADVICE);
  expect(await readiness(server)).toMatchObject({ status: 503, detail: expect.stringMatching(ADVICE) });
  expect(await diagnose(place)).toMatchObject({ status: "failure", message: expect.stringContaining("damaged") });
});

test("the log tells of damage when it is found, and not again at each retry or call", async () => {
  const place = placeOf();
  const rig = await startRig({}, place);
  const told = () => rig.logged.filter((line) => ADVICE.test(line)).length;
  const policy = join(place.stateDir, "exec-approvals.json");
  fs.rmSync(place.location);
  await expect.poll(told, { timeout: 5000 }).toBeGreaterThan(0);

  // The server tries to record this change every second.
  fs.writeFileSync(policy, '{ "version": 1, "defaults": { "ask": "always" } }');
  await expect.poll(told, { timeout: 5000 }).toBe(2);
  await expect(rig.raise()).rejects.toMatchObject({ problem: { status: 503 } });
  await new Promise((resolve) => setTimeout(resolve, 1100));
  expect(told()).toBe(2);
});
