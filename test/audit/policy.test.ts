import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { policyAuditor } from "../../src/server/policy-auditor.ts";
import { auditPages } from "../../src/store/audit.ts";
import { runCli } from "../process.ts";
import { scratchFolder, startRig } from "../rig.ts";
import { openStore, placeOf } from "../store/opened.ts";

const changesIn = async (store) =>
  (await Array.fromAsync(auditPages(store.db, {}))).flat().map(({ detail }) => JSON.parse(detail).change);

test("a server records a policy edit made while it was stopped, and one made by hand", async () => {
  const stateDir = scratchFolder();
  const path = join(stateDir, "exec-approvals.json");
  const changes = async () => {
    const { stdout } = await runCli(["audit", "--json", "--type", "policy"], { stateDir });
    return stdout.split("\n").flatMap((line) => (line ? JSON.parse(line).detail.change : []));
  };
  await runCli(["approvals", "allowlist", "add", "ls", "--agent", "main"], { stateDir });
  await startRig({}, { stateDir });
  await expect.poll(changes).toEqual(["changed: agents.main"]);

  writeFileSync(path, JSON.stringify({ ...JSON.parse(readFileSync(path, "utf8")), defaults: { security: "full" } }));
  await expect.poll(changes).toEqual(["changed: agents.main", "changed: defaults"]);
});

test("only a change of the rules is recorded: not usage, layout, damage or a restart", async () => {
  const store = await openStore(placeOf());
  const stateDir = scratchFolder();
  const path = join(stateDir, "exec-approvals.json");
  const file = (entry) => ({ version: 1, socket: { token: "secret" }, agents: { main: { allowlist: [entry] } } });
  const changes = () => changesIn(store);
  const check = policyAuditor(store, stateDir);
  const save = (text) => {
    writeFileSync(path, text);
    return check();
  };

  await check();
  expect(await changes()).toEqual([]);

  await save(JSON.stringify(file({ pattern: "ls" })));
  await save("{ damaged");
  await save(JSON.stringify(file({ pattern: "ls", lastUsedAt: 1, lastUsedCommand: "ls -a" }), null, 2));
  await policyAuditor(store, stateDir)();
  expect(await changes()).toEqual(["changed: agents.main"]);

  rmSync(path);
  await check();
  expect(await changes()).toEqual(["changed: agents.main", "changed: agents.main"]);
});

test("an agent that is named like a usage field is recorded too", async () => {
  const store = await openStore(placeOf());
  const stateDir = scratchFolder();
  const file = { version: 1, agents: { lastUsedAt: { security: "full" } } };
  writeFileSync(join(stateDir, "exec-approvals.json"), JSON.stringify(file));
  await policyAuditor(store, stateDir)();
  expect(await changesIn(store)).toEqual(["changed: agents.lastUsedAt"]);
});
