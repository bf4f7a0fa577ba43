import { expect, onTestFinished, test } from "vitest";
import { startFakeSlack } from "../fakes/slack.ts";
import { fakeGateway } from "../openclaw/linked.ts";
import { runCli } from "../process.ts";
import { startRig, TOKENS, UNPACED } from "../rig.ts";
import { telegramScene } from "../scene.ts";

/** The lead has a Telegram account and the ops token. The stranger is an approver, and not under people. */
async function start(rule = {}) {
  const scene = await telegramScene();
  const { lead, oncall, stranger } = scene;
  const config = {
    channels: scene.channels([lead, oncall, stranger]),
    people: { lead: { ids: [`telegram:${lead.id}`, "token:ops"] }, oncall: { ids: [`telegram:${oncall.id}`] } },
    rules: [{ name: "production", match: { command: "prod" }, quorum: 2, ...rule }],
  };
  const rig = await startRig(config);
  const record = await rig.raise({ command: "kubectl delete ns prod" });
  const answer = async (person, decision) => scene.press(person, await scene.card(scene.dm(person), record), decision);
  return { ...scene, config, rig, record, answer };
}

test("one person on Telegram, Slack and the API is one vote, and the gateway hears nothing until a second", async () => {
  const { fake, lead, oncall, dm, channels, card, closed, press } = await telegramScene();
  const slack = await startFakeSlack();
  onTestFinished(() => slack.close());
  const [app, leadOnSlack] = [slack.addBot(), slack.addPerson()];
  const gateway = await fakeGateway();
  const rig = await startRig({
    sources: { openclaw: { main: gateway.config } },
    channels: {
      ...channels([lead, oncall]),
      slack: { ...app.config, ...UNPACED, execApprovals: { enabled: true, approvers: [leadOnSlack.id] } },
    },
    people: {
      lead: { ids: [`telegram:${lead.id}`, `slack:${leadOnSlack.id}`, "token:ops"] },
      oncall: { ids: [`telegram:${oncall.id}`] },
    },
    rules: [{ name: "production", approvers: ["lead", "oncall"], quorum: 2 }],
  });
  const id = gateway.raiseExec({ command: "kubectl delete ns prod" });
  await expect.poll(async () => (await rig.ops.list()).items).toHaveLength(1);
  const record = await rig.delivered(await rig.ops.get(id));
  const onSlack = () => slack.messages(slack.directChat(app, leadOnSlack))[0];

  expect(await press(lead, await card(dm(lead), record), "allow-once")).toContain("1 of 2");
  await slack.press(leadOnSlack, onSlack(), "allow-once");
  await expect.poll(() => slack.privateReplies(leadOnSlack).join()).toContain("already answered");
  expect(await rig.ops.decide(record.id, "allow-once")).toMatchObject({
    status: "pending",
    votes: [{ person: "lead" }],
  });
  await expect.poll(() => onSlack().text).toContain("1 of 2: lead");
  await expect.poll(() => fake.messages(dm(oncall))[0].text).toContain("1 of 2: lead");
  expect(gateway.resolves()).toEqual([]);

  const second = await card(dm(oncall), record);
  await press(oncall, second, "allow-once");
  await expect.poll(() => rig.status(record)).toBe("allowed");
  expect(gateway.resolves()).toEqual([{ id, kind: "exec", decision: "allow-once" }]);
  expect(await closed(dm(oncall), second)).toMatch(/2 of 2: lead.*oncall/);
});

test.each([
  ["allow-always", "allow-always", "allow-always"],
  ["allow-always", "allow-once", "allow-once"],
  ["allow-once", "allow-always", "allow-once"],
  ["allow-always", "deny", "deny"],
])("%s and then %s gives %s", async (first, second, decision) => {
  const { rig, record, lead, oncall, answer } = await start();
  await answer(lead, first);
  await answer(oncall, second);
  expect((await rig.ops.get(record.id)).decision).toBe(decision);
});

test("a person who has allowed can still deny", async () => {
  const { rig, record, lead, answer } = await start();
  await answer(lead, "allow-once");
  expect((await rig.ops.decide(record.id, "deny")).status).toBe("denied");
});

test("an approver who is not under people cannot add to a quorum, and can deny", async () => {
  const { rig, record, stranger, answer } = await start();
  expect(await answer(stranger, "allow-once")).toContain("does not list you");
  await expect(rig.admin.decide(record.id, "allow-once")).rejects.toMatchObject({ problem: { code: "outside-rule" } });
  expect((await rig.ops.get(record.id)).votes).toEqual([]);
  await answer(stranger, "deny");
  expect(await rig.status(record)).toBe("denied");
});

test("a rule's approvers shut out everyone else, and gain nothing that their channel does not give", async () => {
  const { rig, config, channels, record, lead, oncall, answer } = await start({ approvers: ["lead"], quorum: 1 });
  await rig.delivered(record);
  expect(await answer(oncall, "deny")).toContain("does not list you");
  await rig.reload({ ...config, channels: channels([oncall]) });
  expect(await answer(lead, "allow-once")).toContain("not an approver");
  expect(await rig.status(record)).toBe("pending");
});

test("a request keeps the rule that it was raised under", async () => {
  const { rig, config, record } = await start({ decisions: ["allow-once"] });
  await rig.reload({ ...config, rules: [] });
  await expect(rig.ops.decide(record.id, "allow-always")).rejects.toMatchObject({ problem: { code: "not-offered" } });
  expect((await rig.ops.decide(record.id, "allow-once")).status).toBe("pending");

  const later = await rig.raise({ command: "kubectl delete ns prod" });
  expect((await rig.ops.decide(later.id, "allow-always")).status).toBe("allowed");
});

test("renaming a person in a reload does not give them a second vote", async () => {
  const { rig, config, record, lead, answer } = await start();
  await answer(lead, "allow-once");
  await rig.reload({ ...config, people: { head: config.people.lead, oncall: config.people.oncall } });
  expect(await rig.ops.decide(record.id, "allow-once")).toMatchObject({
    status: "pending",
    votes: [{ person: "lead" }],
  });
});

test("when two people approve, every surface names both", async () => {
  const { rig, record, lead, oncall, stranger, dm, card, closed, press, answer } = await start();
  const posted = await card(dm(stranger), record);
  await answer(lead, "allow-once");
  await answer(oncall, "allow-once");
  const both = new RegExp(`${lead.id}.* and .*${oncall.id}`);

  expect(await closed(dm(stranger), posted)).toMatch(new RegExp(`By: .*${both.source}`));
  expect(await press(stranger, posted, "deny")).toMatch(both);
  await expect(rig.ops.decide(record.id, "deny")).rejects.toThrow(both);
  const env = { COUNTERSIGN_URL: rig.url, COUNTERSIGN_TOKEN: TOKENS.ops };
  const { stdout } = await runCli(["approvals", "show", record.id], { env });
  expect(stdout.split("\n")[0]).toMatch(both);
  expect(rig.logged.find((line) => line.includes("resolved"))).toMatch(both);
  const resolved = (await rig.timeline(record)).find(({ type }) => type === "resolved");
  expect(resolved.detail.approvers).toEqual([`telegram:${lead.id}`, `telegram:${oncall.id}`]);
});

test("a deny after an allow is the denier's alone", async () => {
  const { record, lead, oncall, dm, card, closed, answer } = await start();
  const posted = await card(dm(lead), record);
  await answer(lead, "allow-once");
  await answer(oncall, "deny");
  const [by] = /^By: .*$/m.exec(await closed(dm(lead), posted));
  expect([by.includes(lead.id), by.includes(oncall.id)]).toEqual([false, true]);
});
