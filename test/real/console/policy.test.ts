import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { flawsOf } from "../../console/chromium.ts";
import { start } from "./rig.ts";

test("an allowlist is edited, and an edit that meets another's change is laid over it", async () => {
  const { rig, page, button, shown, visit } = await start();
  const path = join(rig.stateDir, "exec-approvals.json");
  const write = (...allowlist) => writeFileSync(path, JSON.stringify({ version: 1, agents: { main: { allowlist } } }));
  const stored = () => JSON.parse(readFileSync(path, "utf8")).agents.main.allowlist;
  write({ pattern: "rg", lastUsedAt: Date.now() - 7_500_000, lastUsedCommand: "rg TODO" });
  await visit("Policy");
  await button("main").click();
  await shown("Last used 2h ago: rg TODO");
  await button("Remove rg").click();
  await page.getByLabel("Program").fill("git");
  await page.getByLabel("Argument pattern").fill("^status$");
  await button("Add the entry").click();

  write({ pattern: "rg" }, { pattern: "jq" });
  await button("Save").click();
  await shown("Nothing was saved");
  expect(stored()).toEqual([{ pattern: "rg" }, { pattern: "jq" }]);
  expect(await flawsOf(page)).toEqual([]);

  await button("Save").click();
  await shown("The policy is saved");
  expect(stored()).toMatchObject([{ pattern: "jq" }, { pattern: "git", argPattern: "^status$" }]);
});
