import { randomBytes } from "node:crypto";
import { readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import * as fc from "fast-check";
import { expect, onTestFinished, test, vi } from "vitest";
import { prune } from "../../src/core/audit/prune.ts";
import { countPending, getApproval, insertApproval } from "../../src/store/approvals.ts";
import { listApprovals } from "../../src/store/listing.ts";
import { FORMAT } from "../../src/store/migrations.ts";
import { readDatabase } from "../../src/store/open.ts";
import { getState, putState, stateOf } from "../../src/store/state.ts";
import { telegramApprover } from "../openclaw/approver.ts";
import { fakeGateway } from "../openclaw/linked.ts";
import { runCli } from "../process.ts";
import { scratchFolder, startRig } from "../rig.ts";
import { contents, openStore, placeOf, verify } from "./opened.ts";

const DAY_MS = 86_400_000;
const NEVER = new AbortController().signal;
const ODD = "nul\0 half\ud83d other\udc00 😀 'quote' \\u0000 $1 ? %_";
const times = (count, make) => Promise.all(Array.from({ length: count }, (_, index) => make(index)));
const note = (store, change) => store.write(async (tx) => tx.audit({ type: "policy", detail: { change } }));

const GO_TEST = { command: "go test ./x", agentId: "main", sessionKey: "s1", cwd: "/srv/shop" };
/** Gives a grant for `GO_TEST` in its project. */
export const giveGrant = async (rig) =>
  (await rig.ops.decide((await rig.raise(GO_TEST)).id, "allow-once", undefined, { grant: "project" })).grant;
export const coveringGrant = async (rig) => (await rig.raise(GO_TEST)).grant;

const fixture = (name) => readFileSync(join(import.meta.dirname, "../fixtures", name), "utf8");

/** What holds on every database. `newPlace` gives an empty one, and `runScript` runs SQL there. */
export function storeTests(newPlace, runScript) {
  async function served(place?) {
    const where = place ?? (await newPlace());
    const approver = await telegramApprover();
    const rig = await startRig({ ...where.config, channels: { telegram: approver.account } }, where);
    return { ...where, approver, rig };
  }

  test("of racing answers exactly one wins, and the others are told which", async () => {
    const { rig } = await served();
    const approval = await rig.raise();
    const decisions = ["allow-once", "deny", "allow-always"];
    const replies = await times(30, async (index) => {
      const decision = decisions[index % 3];
      const response = await rig.call("POST", `/v1/approvals/${approval.id}/decision`, { body: { decision } });
      const body = await response.json();
      return { decision, status: response.status, told: (body.approval ?? body).decision };
    });

    const { decision: winner } = await rig.ops.get(approval.id);
    for (const { decision, ...reply } of replies) {
      expect(reply).toEqual({ status: decision === winner ? 200 : 409, told: winner });
    }
    expect((await rig.timeline(approval)).filter(({ type }) => type === "resolved")).toHaveLength(1);
  });

  test("one idempotency key makes one record, at once and after a restart", async () => {
    const { rig, location } = await served();
    const raise = (command) => rig.agent.raise({ kind: "exec", command }, { idempotencyKey: "once" });
    const first = await times(20, () => raise("make deploy"));
    await rig.restart();
    expect(new Set([...first, await raise("make deploy")].map(({ id }) => id)).size).toBe(1);
    await expect(raise("make clean")).rejects.toMatchObject({ problem: { code: "key-reused" } });
    expect(await readDatabase(location, ({ db }) => countPending(db))).toBe(1);
  });

  test("NUL and half characters come back as they went in, and leave the chain intact", async () => {
    const { rig, location } = await served();
    const request = { command: `echo ${ODD}`, agentId: ODD, sessionKey: ODD, cwd: ODD };
    const approval = await rig.delivered(await rig.raise({ ...request, origin: { channel: "telegram", to: ODD } }));
    await rig.ops.decide(approval.id, "deny", ODD);
    await rig.restart();

    expect(await rig.ops.get(approval.id)).toMatchObject({ request, reason: ODD });
    expect((await rig.ops.list({ search: "nul\0 half" })).items).toMatchObject([{ id: approval.id }]);
    expect((await rig.ops.list({ agent: "nul\0" })).items).toEqual([]);
    await expect(rig.ops.get("nul\0")).rejects.toMatchObject({ problem: { status: 404 } });
    expect(await verify(location)).toMatchObject({ intact: true });
  });

  test("a gateway's id may be of any length", async () => {
    const [place, gateway, approver] = [await newPlace(), await fakeGateway(), await telegramApprover()];
    const config = { sources: { openclaw: { main: gateway.config } }, channels: { telegram: approver.account } };
    await startRig({ ...place.config, ...config }, place);
    const id = gateway.raiseExec({ id: randomBytes(4000).toString("hex"), command: "make deploy" });
    await approver.press(await approver.card("make deploy"), "deny");
    await approver.closed("make deploy", "Denied");
    expect(gateway.outcome(id).status).toBe("denied");
  });

  test("a listing pages newest first, filters, and seeks its text literally", async () => {
    const { rig } = await served();
    const commands = ["rm 100%", "rm 100x", "cat a_b", "cat axb", 'echo "Hi!"', "dir C:\\tmp"];
    const raised = [];
    for (const command of commands) raised.push(await rig.raise({ command, agentId: command.split(" ")[0] }));
    await rig.raise({ title: "Send mail" });
    await rig.ops.decide(raised[0].id, "deny");
    const listed = async (query) => {
      const { items, nextCursor } = await rig.ops.list({ limit: 2, ...query });
      const names = items.map(({ request }) => request.command ?? request.title);
      return nextCursor ? [...names, ...(await listed({ ...query, cursor: nextCursor }))] : names;
    };

    expect(await listed({})).toEqual([...commands, "Send mail"].reverse());
    expect(await listed({ kind: "plugin" })).toEqual(["Send mail"]);
    expect(await listed({ agent: "rm", status: "pending" })).toEqual(["rm 100x"]);
    const sought = { "0%": 0, a_b: 2, '"hi!"': 4, ":\\t": 5, [raised[3].shortId]: 3 };
    for (const [search, index] of Object.entries(sought)) expect(await listed({ search })).toEqual([commands[index]]);
  });

  test("a search finds what people see, in any letter case and encoding, and no field name", async () => {
    const { rig } = await served();
    const composed = await rig.raise({ command: "pay Überweisung", host: "Straße-1" });
    const decomposed = await rig.raise({ title: "ÜBERWEISUNG".normalize("NFD"), sessionKey: "agent:Бухгалтер:1" });
    await rig.ops.decide(composed.id, "deny", "Trop élevé");
    const found = async (search) => (await rig.ops.list({ search })).items.map(({ id }) => id);

    for (const text of ["überweisung", "überweisung".normalize("NFD")])
      expect(await found(text)).toEqual([decomposed.id, composed.id]);
    for (const text of ["STRASSE", "ÉLEVÉ", "ops", composed.id.toUpperCase()])
      expect(await found(text), text).toEqual([composed.id]);
    expect(await found("бухгалтер")).toEqual([decomposed.id]);
    for (const text of ["host", "command", "kind", '":"', "null"]) expect(await found(text), text).toEqual([]);
  });

  test("a search finds the records of the first release", async () => {
    const place = await newPlace();
    await runScript(place.location, fixture("format-1.sql"));
    const { db } = await openStore(place);
    const found = async (search) =>
      (await listApprovals(db, { search, limit: 10 }, NEVER)).approvals.map(({ shortId }) => shortId);
    expect(await found("NOT TODAY")).toEqual(["79dp39aj"]);
    expect(await found("member 1")).toEqual(["5vez94hw", "w6e6jvxm"]);
  });

  test("a long search misses no record, lets other work run, and stops when nobody waits for it", async () => {
    const { rig, ...place } = await served();
    const model = await rig.raise();
    await rig.stop();
    const store = await openStore(place);
    const approval = await getApproval(store.db, model.id);
    const names = Array.from({ length: 650 }, (_, index) => `job-${index}`);
    await store.write(async ({ db }) => {
      for (const [index, id] of names.entries())
        await insertApproval(db, { ...approval, id, shortId: id }, 100 + index);
    });
    const list = (listing, signal = NEVER) => listApprovals(store.db, { limit: 500, ...listing }, signal);

    let hasOtherWorkRun = false;
    setImmediate(() => (hasOtherWorkRun = true));
    const first = await list({ search: "JOB-" });
    expect(hasOtherWorkRun).toBe(true);
    const second = await list({ search: "JOB-", before: first.next });
    expect([...first.approvals, ...second.approvals].map(({ id }) => id)).toEqual(names.toReversed());
    expect(second.next).toBeNull();
    expect((await list({ search: "job-0", kind: "exec" })).approvals).toHaveLength(1);
    expect((await list({ search: "job-0", kind: "plugin" })).approvals).toEqual([]);
    expect((await list({ search: "job-0" }, AbortSignal.abort())).approvals).toEqual([]);
  });

  test.for([
    ["throws", () => Promise.reject(new Error("its own fault"))],
    ["breaks a constraint", ({ db }) => db.insertInto("state").values({ scope: "s", key: null, value: "" }).execute()],
  ])("a job that %s fails alone, and leaves nothing behind", async ([, fault]) => {
    const place = await newPlace();
    const store = await openStore(place);
    const job = (key, then?) =>
      store.write(async (tx) => {
        await putState(tx.db, "s", key, "written");
        tx.audit({ type: "policy", detail: { key } });
        await then?.(tx);
      });

    const results = await Promise.allSettled([job("before"), job("bad", fault), job("after")]);
    expect(results.map(({ status }) => status)).toEqual(["fulfilled", "rejected", "fulfilled"]);
    const values = await Promise.all(["before", "bad", "after"].map((key) => getState(store.db, "s", key)));
    expect(values).toEqual(["written", undefined, "written"]);
    expect(await verify(place.location)).toMatchObject({ intact: true, rows: 2 });
  });

  test.for([
    ["altered", 700, (db) => db.updateTable("audit").set({ actor: "token:other" }).where("seq", "=", 700)],
    ["missing", 501, (db) => db.deleteFrom("audit").where("seq", "=", 501)],
    ["missing", 1200, (db) => db.deleteFrom("audit").where("seq", "=", 1200)],
  ])("verifying finds the row that is %s at %i", async ([fault, seq, tamper]) => {
    const place = await newPlace();
    const store = await openStore(place);
    await times(1200, (index) => note(store, index));
    expect(await verify(place.location)).toMatchObject({ intact: true, rows: 1200 });
    await tamper(store.db).execute();
    expect(await verify(place.location)).toEqual({ intact: false, seq, fault });
  });

  test("pruning forgets what ended long ago, keeps what is pending, and leaves a chain that verifies", async () => {
    const place = await newPlace();
    const { rig } = await served(place);
    const [ended, pending] = [await rig.delivered(await rig.raise()), await rig.delivered(await rig.raise())];
    await rig.ops.decide(ended.id, "deny");
    await rig.stop();

    let daysOn = 0;
    const store = await openStore(place, () => Date.now() + daysOn * DAY_MS);
    await times(600, (index) => note(store, index));
    daysOn = 29;
    await prune(store, 30);
    expect((await contents(place.location)).approvals).toHaveLength(2);

    daysOn = 31;
    await note(store, "recent");
    await prune(store, 30);
    const { approvals, deliveries, audit } = await contents(place.location);
    expect([...approvals, ...deliveries]).toEqual(Array(2).fill(expect.stringContaining(pending.id)));
    expect(audit.map((row) => JSON.parse(row).type).sort()).toEqual(["policy", "pruned", "pruned"]);
    expect(await verify(place.location)).toMatchObject({ intact: true, rows: 3 });
  });

  test("a grant outlives the pruning of the request on which it was given", async () => {
    const { rig, ...place } = await served();
    const grant = await giveGrant(rig);
    await rig.stop();
    const store = await openStore(place, () => Date.now() + 2 * DAY_MS);
    await prune(store, 1);
    await store.close();
    expect((await contents(place.location)).approvals).toEqual([]);

    await rig.start();
    expect(await coveringGrant(rig)).toEqual(grant);
    await rig.ops.revokeGrant(grant.id);
    expect((await contents(place.location)).grants).toEqual([]);
    expect(await verify(place.location)).toMatchObject({ intact: true });
  });

  test("state keeps any text, apart for each scope", async () => {
    const store = await openStore(await newPlace());
    const [one, other] = [stateOf(store, "one"), stateOf(store, "other")];
    const text = fc.string({ unit: fc.constantFrom(...ODD) });
    const keeps = fc.asyncProperty(text, text, async (key, value) => {
      await one.set(key, "earlier");
      await one.set(key, value);
      expect([await one.get(key), await other.get(key)]).toEqual([value, undefined]);
      await one.delete(key);
      expect(await one.get(key)).toBeUndefined();
    });
    await fc.assert(keeps, { seed: 1, numRuns: 30, examples: [["keys", "k".repeat(2_000_000)]] });
  });

  const formats = Array.from({ length: FORMAT }, (_, index) => index + 1);
  test.for(formats)("a store in format %i opens whole, and its pending request can be answered", async (format) => {
    const place = await newPlace();
    await runScript(place.location, fixture(`format-${format}.sql`));
    const records = JSON.parse(fixture(`format-${format}.json`));
    const pending = records.find(({ status }) => status === "pending");
    vi.useFakeTimers({ toFake: ["Date"], now: Date.parse(pending.createdAt) + 60_000, shouldAdvanceTime: true });
    onTestFinished(() => vi.useRealTimers());
    expect(await verify(place.location)).toMatchObject({ intact: true });

    const approver = await telegramApprover();
    const people = { lead: { ids: [`telegram:${approver.id}`] }, oncall: { ids: ["token:ops"] } };
    const rig = await startRig({ ...place.config, people, channels: { telegram: approver.account } }, place);
    expect((await rig.ops.list()).items).toMatchObject(records);
    expect(await rig.agent.raise(pending.request, { idempotencyKey: "deploy-1" })).toMatchObject({ id: pending.id });
    // A list counts these: one open card in format 1, and in format 2 five, with five more that its list holds.
    const { deliveries } = await contents(place.location);
    expect(deliveries.filter((row) => JSON.parse(row).agent !== null)).toHaveLength(format === 1 ? 1 : 10);
    // The stored vote makes this the second of two.
    expect(await rig.ops.decide(pending.shortId, "allow-once")).toMatchObject({ status: "allowed" });
    // Format 1 had no grants, and nothing in it becomes one.
    const stored = records.find(({ request }) => request.command === GO_TEST.command)?.grant;
    if (format === 1) expect(await rig.ops.grants()).toEqual({ items: [] });
    const grant = format === 1 ? await giveGrant(rig) : stored;
    expect(await coveringGrant(rig)).toMatchObject({ id: grant.id });
    expect(await verify(place.location)).toMatchObject({ intact: true });
  });

  test("a backup made while serving holds one whole moment, and a server runs on it", async () => {
    const { rig, stateDir, config } = await served();
    const early = await times(250, () => rig.raise());
    const grant = await giveGrant(rig);
    const restored = placeOf();
    const env = { COUNTERSIGN_CONFIG: join(scratchFolder(), "config.json5") };
    writeFileSync(env.COUNTERSIGN_CONFIG, JSON.stringify(config));
    const backUp = () => runCli(["store", "backup", restored.location, "--json"], { stateDir, env });

    let result = null;
    void backUp().then((ended) => (result = ended));
    while (!result) await rig.ops.decide((await rig.raise()).id, "deny");
    expect(result).toMatchObject({ code: 0, stderr: "" });
    expect(readdirSync(restored.stateDir)).toEqual(["store.sqlite"]);
    expect(statSync(restored.location).mode & 0o777).toBe(0o600);

    const { approvals, audit, head } = await contents(restored.location);
    const count = (rows, key, value) => rows.filter((row) => JSON.parse(row)[key] === value).length;
    expect(JSON.parse(result.stdout).approvals).toBe(approvals.length);
    expect(count(audit, "type", "requested")).toBe(approvals.length);
    expect(count(audit, "type", "resolved")).toBe(count(approvals, "status", "denied") + 1);
    expect(JSON.parse(head).pending).toBe(count(approvals, "status", "pending"));
    expect(await verify(restored.location)).toMatchObject({ intact: true });
    expect(await backUp()).toMatchObject({ code: 2, stderr: expect.stringContaining("already exists") });

    const second = await served(restored);
    expect(await second.rig.ops.decide(early.at(-1).id, "allow-once")).toMatchObject({ status: "allowed" });
    expect(await coveringGrant(second.rig)).toEqual(grant);
  });
}
