import assert from "node:assert/strict";
import type { ApprovalRecord } from "../../model/api.ts";
import { assertHolds } from "../reader.ts";
import type { Cases, Stage } from "../stage.ts";

/** A request whose card was posted before it ran out. A slow machine gets a later deadline. */
async function shortLived(stage: Stage, timeoutMs = 500): Promise<ApprovalRecord> {
  const approval = await stage.delivered(await stage.raise({ timeoutMs }));
  return stage.card(stage.group, approval) ? approval : shortLived(stage, 2 * timeoutMs);
}

/** Waits until the forwarder has taken everything that has happened in the group so far. */
async function catchUp(stage: Stage): Promise<void> {
  const person = stage.fake.addPerson();
  const told = stage.listen(person, stage.group);
  await stage.fake.type(person, stage.bot, stage.group, "/whoami");
  await stage.eventually(() => assertHolds(told().join("\n"), `Your id: ${person.id}`));
}

export const answerCases: Cases = {
  async "the command that a card prints works when typed as it stands"(stage) {
    const { approval, card } = await stage.show();
    const [command] = /[/!]approve \w+ allow-once/.exec(card.text) ?? assert.fail("the card prints no command");
    assertHolds(await stage.type(command), `Allowed once: ${approval.shortId}`);
    await stage.expectDecided(approval, "allow-once");
  },

  async "a press settles its own request and no other"(stage) {
    const [before, pressed, after] = [await stage.show(), await stage.show(), await stage.show()];
    await stage.press(pressed.card, "allow-once");
    await stage.closedCard(stage.group, pressed.approval, "Allowed once");
    for (const { approval } of [before, after]) {
      await stage.expectRecord(approval, { status: "pending" });
      await stage.openCard(stage.group, approval);
    }
  },

  async "a late answer, a second one and a mistyped id each get their own reply and change nothing"(stage) {
    const late = await shortLived(stage);
    const [{ approval: decided }, { approval: open }] = [await stage.show(), await stage.show()];
    await stage.type(`/approve ${decided.shortId} deny`);
    await stage.closedCard(stage.group, late, "Expired");

    assertHolds(await stage.type(`/approve ${late.shortId} allow-once`), "has expired");
    assertHolds(await stage.type(`/approve ${decided.shortId} allow-once`), "already denied");
    assertHolds(await stage.type(`/approve ${open.shortId.slice(0, -1)} allow-once`), "No request has that id");
    await stage.expectRecord(late, { status: "expired", decision: null });
    await stage.expectDecided(decided, "deny");
    await stage.expectRecord(open, { status: "pending" });
  },

  async "an allow after the requester stopped waiting leaves the card withdrawn"(stage) {
    const { approval, card } = await stage.show();
    await stage.client.withdraw(approval.id);
    await stage.closedCard(stage.group, approval, "Withdrawn");

    assertHolds(await stage.replyTo(stage.approver, stage.group, () => stage.press(card, "allow-once")), "withdrawn");
    await stage.expectRecord(approval, { status: "withdrawn", decision: null });
  },

  async "a reason for denying reaches the agent, the card and the audit log"(stage) {
    const reason = "not on a Friday & not <here>";
    const { approval } = await stage.show();
    await stage.type(`/approve ${approval.shortId} deny ${reason}`);

    await stage.expectRecord(approval, { status: "denied", reason });
    await stage.closedCard(stage.group, approval, "Denied", reason);
    assert.partialDeepStrictEqual(await stage.audit(approval), [{ type: "answered", detail: { reason } }]);
  },

  async "a member is refused alike for a press, a command and an invented id"(stage) {
    const { fake, group } = stage;
    const person = fake.addPerson();
    const { approval, card } = await stage.show();
    const refusal = await stage.replyTo(person, group, () => fake.press(person, card, "allow-once"));
    assertHolds(refusal, "not an approver");
    for (const id of [approval.shortId, "22222222"]) {
      assert.equal(await stage.type(`/approve ${id} allow-once`, { person }), refusal);
    }
    await stage.expectRecord(approval, { status: "pending" });
  },

  async "once no approver is listed, a former one is refused"(stage) {
    const { approval, card } = await stage.show();
    await stage.configure({ approvers: [] });
    const reply = await stage.replyTo(stage.approver, stage.group, () => stage.press(card, "allow-once"));
    assertHolds(reply, "not an approver");
    await stage.expectRecord(approval, { status: "pending" });
  },

  async "/pending lists an approver's open requests in private"(stage) {
    const { fake, bot, approver, group } = stage;
    const { approval, card } = await stage.show();
    const told = stage.listen(approver, fake.directChat(bot, approver));
    await fake.type(approver, bot, group, "/pending");

    await stage.eventually(() => assertHolds(told().join("\n"), approval.shortId));
    assert.deepEqual(fake.messages(group), [card]);
  },

  async "a replayed event counts once and gets one reply"(stage) {
    const { fake, approver, group } = stage;
    const { approval } = await stage.show();
    const told = stage.listen(approver, group);
    await stage.type(`/approve ${approval.shortId} deny`);
    await fake.replay();
    await catchUp(stage);

    assert.equal(told().filter((text) => text.includes(approval.shortId)).length, 1, "the replay got a reply");
    assert.equal((await stage.audit(approval)).filter(({ type }) => type === "answered").length, 1);
  },

  async "the bot's own posts and reactions decide nothing, even if it is listed as an approver"(stage) {
    const { fake, bot, approver, group } = stage;
    await stage.configure({ approvers: [approver, bot] });
    const first = await stage.show();
    const second = await stage.show({ command: `/approve ${first.approval.shortId} allow-once` });
    await catchUp(stage);

    for (const { approval } of [first, second]) await stage.expectRecord(approval, { status: "pending" });
    const others = fake.messages(group).filter(({ text, offers }) => offers.length === 0 && !text.includes("Your id"));
    assert.deepEqual(others, [], "the bot replied to itself");
  },

  async "another bot's command decides nothing and gets no reply, even if it is listed as an approver"(stage) {
    const { fake, bot, approver, group } = stage;
    const robot = fake.addPerson({ human: false });
    await stage.configure({ approvers: [approver, robot] });
    const { approval } = await stage.show();
    const told = stage.listen(robot, group);
    await fake.type(robot, bot, group, `/approve ${approval.shortId} allow-once`);
    await catchUp(stage);

    await stage.expectRecord(approval, { status: "pending" });
    assert.deepEqual(
      told().filter((text) => !text.includes("Your id")),
      [],
    );
  },

  async "after a restart an old button works, and a card that ran out meanwhile is closed"(stage) {
    const { approval, card } = await stage.show();
    const late = await shortLived(stage);
    await stage.stop();
    await stage.eventually(() => assert.ok(Date.now() > Date.parse(late.expiresAt)));
    await stage.start();
    await stage.connected();
    await stage.closedCard(stage.group, late, "Expired");

    await stage.press(card, "allow-once");
    await stage.expectDecided(approval, "allow-once");
    await stage.closedCard(stage.group, approval, "Allowed once");
    assert.equal(stage.fake.messages(stage.group).length, 2);
  },
};
