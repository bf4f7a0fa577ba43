import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { startFakeSlack } from "../fakes/slack.ts";
import { telegramApprover } from "../openclaw/approver.ts";
import { fakeGateway } from "../openclaw/linked.ts";
import { startServe } from "../process.ts";
import { UNPACED } from "../rig.ts";
import { verify } from "../store/opened.ts";
import { limitFiles } from "./disk.ts";
import { query, startPostgres } from "./postgres.ts";
import { startReplicas } from "./replicas.ts";

const REPLACED_WITHIN_MS = 10_000;

let postgres = null;
beforeAll(async () => {
  postgres = await startPostgres();
});
afterAll(() => postgres?.close());

async function served() {
  const [approver, gateway] = [await telegramApprover(), await fakeGateway()];
  const config = { sources: { openclaw: { main: gateway.config } }, channels: { telegram: approver.account } };
  const replicas = await startReplicas(postgres, config);
  return {
    ...replicas,
    approver,
    gateway,
    /** Takes a request from the gateway to the chat, and its answer back. */
    async roundTrip(command) {
      const id = gateway.raiseExec({ command });
      await approver.press(await approver.card(command), "allow-once");
      await approver.closed(command, "Allowed once");
      expect(gateway.outcome(id).status).toBe("allowed");
    },
  };
}

/** The links that this process has connected, from its log. */
const connections = ({ run }) => (run.stdout + run.stderr).match(/[\w/]+(?=: connected)/g) ?? [];

test("a request raised on either replica is seen, streamed and waited for on the other", async () => {
  const { holder, standby, approver } = await served();
  for (const [here, there, command] of [
    [holder, standby, "make one"],
    [standby, holder, "make two"],
  ]) {
    const stream = await there.call("GET", "/v1/events");
    const { id } = await here.raise({ command });
    const waiting = there.call("GET", `/v1/approvals/${id}?wait=300`);
    await approver.card(command);
    await here.ops.decide(id, "deny");
    expect(await (await waiting).json()).toMatchObject({ status: "denied" });
    await approver.closed(command, "Denied");

    let streamed = "";
    for await (const text of stream.body.pipeThrough(new TextDecoderStream())) {
      streamed += text;
      if (streamed.includes("resolved")) break;
    }
    expect(streamed.match(/(?<=event: ).*/g)).toEqual(["exec.approval.requested", "exec.approval.resolved"]);
  }
  expect(approver.messages()).toHaveLength(2);
});

test("a grant given on one replica covers on the other, and revoking it holds on both", async () => {
  const { holder, standby, gateway, url } = await served();
  const request = { command: "go test ./x", sessionKey: "s1" };
  const give = (replica, id) => replica.ops.decide(id, "allow-once", undefined, { grant: "session" });
  for (const [here, there] of [
    [holder, standby],
    [standby, holder],
  ]) {
    const { grant } = await give(here, (await here.raise(request)).id);
    const covered = await Promise.all([here, there, here, there].map((replica) => replica.raise(request)));
    expect(covered).toMatchObject(Array(4).fill({ status: "allowed", grant, deliveries: [] }));
    expect(await there.ops.grants()).toMatchObject({ items: [{ id: grant.id, uses: 4 }] });
    await here.ops.revokeGrant(grant.id);
    expect([await there.raise(request), await here.raise(request)]).toMatchObject(Array(2).fill({ status: "pending" }));
  }

  // The holder has the gateway's connection.
  const first = gateway.raiseExec(request);
  await expect.poll(() => standby.ops.get(first)).toBeDefined();
  await give(standby, first);
  const second = gateway.raiseExec(request);
  await expect.poll(() => gateway.outcome(second).status).toBe("allowed");
  expect(await verify(url)).toMatchObject({ intact: true });
});

