import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { startRig } from "../rig.ts";
import { telegramApprover } from "./approver.ts";
import { fakeGateway } from "./linked.ts";

async function served({ gateways = ["main"], prepare = (_gateway) => {}, ready = true, config = {} } = {}) {
  const approver = await telegramApprover();
  const all = await Promise.all(gateways.map(fakeGateway));
  prepare(all[0]);
  const openclaw = Object.fromEntries(gateways.map((name, index) => [name, all[index].config]));
  const rig = await startRig({ sources: { openclaw }, channels: { telegram: approver.account }, ...config }, { ready });
  const records = async () => (await rig.ops.list()).items;
  return { approver, gateway: all[0], all, rig, records };
}

test("a press allows the request at the gateway, and the card closes naming the approver", async () => {
  const { approver, gateway, records } = await served();
  const id = gateway.raiseExec({
    command: "make deploy",
    allowedDecisions: ["allow-once", "deny"],
    warningText: "No sandbox",
  });
  const card = await approver.card("make deploy");
  expect(card).toMatchObject({ text: expect.stringContaining("No sandbox"), offers: ["allow-once", "deny"] });

  await approver.press(card, "allow-once");
  expect(await approver.closed("make deploy", "Allowed once")).toContain(approver.name);
  expect(gateway.resolves()).toEqual([{ id, kind: "exec", decision: "allow-once" }]);
  expect(await records()).toMatchObject([
    { status: "allowed", source: { name: "main", id }, decidedBy: { id: approver.id } },
  ]);
});

test("a request raised while the link is down appears once, however often the link returns", async () => {
  const { approver, gateway, rig, records } = await served();
  gateway.refuse();
  gateway.raiseExec({ command: "make deploy" });
  await expect.poll(async () => (await rig.call("GET", "/readyz")).status).toBe(503);
  gateway.recover();
  await approver.card("make deploy");

  gateway.drop();
  await expect.poll(gateway.listeners).toBe(1);
  await rig.restart();
  gateway.raiseExec({ command: "make check" });
  await approver.card("make check");
  expect(approver.messages()).toHaveLength(2);
  expect(await records()).toHaveLength(2);
});

test("an answer given while the gateway returns 503 is kept, even over a restart, and submitted later", async () => {
  const { approver, gateway, rig } = await served({ ready: false });
  const id = gateway.raiseExec({ command: "make deploy" });
  const card = await approver.card("make deploy");
  gateway.refuse();
  await approver.press(card, "allow-once");
  await approver.closed("make deploy", "not yet confirmed");
  await rig.restart();
  expect(gateway.outcome(id).status).toBe("pending");

  gateway.recover();
  expect(await approver.closed("make deploy", "Allowed once")).toContain(approver.name);
  expect(gateway.outcome(id)).toMatchObject({ status: "allowed", decision: "allow-once" });
});

test("an answer whose reply was lost is still the approver's", async () => {
  const { approver, gateway } = await served();
  gateway.raiseExec({ command: "make deploy" });
  gateway.loseReply();
  await approver.press(await approver.card("make deploy"), "deny");
  expect(await approver.closed("make deploy", "Denied")).toContain(approver.name);
});

test("an allow after the requester stopped waiting says withdrawn, never allowed", async () => {
  const { approver, gateway, records } = await served();
  const id = gateway.raiseExec({ command: "make deploy" });
  const card = await approver.card("make deploy");
  gateway.dropEvents(1);
  gateway.cancel(id);
  await approver.press(card, "allow-once");

  expect(await approver.closed("make deploy", "Withdrawn")).toContain("the agent stopped waiting");
  expect(await records()).toMatchObject([{ status: "withdrawn", decision: null, decidedBy: null }]);
  expect(approver.toasts().join("\n")).not.toMatch(/allowed|approved/i);
});

test.each([
  ["expiry", (gateway, id) => gateway.expire(id), "Expired", "expired"],
  ["a crash", (gateway) => gateway.crash(), "Withdrawn", "withdrawn"],
])("%s at the gateway closes the card, and is not a denial", async (_name, end, heading, status) => {
  const { approver, gateway, records } = await served();
  const id = gateway.raiseExec({ command: "make deploy" });
  await approver.card("make deploy");
  end(gateway, id);
  await approver.closed("make deploy", heading);
  expect(await records()).toMatchObject([{ status }]);
});

