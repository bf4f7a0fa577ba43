import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, onTestFinished, test, vi } from "vitest";
import { buildConsole, flawsOf, launchChromium, openPage, PHONE } from "../console/chromium.ts";
import { newLink } from "../console/visitor.ts";
import { runCli } from "../process.ts";
import { scratchFolder, startRig, TOKENS } from "../rig.ts";
import { startAgentGateway } from "./agent-gateway.ts";
import { startPostgres } from "./postgres.ts";

const UNAME = "/usr/bin/uname";
const CAUTIOUS = { version: 1, defaults: { security: "allowlist", ask: "on-miss", askFallback: "deny" } };

let [gateway, node, browser] = [null, null, null];
beforeAll(async () => {
  // As root, OpenClaw offers no Always.
  vi.stubEnv("OPENCLAW_UNPRIVILEGED", "1");
  buildConsole();
  [gateway, browser] = await Promise.all([startAgentGateway({ cron: { enabled: true } }), launchChromium()]);
  node = await gateway.startNode("build-box");
});
afterAll(async () => {
  vi.unstubAllEnvs();
  await Promise.all([browser?.close(), gateway?.stop()]);
});

const onGateway = async () => (await gateway.call("exec.approvals.get")).file;
const onNode = async () => (await gateway.call("exec.approvals.node.get", { nodeId: node.id })).file;

async function start(config = {}) {
  await gateway.call("exec.approvals.set", {
    baseHash: (await gateway.call("exec.approvals.get")).hash,
    file: CAUTIOUS,
  });
  const { hash: baseHash } = await gateway.call("exec.approvals.node.get", { nodeId: node.id });
  await gateway.call("exec.approvals.node.set", { nodeId: node.id, baseHash, file: CAUTIOUS });

  const full = { sources: { openclaw: { main: gateway.config } }, people: { lead: { ids: ["token:ops"] } }, ...config };
  const rig = await startRig(full);
  const pending = async () => (await rig.ops.list({ status: "pending" })).items;
  // The gateway outlives each test, and would hand what is left to the next.
  onTestFinished(async () => {
    for (const { id } of await pending()) await rig.ops.decide(id, "deny");
    await expect.poll(pending).toEqual([]);
  });
  const stateDir = scratchFolder();
  const run = (args, { input = undefined, server = rig } = {}) =>
    runCli(args, { stateDir, input, env: { COUNTERSIGN_URL: server.url, COUNTERSIGN_TOKEN: TOKENS.admin } });

  async function answer(decision) {
    const record = await vi.waitUntil(async () => (await pending())[0], { timeout: 120_000, interval: 200 });
    await rig.ops.decide(record.id, decision);
    await expect.poll(pending).toEqual([]);
    return record;
  }
  return {
    rig,
    config: full,
    run,
    answer,
    async cli(args, options) {
      const { code, stdout, stderr } = await run(["approvals", ...args], options);
      expect(code, stderr).toBe(0);
      return stdout;
    },
    /** A turn whose command must ask. */
    async asks(command, decision, options) {
      const turn = await gateway.exec(command, options);
      const record = await answer(decision);
      await turn.results();
      return record;
    },
    /** A turn whose command must not ask. It gives what the agent heard. */
    async runs(command, options) {
      const before = (await rig.ops.list()).items.length;
      const turn = await gateway.exec(command, options);
      const hasAsked = async () => (await rig.ops.list()).items.length > before;
      await vi.waitUntil(async () => turn.script.finished || (await hasAsked()), { timeout: 120_000, interval: 200 });
      expect(await hasAsked(), `${command} asked`).toBe(false);
      return (await turn.results()).join("\n");
    },
    audited: (server = rig) =>
      server.logged.filter((line) => /^policy by token:admin(?!.*: (sending|not saved): )/.test(line)),
    async openPolicy(host, options) {
      const page = await openPage(browser, await newLink(rig), options);
      page.setDefaultTimeout(90_000);
      await page.getByRole("navigation").getByRole("link", { name: "Policy" }).click();
      await page.getByLabel("Host").selectOption({ label: host });
      return { page, button: (name) => page.getByRole("button", { name, exact: true }) };
    },
  };
}

