import { expect, test } from "vitest";
import { runCli } from "../process.ts";
import { startRig, TOKENS } from "../rig.ts";
import { telegramScene } from "../scene.ts";
import { startDelayed } from "./scene.ts";

const FINISHED = { state: "finished", exitCode: 0 };
const AT_TERMINAL = { ...FINISHED, allowedIn: "terminal" };

async function start(execApprovals = {}) {
  const scene = await telegramScene();
  const { lead, oncall } = scene;
  const rig = await startRig({
    channels: scene.channels([lead, oncall], execApprovals),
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

const alertsIn = (fake, chat) => fake.messages(chat).filter(({ text }) => text.includes("was denied, but it ran"));
const alertsOf = async (rig, { id }) => (await rig.ops.get(id)).deliveries.filter(({ role }) => role === "notice");

test.for([false, true])(
  "whoever denied a command that ran gets one message, with cleanupAfterResolve %s",
  async (cleanupAfterResolve) => {
    const { rig, fake, lead, oncall, dm, card, press } = await start({ cleanupAfterResolve });
    const record = await rig.raise({ command: "deploy --password=hunter2hunter2" });
    await card(dm(oncall), record);
    await press(lead, await card(dm(lead), record), "deny");
    await rig.agent.reportRun(record.id, { state: "refused", reason: "Denied" });
    expect(await alertsOf(rig, record)).toEqual([]);

    await rig.agent.reportRun(record.id, { state: "running", allowedIn: "terminal" });
    await rig.agent.reportRun(record.id, FINISHED);
    await expect.poll(() => alertsOf(rig, record)).toMatchObject([{ to: String(lead.id), state: "closed" }]);
    const [alert, ...more] = alertsIn(fake, dm(lead));
    expect(alert.text).toMatch(new RegExp(`${record.shortId}.*deploy --password=.*Answered at the terminal: yes`, "s"));
    expect(alert.text).not.toContain("hunter2");
    expect([...more, ...alertsIn(fake, dm(oncall))]).toEqual([]);
  },
);

test("that message goes to the group where the card was, or else to the denier's own chat", async () => {
  const { rig, fake, lead, group, dm, card, press, say } = await start({ target: "channel" });
  const inGroup = await rig.raise({ origin: { channel: "telegram", to: group.to } });
  await press(lead, await card(group, inGroup), "deny");
  await rig.agent.reportRun(inGroup.id, AT_TERMINAL);
  await expect.poll(() => alertsIn(fake, group)).toHaveLength(1);
  expect(await alertsOf(rig, inGroup)).toHaveLength(1);

  // With an operator connected, a request that reaches no chat stays pending.
  await rig.ops.events();
  const elsewhere = await rig.raise({ origin: { channel: "telegram", to: "-1009" } });
  await expect.poll(async () => (await rig.ops.get(elsewhere.id)).deliveries[0].state).toBe("failed");
  await say(lead, dm(lead), `/deny ${elsewhere.shortId}`);
  await rig.agent.reportRun(elsewhere.id, AT_TERMINAL);
  await expect.poll(() => alertsIn(fake, dm(lead))).toHaveLength(1);
});

test("a token's denial is reported to its person, or else to every chat, past any delay, expiry and restart", async () => {
  const { rig, fake, lead, oncall, dm } = await startDelayed(({ lead }) => ({
    people: { lead: { ids: [`telegram:${lead.id}`, "token:ops"] } },
  }));
  const [byLead, byAdmin] = [await rig.raise(), await rig.raise()];
  await rig.ops.decide(byLead.id, "deny");
  await rig.admin.decide(byAdmin.id, "deny");
  await rig.skip(3_600_000);
  await rig.restart();
  for (const { id } of [byLead, byAdmin]) await rig.agent.reportRun(id, AT_TERMINAL);
  await expect.poll(() => [lead, oncall].map((each) => alertsIn(fake, dm(each)).length)).toEqual([2, 1]);
  expect(await alertsOf(rig, byLead)).toHaveLength(1);
});
