import { spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync, statSync } from "node:fs";
import { describe, expect, onTestFinished, test } from "vitest";
import {
  ApprovalsConflictError,
  addEntries,
  saveApprovals,
  snapshotApprovals,
  withPolicyLock,
} from "../../src/agents/policy-files/approvals-edit.ts";
import { deadUrl, startDesk, startHost } from "./desk.ts";

const FILE = "state/exec-approvals.json";
const json = async (ended) => JSON.parse((await ended).stdout);

describe("check", () => {
  test("explains its verdict segment by segment, and runs nothing", async () => {
    const host = startHost({ allowlist: ["ls"] });
    host.program("bin/wipe", "touch ran");
    const { code, stdout } = await host.run(["check", "--", "ls | wc -l && wipe all"]);
    expect(code).toBe(0);
    expect(stdout.split("\n")).toEqual([
      "ask",
      "  ls: matches the entry ls",
      "  wc -l: a safe bin",
      `  wipe all: ${host.at("bin/wipe")} is not on the allowlist`,
      expect.stringContaining("allow-always would trust"),
      expect.stringMatching(/^ {2}effects: read \(ls.*wipe/),
      "",
    ]);
    expect(readdirSync(host.at("work"))).toEqual(["sub"]);
  });

  test("reads the config that --config names, whose secrets need not resolve", async () => {
    const host = startHost();
    const config = host.write(
      "other.json5",
      "{ tools: { exec: { mode: 'deny' } }, channels: { telegram: { botToken: '${UNSET}' } } }",
    );
    expect(await json(host.run(["check", "--config", config, "--json", "--", "ls"]))).toEqual({
      verdict: "deny",
      reasons: ["security is deny (config: tools.exec.mode)"],
      effects: [{ effect: "read", words: "ls" }],
    });
  });
});

describe("the approvals file", () => {
  test("twenty processes that add entries at once lose none", { timeout: 180_000 }, async () => {
    const host = startHost();
    const patterns = Array.from({ length: 20 }, (_, index) => `tool-${index}`);
    const runs = await Promise.all(patterns.map((pattern) => host.run(["approvals", "allowlist", "add", pattern])));
    expect(runs.map(({ code, stderr }) => code + stderr)).toEqual(patterns.map(() => "0"));
    const { agents } = await json(host.run(["approvals", "get"]));
    expect(agents["*"].allowlist.map(({ pattern }) => pattern).sort()).toEqual(patterns.sort());
    expect(statSync(host.at(FILE)).mode & 0o777).toBe(0o600);
  });

  test("a writer that is killed leaves no lock behind", async () => {
    const host = startHost();
    const module = new URL("../../src/agents/policy-files/approvals-edit.ts", import.meta.url);
    const hold = `(await import("${module}")).withPolicyLock(process.argv[1], () => {
      fs.writeSync(1, "held");
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)));
    })`;
    const holder = spawn(process.execPath, ["-e", hold, host.at("state")]);
    onTestFinished(() => holder.kill("SIGKILL"));
    await once(holder.stdout, "data");
    expect(() => withPolicyLock(host.at("state"), () => {}, 0)).toThrow("cannot be changed now");
    holder.kill("SIGKILL");
    expect(addEntries("main", [{ pattern: "ls" }], host.at("state"))).toHaveLength(1);
  });

  test.each([
    ["cut short", '{\n "version": 1,\n "defaults": { "security": "full"', /line 3: invalid end/],
    [
      "with a wrong value",
      '{\n "version": 1,\n "defaults": { "security": "full",\n  "ask": "never" } }',
      /line 4: defaults\.ask must be/,
    ],
    [
      "with a misspelt limit",
      '{ "version": 1, "agents": { "*": { "allowlist": [\n{ "pattern": "ls", "argpattern": "^$" }] } } }',
      /line 2: .*did you mean argPattern/,
    ],
  ])("one %s allows nothing, stays untouched, and the error names the line", async (_name, text, error) => {
    const host = startHost({ exec: { mode: "full" } });
    host.write(FILE, text);
    const config = host.read("state/config.json5");
    for (const [args, code] of [
      [["exec", "--", "ls"], 126],
      [["check", "--", "ls"], 2],
      [["approvals", "allowlist", "add", "ls"], 2],
      [["exec-policy", "preset", "cautious"], 2],
    ]) {
      expect(await host.run(args)).toEqual({ code, stdout: "", stderr: expect.stringMatching(error) });
    }
    expect([host.read(FILE), host.read("state/config.json5")]).toEqual([text, config]);
  });

  test("one from OpenClaw loads as it is, and a change keeps its other fields", async () => {
    const host = startHost();
    const entry = { id: "B0C8", pattern: "~/projects/**/bin/rg", lastUsedAt: 1737150000000, note: "mine" };
    const marker = { pattern: "=node-command:c7b68ac37f364473", source: "allow-always" };
    const kept = { version: 1, socket: { path: "~/.openclaw/exec-approvals.sock" }, defaults: { security: "deny" } };
    host.write(FILE, { ...kept, agents: { default: { security: "allowlist", allowlist: [entry, marker] } } });
    host.program("home/projects/.a/b/bin/rg");
    expect((await json(host.run(["check", "--json", "--", "~/projects/.a/b/bin/rg x"]))).verdict).toBe("allow");

    await host.run(["approvals", "allowlist", "add", "./tool", "--arg-pattern", "^x$", "--agent", "main"]);
    const added = { id: expect.any(String), pattern: host.at("work/tool"), argPattern: "^x$" };
    const agents = (allowlist) => ({ main: { security: "allowlist", allowlist } });
    expect(JSON.parse(host.read(FILE))).toEqual({ ...kept, agents: agents([entry, marker, added]) });

    expect((await host.run(["approvals", "allowlist", "remove", "B0C8"])).stderr).toContain("Try --agent 'main'");
    await host.run(["approvals", "allowlist", "remove", "./tool", "--agent", "main"]);
    expect(JSON.parse(host.read(FILE))).toEqual({ ...kept, agents: agents([entry, marker]) });
  });

  test.each([
    [["git status", "--arg-pattern", "^-s$"], /only with a program alone/],
    [["git", "--arg-pattern", "("], /not a regular expression/],
    [["git", "--arg-pattern", ""], /matches any arguments/],
    [[" "], /not empty/],
    [["make && make install"], /add one for each/],
    [["^ls$"], /can never match/],
  ])("allowlist add %j is refused with the cause", async (args, error) => {
    const host = startHost({ allowlist: [] });
    const before = host.read(FILE);
    expect(await host.run(["approvals", "allowlist", "add", ...args])).toMatchObject({
      code: 2,
      stderr: expect.stringMatching(error),
    });
    expect(host.read(FILE)).toBe(before);
  });

  test("set replaces even a damaged one, and only with content that is valid", async () => {
    const host = startHost();
    host.write(FILE, "{");
    const set = (input) => host.run(["approvals", "set", "--stdin"], { input });
    expect((await set("{ version: 2 }")).stderr).toContain("line 1: version must be the number 1");
    expect(host.read(FILE)).toBe("{");
    expect((await set("\uFEFF{ version: 1, defaults: { ask: 'off', }, } // typed")).code).toBe(0);
    expect(JSON.parse(host.read(FILE))).toEqual({ version: 1, defaults: { ask: "off" } });
  });

  test("a save fails if the rules have changed since they were read, but not for a command that ran", async () => {
    const host = startHost({ allowlist: [{ pattern: "ls" }] });
    const state = host.at("state");
    const { hash, file } = snapshotApprovals(state);
    await host.run(["exec", "--", "ls"]);
    expect(() => saveApprovals({ ...file, defaults: { ask: "no" } }, hash, state)).toThrow("defaults.ask must be");
    const saved = saveApprovals({ ...file, defaults: { ask: "off" } }, hash, state);
    expect(snapshotApprovals(state)).toEqual(saved);
    expect(() => saveApprovals(file, hash, state)).toThrow(ApprovalsConflictError);
    expect(saveApprovals({ defaults: { ask: "always" }, ...file }, saved.hash, state).hash).toBe(
      snapshotApprovals(state).hash,
    );
  });
});

describe("exec-policy", () => {
  test("a preset writes both layers, and the config keeps its comments and other keys", async () => {
    const host = startHost();
    host.connect(await deadUrl());
    host.write(
      "state/config.json5",
      "{\n  // The bot\n  channels: { telegram: { botToken: '${UNSET}' } },\n  tools: { exec: { mode: 'deny' } },\n}\n",
    );
    const { agents } = await json(host.run(["exec-policy", "preset", "yolo", "--json"]));
    expect(agents).toMatchObject([
      { agentId: "main", security: { value: "full" }, ask: { value: "off" }, askFallback: { value: "full" } },
    ]);
    expect(JSON.parse(host.read(FILE)).defaults).toEqual({ security: "full", ask: "off", askFallback: "full" });
    expect(host.read("state/config.json5")).toContain(
      "  // The bot\n  channels: { telegram: { botToken: '${UNSET}' } },\n",
    );

    await host.run(["exec-policy", "set", "--mode", "auto", "--strict-inline-eval", "true"]);
    const { stdout } = await host.run(["exec-policy", "show"]);
    expect(stdout).toMatch(/security +allowlist +approvals file: defaults.security/);
    expect(stdout).toMatch(/autoReview +true +config: tools.exec.mode/);
    expect(stdout).toMatch(/strictInlineEval +true/);

    await host.run(["exec-policy", "set", "--ask-fallback", "deny", "--ask", "on-miss"]);
    expect((await host.run(["exec-policy", "show"])).stdout).toMatch(/autoReview +true/);
  });

  test("each change reaches the server's audit log", async () => {
    const { host, policyChanges } = await startDesk();
    await host.run(["exec-policy", "preset", "deny-all"]);
    await host.run(["approvals", "allowlist", "add", "ls", "--agent", "ci"]);
    await host.run(["approvals", "allowlist", "remove", "ls", "--agent", "ci"]);
    await host.run(["approvals", "set", "--stdin"], { input: '{ "version": 1 }' });
    const changes = await policyChanges();
    for (const change of ["preset deny-all", "Added ls to the allowlist of agent ci", "Removed ls", "Replaced"]) {
      expect(changes).toContain(change);
    }
  });
});
