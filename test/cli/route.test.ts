import { writeFileSync } from "node:fs";
import { hostname } from "node:os";
import { join } from "node:path";
import { expect, test } from "vitest";
import { runCli } from "../process.ts";
import { scratchFolder, withServer } from "../rig.ts";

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

async function routeWith(config, ...args) {
  const stateDir = scratchFolder();
  writeFileSync(join(stateDir, "config.json5"), JSON.stringify(config));
  return runCli(["route", ...args], { stateDir });
}

test("with no --agent or --host, a command has those that exec would send", async () => {
  const rules = [{ name: "here", match: { agent: ["main"], host: [hostname()] } }];
  expect((await routeWith({ rules }, "--", "ls")).stdout).toContain("Rule here");
  expect((await routeWith({ rules }, "--host", "elsewhere", "--", "ls")).stdout).not.toContain("Rule here");
});

test("with no --agent, the agent is the one that --session names", async () => {
  const rules = ["ops", "main"].map((name) => ({ name, match: { agent: [name] } }));
  const output = async (...args) => (await routeWith({ rules }, ...args)).stdout;
  expect(await output("--session", "agent:ops:x")).toContain("Rule ops");
  expect(await output("--session", "agent:ops:x", "--agent", "main")).toContain("Rule main");
  expect(await output("--session", "nightly")).toContain("Rule main");
});

test("it warns when a quorum cannot be met, and counts a person with two ids once", async () => {
  const config = {
    channels: { telegram: { botToken: "1:a", execApprovals: { approvers: [1, 2, 3], agentFilter: ["main"] } } },
    people: { lead: { ids: ["telegram:1", "token:admin", "token:ops"] }, oncall: { ids: ["telegram:2"] } },
    rules: [{ name: "two", match: {}, quorum: 2 }],
  };
  const warning = "the rule two needs 2 approvals, and only lead could give one";
  expect((await routeWith(withServer(config), "--agent", "other")).stderr).toContain(warning);
  expect((await routeWith(withServer(config))).stderr).toBe("");
});

test("it gives a command's effects, and the rule that they match", async () => {
  const rules = [
    { name: "shared", match: { effect: ["publish"] } },
    { name: "rest", match: {} },
  ];
  const output = async (command) => (await routeWith({ rules }, "--", command)).stdout;
  const push = await output("ls && git -C app push");
  expect(push).toMatch(/^Effects\n {2}publish \(git.* push\)\n {2}read \(ls\)\n/);
  expect(push).toContain("Rule shared\n");
  expect(await output("frobnicate")).toMatch(/ {2}unknown \(frobnicate\).*Rule shared/s);
  expect(await output("echo hi > notes.txt")).toMatch(/ {2}edit \(.*Rule rest\n {2}needs/s);
});

test("the effects that it prints are those that the rules saw, by the config's rows", async () => {
  const config = { tools: { exec: { programs: { shipit: "publish" } } } };
  const { effects } = JSON.parse((await routeWith(config, "--json", "--", "shipit")).stdout);
  expect(effects).toEqual([{ effect: "publish", words: "shipit" }]);
});
