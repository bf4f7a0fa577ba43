import assert from "node:assert/strict";
import type { ApprovalRecord } from "../../model/api.ts";
import { assertIncludes } from "../chat-observer.ts";
import type { Cases, Harness } from "../harness.ts";
import type { FakeFault } from "../platform.ts";

/** A fake's 429 asks for a wait of one second. This is slightly less, because a timer may fire early. */
const RETRY_AFTER_MS = 950;

/** Ends the request through the API, so that the injected fault hits the card's edit and not a chat reply. */
async function closeDespite(
  harness: Harness,
  approval: ApprovalRecord,
  fault: FakeFault,
  times: number,
): Promise<void> {
  harness.fake.fail(fault, times);
  await harness.client.decide(approval.id, "deny");
  await harness.closedCard(harness.group, approval, "Denied");
  await harness.expectRecord(approval, { deliveries: [{ state: "closed", error: null }] });
}

async function assertWaits<T>(act: () => Promise<T>): Promise<T> {
  const start = performance.now();
  const result = await act();
  assert.ok(performance.now() - start >= RETRY_AFTER_MS, "the call was repeated before Retry-After had passed");
  return result;
}

async function assertUndeliverable(harness: Harness, approval: ApprovalRecord): Promise<void> {
  await harness.expectRecord(approval, { status: "undeliverable", decision: null });
  const { reason, deliveries } = await harness.client.get(approval.id);
  const { cause = "", mend = "" } = deliveries[0]?.error ?? {};
  assert.ok(cause && mend, "the failure lacks a cause or a fix");
  assertIncludes(reason ?? "", cause);
  assertIncludes(harness.logged.join("\n"), mend);
}

export const faultCases: Cases = {
  async "a 429 is waited out, on a post and on an edit"(harness) {
    harness.fake.fail("rate-limit", 1);
    const { approval } = await assertWaits(() => harness.show());
    await assertWaits(() => closeDespite(harness, approval, "rate-limit", 1));
    assert.equal(harness.messages(harness.group).length, 1);
  },

  async "a 5xx is reported and tried again, on a post and on an edit"(harness) {
    harness.fake.fail("server-error", 2);
    const { approval } = await harness.show();
    await closeDespite(harness, approval, "server-error", 1);

    const delays = (await harness.audit(approval)).filter(({ type }) => type === "delivery-delayed");
    assert.equal(delays.length, 2, "a failure was hidden: are the SDK's own retries off?");
    assert.equal(harness.messages(harness.group).length, 1);
  },

  async "a lost reply to a post leaves at most one extra card, which works and is closed"(harness) {
    const { fake, group } = harness;
    fake.fail("lost-reply", 1);
    const { approval } = await harness.show();
    const cards = fake.messages(group);
    assert.ok(cards.length <= (fake.idempotent ? 1 : 2), `${cards.length} cards were posted`);

    await harness.press(cards[0] ?? assert.fail(), "allow-once");
    await harness.expectDecided(approval, "allow-once");
    await harness.eventually(() =>
      assert.deepEqual(
        harness.messages(group).flatMap(({ offers }) => offers),
        [],
      ),
    );
  },

  async "an edit whose reply was lost succeeds when it is repeated"(harness) {
    await closeDespite(harness, (await harness.show()).approval, "lost-reply", 1);
    assert.equal(harness.messages(harness.group).length, 1);
  },

  async "a lasting refusal makes the request undeliverable, with its cause and mend"(harness) {
    harness.fake.fail("refusal", Number.POSITIVE_INFINITY);
    await assertUndeliverable(harness, await harness.raise());

    harness.fake.fail("refusal", 0);
    await harness.show();
  },

  async "when the card is refused, the origin chat gets a notice whose command works"(harness) {
    harness.fake.fail("refusal", 1);
    const approval = await harness.delivered(await harness.raise());
    await harness.closedCard(harness.group, approval, "Approval needed", `approve ${approval.shortId} allow-once`);

    await harness.type(`/approve ${approval.shortId} allow-once`);
    await harness.expectDecided(approval, "allow-once");
  },

  async "wrong credentials give a cause and a mend, while another account serves"(harness) {
    const { fake, bot, otherBot, group } = harness;
    await harness.configure({ accounts: { default: bot, ops: otherBot } });
    fake.revoke(otherBot);
    const origin = harness.origin(group, "ops");
    await assertUndeliverable(harness, await harness.raise({ origin }));

    await harness.stop();
    await harness.start();
    await assertUndeliverable(harness, await harness.raise({ origin }));
    await harness.show();
  },

  async "after a dropped connection, answers and cards get through again"(harness) {
    const { approval, card } = await harness.show();
    harness.fake.dropConnections();
    await harness.press(card, "allow-once");
    await harness.expectDecided(approval, "allow-once");
    await harness.closedCard(harness.group, approval, "Allowed once");
    await harness.connected();
    await harness.show();
  },
};
