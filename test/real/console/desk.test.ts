import { expect, test } from "vitest";
import { flawsOf } from "../../console/chromium.ts";
import { start } from "./rig.ts";

test("the console shows a delay, an answer at the desk, and a command that ran despite a deny", async () => {
  const { rig, config, page, button, shown, visit } = await start();
  await rig.reload({ ...config, channels: { telegram: { ...config.channels.telegram, delay: "5m" } } });
  const denied = await rig.raise();
  await shown("2 cards delayed");
  await button("Deny").click();
  await shown("Denied by admin");
  await rig.agent.reportRun(denied.id, { state: "finished", exitCode: 0, allowedIn: "terminal" });
  await shown("Ran despite a deny");

  await rig.agent.reportDeskAnswer((await rig.raise({ command: "make test" })).id, { place: "editor", allowed: false });
  await visit("History");
  await shown("Answered in the editor: no");
  await page.getByRole("link", { name: /Ran anyway/ }).click();
  await shown("Ran despite a deny: finished with exit code 0");
  expect(await flawsOf(page)).toEqual([]);

  await visit("Routing");
  await shown("Delayed 5m");
  await shown("channels.telegram.delay");
  expect(await flawsOf(page)).toEqual([]);
});
