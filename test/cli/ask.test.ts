import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { runCli, spawnCli } from "../process.ts";
import { scratchFolder, startRig, TOKENS } from "../rig.ts";
import { telegramScene } from "../scene.ts";

async function start() {
  const scene = await telegramScene();
  const rig = await startRig({ channels: scene.channels() });
  const as = (token) => ({ stateDir: rig.stateDir, env: { COUNTERSIGN_TOKEN: token } });
  return {
    ...scene,
    rig,
    ask: (...args) => spawnCli(["ask", ...args], as(TOKENS.agent)),
    approvals: (...args) => runCli(["approvals", ...args], as(TOKENS.ops)),
    async idOf(run) {
      await expect.poll(() => run.stderr).toContain("posted");
      return run.stderr.slice(0, 8);
    },
  };
}

test("ask shows where the card went and the time left, and a deny exits 1 with its reason", async () => {
  const { lead, ask, approvals, idOf } = await start();
  const run = ask("--timeout", "5m", "--", "make deploy");
  const id = await idOf(run);
  expect(run.stderr).toMatch(new RegExp(`Pending, [45]m.* left.*card to telegram/default ${lead.id}: posted`, "s"));
  expect((await approvals("pending")).stdout).toMatch(new RegExp(`^${id} +exec .* make deploy\n$`));
  expect((await approvals("resolve", id, "deny", "--reason", "not on a Friday")).code).toBe(0);
  expect(await run.ended).toMatchObject({ code: 1, stdout: "Denied by ops in the API: not on a Friday\n" });
  expect(await approvals("resolve", id, "allow-once")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("already denied"),
  });
});

test("an allowed title exits 0, and --json prints the record", async () => {
  const { rig, ask, idOf } = await start();
  const run = ask("--title", "Send the newsletter", "--json");
  await rig.ops.decide(await idOf(run), "allow-once");
  const { code, stdout } = await run.ended;
  expect([code, JSON.parse(stdout)]).toMatchObject([0, { kind: "plugin", status: "allowed" }]);
});

test("Ctrl-C withdraws the request, and exits 3", async () => {
  const { rig, ask, idOf } = await start();
  const run = ask("--", "make deploy");
  const id = await idOf(run);
  run.child.kill("SIGINT");
  expect(await run.ended).toMatchObject({ code: 3, stdout: "Withdrawn\n" });
  expect(await rig.status({ id })).toBe("withdrawn");
});

test("expiry exits 3, and a mistake or a stopped server exits 2", async () => {
  const { rig, ask } = await start();
  expect(await ask("--timeout", "1s", "--", "ls").ended).toMatchObject({
    code: 3,
    stdout: expect.stringContaining("Expired"),
  });
  expect(await ask("--timeout", "5", "--", "ls").ended).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("a unit"),
  });
  await rig.stop();
  expect(await ask("--", "ls").ended).toMatchObject({ code: 2, stderr: expect.stringContaining(rig.url) });
});

test("approvals show prints a long command whole, and none of it drives the terminal", async () => {
  const { rig, approvals } = await start();
  const { shortId } = await rig.raise({ command: `echo \x1b[2J${"a".repeat(60_000)}; rm -rf data` });
  const { stdout } = await approvals("show", shortId.toUpperCase());
  expect(stdout).toContain(`echo \\u{001B}[2J${"a".repeat(60_000)}; rm -rf data`);
});

test.each([
  ["shutdown -h now", "-h could be meant"],
  ["make deploy --config=prod.yml", "--config could be meant"],
  ["--option eu --title Ship", "need --question"],
  ["--question Where --option eu west", "Quote a question or an option"],
  ["--question Where --question When", "one question at a time"],
  ["--question Where --offer-always", "cannot be used with"],
  ["--title Ship --version 2", "unknown option"],
])("ask %s is an error, and never an allow", async (line, cause) => {
  const run = await runCli(["ask", ...line.split(" ")], { stateDir: scratchFolder() });
  expect(run).toMatchObject({ code: 2, stderr: expect.stringContaining(cause) });
});

