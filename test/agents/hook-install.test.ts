import { spawnSync } from "node:child_process";
import { lstatSync, readFileSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { startHost } from "./desk.ts";

const handler = (agent, timeout) => ({ type: "command", command: expect.stringContaining(` hook ${agent}`), timeout });

test.each([
  ["claude-code", {}, "home/.claude/settings.json"],
  ["claude-code", { CLAUDE_CONFIG_DIR: "elsewhere" }, "work/elsewhere/settings.json"],
  ["codex", {}, "home/.codex/hooks.json"],
  ["codex", { CODEX_HOME: "elsewhere" }, "work/elsewhere/hooks.json"],
])("hook install %s with %j writes %s, and the command there answers", async (agent, env, path) => {
  const host = startHost({ allowlist: ["ls"] });
  expect((await host.run(["hook", "install", agent], { env })).stdout).toContain(host.at(path));
  const settings = JSON.parse(host.read(path));
  expect(settings).toEqual({ hooks: { PermissionRequest: [{ hooks: [handler(agent, 600)] }] } });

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
  const PermissionRequest = [theirs, { hooks: [handler("claude-code", 1830)] }];
  expect(JSON.parse(text)).toEqual({ ...mine, hooks: { Stop: [theirs], PermissionRequest } });
  expect(text).toBe(`${JSON.stringify(JSON.parse(text), null, 4)}\n`);
  expect([lstatSync(host.at("work/settings.json")).isSymbolicLink(), statSync(real).mode & 0o777]).toEqual([
    true,
    0o640,
  ]);
});

test.each([
  ['{\n  "model": "any"\n  "hooks": {}\n}', /line 3/],
  ['{\n  "hooks": { "PermissionRequest": {} }\n}', /line 2: hooks.PermissionRequest must be a list/],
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
  expect(await installed("claude-code")).toMatch(/ --questions chat$/);
  expect(await installed("claude-code", "--questions", "terminal")).toMatch(/ --questions terminal$/);
  expect(await installed("codex")).toMatch(/ hook codex$/);
});
