import { expect, test } from "vitest";
import { deadUrl, startDesk, startHost } from "./desk.ts";

const CODING = { exec: { preset: "coding" } };
const ALLOW = { behavior: "allow" };

async function hook(host, agent, tool_name, tool_input, session_id = "s1") {
  const event = { session_id, cwd: host.at("work/sub"), hook_event_name: "PermissionRequest", tool_name, tool_input };
  const { stdout } = await host.run(["hook", agent], { input: JSON.stringify(event) });
  return JSON.parse(stdout).hookSpecificOutput.decision;
}

const bash = (host, command, agent = "claude-code", session = undefined) =>
  hook(host, agent, "Bash", { command }, session);
const check = async (host, ...words) => JSON.parse((await host.run(["check", "--json", ...words])).stdout);
const setFile = (host, agent) => host.write("state/exec-approvals.json", { version: 1, agents: { "*": agent } });

async function startProject() {
  const desk = await startDesk(CODING);
  desk.host.write("work/.git/HEAD", "");
  desk.host.program("bin/go", "echo tested");
  return desk;
}

test("the preset is set for one agent, shows in check and doctor, and another preset ends it", async () => {
  const host = startHost();
  await host.run(["exec-policy", "preset", "coding", "--agent", "codex"]);
  const text = "ls 2>&1 > list.txt";
  expect(await check(host, "--agent", "codex", "--", text)).toMatchObject({
    verdict: "allow",
    effects: [
      { effect: "edit", words: "> list.txt" },
      { effect: "read", words: "ls" },
    ],
  });
  expect((await check(host, "--", text)).verdict).toBe("ask");
  expect((await host.run(["doctor"])).stdout).toContain(
    "agent codex: security allowlist, ask on-miss, askFallback deny, preset coding",
  );

  await host.run(["exec-policy", "preset", "cautious"]);
  expect((await check(host, "--agent", "codex", "--", text)).verdict).toBe("ask");
});

test("the preset leaves nothing of yolo in the approvals file, and warns of an agent that no hook uses", async () => {
  const host = startHost();
  await host.run(["exec-policy", "preset", "yolo"]);
  await host.run(["exec-policy", "preset", "coding"]);
  const otherConfig = host.write("other.json5", {});
  expect((await check(host, "--config", otherConfig, "--", "rm -r sub")).verdict).toBe("ask");
  expect((await host.run(["exec-policy", "preset", "coding", "--agent", "claude"])).stderr).toContain("is claude-code");
});

test("an agent's id cannot add a line or a control sequence to what is shown", async () => {
  const { stdout } = await startHost().run(["exec-policy", "show", "--agent", "a\u001b[2J\n  security full"]);
  expect(stdout.split("\n")[2]).toBe("Agent a\\u{001B}[2J\\u{000A}  security full");
});

test("allowlist add takes a command, a tool and a program, and a reader that knows no kind trusts only the last", async () => {
  const host = startHost();
  for (const name of ["npm", "make"]) host.program(`bin/${name}`);
  for (const pattern of ["npm test *", "mcp__docs__*", "make"])
    await host.run(["approvals", "allowlist", "add", pattern]);
  const behaviors = async () => {
    const commands = ["npm test -- -u", "npm publish", "make"].map((command) => bash(host, command));
    return (await Promise.all([...commands, hook(host, "codex", "mcp__docs__search", {})])).map(
      (each) => each.behavior,
    );
  };
  expect(await behaviors()).toEqual(["allow", "deny", "allow", "allow"]);

  const { allowlist } = JSON.parse(host.read("state/exec-approvals.json")).agents["*"];
  setFile(host, { allowlist: allowlist.map(({ pattern }) => ({ pattern })) });
  expect(await behaviors()).toEqual(["deny", "deny", "allow", "deny"]);
});

test("an ask entry's reason is on the card, and reaches the agent with a refusal", async () => {
  const { host, card } = await startProject();
  setFile(host, { asklist: ["ls", "WebFetch"].map((pattern) => ({ pattern, reason: "Look in the index first" })) });
  for (const ask of [() => bash(host, "ls"), () => hook(host, "claude-code", "WebFetch", { url: "a" })]) {
    const decision = ask();
    const shown = await card();
    expect(shown.text).toContain("Look in the index first");
    await shown.press("deny");
    expect((await decision).message).toMatch(/It was denied.*Look in the index first$/);
  }
});

test("a deny entry gives the agent its reason, until it is removed", async () => {
  const host = startHost({ exec: { mode: "full" } });
  await host.run(["approvals", "denylist", "add", "git push --force*", "--reason", "Open a pull request"]);
  expect((await host.run(["approvals", "denylist", "list"])).stdout).toBe(
    "*  git push --force* (Open a pull request)\n",
  );
  expect(await bash(host, "git -C .. push --force")).toEqual({
    behavior: "deny",
    message: expect.stringMatching(/denylist entry git push --force\*: Open a pull request$/),
  });
  await host.run(["approvals", "denylist", "remove", "git push --force*"]);
  expect(await bash(host, "git -C .. push --force")).toEqual(ALLOW);
});

