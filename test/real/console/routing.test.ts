import { hostname } from "node:os";
import { expect, test } from "vitest";
import { flawsOf } from "../../console/chromium.ts";
import { spawnCli } from "../../process.ts";
import { scratchFolder, TOKENS } from "../../rig.ts";
import { start } from "./rig.ts";

const appliedRules = (page) =>
  page
    .getByRole("listitem")
    .filter({ has: page.getByText(/^Applies$/) })
    .getByRole("heading")
    .allTextContents();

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

test("Routing applies the rule for all nodes, or for one, to a command on a node", async () => {
  const { rig, config, page, shown, visit } = await start();
  const rules = [
    { name: "on-the-builder", match: { host: ["build-box"] } },
    { name: "on-any-node", match: { host: ["node"] } },
  ];
  await rig.reload({ ...config, rules });
  await visit("Routing");
  await page.getByLabel("Host").fill("laptop");
  await shown("on-any-node");
  expect(await appliedRules(page)).toEqual([]);

  for (const [node, rule] of [
    ["spare-box", "on-any-node"],
    ["build-box", "on-the-builder"],
  ]) {
    await page.getByLabel("Node").fill(node);
    await expect.poll(() => appliedRules(page)).toEqual([rule]);
  }
  expect(await page.getByLabel("Host").isDisabled()).toBe(true);
});

test("Routing marks each rule that applies, and none whose name is only a part of theirs", async () => {
  const { rig, config, page, visit } = await start();
  const rules = [
    { name: "push and merge", match: { effect: ["publish"] }, approvers: ["lead"] },
    { name: "delete", match: { effect: ["destroy"] }, approvers: ["oncall"] },
    { name: "merge", match: { command: "^git merge" } },
  ];
  await rig.reload({ ...config, rules });
  await visit("Routing");
  await page.getByLabel("Command", { exact: true }).fill("git push && git reset --hard");
  await expect.poll(() => appliedRules(page)).toEqual(["push and merge", "delete"]);
});
