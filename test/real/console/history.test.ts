import { expect, test } from "vitest";
import { start } from "./rig.ts";

test("the history is searched and filtered", async () => {
  const { rig, page, shown, visit } = await start();
  for (const command of ["npm install", "npm publish", "make deploy"]) {
    const { id } = await rig.raise({ command });
    await rig.ops.decide(id, command === "npm publish" ? "deny" : "allow-once");
  }
  const rows = () => page.locator(".summary").allTextContents();
  await visit("History");
  await page.getByLabel("Search").fill("NPM ");
  await expect.poll(rows).toEqual(["npm publish", "npm install"]);
  await page.getByLabel("Status").selectOption("Denied");
  await expect.poll(rows).toEqual(["npm publish"]);
  await page.getByLabel("Kind").selectOption("Plugin");
  await shown("No request matches");
});
