import { once } from "node:events";
import { get } from "node:http";
import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import { expect, onTestFinished, test, vi } from "vitest";
import { raise } from "../../src/core/approvals/raise.ts";
import { createClient } from "../../src/index.ts";
import { configure } from "../../src/platforms.ts";
import { listen } from "../agents/desk.ts";
import { relayFor } from "../platforms/relay.ts";
import { startRig, TOKENS, withServer } from "../rig.ts";
import { telegramScene } from "../scene.ts";
import { openStore, placeOf } from "../store/opened.ts";

async function start() {
  const config = { channels: (await telegramScene()).channels() };
  return { config, rig: await startRig(config) };
}

async function follow(client, lastEventId) {
  const stop = new AbortController();
  onTestFinished(() => stop.abort());
  const events = (await client.events({ lastEventId, signal: stop.signal }))[Symbol.asyncIterator]();
  return async () => (await events.next()).value;
}

test("the stream names each kind's request and outcome, and resumes over a restart with nothing missed", async () => {
  const { rig } = await start();
  const next = await follow(rig.ops);
  const exec = await rig.raise();
  const first = await next();
  expect(first).toMatchObject({ type: "exec.approval.requested", approval: { id: exec.id } });

  const plugin = await rig.raise({ title: "Send the newsletter" });
  await rig.ops.decide(exec.id, "deny");
  await rig.restart();
  const resumed = await follow(rig.ops, first.id);
  await rig.agent.withdraw(plugin.id);
  expect([await resumed(), await resumed(), await resumed()]).toMatchObject([
    { type: "plugin.approval.requested" },
    { type: "exec.approval.resolved", approval: { status: "denied" } },
    { type: "plugin.approval.resolved", approval: { status: "withdrawn" } },
  ]);
});

test("a requester's stream holds only its own approvals", async () => {
  const { rig } = await start();
  const next = await follow(rig.agent);
  await rig.admin.raise({ kind: "exec", command: "someone else's" });
  const own = await rig.raise();
  expect((await next()).approval.id).toBe(own.id);
});

test("a stream ends when a reload has taken its token away", async () => {
  const { rig, config } = await start();
  const next = await follow(rig.ops);
  await rig.reload({
    ...config,
    server: { tokens: withServer({}).server.tokens.filter(({ name }) => name !== "ops") },
  });
  await rig.raise();
  expect(await next()).toBeUndefined();
});

test("a token that may only decide sees what is pending and how that ends, and no history", async () => {
  const { rig, config } = await start();
  const token = "decider-token-0123456789abcdef";
  await rig.reload({
    ...config,
    server: { tokens: [...withServer({}).server.tokens, { name: "decider", token, scopes: ["approvals"] }] },
  });
  const decider = createClient({ url: rig.url, token });
  await rig.ops.decide((await rig.raise({ command: "history" })).id, "deny");
  const pending = await rig.raise();

  const next = await follow(decider, "0");
  const first = await next();
  expect(first).toMatchObject({ type: "exec.approval.requested", approval: { id: pending.id } });
  await rig.ops.decide((await rig.raise({ command: "live" })).id, "deny");
  await rig.ops.decide(pending.id, "deny");
  const commandsFrom = async (events, count) => {
    const commands = [];
    while (commands.length < count) commands.push((await events()).approval.request.command);
    return commands;
  };
  expect(await commandsFrom(next, 3)).toEqual(["live", "live", "make deploy"]);

  // Resumed, it hears the end that it would have missed, and nothing of the request that came and went.
  const resumed = await follow(decider, first.id);
  await rig.raise({ command: "new" });
  expect(await commandsFrom(resumed, 2)).toEqual(["make deploy", "new"]);
});

test("a token that may only decide hears how a request ends, though the writer's clock is behind", async () => {
  vi.useFakeTimers({ toFake: ["Date"] });
  onTestFinished(() => void vi.useRealTimers());
  const token = "decider-token-0123456789abcdef";
  const tokens = [...withServer({}).server.tokens, { name: "decider", token, scopes: ["approvals"] }];
  const rig = await startRig({ channels: (await telegramScene()).channels(), server: { tokens } });
  const { id } = await rig.raise();
  const next = await follow(createClient({ url: rig.url, token }), "0");
  await next();

  vi.setSystemTime(Date.now() - 1000);
  await rig.ops.decide(id, "deny");
  await rig.raise();
  expect(await next()).toMatchObject({ type: "exec.approval.resolved", approval: { id } });
});

test("a stream from an older server, which sends no Last-Event-ID header, ends rather than skip events", async () => {
  const bodies = ["id: 7\n\n", "id: 8\n\nid: 9\nevent: exec.approval.requested\ndata: {}\n\n"];
  const { url } = await listen((_, reply) => reply.end(bodies.shift()));
  expect(await Array.fromAsync(await createClient({ url, token: TOKENS.ops }).events())).toEqual([]);
});

test("a client that is cut off before its first event misses nothing", async () => {
  const { rig } = await start();
  const route = { config: { url: rig.url } };
  const relay = await relayFor(route);
  const client = createClient({ url: route.config.url, token: TOKENS.ops });
  const { lastEventId } = await client.events({ signal: AbortSignal.timeout(1000) });
  const next = await follow(client);
  relay.become("refusing");
  const missed = await rig.raise();
  relay.become("passing");
  expect((await next()).approval.id).toBe(missed.id);
  expect((await (await follow(client, lastEventId))()).approval.id).toBe(missed.id);

  relay.become("refusing");
  expect(await next()).toBeUndefined();
});

/** A server whose store already holds these requests, all ended. */
async function withHistory(count, command) {
  const place = placeOf();
  const store = await openStore(place);
  const content = { channels: { terminal: { enabled: false } } };
  const core = { store, config: await configure({ path: "none", content }), hasOperator: () => false };
  await Promise.all(
    Array.from({ length: count }, () => raise(core, { kind: "exec", command }, { requester: "admin" })),
  );
  await store.close();
  return startRig(content, place);
}

test("other calls are answered while a long history is replayed", async () => {
  const rig = await withHistory(3000, "ls");
  await rig.raise();
  const order = [];
  // Only the last request is the agent's, so the replay writes nothing, and never has to wait for its reader.
  const next = await follow(rig.agent, "0");
  await Promise.all([
    next().then(() => order.push("replay")),
    rig.call("GET", "/healthz").then(() => order.push("healthz")),
  ]);
  expect(order).toEqual(["healthz", "replay"]);
});

test("a resumed stream that is not read holds less than 1 MiB", async () => {
  const rig = await withHistory(200, "x".repeat(60_000));
  setFlagsFromString("--expose-gc");
  const used = () => {
    runInNewContext("gc")();
    const { heapUsed, external } = process.memoryUsage();
    return heapUsed + external;
  };
  const before = used();
  const headers = { authorization: `Bearer ${TOKENS.ops}`, "last-event-id": "0" };
  const calls = Array.from({ length: 10 }, () => get(`${rig.url}/v1/events`, { headers }).on("error", () => {}));
  await Promise.all(calls.map((call) => once(call, "response")));
  // Streams take turns, so by the time that this one has read everything, the others have filled their sockets.
  const next = await follow(rig.ops, "0");
  for (let count = 0; count < 400; count += 1) await next();

  // The buffers of the stream that was read are freed some time after a collection.
  await expect.poll(() => (used() - before) / calls.length, { interval: 200 }).toBeLessThan(2 ** 20);
  for (const call of calls) call.destroy();
});
