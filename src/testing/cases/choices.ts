import assert from "node:assert/strict";
import { type Action, CHOICE_REACTIONS, type Message } from "../../channel/index.ts";
import type { Driver, Sent } from "../driver.ts";
import type { Cases, Harness } from "../harness.ts";
import type { SeenMessage } from "../platform.ts";
import { needing } from "./fallbacks.ts";
import { MARKUP } from "./text.ts";

const ACTIONS: readonly Action[] = [
  { decision: "allow-once", label: "Allow once", token: "once" },
  { decision: "allow-always", label: "Always allow", token: "always" },
  { decision: "deny", label: "Deny", token: "deny" },
];

const tokenOf = (index: number): string => `choice-${index}-`.padEnd(16, "x");

function offering(labels: readonly string[], actions: readonly Action[] = []): Message {
  const choices = labels.map((label, index) => ({ label, token: tokenOf(index) }));
  return { blocks: [{ type: "text", text: "Which one?" }], actions, choices };
}

function showing(harness: Harness, { seen }: Sent, labels: readonly string[]): Promise<SeenMessage> {
  return harness.eventually(() => {
    assert.deepEqual(seen().choices ?? [], labels);
    return seen();
  });
}

/** Checks that taking a choice reports its token, or its numbered reaction, and its message if that can be edited. */
async function assertReported(
  { fake, approver, approverId, canEdit }: Harness,
  driver: Driver,
  { ref, seen }: Sent,
  index: number,
): Promise<void> {
  const event = await driver.eventAfter(
    () => fake.choose?.(approver, seen(), index) ?? assert.fail("the fake has no choose"),
  );
  const expected =
    event.type === "reaction"
      ? { emoji: CHOICE_REACTIONS[index], messageId: ref.id }
      : { type: "button", token: tokenOf(index), ...(canEdit && { message: { id: ref.id } }) };
  assert.partialDeepStrictEqual(event, { ...expected, sender: { id: approverId } });
}

export const choiceCases: Cases = {
  "the most and longest choices fit beside every decision, and each reports itself": needing(
    "choices",
    async (harness, driver, { count, labelLength }) => {
      const labels = Array.from({ length: count }, (_, index) => `${index} `.padEnd(labelLength, "語&"));
      const sent = await driver.post(offering(labels, ACTIONS));
      await showing(harness, sent, labels);
      await harness.eventually(() => assert.equal(sent.seen().offers.length, ACTIONS.length));
      for (const index of new Set([0, count >> 1, count - 1])) await assertReported(harness, driver, sent, index);
    },
  ),

  "choices work on a message with no decisions, and an edit changes or removes them": needing(
    "choices",
    async (harness, driver, { count }) => {
      const sent = await driver.post(offering(["Deny all"]));
      assert.deepEqual((await showing(harness, sent, ["Deny all"])).offers, []);
      if (!harness.canEdit) return assertReported(harness, driver, sent, 0);

      for (const labels of [["Red", "Green", "Blue"].slice(0, count), ["Blue"]]) {
        await driver.connection.update(sent.ref, offering(labels));
        await showing(harness, sent, labels);
        await assertReported(harness, driver, sent, labels.length - 1);
      }
      await driver.connection.update(sent.ref, offering([]));
      await showing(harness, sent, []);
    },
  ),

  "markup, mentions and links in a choice's label are shown as text": needing(
    "choices",
    async (harness, driver, { count, labelLength }) => {
      for (const text of MARKUP) {
        const pieces = text.match(new RegExp(`.{1,${labelLength}}`, "g")) ?? [];
        const labels = pieces.slice(0, count).map((piece) => piece.trim());
        const { effects } = await showing(harness, await driver.post(offering(labels)), labels);
        assert.deepEqual(effects, [], "a label took effect");
      }
    },
  ),
};