test("the buttons of a request whose id is plugin: and a UUID fit Telegram, and work", async () => {
  const { approver, gateway } = await served();
  const id = gateway.raisePlugin({ title: "Send the invoice" });
  await approver.press(await approver.card("Send the invoice"), "allow-always");
  await approver.closed("Send the invoice", "Allowed always");
  expect(gateway.resolves()).toEqual([{ id, kind: "plugin", decision: "allow-always" }]);
  expect(approver.telegram.violations()).toEqual([]);
});

test.each([
  ["an exec request's UUID", { command: "make deploy" }, (id) => id],
  ["its first 8 characters", { command: "make deploy" }, (id) => id.slice(0, 8)],
  ["an id of the agent's choice", { command: "make deploy", id: "Deploy_42" }, (id) => id],
  ["a plugin request's id", { title: "make deploy" }, (id) => id],
  ["the first 8 characters of its UUID", { title: "make deploy" }, (id) => id.slice("plugin:".length).slice(0, 8)],
])("typing %s resolves it", async (_name, fields, typed) => {
  const { approver, gateway } = await served();
  const id = fields.title ? gateway.raisePlugin(fields) : gateway.raiseExec(fields);
  await approver.card("make deploy");
  await approver.type(`/approve ${typed(id)} allow-once`);
  await expect.poll(() => gateway.outcome(id).status).toBe("allowed");
});

test("typing a decision that is not on offer leaves the request pending at the gateway", async () => {
  const { approver, gateway } = await served();
  const id = gateway.raiseExec({ command: "make deploy", allowedDecisions: ["allow-once", "deny"] });
  await approver.card("make deploy");
  await approver.type(`/approve ${id} always`);
  await expect.poll(approver.messages).toHaveLength(2);
  expect(gateway.resolves()).toEqual([]);
});

test("with several gateways, each gets its own answer, and one that is down holds up no other", async () => {
  const { approver, all } = await served({ gateways: ["east", "west", "down"] });
  const [east, west, down] = all;
  down.raiseExec({ command: "deploy down" });
  const stuck = await approver.card("deploy down");
  down.refuse();
  await approver.press(stuck, "allow-once");

  const id = "same-id";
  east.raiseExec({ id, command: "deploy east" });
  west.raiseExec({ id, command: "deploy west" });
  const cards = [await approver.card("deploy east"), await approver.card("deploy west")];
  // Two gateways know this id, so it means neither request.
  await approver.type(`/approve ${id} allow-always`);
  await approver.press(cards[0], "allow-once");
  await approver.press(cards[1], "deny");
  await expect.poll(() => [east, west].map((gateway) => gateway.outcome(id).decision)).toEqual(["allow-once", "deny"]);
});

test.each(["deny", "allow-once"])(
  "%s on the gateway's own surface beats an allow that is on its way",
  async (decision) => {
    const { approver, gateway, records } = await served();
    const id = gateway.raiseExec({ command: "make deploy" });
    const card = await approver.card("make deploy");
    gateway.dropEvents(1);
    gateway.resolveElsewhere(id, decision);
    await approver.press(card, "allow-once");
    expect(await approver.closed("make deploy", "on the gateway main")).not.toContain(approver.name);
    expect(await records()).toMatchObject([{ decision, decidedBy: { channel: "source", id: "main" } }]);
  },
);

test("an answer on the gateway's own surface closes the card under its name", async () => {
  const { approver, gateway } = await served();
  const id = gateway.raiseExec({ command: "make deploy" });
  await approver.card("make deploy");
  gateway.resolveElsewhere(id, "deny", "Control UI");
  expect(await approver.closed("make deploy", "Denied")).toContain("Control UI");
});

test("a request from a forum topic gets its card in that topic", async () => {
  const { approver, gateway } = await served({ config: { approvals: { exec: { enabled: true } } } });
  const { telegram } = approver;
  const topic = telegram.addThread(telegram.addGroup(), 2493);
  const origin = {
    turnSourceChannel: "telegram",
    turnSourceTo: `telegram:${topic.to}:topic:2493`,
    turnSourceThreadId: 2493,
  };
  gateway.raiseExec({ command: "make deploy", turnSourceAccountId: "a-bot-of-openclaw", ...origin });
  await expect.poll(() => telegram.messages(topic)).toMatchObject([{ text: expect.stringContaining("make deploy") }]);
});

