import { expect, test } from "vitest";
import { DESKTOP, flawsOf, PHONE } from "../../console/chromium.ts";
import { start } from "./rig.ts";

test.each([
  ["a desktop, in light", { viewport: DESKTOP, colorScheme: "light" }],
  ["a phone, in dark", { viewport: PHONE, colorScheme: "dark" }],
])("axe finds nothing on any page on %s, and none scrolls sideways", async (_, options) => {
  const { rig, page, fake, bot, oncall, dm, shown, visit } = await start(options);
  const check = async (text) => {
    await shown(text);
    expect(await flawsOf(page), text).toEqual([]);
  };
  await check("Nothing is waiting");

  fake.refuse(bot, dm(oncall), "Forbidden: bot was blocked by the user");
  await rig.raise({ title: "Send the newsletter", detail: "a\u200Bb", warnings: ["This cannot be undone."] });
  const record = await rig.raise({ command: "kubectl delete ns prod", cwd: `/srv/${"x".repeat(200)}` });
  await rig.delivered(record);
  await check("0 of 2 approvals");
  await page.getByRole("link", { name: record.shortId }).click();
  await check("The card failed");
  await visit("History");
  await check("Send the newsletter");
  await visit("Grants");
  await check("No grant is in force");
  const { id } = await rig.raise({ command: "frobnicate all", sessionKey: "s1", cwd: `/srv/${"x".repeat(200)}` });
  await rig.ops.decide(id, "allow-once", undefined, { grant: "project" });
  await page.getByRole("button", { name: "Revoke all…" }).click();
  await check("This ends every grant");
  await page.getByRole("button", { name: "Revoke them" }).click();
  await check("No longer in force");
  await visit("Channels");
  await check("Last error");
  await visit("Routing");
  await page.getByLabel("Command", { exact: true }).fill("kubectl get ns prod");
  await check(/^Applies$/);
  await visit("Policy");
  await check("In force");
  await page.getByRole("button", { name: "main", exact: true }).click();
  await check("Deny list");
});
