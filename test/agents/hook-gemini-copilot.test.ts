import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { copilot } from "../../src/agents/dialects/copilot.ts";
import { gemini } from "../../src/agents/dialects/gemini.ts";
import { ruleFrom } from "../../src/agents/policy-files/apply-edit.ts";
import { deadUrl, startHost } from "./desk.ts";

const beforeTool = (cwd, tool_name, tool_input) => ({ hook_event_name: "BeforeTool", cwd, tool_name, tool_input });
const preToolUse = (cwd, toolName, toolArgs) => ({ sessionId: "s1", cwd, toolName, toolArgs });

const HOOKS = {
  gemini: { event: beforeTool, shell: "run_shell_command", read: ({ decision, reason }) => reason ?? decision },
  copilot: { event: preToolUse, shell: "bash", read: (out) => out.permissionDecisionReason ?? out.permissionDecision },
};

/** Under the coding preset, with nobody to ask. */
async function start(name) {
  const host = startHost({ exec: { preset: "coding" } });
  host.connect(await deadUrl());
  host.write("work/.git/HEAD", "ref: refs/heads/main\n");
  host.write("work/a.txt", "a\n");
  async function send(input) {
    const { code, stdout } = await host.run(["hook", name, "--fallback", "terminal"], { input });
    expect(code).toBe(0);
    return stdout ? HOOKS[name].read(JSON.parse(stdout)) : "silent";
  }
  const call = (tool, input) => send(JSON.stringify(HOOKS[name].event(host.at("work"), tool, input)));
  return { host, send, call };
}

const ASKS = "Nobody could be asked";
const patch = (...lines) => ["*** Begin Patch", ...lines, "*** End Patch"].join("\n");

test.for([
  ["gemini", "run_shell_command", { command: "ls" }, "allow"],
  ["gemini", "run_shell_command", { command: "rm -rf src" }, ASKS],
  ["gemini", "run_shell_command", { command: "ls", additional_permissions: { network: true } }, ASKS],
  ["gemini", "write_todos", { todos: [] }, "silent"],
  ["gemini", "read_file", { file_path: "a.txt" }, "silent"],
  ["gemini", "read_file", { file_path: "%2Eenv" }, ASKS],
  ["gemini", "read_file", { file_path: "@.env" }, ASKS],
  ["gemini", "grep_search", { pattern: "KEY", include_pattern: "*.{ts,env}" }, ASKS],
  ["gemini", "replace", { file_path: "a.txt", old_string: "a", new_string: "b" }, "allow"],
  // Gemini would find .gemini/settings.json for this.
  ["gemini", "replace", { file_path: "settings.json", old_string: "a", new_string: "b" }, ASKS],
  ["gemini", "write_file", { file_path: ".gemini/settings.json", content: "{}" }, ASKS],
  ["gemini", "mcp_db_drop", {}, ASKS],
  ["copilot", "bash", { command: "ls" }, "silent"],
  ["copilot", "bash", { command: "ls", requestSandboxBypass: true }, ASKS],
  ["copilot", "grep", { pattern: "a", paths: ["src"] }, "silent"],
  ["copilot", "grep", { pattern: "KEY", paths: ["src"], path: ".env" }, ASKS],
  ["copilot", "create", { path: "b.txt", file_text: "b" }, "silent"],
  ["copilot", "create", { path: ".github/copilot/settings.json", file_text: "{}" }, ASKS],
  ["copilot", "create", { path: "../b.txt", file_text: "b" }, ASKS],
  ["copilot", "apply_patch", patch("*** Add File: b.txt", "+b"), "silent"],
  ["copilot", "apply_patch", patch("*** Delete File: a.txt"), ASKS],
  ["copilot", "apply_patch", patch("*** Add File: b.txt", "+b", " *** Add File: ../c.txt", "+c"), ASKS],
  ["copilot", "web_fetch", { url: "https://example.org" }, ASKS],
])("%s's %s with %j: %s", async ([name, tool, input, expected]) => {
  const { call } = await start(name);
  const answer = await call(tool, input);
  if (expected === ASKS) expect(answer).toContain(ASKS);
  else expect(answer).toBe(expected);
});

test("what askFallback lets through is left to Copilot's own rules", async () => {
  const { host, call } = await start("copilot");
  host.configure({ askFallback: "full" });
  expect(await call("bash", { command: "touch a" })).toBe("silent");
});

test.for(Object.keys(HOOKS))("%s's hook denies an input that it cannot read", async (name) => {
  const { send, call } = await start(name);
  const answers = await Promise.all([send("{"), send("{}"), call(HOOKS[name].shell, { command: 7 })]);
  expect(answers).toEqual(["not JSON", "answers only", "command"].map((cause) => expect.stringContaining(cause)));
});

