import { hostname } from "node:os";
import { expect, test } from "vitest";
import { flawsOf } from "../../console/chromium.ts";
import { spawnCli } from "../../process.ts";
import { scratchFolder, TOKENS } from "../../rig.ts";
import { start } from "./rig.ts";

test("with Agent and Host blank, Routing gives the rule and the destinations that a real exec gets", async () => {
  const { rig, config, page, lead, channels, shown, visit } = await start();
  const rules = [{ name: "this-machine", match: { agent: ["main"], host: [hostname()] } }];
  await rig.reload({ ...config, channels: channels([lead], { agentFilter: ["main"] }), rules });
  const env = { COUNTERSIGN_URL: rig.url, COUNTERSIGN_TOKEN: TOKENS.agent };
  spawnCli(["exec", "--ask", "always", "--", "true"], { stateDir: scratchFolder(), env });
  await expect
    .poll(async () => (await rig.ops.list()).items)
    .toMatchObject([{ rule: { name: "this-machine" }, deliveries: [{ to: lead.id }] }]);

  await visit("Routing");
  await shown(/^Applies$/);
  await shown(`telegram/default ${lead.id}`);
  expect(await page.getByLabel("Host").getAttribute("placeholder")).toBe(hostname());
  expect(await page.getByLabel("Agent").getAttribute("placeholder")).toBe("main");
});

test("with Agent blank, Routing takes the agent that Session names", async () => {
  const { rig, config, page, shown, visit } = await start();
  await rig.reload({ ...config, rules: [{ name: "for-ops", match: { agent: ["ops"] } }] });
  await visit("Routing");
  await page.getByLabel("Session").fill("agent:ops:x");
  await shown(/^Applies$/);
  expect(await page.getByLabel("Agent").getAttribute("placeholder")).toBe("ops");
});

test("Routing warns, and shows nobody in green, where the quorum cannot be met", async () => {
  const { rig, config, page, lead, oncall, channels, shown, visit } = await start();
  await rig.reload({ ...config, channels: channels([lead, oncall], { agentFilter: ["main"] }) });
  const warning = page.getByText("the rule production needs 2 approvals, and only lead could give one");
  await visit("Routing");
  await page.getByLabel("Command", { exact: true }).fill("kubectl delete ns prod");
  await shown(/^Applies$/);
  expect(await warning.count()).toBe(0);

  await page.getByLabel("Agent").fill("builder");
  await warning.waitFor();
  expect(await page.locator(".badge.good", { hasText: "May answer" }).count()).toBe(0);
  expect(await flawsOf(page)).toEqual([]);
});
