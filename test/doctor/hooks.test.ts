import { rmSync } from "node:fs";
import { expect, onTestFinished, test, vi } from "vitest";
import { settings as claude } from "../../src/agents/dialects/claude-code-settings.ts";
import { settings as codex } from "../../src/agents/dialects/codex-settings.ts";
import { deadUrl, startHost } from "../agents/desk.ts";
import { BIN } from "../process.ts";
import { startRig, TOKENS } from "../rig.ts";

async function examine(host, ...args) {
  const { findings } = JSON.parse((await host.run(["doctor", "--json", "--timeout", "50s", ...args])).stdout);
  return findings.filter(({ area }) => area === "hooks").map(({ status, message }) => `${status}: ${message}`);
}
const hooked = (command, more = {}) => ({
  hooks: { PermissionRequest: [{ hooks: [{ type: "command", command, ...more }] }] },
});

test("it runs an installed hook, tries the token that it records, and raises no request", async () => {
  const [host, rig] = [startHost(), await startRig({})];
  // The environment names another server, which the hook must not use.
  host.connect(await deadUrl());
  const tokenFile = host.write("agent.token", TOKENS.agent);
  await host.run(["hook", "install", "claude-code", "--server", rig.url, "--token-file", tokenFile]);
  expect(await examine(host)).toEqual([
    "ok: the hook runs",
    `ok: ${rig.url} accepts its token`,
    expect.stringMatching(/^ok: it starts in auto mode/),
    "ok: the hook waits up to 9m 30s, and Claude Code ends it after 10m",
  ]);
  expect((await rig.ops.list()).items).toEqual([]);

  host.write("agent.token", "a-token-that-was-revoked");
  expect(await examine(host)).toContainEqual(expect.stringMatching(/^failure: it cannot ask the server/));
});

test("it names a Node that has gone, an older form, a short limit, a token and hooks that are off", async () => {
  const host = startHost();
  const command = `COUNTERSIGN_TOKEN=s3cret ${host.at("gone/node")} ${BIN} hook claude-code`;
  host.write("home/.claude/settings.json", { ...hooked(command, { timeout: 60 }), disableAllHooks: true });
  const lines = await examine(host);
  expect(lines).toEqual([
    expect.stringMatching(/^failure: the hook does not run: it ends with exit code 127: .*gone\/node/),
    expect.stringMatching(/^warning: the hook is of an older form: it is not installed for PreToolUse/),
    expect.stringMatching(/^warning: .*settings.json holds a token/),
    expect.stringMatching(/^failure: disableAllHooks is set/),
    expect.stringMatching(/^warning: .* ends it after 1m, so a late answer is lost/),
  ]);
  expect(lines.join()).not.toContain("s3cret");
});

test("it runs nothing that is not ours, and a project's hook only when told to", async () => {
  const host = startHost();
  const program = host.program("work/countersign", `echo >> ${host.at("ran")}; exit 3`);
  host.write("ran", "");
  host.write("home/.claude/settings.json", hooked(`${program}; countersign hook claude-code`));
  const project = host.write("work/.claude/settings.json", hooked(`${program} hook claude-code`));
  expect(await examine(host)).toEqual([expect.stringMatching(/^warning: a command of your own/)]);
  expect(host.read("ran")).toBe("");

  rmSync(host.at("home/.claude"), { recursive: true });
  expect((await examine(host, "--settings", project))[0]).toBe(
    "failure: the hook does not run: it ends with exit code 3",
  );
});

test.each([
  [undefined, "warning"],
  ["bypassPermissions", "warning"],
  ["default", "ok"],
])("a hook that sees only Claude Code's prompts, with the mode %s: %s", (defaultMode, level) => {
  const settings = { ...hooked("countersign hook claude-code"), permissions: { defaultMode } };
  expect(claude.inspect({ path: "", settings, isOurs: () => true })).toMatchObject([{ level }]);
});

// Codex 0.177.3 wrote this hash when this hook was trusted.
const TRUSTED = "sha256:aec416e2c563060593a5930ab6bf7ce06feb1da837e9397c02d31b388c94c7fb";

test.each([
  [`trusted_hash = "HASH"`, 600, "ok: the hook is trusted"],
  [`trusted_hash = "HASH"`, 601, "problem: the hook has changed since it was trusted"],
  [`trusted_hash = "HASH"\nenabled = false`, 600, "problem: the hook is switched off"],
  [`# trusted_hash = "HASH"`, 600, "problem: the hook is not trusted"],
  [`trusted_hash = "HASH"\n[features]\nhooks = false`, 600, "problem: hooks are switched off"],
])("Codex's trust, with %j and a limit of %i", (state, timeout, expected) => {
  const host = startHost();
  const path = host.at("home/hooks.json");
  host.write("home/config.toml", `[hooks.state."${path}:permission_request:0:0"]\n${state.replace("HASH", TRUSTED)}\n`);
  vi.stubEnv("CODEX_HOME", host.at("home"));
  onTestFinished(() => void vi.unstubAllEnvs());
  const settings = hooked("countersign hook codex", { timeout });
  const [{ level, text }] = codex.inspect({ path, settings, isOurs: () => true });
  expect(`${level}: ${text}`).toContain(expected);
});

test("a damaged config.toml is named with its line, and none of its text", () => {
  const host = startHost();
  host.write("home/config.toml", '\uFEFFmodel = "x"\r\napi_key = "hunter2\r\n');
  vi.stubEnv("CODEX_HOME", host.at("home"));
  onTestFinished(() => void vi.unstubAllEnvs());
  const inspect = () => codex.inspect({ path: host.at("home/hooks.json"), settings: {}, isOurs: () => true });
  expect(inspect).toThrow(/config\.toml: line 2 is not valid TOML$/);
});
