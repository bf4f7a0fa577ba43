import { spawnSync } from "node:child_process";
import { existsSync, lstatSync, mkdirSync, readFileSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { DIALECTS, dialectNamed } from "../../src/agents/dialects/index.ts";
import { readCommand } from "../../src/agents/hooks/hook-command.ts";
import { installHook, survey, uninstallHook } from "../../src/agents/hooks/install.ts";
import { TOKENS } from "../rig.ts";
import { deadUrl, startDesk, startHost } from "./desk.ts";

/** What an install writes under `hooks`. */
const eventsOf = (agent, waitSeconds = 600) =>
  Object.fromEntries(
    dialectNamed(agent).events.map(({ name, waits, statusMessage }) => {
      const command = expect.stringMatching(new RegExp(` hook ${agent} .*--fallback terminal$`));
      return [name, [{ hooks: [{ type: "command", command, timeout: waits ? waitSeconds : 30, statusMessage }] }]];
    }),
  );

/** A settings file, and the two commands on it, in this process. */
function settingsFile(name, content, mode?) {
  const host = startHost();
  const path = host.write("settings.json", content, mode);
  const found = () => survey(dialectNamed(name), path);
  return {
    host,
    path,
    text: () => host.read("settings.json"),
    install: async (options = {}) => installHook(await found(), options),
    uninstall: async () => uninstallHook(await found()),
  };
}
const group = (command) => ({ hooks: [{ type: "command", command }] });

test.each([
  ["claude-code", {}, "home/.claude/settings.json"],
  ["claude-code", { CLAUDE_CONFIG_DIR: "elsewhere" }, "work/elsewhere/settings.json"],
  ["codex", {}, "home/.codex/hooks.json"],
  ["codex", { CODEX_HOME: "elsewhere" }, "work/elsewhere/hooks.json"],
])("hook install %s with %j writes %s, and the command there answers", async (agent, env, path) => {
  const host = startHost({ allowlist: ["ls"] });
  expect((await host.run(["hook", "install", agent], { env })).stdout).toContain(host.at(path));
  const settings = JSON.parse(host.read(path));
  expect(settings).toEqual({ hooks: eventsOf(agent) });

  const input = JSON.stringify({
    hook_event_name: "PermissionRequest",
    tool_name: "Bash",
    tool_input: { command: "ls" },
  });
  const { command } = settings.hooks.PermissionRequest[0].hooks[0];
  const { stdout } = spawnSync("/bin/sh", ["-c", command], { input, env: host.env, encoding: "utf8" });
  expect(stdout).toContain('"behavior":"allow"');
});

test("it keeps all else in the settings, and a second run changes only what differs", async () => {
  const host = startHost();
  const theirs = { matcher: "Edit", hooks: [{ type: "command", command: "notify" }] };
  const mine = {
    model: "any",
    permissions: { allow: ["Read"] },
    hooks: { Stop: [theirs], PermissionRequest: [theirs] },
  };
  const real = host.write("dotfiles/settings.json", `${JSON.stringify(mine, null, 4)}\n`, 0o640);
  symlinkSync(real, host.at("work/settings.json"));
  const install = async (...args) =>
    JSON.parse(
      (await host.run(["hook", "install", "claude-code", "--settings", "settings.json", "--json", ...args])).stdout,
    );

  expect((await install()).changed).toBe(true);
  const once = host.read("work/settings.json");
  expect((await install()).changed).toBe(false);
  expect(host.read("work/settings.json")).toBe(once);

  expect((await install("--timeout", "30m")).command).toContain("--timeout 1800s");
  const text = host.read("dotfiles/settings.json");
  const ours = eventsOf("claude-code", 1830);
  const PermissionRequest = [theirs, ...ours.PermissionRequest];
  expect(JSON.parse(text)).toEqual({ ...mine, hooks: { ...ours, Stop: [theirs], PermissionRequest } });
  expect(text).toBe(`${JSON.stringify(JSON.parse(text), null, 4)}\n`);
  expect([lstatSync(host.at("work/settings.json")).isSymbolicLink(), statSync(real).mode & 0o777]).toEqual([
    true,
    0o640,
  ]);
});

test.each([
  ['{\n  "model": "any"\n  "hooks": {}\n}', /line 3/],
  ['{\n  "hooks": { "PermissionRequest": {} }\n}', /line 2: hooks.PermissionRequest must be a list/],
  ['{ "hooks": { "Stop": [{ "hooks": [{ "timeout": "5" }] }] } }', /line 1: .*timeout must be a number/],
])("settings that it cannot read are left alone: %j", async (text, error) => {
  const host = startHost();
  host.write("home/.codex/hooks.json", text);
  expect(await host.run(["hook", "install", "codex"])).toEqual({
    code: 2,
    stdout: "",
    stderr: expect.stringMatching(error),
  });
  expect(host.read("home/.codex/hooks.json")).toBe(text);
});

test("settings that are not UTF-8 lose no character", async () => {
  const host = startHost();
  const bytes = Buffer.from('{ "env": { "GREETING": "café" } }', "latin1");
  writeFileSync(host.at("work/settings.json"), bytes);
  const { code, stderr } = await host.run(["hook", "install", "claude-code", "--settings", "settings.json"]);
  expect({ code, stderr }).toEqual({ code: 2, stderr: expect.stringContaining("save it as UTF-8") });
  expect(readFileSync(host.at("work/settings.json"))).toEqual(bytes);
});

test("it sends questions to chat, unless told not to or the agent asks none", async () => {
  const host = startHost();
  async function installed(...args) {
    await host.run(["hook", "install", ...args, "--settings", host.at("settings.json")]);
    return JSON.parse(host.read("settings.json")).hooks.PermissionRequest.at(-1).hooks.at(-1).command;
  }
  expect(await installed("claude-code")).toMatch(/ --questions chat /);
  expect(await installed("claude-code", "--questions", "terminal")).toMatch(/ --questions terminal /);
  expect(await installed("codex")).toMatch(/ hook codex --fallback/);
});

test.each(["claude-code", "codex"])(
  "a hook of the first release for %s is upgraded, and keeps its flags",
  async (name) => {
    const released = readFileSync(join(import.meta.dirname, `../released/0.1.0/hooks/${name}-options.json`), "utf8");
    const { install, text } = settingsFile(name, released);
    const { command, wasInstalled } = await install();
    expect(wasInstalled).toBe(true);
    expect(command).toMatch(/^COUNTERSIGN_STATE_DIR=\/home\/dev\/state /);
    expect(command).toContain("--agent reviewer --config /home/dev/other.json5 --timeout 1800s");
    expect(JSON.parse(text())).toEqual({ hooks: eventsOf(name, 1830) });

    await install({ fallback: "deny" });
    expect(await install()).toMatchObject({ changed: false, command: expect.stringContaining("--fallback deny") });
  },
);

test.each([
  ["countersign hook codex", true],
  ["npx -y countersign@0.1.0 hook codex --timeout=5m", true],
  ["A='b c' '/my tools/node' \"$HOME/countersign/dist/src/cli/bin.js\" hook codex --config ~/c.json5", true],
  ["countersign hook claude-code", false],
  ["countersign hook codex-next", false],
  ["node /opt/other/cli/bin.js hook codex", false],
  ["echo countersign hook codex", false],
  ["notify; countersign hook codex", false],
  ["tee -a log | countersign hook codex", false],
  ["countersign hook codex 2>>log", false],
  ["countersign hook codex --agent $USER", false],
])("%s is ours to change: %s", (command, isOurs) => {
  expect(readCommand(dialectNamed("codex"), command) !== undefined).toBe(isOurs);
});

describe("uninstall", () => {
  test.each(DIALECTS.map(({ name }) => name))("gives %s its file back, byte for byte", async (name) => {
    const theirs = JSON.stringify(
      { ...(name !== "codex" && { version: 1 }), hooks: { Stop: [group("é ✓")] } },
      null,
      "\t",
    );
    const saved = `${theirs}\n`.replaceAll("\n", "\r\n");
    const { install, uninstall, text } = settingsFile(name, saved);
    await install();
    expect(text()).toContain(` hook ${name}`);
    expect(text()).not.toMatch(/[^\r]\n/);
    expect([await uninstall(), text(), await uninstall()]).toEqual([true, saved, false]);
  });

  test("keeps a neighbour in the same group, and the user's own command around ours", async () => {
    const [ours, theirs, wrapped] = ["countersign hook claude-code", "notify", "notify; countersign hook claude-code"];
    const shared = { hooks: [ours, theirs].flatMap((command) => group(command).hooks) };
    const { host, path, text, install } = settingsFile("claude-code", {
      hooks: { PermissionRequest: [shared, group(wrapped), group(ours)] },
    });
    await expect(install()).rejects.toThrow("a command of your own under PermissionRequest");
    expect(await host.run(["hook", "uninstall", "claude-code", "--settings", path])).toEqual({
      code: 0,
      stdout: `Removed the hook from ${path}\n`,
      stderr: expect.stringContaining("still starts the hook"),
    });
    expect(JSON.parse(text())).toEqual({ hooks: { PermissionRequest: [group(theirs), group(wrapped)] } });
  });

  test("moves none of Codex's other hooks, which are trusted by position", async () => {
    const hooks = { PermissionRequest: [group("countersign hook codex"), group("notify")] };
    const { install, uninstall, text } = settingsFile("codex", { hooks });
    await uninstall();
    expect(JSON.parse(text()).hooks.PermissionRequest).toEqual([{ hooks: [] }, group("notify")]);
    await install();
    expect(JSON.parse(text()).hooks.PermissionRequest).toEqual([
      ...eventsOf("codex").PermissionRequest,
      group("notify"),
    ]);
  });

  test("makes no file", async () => {
    const host = startHost();
    expect((await host.run(["hook", "uninstall", "codex"])).stdout).toContain("There is no hook");
    expect(existsSync(host.at("home/.codex"))).toBe(false);
  });
});

describe("settings as people save them", () => {
  test.each([
    ["claude-code", "\uFEFF{"],
    ["codex", "{\n"],
  ])("a byte order mark stays only if %s reads past it", async (name, start) => {
    const { install, text } = settingsFile(name, "\uFEFF{}");
    await install();
    expect(text().slice(0, 2)).toBe(start);
  });

  test.each([
    ['{\n  "url": "http://a/*b*/",\n  // mine\n  "a": 1\n}', "line 3: remove the comment"],
    ['{\n  "a": [1,\n  ]\n}', "line 2: remove the last comma"],
    ['{\n  "a:": "it\'s",\n  b: 1\n}', "line 3: use double quotes"],
    ['{\n  "a": 1.5e+3,\n  "b": NaN\n}', "line 3: write a plain number"],
    ['{\n  "$schema": "hooks.schema.json"\n}', 'line 2: remove the key "$schema"'],
  ])("what the agent itself would not parse is refused: %j", async (saved, cause) => {
    const { install, text } = settingsFile(saved.includes("$schema") ? "codex" : "claude-code", saved);
    await expect(install()).rejects.toThrow(`cannot parse it, and would ignore the hook. On ${cause}`);
    expect(text()).toBe(saved);
  });

  test("a read-only file, a link to nothing and a folder are refused with the cause", async () => {
    const { host, install, text } = settingsFile("codex", "{}", 0o444);
    await expect(install()).rejects.toThrow("is read-only");
    expect(text()).toBe("{}");
    symlinkSync("gone.json", host.at("link.json"));
    await expect(survey(DIALECTS[0], host.at("link.json"))).rejects.toThrow(
      "a link to gone.json, which does not exist",
    );
    mkdirSync(host.at("folder.json"));
    await expect(survey(DIALECTS[0], host.at("folder.json"))).rejects.toThrow("it is not a file");
  });
});

describe("the server", () => {
  const server = "https://approvals.example.com";

  test("is recorded with the path of its token, which replaces a token that was pasted in", async () => {
    const hooks = { PermissionRequest: [group("COUNTERSIGN_TOKEN=s3cret LANG=C countersign hook codex")] };
    const { host, install, text } = settingsFile("codex", { hooks });
    expect((await install()).command).not.toContain("s3cret");
    expect(text()).toContain("COUNTERSIGN_TOKEN=s3cret");

    const tokenFile = host.write("my token", "\uFEFFs3cret\r\n");
    expect((await install({ server, tokenFile })).command).toMatch(
      /^LANG=C .* --server \S+ --token-file '.*my token'$/,
    );
    expect(text()).not.toContain("s3cret");
    await expect(install({ server: "https://other.example.com" })).rejects.toThrow("for another server");
  });

  test.each([
    [{ server: "approvals.example.com" }, "starts with http"],
    [{ server: "https://me:s3cret@approvals.example.com" }, "no password"],
    [{ server, tokenFile: "s3cret" }, "--token-file cannot be read (ENOENT)"],
    [{ server, tokenFile: import.meta.filename }, "the token and nothing else"],
  ])("%j is refused", async (options, cause) => {
    const { install, text } = settingsFile("codex", "{}");
    const { message } = await install(options).catch((error) => error);
    expect(message).toContain(cause);
    expect([message.includes("s3cret"), text()]).toEqual([false, "{}"]);
  });
});

test("the preset is reported to the server that the hook asks", async () => {
  const { host, rig, policyChanges } = await startDesk();
  host.connect(await deadUrl(), "for-another-server");
  host.write("home/token", TOKENS.agent);
  const server = ["--server", rig.url, "--token-file", host.at("home/token")];
  expect(await host.run(["hook", "install", "codex", "--preset", "coding", ...server])).toMatchObject({ code: 0 });
  expect(await policyChanges()).toContain("Applied the preset coding to agent codex");
});

test("it says what will ask, warns under security: full, and applies the preset to that agent alone", async () => {
  const host = startHost({ exec: { mode: "full" } });
  const loose = await host.run(["hook", "install", "codex"]);
  expect(loose.stdout).toMatch(/Passes: every other command\n +Asks: +nothing/);
  expect(loose.stderr).toMatch(/^warning: security is full .* --preset coding\n$/);

  const coding = await host.run(["hook", "install", "codex", "--preset", "coding"]);
  expect(coding).toEqual({ code: 0, stdout: expect.stringContaining("Passes: reads, and edits in"), stderr: "" });
  const { agents } = JSON.parse((await host.run(["exec-policy", "show", "--json"])).stdout);
  expect(agents.map(({ agentId, preset }) => `${agentId} ${preset.value}`)).toEqual(["main none", "codex coding"]);
});
