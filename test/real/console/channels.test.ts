import { test } from "vitest";
import { start } from "./rig.ts";

test("a test card is sent, and its answer comes back to the page", async () => {
  const { rig, lead, dm, card, press, button, shown, visit } = await start();
  await visit("Channels");
  await button("Send a test card").click();
  await shown("Waiting for an answer");
  await press(lead, await card(dm(lead), (await rig.ops.list()).items[0]), "allow-once");
  await shown(`Allowed once by ${lead.name}`);
});
