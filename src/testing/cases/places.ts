import assert from "node:assert/strict";
import type { FakeChat } from "../platform.ts";
import { assertHolds } from "../reader.ts";
import type { Cases, Stage } from "../stage.ts";
import { longCommand } from "./text.ts";

const sendersIn = ({ fake }: Stage, chat: FakeChat): string[] => [...new Set(fake.messages(chat).map((m) => m.botId))];

export const placeCases: Cases = {
  async "a card shows who asks for what, and a press closes it in place"(stage) {
    const asked = { command: "make deploy", agentId: "release-agent", host: "build-7", cwd: "/srv/app" };
    const { approval, card } = await stage.show(asked);
    for (const piece of Object.values(asked)) assertHolds(card.text, piece);

    await stage.press(card, "allow-always");
    await stage.expectDecided(approval, "allow-always");
    const closed = await stage.closedCard(stage.group, approval, "Allowed always", asked.command, stage.approver.id);
    assert.equal(closed.id, card.id);
  },

  async "a plugin request's card offers only the decisions that it allows"(stage) {
    const asked = { title: "Send the report", description: "To all customers", toolName: "mail" };
    const { approval, card } = await stage.show({ kind: "plugin", ...asked, allowedDecisions: ["allow-once", "deny"] });
    for (const piece of Object.values(asked)) assertHolds(card.text, piece);
    assertHolds(await stage.type(`/approve ${approval.shortId} allow-always`), "not on offer");

    await stage.press(card, "allow-once");
    await stage.expectDecided(approval, "allow-once");
  },

  async "an origin that is also the approver's direct chat gets one card"(stage) {
    const { fake, bot, approver } = stage;
    if (fake.adapter.nativeDelivery) await stage.configure({ execApprovals: { enabled: true } });
    const chat = fake.directChat(bot, approver);
    const { approval, card } = await stage.show({}, chat);
    assert.equal(fake.messages(chat).length, 1);

    await stage.press(card, "deny");
    await stage.closedCard(chat, approval, "Denied");
  },

  async "a card goes to each approver's direct chat, and one answer closes them all"(stage) {
    const { fake, bot } = stage;
    const approvers = [stage.approver, fake.addPerson()];
    const chats = approvers.map((person) => fake.directChat(bot, person));
    await stage.configure(
      fake.adapter.nativeDelivery ? { approvers, execApprovals: { enabled: true } } : { approvers, targets: chats },
    );
    const approval = await stage.delivered(await stage.raise({ origin: undefined }));
    for (const chat of chats) await stage.openCard(chat, approval);

    await stage.type(`/approve ${approval.shortId} allow-once`, { chat: fake.directChat(bot, stage.approver) });
    await stage.expectDecided(approval, "allow-once");
    for (const chat of chats) await stage.closedCard(chat, approval, "Allowed once");
  },

  async "parts, card, replies and outcome stay in the request's thread"(stage) {
    const { fake, group } = stage;
    const [chat, otherThread] = [fake.addThread(group), fake.addThread(group)];
    const { approval, card } = await stage.show({ command: longCommand(fake.adapter) }, chat);
    const member = fake.addPerson();
    assertHolds(await stage.replyTo(member, chat, () => fake.press(member, card, "deny")), "not an approver");
    assertHolds(await stage.type(`/approve ${approval.shortId} allow-once`, { chat }), "Allowed once");

    await stage.closedCard(chat, approval, "Allowed once");
    assert.deepEqual([...fake.messages(group), ...fake.messages(otherThread)], []);
  },

  async "of two bots in a group only the one named posts, and answers through it count"(stage) {
    const { fake, bot, otherBot, group } = stage;
    await stage.configure({ accounts: { default: bot, ops: otherBot }, targets: [{ ...group, accountId: "ops" }] });
    const [pressed, typed] = [await stage.show({ origin: undefined }), await stage.show({ origin: undefined })];
    await stage.press(pressed.card, "allow-once");
    await stage.closedCard(group, pressed.approval, "Allowed once");
    await fake.type(stage.approver, otherBot, group, `/approve ${typed.approval.shortId} deny`);
    await stage.closedCard(group, typed.approval, "Denied");

    for (const { approval } of [pressed, typed])
      await stage.expectRecord(approval, { decidedBy: { accountId: "ops" } });
    assert.deepEqual(sendersIn(stage, group), [otherBot.id]);
  },

  async "a request cannot be answered through an account that it never reached"(stage) {
    const { fake, bot, otherBot, approver } = stage;
    await stage.configure({ accounts: { default: bot, ops: otherBot } });
    const { approval } = await stage.show();
    const chat = fake.directChat(otherBot, approver);

    assertHolds(
      await stage.type(`/approve ${approval.shortId} allow-once`, { chat, bot: otherBot }),
      "not an approver",
    );
    await stage.expectRecord(approval, { status: "pending" });
    assert.deepEqual(sendersIn(stage, stage.group), [bot.id]);
  },

  async "cleanupAfterResolve deletes a card and its parts, on a platform that has execApprovals"(stage) {
    const { fake, group } = stage;
    const configured = stage.configure({ execApprovals: { cleanupAfterResolve: true } });
    if (!fake.adapter.nativeDelivery) return assert.rejects(configured, /execApprovals/);
    await configured;
    const kept = await stage.show();
    const { approval, card } = await stage.show({ command: longCommand(fake.adapter) });

    await stage.press(card, "deny");
    await stage.expectRecord(approval, { status: "denied", deliveries: [{ state: "closed" }] });
    assert.deepEqual(fake.messages(group), [kept.card]);
  },
};
