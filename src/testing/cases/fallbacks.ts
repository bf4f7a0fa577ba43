import assert from "node:assert/strict";
import type { Capabilities } from "../../channel/index.ts";
import { assertIncludes } from "../chat-observer.ts";
import { Driver } from "../driver.ts";
import type { Cases, Harness } from "../harness.ts";
import type { Capability } from "../without.ts";
import { assertReadable, longCommand } from "./text.ts";

/** What applies in place of each capability. */
export const FALLBACKS: Record<Capability, Cases[string]> = {
  async choices(harness) {
    const { approval, card } = await harness.show();
    assert.deepEqual(card.choices ?? [], []);
    await harness.type(`/approve ${approval.shortId} allow-once`);
    await harness.expectDecided(approval, "allow-once");
  },

  async files(harness) {
    const command = longCommand(harness.adapter);
    assertReadable(harness, await harness.show({ command }), command);
    assert.ok(!harness.fake.messages(harness.group).some(({ file }) => file), "a file was sent");
  },

  async headline(harness) {
    const { card } = await harness.show({ command: "git push", agentId: "reviewer" });
    for (const piece of ["git push", "reviewer"]) assertIncludes(card.text, piece);
  },

  async replies(harness) {
    const { approval } = await harness.show();
    await harness.type(`/approve ${approval.shortId} deny not today`);
    await harness.closedCard(harness.group, approval, "Denied", "not today");
  },
};

/** A case that drives one capability directly. For an adapter that lacks it, the case checks its fallback. */
export function needing<Name extends Capability>(
  name: Name,
  run: (harness: Harness, driver: Driver, declared: NonNullable<Capabilities[Name]>) => Promise<void>,
): Cases[string] {
  return async (harness) => {
    const declared = harness.adapter.capabilities?.[name];
    await (declared ? run(harness, await Driver.start(harness), declared) : FALLBACKS[name](harness));
  };
}
