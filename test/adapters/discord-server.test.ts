import { expect, test } from "vitest";
import { fakeDiscord } from "../fakes/discord/scene.ts";
import { startRig, UNPACED } from "../rig.ts";

/** A whole server that forwards to one channel, where one person may answer. */
async function served() {
  const fake = await fakeDiscord();
  const [bot, approver, group] = [fake.addBot(), fake.addPerson(), fake.addGroup()];
  const rig = await startRig({
    channels: { discord: { ...bot.config, ...UNPACED, execApprovals: { approvers: [approver.id] } } },
    approvals: { exec: { enabled: true, mode: "both", targets: [{ channel: "discord", ...group }] } },
  });
  async function raise(request = {}) {
    const approval = await rig.delivered(await rig.raise(request));
    return { approval, card: fake.messages(group).at(-1) };
  }
  return { fake, bot, approver, group, rig, raise };
}

test("a fence and @everyone in a command are shown as text, on the open card and the closed one", async () => {
  const { fake, bot, approver, group, rig, raise } = await served();
  const command = "echo '```\n@everyone ||x|| https://a.example\n```' `id`";
  const { approval, card } = await raise({ command });
  expect(card).toMatchObject({ text: expect.stringContaining(command), effects: [] });
  expect(fake.messages(fake.directChat(bot, approver))).toEqual([]);

  await fake.press(approver, card, "allow-once");
  await expect
    .poll(() => fake.messages(group))
    .toMatchObject([{ text: expect.stringContaining(command), offers: [], effects: [] }]);
  expect(await rig.status(approval)).toBe("allowed");
});

test("a reason from the form reaches the agent and the card, even across a restart", async () => {
  const { fake, bot, approver, group, rig, raise } = await served();
  const { approval, card } = await raise();
  const submit = await fake.openReasonForm(approver, card);
  await rig.restart();
  submit("wrong cluster");

  await expect.poll(() => rig.agent.get(approval.id)).toMatchObject({ status: "denied", reason: "wrong cluster" });
  await expect.poll(() => fake.messages(group)[0].text).toContain("wrong cluster");
  expect(fake.world.bots.get(bot.id).logins).toHaveLength(1);
});

test("a press made while the server is down counts when it is back", async () => {
  const { fake, approver, rig, raise } = await served();
  const { approval, card } = await raise();
  await rig.stop();
  await fake.press(approver, card, "deny");
  await rig.start();
  await expect.poll(() => rig.status(approval)).toBe("denied");
});

test("a member who is no approver is refused in private, and is suggested no id", async () => {
  const { fake, bot, approver, group, rig, raise } = await served();
  const { approval, card } = await raise();
  const member = fake.addPerson();
  await fake.press(member, card, "allow-once");
  await fake.type(member, bot, group, `/approve ${approval.shortId} allow-once`);

  const refusal = expect.stringContaining("not an approver");
  await expect.poll(() => fake.privateReplies(member)).toEqual([refusal, refusal]);
  expect(await fake.suggestions(member, bot, group, "")).toEqual([]);
  expect([await rig.status(approval), fake.messages(group).length]).toEqual(["pending", 1]);

  const [{ value }] = await fake.suggestions(approver, bot, group, "deploy");
  await fake.type(approver, bot, group, `/approve ${value} allow-once`);
  await expect.poll(() => rig.status(approval)).toBe("allowed");
});

test("a request from a thread gets its card there, which is closed after the thread is archived", async () => {
  const { fake, group, rig, raise } = await served();
  const thread = fake.addThread(group);
  const { approval } = await raise({ origin: { channel: "discord", ...thread } });
  expect(fake.messages(thread)[0].offers).toContain("deny");
  fake.channel(thread).archived = true;
  await rig.call("POST", `/v1/approvals/${approval.id}/decision`, { body: { decision: "deny" } });
  await expect.poll(() => fake.messages(thread)).toMatchObject([{ offers: [] }]);
});

test("the end of a 5,000-character command is shown before Allow is offered", async () => {
  const { fake, group, raise } = await served();
  const { card } = await raise({ command: `echo ${"a".repeat(5000)}; rm -rf data` });
  expect(fake.messages(group).at(-2).file.text).toMatch(/; rm -rf data$/);
  expect(card.offers).toContain("allow-once");
});
