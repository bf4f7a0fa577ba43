import assert from "node:assert/strict";
import type { ApprovalRecord } from "../../model/api.ts";
import { assertIncludes, outcomesIn } from "../chat-observer.ts";
import type { Cases, Harness } from "../harness.ts";

/** Raises a request whose card is posted before it expires. On a slow machine it tries again with a later deadline. */
async function shortLived(harness: Harness, timeoutMs = 500): Promise<ApprovalRecord> {
  const approval = await harness.delivered(await harness.raise({ timeoutMs }));
  return harness.card(harness.group, approval) ? approval : shortLived(harness, 2 * timeoutMs);
}

/** Waits until the forwarder has handled every event in the group so far. */
async function catchUp(harness: Harness): Promise<void> {
  const person = harness.fake.addPerson();
  const told = harness.listen(person, harness.group);
  await harness.fake.type(person, harness.bot, harness.group, "/whoami");
  await harness.eventually(() => assertIncludes(told().join("\n"), `Your id: ${person.id}`));
}

export const answerCases: Cases = {
  async "the command that a card prints works when typed as it stands"(harness) {
    const { approval, card } = await harness.show();
    const [command] = /[/!]approve \w+ allow-once/.exec(card.text) ?? assert.fail("the card prints no command");
    assertIncludes(await harness.type(command), `Allowed once: ${approval.shortId}`);
    await harness.expectDecided(approval, "allow-once");
  },

  async "a press settles its own request and no other"(harness) {
    const [before, pressed, after] = [await harness.show(), await harness.show(), await harness.show()];
    await harness.press(pressed.card, "allow-once");
    await harness.closedCard(harness.group, pressed.approval, "Allowed once");
    for (const { approval } of [before, after]) {
      await harness.expectRecord(approval, { status: "pending" });
      await harness.openCard(harness.group, approval);
    }
  },

  async "a late answer, a second one and a mistyped id each get their own reply and change nothing"(harness) {
    const late = await shortLived(harness);
    const [{ approval: decided }, { approval: open }] = [await harness.show(), await harness.show()];
    await harness.type(`/approve ${decided.shortId} deny`);
    await harness.closedCard(harness.group, late, "Expired");
    await harness.closedCard(harness.group, decided, "Denied");

    assertIncludes(await harness.type(`/approve ${late.shortId} allow-once`), "has expired");
    assertIncludes(await harness.type(`/approve ${decided.shortId} allow-once`), "already denied");
    assertIncludes(await harness.type(`/approve ${open.shortId.slice(0, -1)} allow-once`), "No request has that id");
    await harness.expectRecord(late, { status: "expired", decision: null });
    await harness.expectDecided(decided, "deny");
    await harness.expectRecord(open, { status: "pending" });
  },

  async "an allow after the requester stopped waiting leaves the card withdrawn"(harness) {
    const { approval, card } = await harness.show();
    await harness.client.withdraw(approval.id);
    await harness.closedCard(harness.group, approval, "Withdrawn");

    assertIncludes(
      await harness.replyTo(harness.approver, harness.group, () => harness.press(card, "allow-once")),
      "withdrawn",
    );
    await harness.expectRecord(approval, { status: "withdrawn", decision: null });
  },

  async "an outcome is said once, a run adds no message, and a late press is told the outcome"(harness) {
    const { fake, approver, group, client } = harness;
    const [pressed, typed] = [await harness.show(), await harness.show()];
    await harness.press(pressed.card, "allow-once");
    await harness.closedCard(group, pressed.approval, "Allowed once");
    await client.reportRun(pressed.approval.id, { state: "running" });
    await client.reportRun(pressed.approval.id, { state: "finished", exitCode: 3 });
    await harness.type(`/approve ${typed.approval.shortId} deny`);
    await harness.closedCard(group, typed.approval, "Denied");

    const late = await harness.replyTo(approver, group, () => harness.press(pressed.card, "deny"));
    assertIncludes(late, "already allowed once");
    await harness.eventually(() =>
      assertIncludes(harness.canEdit ? (harness.card(group, pressed.approval)?.text ?? "") : late, "exit code 3"),
    );
    if (harness.canEdit) return;
    await catchUp(harness);
    const said = fake.messages(group).filter(({ offers, text }) => offers.length === 0 && !text.includes("Your id"));
    assert.deepEqual(
      said.map((each) => outcomesIn(each).map(({ shortId }) => shortId)),
      [[pressed.approval.shortId], [typed.approval.shortId], []],
    );
  },

  async "a reason for denying reaches the agent, the card and the audit log"(harness) {
    const reason = "not on a Friday & not <here>";
    const { approval } = await harness.show();
    await harness.type(`/approve ${approval.shortId} deny ${reason}`);

    await harness.expectRecord(approval, { status: "denied", reason });
    await harness.closedCard(harness.group, approval, "Denied", reason);
    assert.partialDeepStrictEqual(await harness.audit(approval), [{ type: "answered", detail: { reason } }]);
  },

  async "a member is refused alike for a press, a command and an invented id"(harness) {
    const { fake, group } = harness;
    const person = fake.addPerson();
    const { approval, card } = await harness.show();
    const refusal = await harness.replyTo(person, group, () => fake.press(person, card, "allow-once"));
    assertIncludes(refusal, "not an approver");
    for (const id of [approval.shortId, "22222222"]) {
      assert.equal(await harness.type(`/approve ${id} allow-once`, { person }), refusal);
    }
    await harness.expectRecord(approval, { status: "pending" });
  },

  async "once no approver is listed, a former one is refused"(harness) {
    const { approval, card } = await harness.show();
    await harness.configure({ approvers: [] });
    const reply = await harness.replyTo(harness.approver, harness.group, () => harness.press(card, "allow-once"));
    assertIncludes(reply, "not an approver");
    await harness.expectRecord(approval, { status: "pending" });
  },

  async "/pending lists an approver's open requests in private"(harness) {
    const { fake, bot, approver, group } = harness;
    const { approval, card } = await harness.show();
    const told = harness.listen(approver, fake.directChat(bot, approver));
    await fake.type(approver, bot, group, "/pending");

    await harness.eventually(() => assertIncludes(told().join("\n"), approval.shortId));
    assert.deepEqual(fake.messages(group), [card]);
  },

  async "a replayed event counts once and gets one reply"(harness) {
    const { fake, approver, group } = harness;
    const { approval } = await harness.show();
    const told = harness.listen(approver, group);
    await harness.type(`/approve ${approval.shortId} deny`);
    await fake.replay();
    await catchUp(harness);

    assert.equal(told().filter((text) => text.includes(approval.shortId)).length, 1, "the replay got a reply");
    assert.equal((await harness.audit(approval)).filter(({ type }) => type === "answered").length, 1);
  },

  async "the bot's own posts and reactions decide nothing, even if it is listed as an approver"(harness) {
    const { fake, bot, approver, group } = harness;
    await harness.configure({ approvers: [approver, bot] });
    const first = await harness.show();
    const second = await harness.show({ command: `/approve ${first.approval.shortId} allow-once` });
    await catchUp(harness);

    for (const { approval } of [first, second]) await harness.expectRecord(approval, { status: "pending" });
    const others = fake.messages(group).filter(({ text, offers }) => offers.length === 0 && !text.includes("Your id"));
    assert.deepEqual(others, [], "the bot replied to itself");
  },

  async "another bot's command decides nothing and gets no reply, even if it is listed as an approver"(harness) {
    const { fake, bot, approver, group } = harness;
    const robot = fake.addPerson({ human: false });
    await harness.configure({ approvers: [approver, robot] });
    const { approval } = await harness.show();
    const told = harness.listen(robot, group);
    await fake.type(robot, bot, group, `/approve ${approval.shortId} allow-once`);
    await catchUp(harness);

    await harness.expectRecord(approval, { status: "pending" });
    assert.deepEqual(
      told().filter((text) => !text.includes("Your id")),
      [],
    );
  },

  async "after a restart an old button works, and a card that ran out meanwhile is closed"(harness) {
    const { approval, card } = await harness.show();
    const late = await shortLived(harness);
    await harness.stop();
    await harness.eventually(() => assert.ok(Date.now() > Date.parse(late.expiresAt)));
    await harness.start();
    await harness.connected();
    await harness.closedCard(harness.group, late, "Expired");

    await harness.press(card, "allow-once");
    await harness.expectDecided(approval, "allow-once");
    await harness.closedCard(harness.group, approval, "Allowed once");
    assert.equal(harness.messages(harness.group).length, 2);
  },
};
