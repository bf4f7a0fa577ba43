import { expect, test } from "vitest";
import { runCli } from "../process.ts";
import { startRig, TOKENS } from "../rig.ts";
import { telegramScene } from "../scene.ts";

const FINISHED = { state: "finished", exitCode: 0 };
const AT_TERMINAL = { ...FINISHED, allowedIn: "terminal" };

async function start() {
  const scene = await telegramScene();
  const { lead, oncall } = scene;
  const rig = await startRig({
    channels: scene.channels([lead, oncall]),
    people: { lead: { ids: [`telegram:${lead.id}`] }, oncall: { ids: [`telegram:${oncall.id}`] } },
    rules: [{ name: "two", match: { agent: "prod" }, quorum: 2 }],
  });
  return { ...scene, rig };
}

test("an answer at the desk ends a request as withdrawn, and nothing can then allow or redeem it", async () => {
  const { rig } = await start();
  const { id } = await rig.raise();
  const deskAnswer = { place: "editor", allowed: true };
  const ended = await rig.agent.reportDeskAnswer(id, deskAnswer);
  expect(ended).toMatchObject({ status: "withdrawn", decision: null, deskAnswer, ranDespite: null });
  expect(await rig.agent.reportDeskAnswer(id, { place: "terminal", allowed: false })).toMatchObject({ deskAnswer });

  await expect(rig.ops.decide(id, "allow-once")).rejects.toThrow("answered in the editor: yes");
  await expect(rig.agent.redeem(id, { command: "make deploy" })).rejects.toThrow("not allowed");
  expect(await rig.agent.reportRun(id, FINISHED)).toMatchObject({ status: "withdrawn", ranDespite: null });
  const resolved = (await rig.timeline({ id })).filter(({ type }) => type === "resolved");
  expect(resolved).toMatchObject([{ actor: "token:agent", detail: { status: "withdrawn", deskAnswer } }]);
});

test("an answer at the desk that comes second is refused, with the record of the first", async () => {
  const { rig } = await start();
  const { id } = await rig.raise();
  await rig.ops.decide(id, "deny");
  await expect(rig.agent.reportDeskAnswer(id, { place: "editor", allowed: true })).rejects.toMatchObject({
    problem: { code: "already-ended", approval: { status: "denied", deskAnswer: null } },
  });
});

test("a command that ran despite a deny is in the record, the event stream, the audit log and the CLI", async () => {
  const { rig } = await start();
  const { id } = await rig.raise();
  await rig.ops.decide(id, "deny");
  const events = await rig.ops.events();
  await rig.agent.reportRun(id, AT_TERMINAL);

  const truth = { ranDespite: "deny", deskAnswer: { place: "terminal", allowed: true } };
  for await (const event of events) {
    expect(event).toMatchObject({ type: "exec.run.finished", approval: { status: "denied", ...truth } });
    break;
  }
  expect((await rig.timeline({ id })).find(({ type }) => type === "run").detail).toMatchObject(truth);
  const as = { stateDir: rig.stateDir, env: { COUNTERSIGN_TOKEN: TOKENS.ops } };
  expect((await runCli(["approvals", "show", id], as)).stdout).toMatch(
    /^Denied by .*\nAnswered at the terminal: yes\nRan despite a deny\n/,
  );
});

test("only the requester reports on a request that was not allowed, and output is refused", async () => {
  const { rig } = await start();
  const { id } = await rig.raise();
  for (const client of [rig.admin, rig.ops]) {
    await expect(client.reportRun(id, FINISHED)).rejects.toMatchObject({ problem: { status: 403 } });
    await expect(client.reportDeskAnswer(id, { place: "terminal" })).rejects.toMatchObject({
      problem: { status: 403 },
    });
  }
  await expect(rig.agent.reportRun(id, { ...FINISHED, output: "x" })).rejects.toThrow("output: unknown key");
  expect(await rig.ops.get(id)).toMatchObject({ status: "pending", run: null });
});

test("a call key finds the newest of the caller's own requests, after a restart too", async () => {
  const { rig } = await start();
  const callKey = "s1 \0 ü";
  await rig.raise({ callKey });
  const newest = await rig.raise({ callKey });
  const others = await rig.admin.raise({ kind: "exec", command: "ls", callKey });
  await rig.raise({ callKey: "another" });
  await rig.restart();
  expect((await rig.agent.findCall(callKey)).id).toBe(newest.id);
  expect((await rig.admin.findCall(callKey)).id).toBe(others.id);
  expect(await rig.admin.findCall("another")).toBeUndefined();
  await expect(rig.agent.findCall("")).rejects.toThrow("callKey");
});

test("a card closes as answered at the terminal, gains the result, and tells a late approver so", async () => {
  const { rig, lead, dm, card, closed, say } = await start();
  const record = await rig.raise();
  const open = await card(dm(lead), record);
  await rig.agent.reportDeskAnswer(record.id, { place: "terminal" });
  expect(await closed(dm(lead), open)).toContain("🖥️ Answered at the terminal\n");

  await rig.agent.reportRun(record.id, { state: "finished", exitCode: 1, noExitCode: true });
  await expect.poll(() => closed(dm(lead), open)).toMatch(/Answered at the terminal: yes.*Run: failed\n/s);
  expect(await say(lead, dm(lead), `/deny ${record.shortId}`)).toContain("already answered at the terminal: yes");
});

test.for([
  ["denied", {}, ({ ops }, id) => ops.decide(id, "deny"), /Ran despite a deny.*Denied by: ops/s],
  ["expired", {}, (rig) => rig.skip(1_800_000), /Ran although the request expired/],
  ["withdrawn", { agentId: "prod" }, () => {}, /Ran without the approvals that its rule needs.*Approvals: 0 of 2/s],
])(
  "the card of a command that ran without an allow says so, and its status is %s",
  async ([status, request, end, words]) => {
    const { rig, lead, dm, card, closed } = await start();
    const record = await rig.raise(request);
    const open = await card(dm(lead), record);
    await end(rig, record.id);
    expect(await rig.agent.reportRun(record.id, AT_TERMINAL)).toMatchObject({ status });
    await expect.poll(() => closed(dm(lead), open)).toMatch(words);
    expect(await closed(dm(lead), open)).toContain("Run: finished with exit code 0. Answered at the terminal: yes");
  },
);
