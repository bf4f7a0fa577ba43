import { describe, expect, test } from "vitest";
import { deadUrl, startDesk, startHost } from "./desk.ts";

/** Every field that each maker documents for the event. */
const EXTRAS = {
  "claude-code": {
    transcript_path: "/home/dev/transcript.jsonl",
    permission_mode: "default",
    permission_suggestions: [
      { type: "addRules", rules: [{ toolName: "Bash" }], behavior: "allow", destination: "session" },
    ],
  },
  codex: { transcript_path: null, permission_mode: "default", model: "a-model", turn_id: "t1" },
};

function prompt(host, agent, tool_name, tool_input, args = []) {
  const run = host.spawn(["hook", agent, ...args], { cwd: host.at("home") });
  const event = { session_id: "s1", cwd: host.at("work"), hook_event_name: "PermissionRequest", tool_name, tool_input };
  run.child.stdin.end(JSON.stringify({ ...event, ...EXTRAS[agent] }));
  return run;
}

/** Codex refuses any field that it does not know, so the whole output is compared. */
async function expectDecision(ended, decision) {
  const { code, stdout } = await ended;
  expect(JSON.parse(stdout)).toEqual({ hookSpecificOutput: { hookEventName: "PermissionRequest", decision } });
  expect(code).toBe(0);
}

const ALLOW = { behavior: "allow" };
const denied = (reason) => ({ behavior: "deny", message: expect.stringMatching(reason) });

describe.each(["claude-code", "codex"])("hook %s", (agent) => {
  const bash = (host, command, args) => prompt(host, agent, "Bash", { command, description: null }, args);

  test("answers by policy with no server", async () => {
    const host = startHost({ exec: { mode: "allowlist" }, allowlist: ["ls"] });
    await expectDecision(bash(host, "ls | wc -l").ended, ALLOW);
    await expectDecision(bash(host, "ls; rm x").ended, denied(/rm is not on the allowlist/));
  });

  test("gives the agent the reason for a denial", async () => {
    const { host, card, type } = await startDesk();
    const run = bash(host, "ls");
    await type(`/approve ${(await card()).record.shortId} deny use "staging" first`);
    await expectDecision(run.ended, denied(/denied by .*: use "staging" first$/));
  });
});

