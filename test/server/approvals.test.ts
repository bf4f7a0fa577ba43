import { expect, test } from "vitest";
import { createClient } from "../../src/index.ts";
import { startRig, TOKENS, withServer } from "../rig.ts";
import { telegramScene } from "../scene.ts";

const OTHER_AGENT = { name: "other", token: "other-token-0123456789abcdef", scopes: ["request"] };
const EXEC = { kind: "exec", command: "make deploy" };

async function start(limits = {}) {
  const { channels } = await telegramScene();
  const tokens = [...withServer({}).server.tokens, OTHER_AGENT];
  return startRig({ channels: channels(), server: { tokens, limits } });
}

const refusal = (call) =>
  call.then(
    () => undefined,
    ({ problem }) => `${problem.status} ${problem.code}`,
  );

test("a request is answered with 201, its location and the record", async () => {
  const rig = await start();
  const response = await rig.call("POST", "/v1/approvals", {
    body: { ...EXEC, cwd: null, origin: { channel: "web", to: "main", threadId: null } },
  });
  const record = await response.json();
  expect([response.status, response.headers.get("location")]).toEqual([201, `/v1/approvals/${record.id}`]);
  expect(record).toMatchObject({
    status: "pending",
    decision: null,
    request: EXEC,
    shortId: expect.stringMatching(/^[^01ilo]{8}$/),
  });
  expect(Date.parse(record.expiresAt) - Date.parse(record.createdAt)).toBe(30 * 60_000);
});

test("a requester sees only its own approvals, and can decide none", async () => {
  const rig = await start();
  const other = createClient({ url: rig.url, token: OTHER_AGENT.token });
  const { id } = await rig.raise();
  const calls = [
    rig.agent.decide(id, "allow-once"),
    rig.ops.raise(EXEC),
    rig.ops.withdraw(id),
    other.get(id),
    other.withdraw(id),
  ];
  expect(await Promise.all(calls.map(refusal))).toEqual([
    "403 forbidden",
    "403 forbidden",
    "403 forbidden",
    "404 unknown",
    "404 unknown",
  ]);
  expect((await other.list()).items).toEqual([]);
  expect((await rig.agent.list()).items).toMatchObject([{ id, status: "pending" }]);
});

test("a wrong token gets problem details, which do not repeat it", async () => {
  const response = await (await start()).call("GET", "/v1/approvals", { token: `${TOKENS.ops}x` });
  expect([response.status, response.headers.get("www-authenticate")]).toEqual([401, "Bearer"]);
  expect(response.headers.get("content-type")).toContain("application/problem+json");
  expect(await response.text()).not.toContain(TOKENS.ops);
});

test("an Idempotency-Key gives one record, even at once or over a restart, and only for the same request", async () => {
  const rig = await start();
  const options = { idempotencyKey: "deploy-1" };
  const records = await Promise.all([1, 2, 3].map(() => rig.agent.raise(EXEC, options)));
  await rig.restart();
  records.push(await rig.agent.raise(EXEC, options));
  expect(new Set(records.map(({ id }) => id)).size).toBe(1);
  expect(await refusal(rig.agent.raise({ ...EXEC, command: "make clean" }, options))).toBe("422 key-reused");
  expect((await rig.admin.raise(EXEC, options)).id).not.toBe(records[0].id);
});

test("repeating the winning decision is harmless, and another gets 409 with the winner", async () => {
  const rig = await start();
  const { id } = await rig.raise();
  await rig.ops.decide(id, "deny", "no");
  expect(await rig.admin.decide(id, "deny")).toMatchObject({ decidedBy: { id: "ops" }, reason: "no" });
  await expect(rig.admin.decide(id, "allow-once")).rejects.toMatchObject({
    problem: { status: 409, approval: { status: "denied" } },
  });
  expect(await refusal(rig.agent.withdraw(id))).toBe("409 already-ended");
});

test("a wait ends with the outcome, or with the pending record when its time is up", async () => {
  const rig = await start();
  const { id } = await rig.raise();
  const held = rig.agent.get(id, { waitSeconds: 3600 });
  expect((await rig.agent.get(id, { waitSeconds: 0.1 })).status).toBe("pending");
  await rig.ops.decide(id, "allow-once");
  expect((await held).status).toBe("allowed");
});

