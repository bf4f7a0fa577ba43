import { expect, onTestFinished, test } from "vitest";
import { startRig, withServer } from "../rig.ts";
import { telegramScene } from "../scene.ts";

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