test.each([
  [[], "./deploy.sh --version 2"],
  [["--"], "shutdown -h now --agent x"],
])("after %j, every word of %j is on the card", async (dashes, command) => {
  const { rig, ask, idOf } = await start();
  const { request } = await rig.ops.get(await idOf(ask(...dashes, ...command.split(" "))));
  expect(request.command).toBe(command);
});

test("a question prints only its answer: each choice on a line, then the person's words", async () => {
  const { ask, approvals, idOf } = await start();
  const options = ["eu", "us", "ap\x1b[2J\nx"].flatMap((label) => ["--option", label]);
  const run = ask("--question", "Deploy where?", ...options, "--multiple", "--free-text");
  const id = await idOf(run);
  expect((await approvals("show", id)).stdout).toContain("  2. us\n  3. ap\\u{001B}[2J\\u{000A}x\n");
  expect(await approvals("resolve", id, "allow-once")).toMatchObject({ code: 2, stdout: "" });
  expect(await approvals("answer", id, "7")).toMatchObject({ code: 2, stderr: expect.stringContaining("1 to 3") });
  expect((await approvals("answer", id, "3", "eu:", "slowly")).stdout).toMatch(/^Answered by ops.*\nAnswer: eu, ap/);
  expect(await run.ended).toMatchObject({ code: 0, stdout: "eu\nap\\u{001B}[2J\\u{000A}x\nslowly\n" });
  expect((await approvals("search", "deploy")).stdout).toContain("[answer: eu, ap");
});

test("deny-all denies one agent's requests, and a denied question prints nothing and exits 1", async () => {
  const { rig, ask, approvals, idOf } = await start();
  const run = ask("--agent", "looper", "--question", "Name?");
  await idOf(run);
  const records = [await rig.raise({ agentId: "looper" }), await rig.raise({ agentId: "other" })];
  expect((await approvals("deny-all", "looper", "--reason", "stop")).stdout).toBe("Denied 2 requests from looper.\n");
  expect(await run.ended).toMatchObject({ code: 1, stdout: "", stderr: expect.stringContaining("API: stop") });
  expect(await Promise.all(records.map(rig.status))).toEqual(["denied", "pending"]);
});

test("show gives the context and each diff, and answer takes one argument for each question", async () => {
  const { rig, approvals } = await start();
  const { shortId } = await rig.raise({
    title: "Edit",
    agentId: "coder",
    project: "/srv/shop",
    branch: "main",
    purpose: "tidy\nRule: none",
    changes: [{ path: "a\x1b.go", type: "create", diff: "@@ -0,0 +1 @@\n+\tx\r\n" }],
    questions: ["Name?", "When?"].map((text) => ({ text, options: [], freeText: true })),
  });
  const { stdout } = await approvals("show", shortId);
  expect(stdout).toContain("coder in shop (main) asks: Name?");
  expect(stdout).toContain("New file (+1 −0): a\\u{001B}.go\n  │ @@ -0,0 +1 @@\n  │ +\tx\\u{000D}\n");
  expect(stdout).toContain("own words: tidy\\u{000A}Rule: none");
  const answered = await approvals("answer", shortId, "a; b", "at noon", "--json");
  expect(JSON.parse(answered.stdout).answers.map(({ text }) => text)).toEqual(["a; b", "at noon"]);
});

test("the local tokens are not sent to another server", async () => {
  const stateDir = scratchFolder();
  writeFileSync(join(stateDir, "admin.token"), TOKENS.admin);
  const env = { COUNTERSIGN_URL: (await start()).rig.url };
  expect(await runCli(["approvals", "pending"], { stateDir, env })).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("Set COUNTERSIGN_TOKEN too"),
  });
});

test("search lists open and ended requests that match, newest first", async () => {
  const { rig, approvals } = await start();
  const [old, recent] = [
    await rig.raise({ command: "pay Überweisung 1" }),
    await rig.raise({ title: "Pay ÜBERWEISUNG" }),
  ];
  await rig.raise();
  await rig.ops.decide(old.id, "deny");
  expect((await approvals("search", "pay", "überweisung")).stdout).toMatch(
    new RegExp(`^${recent.shortId} .* pending +Pay ÜBERWEISUNG\n${old.shortId} .* denied +pay Überweisung 1\n$`),
  );
  expect(await approvals("search", "command")).toMatchObject({ code: 0, stdout: "No request matches.\n" });
});