test("of answers that race on two replicas exactly one wins", async () => {
  const { holder, standby, url } = await served();
  for (let round = 0; round < 25; round += 1) {
    const { id } = await holder.raise();
    const results = await Promise.allSettled([holder.ops.decide(id, "deny"), standby.ops.decide(id, "allow-once")]);
    expect(results.flatMap(({ value }) => value?.status ?? [])).toEqual([await holder.status({ id })]);
  }
  expect(await verify(url)).toMatchObject({ intact: true });
});

test("the replica that does not hold an account takes its webhooks", async () => {
  const slack = await startFakeSlack({ mode: "http" });
  onTestFinished(slack.close);
  const [bot, lead, channel] = [slack.addBot(), slack.addPerson(), slack.addGroup()];
  const { standby } = await startReplicas(postgres, {
    approvals: { exec: { enabled: true, mode: "targets", targets: [{ channel: "slack", ...channel }] } },
    channels: { slack: { ...bot.config, ...UNPACED, execApprovals: { enabled: false, approvers: [lead.id] } } },
  });
  slack.setWebhook(bot, `${standby.url}/slack/default/events`);
  const approval = await standby.delivered(await standby.raise());
  await slack.press(lead, slack.messages(channel)[0], "allow-once");
  await expect.poll(() => slack.messages(channel)).toMatchObject([{ offers: [] }]);
  expect(await standby.status(approval)).toBe("allowed");
  expect(connections(standby)).toEqual([]);
});

test.for(["SIGKILL", "SIGTERM", "SIGSTOP"])(
  "after %s the bot and the gateway carry on from the other",
  async (signal) => {
    const { holder, standby, approver, gateway, roundTrip } = await served();
    await roundTrip("make before");
    const approval = await standby.delivered(await standby.raise({ command: "make during" }));
    expect([connections(holder).length, connections(standby).length, gateway.connections()]).toEqual([2, 0, 1]);

    holder.run.child.kill(signal);
    const since = performance.now();
    await approver.press(await approver.card("make during"), "allow-once");
    await expect.poll(() => connections(standby)).toHaveLength(2);
    expect(performance.now() - since).toBeLessThan(REPLACED_WITHIN_MS);
    await approver.closed("make during", "Allowed once");
    expect(await standby.status(approval)).toBe("allowed");

    // One that was only frozen finds that it has lost its locks, and lets go.
    holder.run.child.kill("SIGCONT");
    await expect.poll(gateway.connections).toBe(1);
    await roundTrip("make after");
    expect(approver.messages()).toHaveLength(3);
    expect(connections(holder)).toHaveLength(2);
    expect(approver.telegram.violations()).toEqual([]);
  },
);

test("a request moves to another account once, when the last replica has dropped its own", async () => {
  const { holder, standby, approver, gateway, url } = await served();
  const approval = await holder.delivered(await holder.raise({ command: "make moved" }));
  gateway.raiseExec({ command: "make sourced" });
  await approver.card("make sourced");
  const statuses = async () => (await holder.ops.list()).items.map(({ status }) => status);

  const successor = await telegramApprover();
  const next = { store: { url }, channels: { telegram: { accounts: { successor: successor.account } } } };
  holder.writeConfig(next);
  // The other replica takes over both links, so nothing is stranded yet.
  await expect.poll(() => connections(standby)).toHaveLength(2);
  await sleep(1000);
  expect([await statuses(), successor.messages()]).toEqual([["pending", "pending"], []]);

  standby.writeConfig(next);
  await successor.press(await successor.card("make moved"), "allow-once");
  await successor.closed("make moved", "Allowed once");
  await expect.poll(statuses).toEqual(["withdrawn", "allowed"]);
  expect((await standby.ops.get(approval.id)).deliveries).toMatchObject([
    { accountId: "default", state: "failed" },
    { accountId: "successor" },
  ]);
  expect(successor.messages()).toHaveLength(1);
  expect(await verify(url)).toMatchObject({ intact: true });
});

