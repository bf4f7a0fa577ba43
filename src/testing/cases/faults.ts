import assert from "node:assert/strict";
import type { ApprovalRecord } from "../../model/api.ts";
import type { FakeFault } from "../platform.ts";
import { assertHolds } from "../reader.ts";
import type { Cases, Stage } from "../stage.ts";

/** The second that a fake's 429 asks for, less what a timer may fire early. */
const RETRY_AFTER_MS = 950;

/** Closes the card through the API, so that the fault strikes its edit and not a reply. */
async function closeDespite(stage: Stage, approval: ApprovalRecord, fault: FakeFault, times: number): Promise<void> {
  stage.fake.fail(fault, times);
  await stage.client.decide(approval.id, "deny");
  await stage.closedCard(stage.group, approval, "Denied");
  await stage.expectRecord(approval, { deliveries: [{ state: "closed", error: null }] });
}

async function assertWaits<T>(act: () => Promise<T>): Promise<T> {
  const start = performance.now();
  const result = await act();
  assert.ok(performance.now() - start >= RETRY_AFTER_MS, "the call was repeated before Retry-After had passed");
  return result;
}

async function assertUndeliverable(stage: Stage, approval: ApprovalRecord): Promise<void> {
  await stage.expectRecord(approval, { status: "undeliverable", decision: null });
  const { reason, deliveries } = await stage.client.get(approval.id);
  const { cause = "", mend = "" } = deliveries[0]?.error ?? {};
  assert.ok(cause && mend, "the failure lacks a cause or a mend");
  assertHolds(reason ?? "", cause);
  assertHolds(stage.logged.join("\n"), mend);
}

export const faultCases: Cases = {
  async "a 429 is waited out, on a post and on an edit"(stage) {
    stage.fake.fail("rate-limit", 1);
    const { approval } = await assertWaits(() => stage.show());
    await assertWaits(() => closeDespite(stage, approval, "rate-limit", 1));
    assert.equal(stage.fake.messages(stage.group).length, 1);
  },

  async "a 5xx is reported and tried again, on a post and on an edit"(stage) {
    stage.fake.fail("server-error", 2);
    const { approval } = await stage.show();
    await closeDespite(stage, approval, "server-error", 1);

    const delays = (await stage.audit(approval)).filter(({ type }) => type === "delivery-delayed");
    assert.equal(delays.length, 2, "a failure was hidden: are the SDK's own retries off?");
    assert.equal(stage.fake.messages(stage.group).length, 1);
  },

  async "a lost reply to a post leaves at most one extra card, which works and is closed"(stage) {
    const { fake, group } = stage;
    fake.fail("lost-reply", 1);
    const { approval } = await stage.show();
    const cards = fake.messages(group);
    assert.ok(cards.length <= (fake.idempotent ? 1 : 2), `${cards.length} cards were posted`);

    await stage.press(cards[0] ?? assert.fail(), "allow-once");
    await stage.expectDecided(approval, "allow-once");
    await stage.eventually(() =>
      assert.deepEqual(
        fake.messages(group).flatMap(({ offers }) => offers),
        [],
      ),
    );
  },

  async "an edit whose reply was lost succeeds when it is repeated"(stage) {
    await closeDespite(stage, (await stage.show()).approval, "lost-reply", 1);
    assert.equal(stage.fake.messages(stage.group).length, 1);
  },

  async "a lasting refusal makes the request undeliverable, with its cause and mend"(stage) {
    stage.fake.fail("refusal", Number.POSITIVE_INFINITY);
    await assertUndeliverable(stage, await stage.raise());

    stage.fake.fail("refusal", 0);
    await stage.show();
  },

  async "when the card is refused, the origin chat gets a notice whose command works"(stage) {
    stage.fake.fail("refusal", 1);
    const approval = await stage.delivered(await stage.raise());
    await stage.closedCard(stage.group, approval, "Approval needed", `approve ${approval.shortId} allow-once`);

    await stage.type(`/approve ${approval.shortId} allow-once`);
    await stage.expectDecided(approval, "allow-once");
  },

  async "wrong credentials give a cause and a mend, while another account serves"(stage) {
    const { fake, bot, otherBot, group } = stage;
    await stage.configure({ accounts: { default: bot, ops: otherBot } });
    fake.revoke(otherBot);
    const origin = stage.origin(group, "ops");
    await assertUndeliverable(stage, await stage.raise({ origin }));

    await stage.stop();
    await stage.start();
    await assertUndeliverable(stage, await stage.raise({ origin }));
    await stage.show();
  },

  async "after a dropped connection, answers and cards get through again"(stage) {
    const { approval, card } = await stage.show();
    stage.fake.dropConnections();
    await stage.press(card, "allow-once");
    await stage.expectDecided(approval, "allow-once");
    await stage.closedCard(stage.group, approval, "Allowed once");
    await stage.connected();
    await stage.show();
  },
};
