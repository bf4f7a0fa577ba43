import { expect, onTestFinished, test } from "vitest";
import { startRig, TOKENS } from "../rig.ts";
import { createClient } from "./0.1.0/client/client.ts";

const request = { kind: "exec", command: "make deploy" };

async function start() {
  const { url } = await startRig({});
  return { agent: createClient({ url, token: TOKENS.agent }), ops: createClient({ url, token: TOKENS.ops }) };
}

test("the 0.1.0 client raises a request, waits for its allow, redeems it and reports the run", async () => {
  const { agent, ops } = await start();
  const plan = { command: request.command };
  const raise = () => agent.raise({ ...request, plan }, { idempotencyKey: "deploy-1" });
  const record = await raise();
  expect(record).toMatchObject({ status: "pending", request });
  expect((await raise()).id).toBe(record.id);
  expect(await ops.list({ status: "pending" })).toMatchObject({ items: [{ id: record.id }], nextCursor: null });

  const outcome = agent.outcome(record);
  await ops.decide(record.shortId, "allow-once");
  expect((await outcome).status).toBe("allowed");
  await agent.redeem(record.id, plan);
  await expect(agent.redeem(record.id, plan)).rejects.toMatchObject({
    name: "ApiError",
    problem: { status: 409, code: "already-redeemed" },
  });
  const run = { state: "finished", exitCode: 0 };
  expect(await agent.reportRun(record.id, run)).toMatchObject({ run });
});

test("the 0.1.0 client follows the event stream, and withdraws a request", async () => {
  const { agent, ops } = await start();
  const abort = new AbortController();
  onTestFinished(() => abort.abort());
  const events = await ops.events({ signal: abort.signal });
  const { id } = await agent.raise(request);
  const { status } = await agent.withdraw(id);
  expect(status).toBe("withdrawn");

  const seen = new Set();
  for await (const { approval } of events) {
    seen.add(`${approval.id} ${approval.status}`);
    if (approval.status === status) break;
  }
  expect([...seen]).toContain(`${id} withdrawn`);
});
