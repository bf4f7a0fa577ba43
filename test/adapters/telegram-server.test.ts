import { randomUUID } from "node:crypto";
import { expect, onTestFinished, test } from "vitest";
import { startFakeTelegram } from "../fakes/telegram.ts";
import { startRig, UNPACED } from "../rig.ts";

/** Two bots, one approver and one forum. `configure` gives any further config. */
async function setUp(configure = () => ({}), { rateLimits = false } = {}) {
  const fake = await startFakeTelegram({ rateLimits });
  onTestFinished(() => fake.close());
  const [bot, opsBot] = [fake.addBot(), fake.addBot()];
  const approver = fake.addPerson();
  const group = fake.addGroup();
  const scene = { fake, bot, opsBot, approver, group, dm: fake.directChat(bot, approver) };
  const telegram = {
    ...(!rateLimits && UNPACED),
    execApprovals: { approvers: [Number(approver.id)] },
    accounts: { default: bot.config, ops: opsBot.config },
  };
  const rig = await startRig({ channels: { telegram }, ...configure(scene) });
  const texts = (chat) => fake.messages(chat).map(({ text }) => text);
  const expectTexts = (chat, ...parts) => expect.poll(() => texts(chat)).toEqual(parts.map(containing));
  const raise = async (request) => rig.delivered(await rig.raise(request));
  return { ...scene, rig, texts, expectTexts, raise };
}

const containing = (part) => expect.stringContaining(part);
const forwarding = (exec) => ({ approvals: { exec: { enabled: true, ...exec } } });
const toTarget = (target) => forwarding({ mode: "targets", targets: [{ channel: "telegram", ...target }] });

test("an approver's tap in their private chat allows the request and closes the card", async () => {
  const { fake, rig, approver, dm, raise, expectTexts } = await setUp();
  const approval = await raise();
  await fake.press(approver, fake.messages(dm)[0], "allow-once");

  await expectTexts(dm, `By: ${approver.name} (${approver.id})`);
  await expect.poll(() => fake.privateReplies(approver)).toEqual([containing("Allowed once")]);
  expect(await rig.status(approval)).toBe("allowed");
  expect(fake.messages(dm)).toMatchObject([{ offers: [], effects: [] }]);
  expect(fake.violations()).toEqual([]);
});

test("pressing Start tells a newcomer their id", async () => {
  const { fake, bot, expectTexts } = await setUp();
  const newcomer = fake.addPerson();
  await fake.type(newcomer, bot, fake.directChat(bot, newcomer), "/start");
  await expectTexts(fake.directChat(bot, newcomer), newcomer.id);
});

test("a request from forum topic 2493 keeps its card, replies and outcome there", async () => {
  const { fake, bot, approver, group, texts, raise, expectTexts } = await setUp(() => forwarding({ mode: "session" }));
  const topic = fake.addThread(group, 2493);
  const { shortId } = await raise({ origin: { channel: "telegram", to: `telegram:${group.to}:topic:2493` } });
  await fake.type(approver, bot, topic, `/approve ${shortId} deny not on a Friday`);

  await expectTexts(topic, "Reason: not on a Friday", `Denied: ${shortId}`);
  expect(texts(group)).toEqual([]);
});

test("of two bots in a group, only the one that the target names posts and replies", async () => {
  const { fake, rig, bot, opsBot, approver, group, raise, expectTexts } = await setUp(({ group }) =>
    toTarget({ to: group.to, accountId: "ops" }),
  );
  const approval = await raise();
  await fake.type(approver, opsBot, group, `/approve ${approval.shortId} once`);

  await expectTexts(group, "✅ Allowed once", approval.shortId);
  await expect.poll(() => fake.unconfirmed(bot)).toBe(0);
  expect(fake.messages(group).map(({ botId }) => botId)).toEqual([opsBot.id, opsBot.id]);
  expect(await rig.status(approval)).toBe("allowed");
});

test("an origin that is also the approver's private chat gets one card", async () => {
  const { dm, texts, raise } = await setUp(() => forwarding({ mode: "session" }));
  await raise({ origin: { channel: "telegram", to: `telegram:${dm.to}` } });
  expect(texts(dm)).toHaveLength(1);
});

test("a plugin request's buttons fit Telegram's 64 bytes", async () => {
  const { fake, rig, approver, dm, raise } = await setUp();
  const approval = await raise({ title: "Send the report", pluginId: `plugin:${randomUUID()}` });
  await fake.press(approver, fake.messages(dm)[0], "deny");
  await expect.poll(() => rig.status(approval)).toBe("denied");
  expect(fake.violations()).toEqual([]);
});

test("neither a member's tap nor an anonymous admin's command decides", async () => {
  const { fake, rig, bot, approver, group, raise } = await setUp(({ group }) => toTarget({ to: group.to }));
  const approval = await raise();
  const member = fake.addPerson();
  fake.send(approver, bot, group, { text: `/approve ${approval.shortId} once`, sender_chat: { id: Number(group.to) } });
  await fake.press(member, fake.messages(group)[0], "allow-once");

  await expect.poll(() => fake.privateReplies(member)).toEqual([containing("not an approver")]);
  expect(await rig.status(approval)).toBe("pending");
  expect(fake.messages(group)).toHaveLength(1);
});

test("a tap made while the server was down counts", async () => {
  const { fake, rig, approver, dm, raise, expectTexts } = await setUp();
  const approval = await raise();
  await rig.stop();
  await fake.press(approver, fake.messages(dm)[0], "allow-once");
  await rig.start();

  await expectTexts(dm, "✅ Allowed once");
  expect(await rig.status(approval)).toBe("allowed");
});

test("a card that followed its group to a supergroup is closed there", async () => {
  let supergroup = {};
  const { fake, approver, raise, expectTexts } = await setUp(({ fake }) => {
    const basic = fake.addGroup({ basic: true });
    supergroup = fake.upgrade(basic);
    return toTarget({ to: basic.to });
  });
  await raise();
  await fake.press(approver, fake.messages(supergroup)[0], "deny");
  await expectTexts(supergroup, "❌ Denied");
});

test("a long command arrives whole ahead of its card, within Telegram's rate limits", async () => {
  const { fake, dm, raise, expectTexts } = await setUp(undefined, { rateLimits: true });
  await raise({ command: `echo ${"a".repeat(5000)}; rm -rf data` });
  await expectTexts(dm, "Part 1 of 2", "; rm -rf data", "in the 2 parts above");
  expect(fake.violations()).toEqual([]);
});
