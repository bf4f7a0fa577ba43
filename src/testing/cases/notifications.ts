import assert from "node:assert/strict";
import { assertIncludes } from "../chat-observer.ts";
import type { Cases, Harness } from "../harness.ts";
import { MARKUP } from "./text.ts";

/** The titles of the other cases that need no group, thread, part or typed command. */
export const SHARED_WITH_NOTIFICATIONS: readonly string[] = [
  "a card shows who asks for what, and a press closes it in place",
  "an origin that is also the approver's direct chat gets one card",
  "a press settles its own request and no other",
  "an allow after the requester stopped waiting leaves the card withdrawn",
  "after a restart an old button works, and a card that ran out meanwhile is closed",
  "a fence cannot end the block that holds a command",
  "spaces, blank lines, accents and emoji are kept",
  "invisible and direction characters are shown as escapes",
  "a password in a command reaches no chat and no log",
  "a 429 is waited out, on a post and on an edit",
  "a 5xx is reported and tried again, on a post and on an edit",
  "a lost reply to a post leaves at most one extra card, which works and is closed",
  "an edit whose reply was lost succeeds when it is repeated",
  "a lasting refusal makes the request undeliverable, with its cause and mend",
  "wrong credentials give a cause and a mend, while another account serves",
  "after a dropped connection, answers and cards get through again",
  "choices work on a message with no decisions, and an edit changes or removes them",
  "markup, mentions and links in a choice's label are shown as text",
  "a headline comes first, in the notification too, and is shown as text",
  "the longest message that fits with a headline is accepted, as a post and as an edit",
  "a diff keeps its lines and its indentation",
];

/** Waits until the forwarder has handled every press so far. */
async function catchUp(harness: Harness): Promise<void> {
  const { approval, card } = await harness.show();
  await harness.press(card, "deny");
  await harness.closedCard(harness.group, approval, "Denied");
}