describe("a hook", () => {
  const bash = (host, command, args) => prompt(host, "claude-code", "Bash", { command }, args);

  test("asks about a miss, and remembers Always for that agent and folder", async () => {
    const { host, card, requests } = await startDesk();
    host.program("work/deploy");
    const run = bash(host, "./deploy prod");
    const shown = await card();
    expect(shown.record.request).toMatchObject({
      command: "./deploy prod",
      cwd: host.at("work"),
      agentId: "claude-code",
    });
    await shown.press("allow-always");
    await expectDecision(run.ended, ALLOW);
    await expectDecision(bash(host, "./deploy prod").ended, ALLOW);
    expect(await requests()).toHaveLength(1);
    expect(Object.keys(JSON.parse(host.read("state/exec-approvals.json")).agents)).toEqual(["claude-code"]);
  });

  test("trusts nothing that rests on the folder for Codex, unless the command goes there itself", async () => {
    const { host, card } = await startDesk({ allowlist: ["cd", "**/work/tool"] });
    host.program("work/tool");
    const codex = (command) => prompt(host, "codex", "Bash", { command });
    await expectDecision(bash(host, "./tool").ended, ALLOW);
    for (const command of ["./tool", "rm -r build"]) {
      codex(command);
      const shown = await card();
      expect(shown.text).toContain("the folder may not be the one shown");
      expect(shown.offers).toEqual(["allow-once", "deny"]);
      await shown.press("deny");
    }

    const anchored = `cd ${host.at("work")} && ./tool && rm -r build`;
    const run = codex(anchored);
    await (await card()).press("allow-always");
    await expectDecision(run.ended, ALLOW);
    await expectDecision(codex(anchored).ended, ALLOW);
    host.configure({ mode: "allowlist" });
    await expectDecision(codex("rm -r build").ended, denied(/in this folder/));
  });

  test("allows a plan by handing it back, and leaves a question to the agent's own dialog", async () => {
    const { host, card, requests } = await startDesk();
    const question = prompt(host, "claude-code", "AskUserQuestion", { questions: [] });
    expect(await question.ended).toMatchObject({ code: 0, stdout: "" });
    expect(await requests()).toEqual([]);

    const run = prompt(host, "claude-code", "ExitPlanMode", { plan: "1. Test\n2. Ship" });
    await (await card()).press("allow-once");
    await expectDecision(run.ended, { ...ALLOW, updatedInput: { plan: "1. Test\n2. Ship" } });
  });

  test("shows another tool's input readably, as a plugin approval", async () => {
    const { host, card } = await startDesk({ exec: { mode: "full" } });
    const run = prompt(host, "claude-code", "mcp__notes__save", {
      file_path: "/repo/a.txt",
      content: "one\nfile_path: two",
      n: 3,
    });
    const shown = await card();
    expect(shown.record).toMatchObject({ kind: "plugin", request: { toolName: "mcp__notes__save" } });
    expect(shown.text).toContain("file_path: /repo/a.txt\ncontent:\n  one\n  file_path: two\nn: 3");
    expect(shown.offers).toEqual(["allow-once", "deny"]);
    await shown.press("allow-once");
    await expectDecision(run.ended, ALLOW);
  });

  test.each([
    ["codex", { description: "network-access https://example.org:443" }],
    ["claude-code", { allowed_domains: ["example.com", "example.org:443"] }],
  ])("asks about network access for %s even on the allowlist, and never past a denial", async (agent, wish) => {
    const { host, card } = await startDesk({ exec: { mode: "allowlist" }, allowlist: ["ls"] });
    await expectDecision(prompt(host, agent, "Bash", { command: "rm x", ...wish }).ended, denied(/policy denies it/));
    prompt(host, agent, "Bash", { command: "ls", ...wish });
    const { text, offers } = await card();
    expect(text).toMatch(/network access to .*example.org:443/);
    expect(offers).toEqual(["allow-once", "deny"]);
  });

  test("asks, with warnings, where exec would refuse to bind", async () => {
    const { host, card } = await startDesk();
    host.program("bin/npm");
    prompt(host, "claude-code", "Bash", { command: "npm run build", dangerouslyDisableSandbox: true });
    expect((await card()).text).toMatch(/outside the agent's sandbox.*npm runs a package script/s);
  });

  test("reports expiry and an unreachable server as what they are", async () => {
    const { host } = await startDesk();
    await expectDecision(
      bash(host, "ls", ["--timeout", "2s"]).ended,
      denied(/did not run\. The request expired before anyone answered$/),
    );
    host.connect(await deadUrl());
    await expectDecision(bash(host, "ls").ended, denied(/Nobody could be asked\. Countersign cannot be reached/));
    await expectDecision(prompt(host, "codex", "apply_patch", { command: "patch" }).ended, denied(/cannot be reached/));
  });

  test.each(["SIGTERM", "SIGKILL"])("withdraws its card on %s", async (signal) => {
    const { host, card, rig } = await startDesk();
    const run = bash(host, "ls");
    const { record } = await card();
    await expect.poll(() => run.stderr).toContain(record.shortId);
    run.child.kill(signal);
    await expect.poll(() => rig.status(record)).toBe("withdrawn");
  });

  test("denies what is too long to show, and names the limit", async () => {
    const { host } = await startDesk({ allowlist: ["ls"] });
    const long = "a".repeat(70_000);
    await expectDecision(bash(host, `ls ${long}`).ended, denied(/64 KiB/));
    await expectDecision(prompt(host, "claude-code", "Write", { content: long.repeat(15) }).ended, denied(/1 MiB/));
  });

  test.each([
    ["state/exec-approvals.json", '{ "version": 1,\n "defaults": {', /line 2/],
    ["state/config.json5", "{ tools: { exec: { secruity: 'deny' } } }", /secruity: is not a known key/],
    ["state/config.json5", "{ tools: ", /line 1/],
  ])("allows nothing when %s holds %j", async (path, text, reason) => {
    const host = startHost({ exec: { mode: "full" }, allowlist: ["ls"] });
    host.write(path, text);
    await expectDecision(bash(host, "ls").ended, denied(reason));
  });

  test.each([
    ["", /not JSON/],
    ["null", /only PermissionRequest/],
    ['{"hook_event_name":"SessionStart"}', /only PermissionRequest/],
    [
      '{"hook_event_name":"PermissionRequest","tool_name":"Bash","tool_input":{"command":["ls"]}}',
      /tool_input\.command/,
    ],
    [
      '{"hook_event_name":"PermissionRequest","tool_name":"Bash","tool_input":{"command":"ls"},"cwd":"gone"}',
      /no folder/,
    ],
  ])("denies the input %j", async (input, reason) => {
    await expectDecision(startHost({ exec: { mode: "full" } }).run(["hook", "codex"], { input }), denied(reason));
  });

  test("takes its options the same way on the quick path and through the full command line", async () => {
    const host = startHost();
    const config = host.write("other.json5", { agents: { list: [{ id: "ci", tools: { exec: { mode: "full" } } }] } });
    await expectDecision(bash(host, "ls", ["--agent", "ci", "--config", config]).ended, ALLOW);
    await expectDecision(bash(host, "ls", ["--agent=ci", `--config=${config}`]).ended, ALLOW);
    expect((await host.run(["hook", "codex", "--help"])).stdout).toContain("Example");
  });
});
