import assert from "node:assert/strict";
import { assertIncludes } from "../chat-observer.ts";
import type { Cases, Harness } from "../harness.ts";
import type { FakeChat } from "../platform.ts";
import { longCommand } from "./text.ts";

const sendersIn = ({ fake }: Harness, chat: FakeChat): string[] => [
  ...new Set(fake.messages(chat).map((m) => m.botId)),
];

export const placeCases: Cases = {
  async "a card shows who asks for what, and a press closes it in place"(harness) {
    const asked = { command: "make deploy", agentId: "release-agent", host: "build-7", cwd: "/srv/app" };
    const { approval, card } = await harness.show(asked);
    for (const piece of Object.values(asked)) assertIncludes(card.text, piece);

    await harness.press(card, "allow-always");
    await harness.expectDecided(approval, "allow-always");
    const closed = await harness.closedCard(
      harness.group,
      approval,
      "Allowed always",
      asked.command,
      harness.approverId,
    );
    assert.equal(closed.id, card.id);
  },

  async "a plugin request's card offers only the decisions that it allows"(harness) {
    const asked = { title: "Send the report", description: "To all customers", toolName: "mail" };
    const { approval, card } = await harness.show({
      kind: "plugin",
      ...asked,
      allowedDecisions: ["allow-once", "deny"],
    });
    for (const piece of Object.values(asked)) assertIncludes(card.text, piece);
    assertIncludes(await harness.type(`/approve ${approval.shortId} allow-always`), "not on offer");

    await harness.press(card, "allow-once");
    await harness.expectDecided(approval, "allow-once");
  },

  async "an origin that is also the approver's direct chat gets one card"(harness) {
    const { fake, bot, approver } = harness;
    if (fake.adapter.nativeDelivery) await harness.configure({ execApprovals: { enabled: true } });
    const chat = fake.directChat(bot, approver);
    const { approval, card } = await harness.show({}, chat);
    assert.equal(fake.messages(chat).length, 1);

    await harness.press(card, "deny");
    await harness.closedCard(chat, approval, "Denied");
  },

  async "a card goes to each approver's direct chat, and one answer closes them all"(harness) {
    const { fake, bot } = harness;
    const approvers = [harness.approver, fake.addPerson()];
    const chats = approvers.map((person) => fake.directChat(bot, person));
    await harness.configure(
      fake.adapter.nativeDelivery ? { approvers, execApprovals: { enabled: true } } : { approvers, targets: chats },
    );
    const approval = await harness.delivered(await harness.raise({ origin: undefined }));
    for (const chat of chats) await harness.openCard(chat, approval);

    await harness.type(`/approve ${approval.shortId} allow-once`, { chat: fake.directChat(bot, harness.approver) });
    await harness.expectDecided(approval, "allow-once");
    for (const chat of chats) await harness.closedCard(chat, approval, "Allowed once");
  },

  async "parts, card, replies and outcome stay in the request's thread"(harness) {
    await harness.takeAway(["files"]);
    const { fake, group } = harness;
    const [chat, otherThread] = [fake.addThread(group), fake.addThread(group)];
    const { approval, card } = await harness.show({ command: longCommand(fake.adapter) }, chat);
    const member = fake.addPerson();
    assertIncludes(await harness.replyTo(member, chat, () => fake.press(member, card, "deny")), "not an approver");
    assertIncludes(await harness.type(`/approve ${approval.shortId} allow-once`, { chat }), "Allowed once");

    await harness.closedCard(chat, approval, "Allowed once");
    assert.deepEqual([...fake.messages(group), ...fake.messages(otherThread)], []);
  },

  async "of two bots in a group only the one named posts, and answers through it count"(harness) {
    const { fake, bot, otherBot, group } = harness;
    await harness.configure({ accounts: { default: bot, ops: otherBot }, targets: [{ ...group, accountId: "ops" }] });
    const [pressed, typed] = [await harness.show({ origin: undefined }), await harness.show({ origin: undefined })];
    await harness.press(pressed.card, "allow-once");
    await harness.closedCard(group, pressed.approval, "Allowed once");
    await fake.type(harness.approver, otherBot, group, `/approve ${typed.approval.shortId} deny`);
    await harness.closedCard(group, typed.approval, "Denied");

    for (const { approval } of [pressed, typed])
      await harness.expectRecord(approval, { decidedBy: { accountId: "ops" } });
    assert.deepEqual(sendersIn(harness, group), [otherBot.id]);
  },

  async "a request cannot be answered through an account that it never reached"(harness) {
    const { fake, bot, otherBot, approver } = harness;
    await harness.configure({ accounts: { default: bot, ops: otherBot } });
    const { approval } = await harness.show();
    const chat = fake.directChat(otherBot, approver);

    assertIncludes(
      await harness.type(`/approve ${approval.shortId} allow-once`, { chat, bot: otherBot }),
      "not an approver",
    );
    await harness.expectRecord(approval, { status: "pending" });
    assert.deepEqual(sendersIn(harness, harness.group), [bot.id]);
  },

  async "cleanupAfterResolve deletes a card and its parts, on a platform that has execApprovals"(harness) {
    await harness.takeAway(["files"]);
    const { fake, group } = harness;
    const configured = harness.configure({ execApprovals: { cleanupAfterResolve: true } });
    if (!fake.adapter.nativeDelivery) return assert.rejects(configured, /execApprovals/);
    await configured;
    const kept = await harness.show();
    const { approval, card } = await harness.show({ command: longCommand(fake.adapter) });

    await harness.press(card, "deny");
    await harness.expectRecord(approval, { status: "denied", deliveries: [{ state: "closed" }] });
    assert.deepEqual(fake.messages(group), [kept.card]);
  },
};