test("an entry added to a node in the console lets the next turn run unasked, and its removal makes it ask", async () => {
  const { asks, runs, openPolicy, audited } = await start();
  const there = { node: "build-box" };
  await asks(`${UNAME} -s`, "deny", there);

  const { page, button } = await openPolicy("Node build-box of main");
  await expect.poll(() => page.getByText("the gateway's skills need").textContent()).toMatch(/curl.*git.*python3/s);
  await button("Every agent").click();
  expect(await page.getByRole("heading", { level: 2 }).allTextContents()).toEqual(["Allowlist", "Overrides", "Always"]);
  await page.getByLabel("Program", { exact: true }).fill("uname -s");
  await button("Add the entry").click();
  await page.getByText("Give the program uname with the argument pattern ^-s$").waitFor();
  await page.getByLabel("Program", { exact: true }).fill(UNAME);
  await button("Add the entry").click();
  await page.getByText("1 unsaved change").waitFor();

  // A draft belongs to its host.
  await page.getByLabel("Host").selectOption({ label: "This host" });
  await page.getByText("No unsaved changes").waitFor({ state: "attached" });
  await page.getByLabel("Host").selectOption({ label: "Node build-box of main, unsaved" });
  await button("Save").click();
  await page.getByText("The policy is saved.").waitFor();
  expect(await flawsOf(page)).toEqual([]);
  expect(await runs(`${UNAME} -s`, there)).toContain("Linux");
  await page.getByText("only if the agent calls the program by its whole path").waitFor();
  await asks("uname -s", "deny", there);
  expect((await onGateway()).agents).toEqual({});

  // The run has changed the node's hash since the page read it.
  await button("Every agent").click();
  await button(`Remove ${UNAME}`).click();
  await button("Save").click();
  await page.getByText("The policy is saved.").waitFor();
  await asks(`${UNAME} -s`, "deny", there);
  expect(audited()).toEqual([
    expect.stringContaining("node build-box of gateway main: agents.*: added /usr/bin/uname"),
    expect.stringContaining("node build-box of gateway main: agents.*: removed /usr/bin/uname"),
  ]);
}, 400_000);

test("an Always on the gateway is shown with its command and person, and asks again once revoked", async () => {
  const { asks, runs, openPolicy, audited } = await start();
  const command = "uname -m && id -u";
  await asks(command, "allow-always");
  expect(JSON.stringify(await onGateway())).not.toContain(command);
  await runs(command);

  const { page, button } = await openPolicy("Gateway main", { viewport: PHONE });
  const rows = page.getByRole("region", { name: "Always" }).getByRole("listitem");
  await expect.poll(() => rows.allTextContents()).toEqual([expect.stringMatching(/uname -m && id -u.*Given by lead/)]);
  expect(await flawsOf(page)).toEqual([]);
  await button(`Revoke ${command}`).click();
  await button(`Revoked ${command}`).waitFor();
  expect((await onGateway()).agents.main.allowlist ?? []).toEqual([]);
  expect(audited()).toEqual([expect.stringMatching(/gateway main: agents.main: revoked the Always, given by lead/)]);
  await asks(command, "deny");
}, 400_000);

test("an Always on a node is listed and revoked from the CLI", async () => {
  const { asks, runs, cli } = await start();
  const { shortId } = await asks("uname -r", "allow-always", { node: "build-box" });
  await runs("uname -r", { node: "build-box" });
  const { always } = JSON.parse(await cli(["always", "list", "--node", "build-box", "--json"]));
  expect(always).toMatchObject([
    { id: shortId, subject: expect.stringContaining("uname -r"), approval: { names: ["lead"] } },
  ]);
  expect(await cli(["always", "revoke", shortId, "--node", node.id])).toContain(
    "Changed node build-box of gateway main",
  );
  expect((await onNode()).agents.main.allowlist ?? []).toEqual([]);
  await asks("uname -r", "deny", { node: "build-box" });
}, 400_000);

test("the warning and the refusal about skills are true, and so is the advice for a name on a node", async () => {
  const { asks, runs, run, cli } = await start();
  const file = { version: 1, defaults: { ...CAUTIOUS.defaults, autoAllowSkills: true } };
  const set = (...host) => run(["approvals", "set", "--stdin", ...host], { input: JSON.stringify(file) });
  expect((await set("--node", "build-box")).stderr).toContain("still asks about the skills' programs");
  await asks("git --version", "deny", { node: "build-box" });

  expect((await set("--gateway")).stderr).toContain("Only a node applies autoAllowSkills");
  await gateway.call("exec.approvals.set", { baseHash: (await gateway.call("exec.approvals.get")).hash, file });
  await asks("git --version", "deny");

  await cli(["allowlist", "add", "**/uname", "--node", "build-box"]);
  expect(await runs(`${UNAME} -s`, { node: "build-box" })).toContain("Linux");
}, 400_000);

