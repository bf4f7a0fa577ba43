import { constants, copyFileSync, mkdirSync, rmSync, symlinkSync } from "node:fs";
import { expect, test } from "vitest";
import { flagsFor } from "../../setup/desk.ts";
import { startAgent } from "./rig.ts";

function copyNode(folder) {
  mkdirSync(folder, { recursive: true });
  copyFileSync(process.execPath, `${folder}/node`, constants.COPYFILE_FICLONE);
}

/** Installs Node as Homebrew does, behind the link on PATH, and removes every other version. */
function brewNode({ at }, version) {
  for (const path of ["Cellar", "bin/node"]) rmSync(at(path), { recursive: true, force: true });
  const folder = at(`Cellar/node/${version}/bin`);
  copyNode(folder);
  symlinkSync(`${folder}/node`, at("bin/node"));
}

async function doctor(agent) {
  const { code, stdout } = await agent.run(["countersign", "doctor", "--json"]);
  const findings = JSON.parse(stdout).findings.filter(({ area }) => area === "hooks");
  return { code, text: findings.map(({ status, message }) => `${status}: ${message}`).join("\n") };
}

async function trustHooks(agent) {
  const terminal = agent.terminal(["codex", "--no-daemon"]);
  await terminal.shows("Trust all and continue");
  terminal.press("Down");
  await terminal.shows(/› 2\. Trust all/);
  terminal.press("Enter");
  await terminal.shows("Ask Codex");
  terminal.close();
}

/** Has the agent run a command that is allowed from its card. */
async function runsOnAllow(agent, file, args = []) {
  const ended = agent.headless(agent.script(agent.shell(`touch ${file}`)), args);
  await (await agent.card(`touch ${file}`)).press("allow-once");
  await ended;
  expect(agent.exists(`work/${file}`)).toBe(true);
}

const ASKS = ["-c", 'approval_policy="on-request"'];

test("Claude Code's hook outlasts an upgrade of Node, and is gone after uninstall", async () => {
  const agent = await startAgent("claude");
  agent.write("home/.claude/settings.json", '\uFEFF{\r\n  "permissions": { "defaultMode": "default" }\r\n}\r\n');
  brewNode(agent, "24.1.0");
  await agent.countersign("hook", "install", "claude-code");
  brewNode(agent, "24.2.0");

  expect(await doctor(agent)).toEqual({
    code: 0,
    text: expect.stringMatching(/^ok: the hook runs\n.*accepts its token/),
  });
  expect(await agent.requests()).toEqual([]);
  await runsOnAllow(agent, "upgraded");

  await agent.countersign("hook", "uninstall", "claude-code");
  await agent.headless(agent.script(agent.shell("touch unhooked")));
  expect([(await agent.requests()).length, agent.exists("work/unhooked")]).toEqual([1, false]);
});

test("Codex's trust outlasts an upgrade of Node, and doctor fails whenever Codex would skip the hook", async () => {
  const agent = await startAgent("codex");
  brewNode(agent, "24.1.0");
  await agent.countersign("hook", "install", "codex");
  expect(await doctor(agent)).toEqual({ code: 1, text: expect.stringContaining("failure: the hook is not trusted") });

  await trustHooks(agent);
  brewNode(agent, "24.2.0");
  expect(await agent.countersign("hook", "install", "codex")).toContain("The hook is already in");
  expect(await doctor(agent)).toEqual({ code: 0, text: expect.stringContaining("ok: the hook is trusted") });
  await runsOnAllow(agent, "trusted", ASKS);

  expect(await agent.countersign("hook", "install", "codex", "--timeout", "5m")).toContain("until you trust it");
  await agent.headless(agent.script(agent.shell("touch untrusted")), ASKS);
  expect([(await agent.requests()).length, agent.exists("work/untrusted")]).toEqual([1, false]);
  expect(await doctor(agent)).toEqual({ code: 1, text: expect.stringContaining("has changed since it was trusted") });
});

test.for([
  ["claude", "claude-code", ["--permission-mode", "manual"]],
  ["codex", "codex", [...ASKS, "--dangerously-bypass-hook-trust"]],
  ["gemini", "gemini", ["--approval-mode", "yolo"]],
  ["copilot", "copilot", ["--allow-all"]],
])("%s's hook turns to PATH when a Node that has no stable link is gone", async ([program, name, args]) => {
  const agent = await startAgent(program);
  const pinned = agent.at("nvm/versions/node/v24.1.0/bin");
  copyNode(pinned);
  const env = { PATH: `${pinned}:${agent.env.PATH}` };
  const { stdout } = await agent.run(["countersign", "hook", "install", name, "--json"], { env });
  expect(JSON.parse(stdout).command).toContain(pinned);
  rmSync(agent.at("nvm"), { recursive: true });

  await runsOnAllow(agent, "upgraded", args);
  expect((await doctor(agent)).text).toMatch(/^ok: the hook runs\nok: .* accepts its token/);
});

test("init finds the agent, connects it, and offers the preset", async () => {
  const agent = await startAgent("claude");
  const { fake, lead } = agent.chat;
  const bot = fake.addBot();
  await agent.network.forward(() => bot.config.apiRoot);
  const flags = [...flagsFor(fake, bot), "--approver", lead.id, "--no-test-card"];
  const terminal = agent.terminal(["countersign", "init", ...flags]);
  await terminal.shows("Claude Code is on this machine. Connect it?");
  terminal.press("Enter");
  await terminal.shows("Use the coding preset for Claude Code?");
  terminal.press("Enter");
  await terminal.shows("exit code 0");
  expect(terminal.screen()).toContain("Passes: reads, and edits in the project");

  const script = agent.script(agent.shell("touch edited"), agent.shell("git push"));
  const ended = agent.headless(script, ["--permission-mode", "manual"]);
  await (await agent.card("git push")).deny("Not yet");
  await ended;
  expect([(await agent.requests()).length, agent.exists("work/edited")]).toEqual([1, true]);
});