test("askFallback never runs what is on the asklist", async () => {
  const host = startHost({ exec: { askFallback: "full" } });
  host.connect(await deadUrl());
  await host.run(["approvals", "asklist", "add", "echo secret*"]);
  const [listed, other] = await Promise.all(["echo secret", "echo hi"].map((text) => host.run(["exec", "--", text])));
  expect([listed.code, other.stdout]).toEqual([126, "hi\n"]);
});

test("each agent's edits in the project pass with no server, and its settings do not", async () => {
  const host = startHost(CODING);
  host.write("work/.git/HEAD", "");
  const edits = (path) => [
    hook(host, "claude-code", "Edit", { file_path: host.at(path) }),
    hook(host, "codex", "apply_patch", {
      command: `*** Begin Patch\n*** Add File: ${host.at(path)}\n+a\n*** End Patch`,
    }),
  ];
  const decisions = await Promise.all([...edits("work/a.ts"), ...edits("work/.claude/settings.json")]);
  expect(decisions.map(({ behavior }) => behavior)).toEqual(["allow", "allow", "deny", "deny"]);
});

test("exec asks, with a warning, about what it cannot bind", async () => {
  const { host, card } = await startProject();
  host.program("bin/npm", "echo built");
  const running = host.run(["exec", "--", "npm run build"]);
  const shown = await card();
  expect(shown.text).toContain("not bound to all that runs");
  await shown.press("allow-once");
  expect(await running).toMatchObject({ code: 0, stdout: "built\n" });
});

test.each(["claude-code", "codex"])("a grant covers the rest of a session of %s, and no other", async (agent) => {
  const { host, rig, card, requests } = await startProject();
  const first = bash(host, "go test ./x 2>&1 | tail -n 5", agent);
  const { record } = await card();
  expect(record.request).toMatchObject({ project: host.at("work"), sessionKey: `agent:${agent}:s1` });
  expect(record.grants.map(({ label }) => label)).toEqual(["go test … for this session", "go test … in this project"]);
  await rig.ops.decide(record.id, "allow-once", undefined, { grant: "session" });
  expect(await first).toEqual(ALLOW);

  expect(await bash(host, "cat a.txt; go test -v ./y", agent)).toEqual(ALLOW);
  expect((await requests())[0]).toMatchObject({ grant: { label: "go test … for this session" }, deliveries: [] });
  const other = bash(host, "go test ./x", agent, "s2");
  await (await card()).press("deny");
  expect((await other).behavior).toBe("deny");
});

test("the host's file wins over a project's grant to exec", async () => {
  const { host, rig, card } = await startProject();
  const goTest = () => host.run(["exec", "--", "go", "test"]);
  const first = goTest();
  await rig.ops.decide((await card()).record.id, "allow-once", undefined, { grant: "project" });
  await first;
  expect(await goTest()).toMatchObject({ stdout: "tested\n", stderr: "" });

  for (const stricter of [{ asklist: ["go test*"] }, { ask: "always" }]) {
    setFile(host, stricter);
    const running = goTest();
    const shown = await card();
    expect(shown.record.grants).toEqual([]);
    await shown.press("deny");
    expect((await running).code).toBe(126);
  }
  setFile(host, { denylist: ["go"] });
  expect((await goTest()).stderr).toContain("denylist entry go");
});

test("a trusted session covers what the preset asks about, and nothing on the host's two lists", async () => {
  const { host, rig, card, type } = await startDesk(CODING, ({ id }) => ({
    grants: { trustSessions: true },
    commands: { ownerAllowFrom: [`telegram:${id}`] },
  }));
  setFile(host, { denylist: ["git push --force*"], asklist: ["git tag"] });
  const first = bash(host, "git push");
  const shown = await card();
  await type(`/elevated ${shown.record.shortId} full`);
  await expect.poll(async () => (await rig.ops.grants()).items).toHaveLength(1);
  await shown.press("deny");
  await first;

  expect(await bash(host, "git push origin")).toEqual(ALLOW);
  expect((await bash(host, "git push -f")).message).toContain("denylist entry");
  const listed = bash(host, "git tag v1");
  await (await card()).press("deny");
  expect((await listed).behavior).toBe("deny");
});

test("a tool's grant covers that tool's next use", async () => {
  const { host, rig, card } = await startProject();
  const search = (query) => hook(host, "claude-code", "mcp__docs__search", { query });
  const first = search("a");
  await rig.ops.decide((await card()).record.id, "allow-once", undefined, { grant: "session" });
  expect([await first, await search("b")]).toEqual([ALLOW, ALLOW]);
});
