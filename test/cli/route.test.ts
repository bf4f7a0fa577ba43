import { join } from "node:path";
import { expect, test } from "vitest";
import { runCli } from "../process.ts";
import { scratchFolder } from "../rig.ts";

const EXAMPLE = join(import.meta.dirname, "../../config.example.json5");
const route = (...args) => runCli(["route", "--config", EXAMPLE, ...args], { stateDir: scratchFolder() });

test("with no server and no secrets, route gives the destinations, the rule and the approvers, each with its key", async () => {
  const { code, stdout } = await route("--agent", "main", "--", "kubectl", "delete", "ns", "prod");
  expect(code).toBe(0);
  expect(stdout).toContain("telegram/ops-bot -1001234567890 thread 77  (approvals.exec.targets)");
  expect(stdout).toMatch(/Rule production\n {2}needs 2 of lead, oncall/);
  expect(stdout).toMatch(/telegram:42 \(lead\) may answer .*execApprovals\.approvers/);
});

test("it names the filter that left a destination out", async () => {
  const { destinations, excluded } = JSON.parse((await route("--agent", "other", "--json")).stdout);
  expect(destinations.map(({ account }) => account)).not.toContain("telegram/ops-bot");
  expect(excluded).toContainEqual(expect.objectContaining({ key: "approvals.exec.agentFilter" }));
});