test("the client's wait for an outcome rides out a restart", async () => {
  const rig = await start();
  const record = await rig.raise();
  const outcome = rig.agent.outcome(record);
  await rig.restart();
  await rig.ops.decide(record.id, "allow-once");
  expect((await outcome).status).toBe("allowed");
});

test("an allow is redeemed once, and only on the plan that was approved", async () => {
  const rig = await start();
  const plan = { command: EXEC.command, env: { STAGE: "test" } };
  const { id } = await rig.raise({ plan });
  expect(await refusal(rig.agent.redeem(id, plan))).toBe("409 not-allowed");
  await rig.ops.decide(id, "allow-once");
  expect(await refusal(rig.agent.redeem(id, { ...plan, env: { STAGE: "prod" } }))).toBe("409 plan-mismatch");
  const results = await Promise.all([1, 2, 3].map(() => refusal(rig.agent.redeem(id, plan))));
  expect(results.sort()).toEqual(["409 already-redeemed", "409 already-redeemed", undefined]);
});

test("pages neither skip nor repeat while requests arrive, and a search is for plain text", async () => {
  const rig = await start();
  const commands = ["echo 100%", "echo 1000", "echo a_b", "echo axb", `echo "it's"`];
  for (const command of commands) await rig.raise({ command });
  const listed = [];
  let cursor = "";
  do {
    const { items, nextCursor } = await rig.ops.list({ status: "pending", limit: 2, cursor });
    listed.unshift(...items.map(({ request }) => request.command).reverse());
    cursor = nextCursor;
    await rig.raise();
  } while (cursor);
  expect(listed).toEqual(commands);

  for (const search of ["100%", "a_b", `"it's"`]) {
    expect((await rig.ops.list({ search })).items).toMatchObject([{ request: { command: `echo ${search}` } }]);
  }
});

test.each([
  ["a command past 64 KiB", { ...EXEC, command: "é".repeat(32_769) }, 413, "64 KiB"],
  ["a description past 64 KiB", { kind: "plugin", title: "Send", description: "a".repeat(65_537) }, 413, "64 KiB"],
  ["a body past its limit", { ...EXEC, command: "a".repeat(100_001) }, 413, "server.limits.bodyBytes"],
  ["a blank command", { ...EXEC, command: " \n" }, 400, "command: it is empty"],
  ["a mistyped key", { ...EXEC, timeoutMS: 5 }, 400, "timeoutMs"],
  ["a plan for another command", { ...EXEC, plan: { command: "rm -rf data" } }, 400, "plan.command"],
  ["broken JSON", '{"kind":', 400, "JSON"],
])("%s is refused with its cause, and nothing is raised", async (_, body, status, cause) => {
  const rig = await start({ bodyBytes: 100_000 });
  const response = await rig.call("POST", "/v1/approvals", { body });
  expect(await response.json()).toMatchObject({ status, detail: expect.stringContaining(cause) });
  expect((await rig.ops.list()).items).toEqual([]);
});

test("past the limit on pending approvals a request is refused, until one ends", async () => {
  const rig = await start({ pending: 1 });
  const { id } = await rig.raise();
  expect(await refusal(rig.raise())).toBe("429 too-many-pending");
  await rig.ops.decide(id, "deny");
  expect((await rig.raise()).status).toBe("pending");
});

test("past the limit on waiting clients a wait is refused, until one hangs up", async () => {
  const rig = await start({ waiting: 1 });
  const { id } = await rig.raise();
  const stream = new AbortController();
  await rig.agent.events({ signal: stream.signal });
  const wait = () => refusal(rig.agent.get(id, { waitSeconds: 0.01 }));
  expect(await wait()).toBe("429 too-many-waiting");
  stream.abort();
  await expect.poll(wait).toBeUndefined();
});

test("a token past its rate is refused, and other tokens are not", async () => {
  const rig = await start({ requestsPerSecond: 1 });
  const results = await Promise.all(Array.from({ length: 30 }, () => refusal(rig.agent.list())));
  expect(results).toContain("429 rate-limited");
  expect(await refusal(rig.ops.list())).toBeUndefined();
});
