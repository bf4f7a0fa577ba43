import { expect, onTestFinished, test } from "vitest";
import { raise } from "../../src/core/approvals/raise.ts";
import { createForwarder } from "../../src/index.ts";
import { configure } from "../../src/platforms.ts";
import { handles, scratchFolder, startRig, withServer } from "../rig.ts";
import { openStore, placeOf } from "../store/opened.ts";

const NOWHERE = { channels: { terminal: { enabled: false } } };
const nested = (depth) => "[".repeat(depth) + "]".repeat(depth);
const withPlan = (depth) => `{"kind":"exec","command":"ls","plan":{"command":"ls","deep":${nested(depth)}}}`;

test("JSON may be nested 64 deep, and no deeper", async () => {
  const rig = await startRig(NOWHERE);
  const post = (path, body) => rig.call("POST", `/v1/approvals${path}`, { body });
  const raised = await (await post("", withPlan(62))).json();
  expect(raised.request.plan.deep).toEqual(JSON.parse(nested(62)));
  for (const [path, body] of [
    ["", withPlan(63)],
    ["", withPlan(4450)],
    ["", `{"kind":"exec","command":${nested(100_000)}}`],
    [`/${raised.id}/redeem`, `{"plan":{"command":"ls","deep":${nested(4450)}}}`],
  ]) {
    expect(await (await post(path, body)).json()).toMatchObject({
      status: 400,
      detail: "The JSON is nested more than 64 deep",
    });
  }
});

test("a stored plan that is too deep breaks no listing and no replay", async () => {
  const place = placeOf();
  const store = await openStore(place);
  const core = { store, config: await configure({ path: "none", content: NOWHERE }), hasOperator: () => false };
  await raise(core, { kind: "exec", command: "ls" }, { requester: "agent" });
  await store.write(({ db }) =>
    db
      .updateTable("approvals")
      .set({ request: withPlan(100_000) })
      .execute(),
  );
  await store.close();

  const rig = await startRig(NOWHERE, place);
  const plan = { command: "ls", deep: "(not shown: it is nested more than 64 deep)" };
  expect((await rig.ops.list()).items).toMatchObject([{ request: { plan } }]);
  const events = await rig.ops.events({ lastEventId: "0" });
  expect((await events[Symbol.asyncIterator]().next()).value).toMatchObject({ approval: { request: { plan } } });
});

test.each([
  ["throws", () => JSON.parse("not JSON")],
  ["rejects", () => Promise.reject(new Error("the log is away"))],
])("a logger that %s stops no write", async (_, fail) => {
  const log = { debug: fail, info: fail, warn: fail, error: fail };
  const forwarder = await createForwarder({ config: withServer(NOWHERE), stateDir: scratchFolder(), log });
  onTestFinished(forwarder.close);
  const rig = handles(() => forwarder.url);
  expect([await rig.raise(), await rig.raise()]).toMatchObject([
    { status: "undeliverable" },
    { status: "undeliverable" },
  ]);
});

test("a watcher that throws stops no write, and no other watcher", async () => {
  const store = await openStore(placeOf());
  const heard = [];
  store.watch("topic", () => JSON.parse("not JSON"));
  store.watch("topic", (item) => heard.push(item));
  for (const item of ["first", "second"]) await store.write(async (tx) => tx.notify("topic", item));
  expect(heard).toEqual(["first", "second"]);
});

test("a raise that arrives after its key was withdrawn opens no request", async () => {
  const rig = await startRig(NOWHERE);
  const headers = { "idempotency-key": "late" };
  expect((await rig.call("POST", "/v1/approvals/withdraw", { headers })).status).toBe(204);
  const request = { kind: "exec", command: "ls" };
  await expect(rig.admin.raise(request, { idempotencyKey: "late" })).rejects.toMatchObject({
    problem: { code: "key-withdrawn" },
  });
  await rig.agent.raise(request, { idempotencyKey: "late" });
  expect((await rig.ops.list()).items).toHaveLength(1);
});
