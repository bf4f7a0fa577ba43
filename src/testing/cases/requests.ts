import assert from "node:assert/strict";
import { assertIncludes } from "../chat-observer.ts";
import type { Cases } from "../harness.ts";
import { FALLBACKS } from "./fallbacks.ts";
import { MARKUP } from "./text.ts";

const OPTIONS = [{ label: "Keep", description: MARKUP[0] }, { label: "Drop" }];

/** The capabilities as a person meets them, from the request to its outcome. */
export const requestCases: Cases = {
  async "a question shows its options, refuses a plain allow, and closes with its answer"(harness) {
    const { fake, group, approver, adapter } = harness;
    const questions = [{ text: `Which? ${MARKUP[1]}`, options: OPTIONS }];
    const approval = await harness.delivered(await harness.raise({ kind: "plugin", title: "Tidy up", questions }));
    const card = await harness.openCard(group, { ...approval, allowedDecisions: ["deny"] });
    for (const piece of [`Which? ${MARKUP[1]}`, `Keep — ${MARKUP[0]}`, "Drop", `answer ${approval.shortId}`])
      assertIncludes(card.text, piece);
    assert.deepEqual(card.effects, [], "the question took effect");
    assertIncludes(await harness.type(`/approve ${approval.shortId} allow-once`), "is a question");

    const answers = [{ selected: ["Keep"] }];
    if (adapter.capabilities?.choices) {
      const offering = await harness.eventually(() => {
        const seen = harness.card(group, approval);
        return seen?.choices?.length ? seen : assert.fail("the card has no choices");
      });
      await fake.choose?.(approver, offering, 0);
    } else await harness.client.decide(approval.id, "allow-once", undefined, { answers });
    await harness.expectRecord(approval, { status: "allowed", answers });
    assert.deepEqual((await harness.closedCard(group, approval, "Answered", "Keep")).choices ?? [], []);
  },

  async "a long change arrives masked, as one file ahead of a card that allows it"(harness) {
    const { fake, group, adapter } = harness;
    const lines = Array.from({ length: 4000 }, (_, index) => `+\tline ${index} of a file too long for two messages`);
    const diff = [...lines, "+API_KEY=s3cret-value"].join("\n");
    if (!adapter.capabilities?.files) return FALLBACKS.files(harness);
    const changes = [{ path: "big.txt", type: "create", diff } as const];
    const approval = await harness.delivered(await harness.raise({ kind: "plugin", title: "Write", changes }));
    assert.ok(!JSON.stringify(fake.messages(group)).includes("s3cret"), "a secret reached the chat");

    // With a very small limit on files, or very large messages, this request need not be attached.
    const fitsInHalves = adapter.fits({ blocks: [{ type: "code", text: diff.slice(diff.length / 2) }], actions: [] });
    if (fitsInHalves || adapter.capabilities.files.maxBytes < 2 * diff.length) return;
    const card = await harness.openCard(group, approval);
    const [first, ...others] = fake.messages(group);
    assert.deepEqual(
      others.map(({ id }) => id),
      [card.id],
    );
    assert.ok(first?.file?.text.includes(lines.join("\n")), "the file does not hold the whole change");
    for (const piece of ["New file (+4001 −0)", "big.txt", "line 0 ", "attached"]) assertIncludes(card.text, piece);
    await harness.press(card, "allow-once");
    await harness.expectDecided(approval, "allow-once");
  },

  async "a reply of yes allows nothing, and a reply of no denies with its reason"(harness) {
    const { fake, group, approver, adapter } = harness;
    if (!adapter.capabilities?.replies) return FALLBACKS.replies(harness);
    const { approval, card } = await harness.show();
    const reply = (text: string): Promise<string> =>
      harness.replyTo(
        approver,
        group,
        () => fake.reply?.(approver, card, text) ?? assert.fail("the fake has no reply"),
      );
    assertIncludes(await reply("yes"), "allows nothing");
    await harness.expectRecord(approval, { status: "pending" });
    await reply("No, use staging");
    await harness.expectRecord(approval, { status: "denied", reason: "use staging" });
  },
};