describe("a shell at the start of Gemini's command", () => {
  const commandOf = (command) => gemini.readEvent(beforeTool("/repo", "run_shell_command", { command })).command;

  test("is taken off, as Gemini does, if it is plainly quoted", async () => {
    const wrap = fc.constantFrom(
      (text) => `bash -c '${text}'`,
      (text) => `/bin/sh -c "${text}"`,
      (text) => `\u00a0zsh -c 'sh -c " ${text}"' `,
    );
    const inner = fc.stringMatching(/^rm [a-z *;|&.-]{0,20}x$/);
    await fc.assert(
      fc.property(wrap, inner, (around, text) => commandOf(around(text)) === text),
      { seed: 1 },
    );
    for (const kept of ["bash -n deploy.sh", "./push -c x", "ls; sh -c 'a' b"]) expect(commandOf(kept)).toBe(kept);
  });

  test.for([
    "sh -c find . -delete",
    "BASH -C\tcat .env",
    String.raw`bash -c "echo \$HOME"`,
    "bash -c 'sh -c cat .env'",
    "cmd /c rm -rf src",
    "'/my tools/pwsh.exe' -Command rm -rf src",
  ])("is refused in %s", (command) => {
    expect(() => commandOf(command)).toThrow("Send the command by itself");
  });
});

test("Copilot's subagent is named, and belongs to the session that started it", () => {
  const event = { ...preToolUse("/repo", "bash", { command: "ls" }), parentAgentId: "s0", agentType: "explore" };
  expect(copilot.readEvent(event)).toMatchObject({ sessionId: "s0", subagent: "explore" });
});

describe("hook install", () => {
  async function edit(name, path, text) {
    const host = startHost();
    host.write(path, text);
    async function run(...args) {
      const { code, stderr } = await host.run(["hook", args[0], name, ...args.slice(1)]);
      expect(code, stderr).toBe(0);
      return host.read(path);
    }
    return run;
  }

  test("gives Gemini a limit in milliseconds and a denial on a crash, and keeps its comments", async () => {
    const text = '{\n  // Mine\n  "ui": { "theme": "Ayu" }\n}\n';
    const run = await edit("gemini", "home/.gemini/settings.json", text);
    await run("install");
    const installed = await run("install", "--timeout", "1m");
    expect(JSON.parse(installed.replace("// Mine", "")).hooks).toEqual({
      BeforeTool: [
        {
          hooks: [
            {
              type: "command",
              name: "countersign",
              command: expect.stringMatching(/ hook gemini --timeout 60s --fallback deny \|\| \{[^|]*exit 2; }$/),
              timeout: 90_000,
            },
          ],
        },
      ],
    });
    expect(await run("uninstall")).toBe(text);
  });

  test("gives Copilot a limit in seconds, and keeps the user's own hooks", async () => {
    const mine = { version: 1, hooks: { preToolUse: [{ command: "./audit.sh" }] } };
    const run = await edit("copilot", "home/.copilot/hooks/countersign.json", JSON.stringify(mine));
    await run("install");
    expect(JSON.parse(await run("install", "--timeout", "1m")).hooks.preToolUse).toEqual([
      { command: "./audit.sh" },
      { type: "command", bash: expect.stringMatching(/ hook copilot --timeout 60s --fallback deny$/), timeoutSec: 90 },
    ]);
    expect(JSON.parse(await run("uninstall"))).toEqual(mine);
  });
});

test.for([
  [gemini, { hooksConfig: { enabled: false } }, "hooksConfig.enabled"],
  [gemini, { hooksConfig: { disabled: ["countersign"] } }, "hooksConfig.disabled"],
  [copilot, { disableAllHooks: true }, "disableAllHooks"],
  [copilot, { version: 2 }, "version 1"],
])("doctor is told of a setting that turns the hook off: %$", async ([dialect, off, named]) => {
  const agent = await dialect.openSettings();
  const isOurs = (command) => command === "ours";
  const settings = {};
  agent.setHooks(settings, [{ event: dialect.events[0].name, command: "ours" }], isOurs);
  const problems = (content) => agent.inspect({ settings: content, isOurs }).filter(({ level }) => level === "problem");
  expect(problems(settings)).toEqual([]);
  expect(problems({ ...settings, ...off })).toMatchObject([{ text: expect.stringContaining(named) }]);
});

test("an allowlist entry for grep still means the program, though an agent has a tool of that name", () => {
  const kinds = ["grep", "rg", "view", "web_fetch"].map((pattern) => ruleFrom({ pattern }, "allowlist").kind);
  expect(kinds).toEqual([undefined, undefined, undefined, "tool"]);
});