test("a cron job's grant is shown with its job and person, and the job asks again once it is revoked", async () => {
  const { answer, cli } = await start();
  const script = gateway.model.script({ name: "exec", input: { command: "uname -o" } });
  const job = await gateway.call("cron.add", {
    name: "nightly",
    schedule: { kind: "every", everyMs: 86_400_000 },
    sessionTarget: "isolated",
    wakeMode: "now",
    payload: { kind: "agentTurn", message: script.prompt },
    delivery: { mode: "none" },
  });
  onTestFinished(() => gateway.call("cron.remove", { id: job.id }));
  await gateway.call("cron.run", { id: job.id, mode: "force" });
  await answer("allow-always");
  await expect
    .poll(async () => (await gateway.call("cron.runs", { id: job.id })).entries, { timeout: 120_000 })
    .toHaveLength(1);

  const listed = await cli(["always", "--gateway"]);
  expect(listed).toMatch(/ {2}uname -o\n +agent main, cron job nightly, .*given by lead/);
  const [{ grantId }] = (await gateway.call("exec.approval.grants.list")).grants;
  expect(listed).toContain(grantId);
  expect(await cli(["always", "revoke", "--gateway", grantId])).toContain("revoked the Always of the cron job nightly");
  await gateway.call("cron.run", { id: job.id, mode: "force" });
  expect((await answer("deny")).request.command).toBe("uname -o");
}, 400_000);

test("get shows what is requested, set and applied, and what it prints can be edited and set", async () => {
  const { cli, run } = await start();
  const printed = JSON.parse(await cli(["get", "--gateway", "--json"]));
  const mcpTools = [{ server: "docs", tool: "publish", source: "allow-always", addedAt: 1 }];
  const file = { version: 1, defaults: { security: "full", ask: "always" }, agents: { main: { mcpTools } } };
  const input = JSON.stringify({ ...printed, file });
  expect(await run(["approvals", "set", "--stdin", "--gateway", "main"], { input })).toMatchObject({
    stdout: expect.stringMatching(/^Changed gateway main\n {2}defaults: set security to full\n/),
    stderr: expect.stringContaining("has no effect while security is allowlist (gateway's config: tools.exec.mode)"),
  });
  expect((await run(["approvals", "set", "--stdin", "--gateway"], { input })).stderr).toContain("have changed since");

  await cli(["allowlist", "add", "--gateway", "rg", "--agent", "main"]);
  expect((await onGateway()).agents.main).toMatchObject({ mcpTools, allowlist: [{ pattern: "rg" }] });
  const shown = await cli(["get", "--gateway"]);
  expect(shown).toMatch(/security +allowlist +full +allowlist +gateway's config: tools.exec.mode/);
  expect(shown).toMatch(/ask +on-miss +always +always +host: defaults.ask/);
  expect(shown).toContain("the tool docs/publish");

  const unknown = await run(["approvals", "set", "--stdin", "--node", "build-box"], { input: "{ version: 1, x: 1 }" });
  expect(unknown).toMatchObject({ code: 2, stderr: expect.stringMatching(/build-box.* refused the change: .*'x'/) });
}, 400_000);

test("a local preset says that it leaves the gateway alone, and does", async () => {
  const { config } = await start();
  const stateDir = scratchFolder();
  writeFileSync(join(stateDir, "config.json5"), JSON.stringify(config));
  expect(await runCli(["exec-policy", "preset", "deny-all"], { stateDir })).toMatchObject({
    stdout: expect.stringMatching(/^Applied the preset deny-all on this machine \(/),
    stderr: expect.stringContaining("does not govern gateway main"),
  });
  expect((await onGateway()).defaults).toEqual(CAUTIOUS.defaults);
});

test("the replica that does not hold the connection edits too, and edits at once on both lose nothing", async () => {
  const postgres = await startPostgres();
  onTestFinished(() => postgres.close());
  const { rig: holder, config, cli, audited, asks } = await start({ store: { url: await postgres.createDatabase() } });
  const standby = await startRig(config);
  expect([holder, standby].map(({ logged }) => logged.some((line) => /\bconnected$/.test(line)))).toEqual([
    true,
    false,
  ]);

  await cli(["allowlist", "add", "/bin/rg", "--node", "build-box"], { server: standby });
  const add = (server, pattern) =>
    server.call("POST", "/v1/hosts/policy/edits?node=build-box", {
      body: { edits: [{ agent: "*", add: [{ pattern }] }] },
    });
  const replies = await Promise.all(["/a", "/b", "/c"].flatMap((name) => [add(holder, name), add(standby, name)]));
  expect(replies.map(({ status }) => status)).toEqual(Array(6).fill(200));
  expect((await onNode()).agents["*"].allowlist.map(({ pattern }) => pattern).sort()).toEqual([
    "/a",
    "/b",
    "/bin/rg",
    "/c",
  ]);
  expect([...audited(holder), ...audited(standby)]).toHaveLength(4);

  // The holder's own connection has outlived those of the edits.
  await asks("uname -n", "deny");
}, 400_000);

// This one is last, since it stops the node.
test("a node that is offline says so", async () => {
  const { run, openPolicy } = await start();
  await node.stop();
  await expect.poll(async () => (await gateway.call("node.list")).nodes[0].connected).toBe(false);
  const offline = "The node build-box of gateway main is offline";
  expect(await run(["approvals", "get", "--node", "build-box"])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining(offline),
  });
  const { page } = await openPolicy("Node build-box of main (offline)");
  await page.getByText(offline).waitFor();
});