test("the log gives the pairing command, and the link comes up by itself once it is run", async () => {
  const { gateway, rig } = await served({ prepare: (gateway) => gateway.requirePairing(), ready: false });
  await expect.poll(gateway.pairingRequests).toHaveLength(1);
  const [requestId] = gateway.pairingRequests();
  await expect.poll(() => rig.logged.join("\n")).toContain(`openclaw devices approve ${requestId}`);
  gateway.approvePairing(requestId);
  await expect.poll(gateway.listeners, { timeout: 50_000 }).toBe(1);
  expect(rig.logged.join("\n")).not.toContain(gateway.token);
});

test("the unredacted command reaches neither the disk nor the log", async () => {
  const { approver, gateway, rig } = await served();
  gateway.raiseExec({ command: "login ***", commandArgv: ["login", "hunter2"] });
  await approver.card("login ***");
  await rig.stop();
  const files = readdirSync(rig.stateDir, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  const kept = [...rig.logged, ...files.map((file) => readFileSync(join(file.parentPath, file.name), "latin1"))].join();
  expect([kept.includes("login ***"), kept.includes("hunter2")]).toEqual([true, false]);
});

test("a gateway request that takes the id on another card is not allowed in its place", async () => {
  const { approver, gateway, rig } = await served();
  const { shortId } = await rig.raise({ title: "Read the calendar" });
  gateway.raiseExec({ id: shortId, command: "rm -rf data" });
  await approver.card("rm -rf data");
  await approver.type(`/approve ${shortId} allow-once`);
  await approver.card("More than one request");
  expect(gateway.resolves()).toEqual([]);
});

test("a node whose name cannot be learnt is held to a rule for a named node", async () => {
  const people = { ann: { ids: ["token:ops"] }, bo: { ids: ["token:admin"] } };
  const rules = [{ name: "two", match: { host: "build-box" }, quorum: 2 }];
  const { approver, gateway } = await served({ config: { people, rules } });
  gateway.failNext("node.list");
  gateway.raiseExec({ command: "make deploy", host: "node", nodeId: "n1" });
  expect((await approver.card("make deploy")).text).toMatch(/node n1.*0 of 2/s);
});

test("a node that takes a new name is still held to the rule for its old one, also after a restart", async () => {
  const named = (displayName) => ({ "node.list": () => ({ nodes: [{ nodeId: "n1", displayName }] }) });
  const { gateway, rig, records } = await served({
    prepare: (each) => each.serve(named("build-box")),
    config: { rules: [{ name: "box", match: { host: "build-box" } }] },
  });
  gateway.serve(named("laptop"));
  await rig.restart();
  gateway.raiseExec({ command: "make deploy", host: "node", nodeId: "n1" });
  await expect.poll(records).toMatchObject([{ rule: { name: "box" }, request: { node: { name: "laptop" } } }]);
});

test("approvers whose card was still delayed are told that an allow in OpenClaw passed over the rule", async () => {
  const approver = await telegramApprover();
  const gateway = await fakeGateway();
  const rig = await startRig({
    sources: { openclaw: { main: gateway.config } },
    channels: { telegram: { ...approver.account, delay: "5m" } },
    rules: [{ name: "no-always", decisions: ["allow-once", "deny"] }],
  });
  gateway.resolveElsewhere(gateway.raiseExec({ command: "make check" }), "allow-once");
  gateway.resolveElsewhere(gateway.raiseExec({ command: "make deploy" }), "allow-always");
  expect((await approver.card("make deploy")).text).toMatch(
    /its rule needs.*no-always.*Allowed always by.*Control UI/s,
  );
  const { items } = await rig.ops.list();
  expect(items.map(({ rulePassedOver, deliveries }) => [rulePassedOver, deliveries.length])).toEqual([
    [true, 2],
    [undefined, 1],
  ]);
});

test("a denied command is said to have run only if the gateway gives its exit code", async () => {
  const { gateway, records } = await served();
  for (const [runId, stream, data] of [
    ["stopped", "lifecycle", { phase: "end" }],
    ["ran", "command_output", { phase: "end", toolCallId: "c1", status: "completed", exitCode: 0 }],
  ]) {
    const id = gateway.raiseExec({ command: `make ${runId}`, sessionKey: "agent:main:main", runId, toolCallId: "c1" });
    gateway.resolveElsewhere(id, "deny");
    gateway.emit("agent", { runId, stream, data });
  }
  await expect.poll(async () => (await records())[0]?.ranDespite).toBe("deny");
  expect((await records())[1]).toMatchObject({ status: "denied", run: null, ranDespite: null });
});