test("a request moves on when the only replica that has its account is killed", async () => {
  const [approver, successor] = [await telegramApprover(), await telegramApprover()];
  const store = { url: await postgres.createDatabase() };
  const old = await startServe({ store, channels: { telegram: approver.account } });
  await old.delivered(await old.raise());
  await startServe({ store, channels: { telegram: { accounts: { successor: successor.account } } } });
  await sleep(1000);
  expect(successor.messages()).toEqual([]);

  await old.kill();
  await successor.press(await successor.card("make deploy"), "deny");
  await successor.closed("make deploy", "Denied");
});

test("a paired gateway knows the second replica as the same device", async () => {
  const gateway = await fakeGateway();
  gateway.requirePairing();
  const config = { store: { url: await postgres.createDatabase() }, sources: { openclaw: { main: gateway.config } } };
  const first = await startServe(config, { ready: false });
  await expect.poll(gateway.pairingRequests).toHaveLength(1);
  gateway.approvePairing(gateway.pairingRequests()[0]);
  await first.ready();

  const second = await startServe(config);
  await first.kill();
  await expect.poll(() => connections(second).join()).toContain("main");
  expect(gateway.pairingRequests()).toEqual([]);
});

test.for(["stop", "crash"])(
  "after a %s of the database, links let go and calls get 503 until it is back",
  async (end) => {
    const { holder, standby, approver, gateway, roundTrip, url } = await served();
    const approval = await holder.delivered(await holder.raise());
    await postgres[end]();
    try {
      await expect.poll(gateway.connections).toBe(0);
      await approver.press(await approver.card("make deploy"), "deny");
      for (const replica of [holder, standby]) await expectUnavailable(replica, approval);
      expect((await holder.call("GET", "/readyz")).status).toBe(503);
      expect(approver.toasts()).toEqual([]);
    } finally {
      await postgres.start();
    }

    await approver.closed("make deploy", "Denied");
    await roundTrip("make after");
    expect(gateway.connections()).toBe(1);
    expect(await query(url, "select status from approvals order by seq")).toEqual([
      { status: "denied" },
      { status: "allowed" },
    ]);
  },
);

test("a database that hangs gives 503 too", async () => {
  const { holder, url } = await served();
  const approval = await holder.raise();
  const hanging = query(url, "begin; lock table head; select pg_sleep(60)").catch(() => {});
  const sleeper = "from pg_stat_activity where wait_event = 'PgSleep'";
  await expect.poll(() => query(url, `select 1 ${sleeper}`)).toHaveLength(1);
  await expectUnavailable(holder, approval);

  await query(url, `select pg_terminate_backend(pid) ${sleeper}`);
  await hanging;
  expect(await holder.ops.decide(approval.id, "deny")).toMatchObject({ status: "denied" });
});

test("on a full disk nothing is acknowledged, and a press counts once there is room", async () => {
  const approver = await telegramApprover();
  const server = await startServe({ channels: { telegram: approver.account } });
  const approval = await server.delivered(await server.raise());

  limitFiles(server.run.child, 0);
  await expectUnavailable(server, approval);
  await approver.press(await approver.card("make deploy"), "deny");
  await expect.poll(() => server.run.stdout + server.run.stderr).toMatch(/telegram.*store is unavailable/);
  expect([await server.status(approval), approver.toasts()]).toEqual(["pending", []]);

  limitFiles(server.run.child, "unlimited");
  await approver.closed("make deploy", "Denied");
  await server.kill();
  await server.start();
  expect((await server.ops.list()).items).toMatchObject([{ status: "denied" }]);
  expect(await verify(join(server.stateDir, "store.sqlite"))).toMatchObject({ intact: true });
});

async function expectUnavailable(server, { id }) {
  const responses = await Promise.all([
    server.call("POST", "/v1/approvals", { body: { kind: "exec", command: "make refused" } }),
    server.call("POST", `/v1/approvals/${id}/decision`, { body: { decision: "allow-once" } }),
  ]);
  for (const response of responses) {
    expect(await response.json()).toMatchObject({ status: 503, code: "store-unavailable" });
  }
}