/** For an adapter that declares `capabilities.notifications`. The harness's group is then the approver's own chat. */
export const notificationCases: Cases = {
  async "a card goes to each approver, prints no command, and one answer closes them all"(harness) {
    const { fake, bot } = harness;
    const approvers = [fake.addPerson(), harness.approver];
    const chats = approvers.map((person) => fake.directChat(bot, person));
    await harness.configure({ approvers, targets: chats });
    const { approval, card } = await harness.show({ origin: undefined });
    for (const chat of chats) assert.doesNotMatch((await harness.openCard(chat, approval)).text, /[/!]approve/);

    await harness.press(card, "allow-once");
    await harness.expectDecided(approval, "allow-once");
    for (const chat of chats) await harness.closedCard(chat, approval, "Allowed once");
  },

  async "an answer given while the forwarder is down counts once it is back"(harness) {
    const { approval, card } = await harness.show();
    await harness.stop();
    await harness.press(card, "allow-once");
    await harness.start();
    await harness.expectDecided(approval, "allow-once");
    await harness.closedCard(harness.group, approval, "Allowed once");
  },

  async "a second answer changes nothing and gets one reply, though the forwarder restarts"(harness) {
    const { approver, group } = harness;
    const { approval, card } = await harness.show();
    await harness.press(card, "deny");
    await harness.closedCard(group, approval, "Denied");
    const told = harness.listen(approver, group);
    assertIncludes(await harness.replyTo(approver, group, () => harness.press(card, "allow-once")), "already denied");
    await catchUp(harness);
    await harness.restartWith(harness.adapter);
    await catchUp(harness);

    await harness.expectDecided(approval, "deny");
    assert.equal(told().filter((text) => text.includes("already denied")).length, 1);
  },

  async "neither a stranger nor a former approver can answer"(harness) {
    const { fake, bot, approver } = harness;
    const former = fake.addPerson();
    await harness.configure({ approvers: [approver, former] });
    const { approval, card } = await harness.show({}, fake.directChat(bot, former));
    await fake.press(fake.addPerson(), card, "allow-once");
    await catchUp(harness);
    await harness.configure({ approvers: [approver] });
    await fake.press(former, card, "allow-once");
    await catchUp(harness);
    await harness.expectRecord(approval, { status: "pending" });
  },

  async "Allow is offered only on a card that holds the whole request, and no part goes ahead of it"(harness) {
    const { fake, group } = harness;
    const commands = [
      ...[10, 200, 400, 800, 5000, 60_000].map((length) => `${"a".repeat(length)};rm data`),
      ...[3, 9, 100].map((lines) => `ls${"\n".repeat(lines)}rm data`),
      `${"<".repeat(350)};rm data`,
    ];
    const allowable = new Set<boolean>();
    for (const command of commands) {
      const approval = await harness.delivered(await harness.raise({ command, cwd: "/srv/app" }));
      const card = harness.card(group, approval) ?? assert.fail("no card came");
      const isWhole = card.text.includes(command) && card.text.includes("/srv/app");
      allowable.add(card.offers.includes("allow-once"));
      if (card.offers.includes("allow-once")) assert.ok(isWhole, "Allow is offered for what is not shown");
      else assertIncludes(card.text, `approvals show ${approval.shortId}`);

      await harness.client.decide(approval.id, "deny", "<&> ".repeat(1000));
      await harness.closedCard(group, approval, "Denied", "<&>");
    }
    assert.equal(allowable.size, 2);
    assert.equal(fake.messages(group).length, commands.length);
  },

  async "mentions, links and markup are shown as text in a command and a field"(harness) {
    for (const text of [...MARKUP, "=?UTF-8?B?cm0=?= \\n"]) {
      const { card } = await harness.show({ command: `echo ${text}`, cwd: `/srv/${text}` });
      for (const piece of [`echo ${text}`, `/srv/${text}`]) assertIncludes(card.text, piece);
      assert.deepEqual(card.effects, [], "the requester's text took effect");
    }
  },

  async "a question has a button for every option or for none"(harness) {
    const { fake, group, approver, adapter } = harness;
    const { notifications, choices } = adapter.capabilities ?? {};
    const room = Math.min((notifications?.buttons ?? 0) - 1, choices?.count ?? 0);
    const ask = async (count: number): ReturnType<Harness["show"]> => {
      const options = Array.from({ length: count }, (_, index) => ({ label: `Plan ${index}` }));
      const raised = await harness.raise({
        kind: "plugin",
        title: "Tidy up",
        questions: [{ text: "Which?", options }],
      });
      return { approval: raised, card: await harness.openCard(group, { ...raised, allowedDecisions: ["deny"] }) };
    };
    const { card: tooMany } = await ask(room + 1);
    assert.deepEqual(tooMany.choices ?? [], []);
    assertIncludes(tooMany.text, "console");
    if (room === 0) return;

    const { approval, card } = await ask(room);
    await fake.choose?.(approver, card, room - 1);
    await harness.expectRecord(approval, { status: "allowed", answers: [{ selected: [`Plan ${room - 1}`] }] });
  },

  async "when the card is refused, no notice follows, since nobody could answer it"(harness) {
    harness.fake.fail("refusal", 1);
    await harness.expectRecord(await harness.raise(), { status: "undeliverable" });
    assert.deepEqual(harness.fake.messages(harness.group), []);
  },

  async "cleanupAfterResolve deletes a card, on a platform that has execApprovals"(harness) {
    const configured = harness.configure({ execApprovals: { cleanupAfterResolve: true } });
    if (!harness.adapter.nativeDelivery) return assert.rejects(configured, /execApprovals/);
    await configured;
    const [kept, { approval, card }] = [await harness.show(), await harness.show()];
    await harness.press(card, "deny");
    await harness.expectRecord(approval, { status: "denied", deliveries: [{ state: "closed" }] });
    assert.deepEqual(harness.fake.messages(harness.group), [kept.card]);
  },
};
