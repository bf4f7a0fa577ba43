import { expect, test } from "vitest";
import { start } from "./rig.ts";

/** Lets the buttons settle, and then stops the page's clock, so that they cannot settle again. */
async function freeze(page) {
  for (const each of await page.getByRole("button", { name: "Allow once" }).all()) await each.click({ trial: true });
  await page.clock.pauseAt(Date.now() + 10_000);
}

test.each([
  ["the next one, which slides up", 0],
  ["the one before, as the page gets shorter", 2],
])("a press meant for a request that has just ended does not allow %s", async (_, place) => {
  const { rig, page, button, shown } = await start({ viewport: { width: 1280, height: 500 } });
  await page.clock.install();
  const records = [await rig.raise(), await rig.raise({ command: "rm -rf build" }), await rig.raise()];
  await shown("3 requests are waiting");
  await freeze(page);
  await page.evaluate("scrollTo(0, document.documentElement.scrollHeight)");

  await rig.agent.withdraw(records[place].id);
  await shown("Just ended");
  const neighbour = page.getByRole("article").filter({ hasText: "rm -rf build" });
  await neighbour.locator(button("Allow once")).click({ force: true });
  await page.clock.resume();
  await neighbour.locator(button("Deny")).click();
  await expect.poll(() => rig.status(records[1])).toBe("denied");
});

test("a second press after a vote does not land on Deny, which has taken the button's place", async () => {
  const { rig, page, oncall, dm, card, press, button, shown } = await start();
  await page.clock.install();
  const record = await rig.raise({ command: "kubectl delete ns prod" });
  await shown("0 of 2 approvals");
  await freeze(page);

  await button("Allow once").click();
  await shown("Your answer is counted: 1 of 2");
  await button("Deny").click({ force: true });
  await press(oncall, await card(dm(oncall), record), "allow-once");
  expect(await rig.status(record)).toBe("allowed");
});
