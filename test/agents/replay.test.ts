import { execFileSync } from "node:child_process";
import { existsSync, readdirSync } from "node:fs";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { replay } from "../../src/agents/replay/report.ts";
import { layersOf } from "../policy/machine.ts";
import { startHost } from "./desk.ts";

const HOUR = 3_600_000;
const GRANTS = { enabled: true, session: 8 * HOUR, project: 720 * HOUR };
/** No such folder exists here. */
const APP = "/Users/ana/src/app";

function report(commands, { lists = {}, exec = {}, grants = GRANTS, ...trial } = {}) {
  const layers = { configPath: "/etc/countersign.json5", ...layersOf({ tools: { exec } }, { agents: lists }) };
  const past = commands.map((each) => ({
    sessionId: "s1",
    cwd: APP,
    at: 0,
    ...(typeof each === "string" ? { command: each } : each),
  }));
  return replay(
    { commands: past, skipped: [], filesWithoutCommands: [] },
    { layers, preset: "coding", ...trial },
    grants,
    10,
  );
}

const thrice = (...commands) => [...commands, ...commands, ...commands];
const counts = (groups) => groups.map(({ count, effect, name }) => `${count} ${effect} ${name}`);

describe("counting cards", () => {
  test("a grant spares later cards for tests in every session, and none for a push", () => {
    const result = report([
      "ls -la",
      "git add . && git commit -m x",
      "go test ./a",
      { command: "go test ./b 2>&1 | tail", sessionId: "s2" },
      "go test ./c && git push",
      "git push",
    ]);
    expect(result).toMatchObject({ commands: 6, sessions: 2, passed: 2, denied: 0, cards: 4, cardsPer100: 66.7 });
    expect(result.withGrants).toEqual({ cards: 3, cardsPer100: 50 });
    expect(counts(result.causes)).toEqual(["2 publish git push", "1 run go test"]);
    expect(result.causes[0].example).toBe("git push");
    expect(result.passing.map(({ effect }) => effect)).toEqual(["read", "edit"]);
  });

  test.each([
    ["in another project", { cwd: "/Users/ana/src/other", sessionId: "s2" }],
    ["from another agent", { agent: "codex" }],
    ["after the grant has ended", { at: GRANTS.project }],
    ["that asks for the network", { network: "example.org" }],
    ["that leaves the sandbox", { leavesSandbox: true }],
  ])("the same command %s raises a card again", (_, difference) => {
    expect(report(["go test", { command: "go test", ...difference }]).withGrants.cards).toBe(2);
  });

  test("a read passes where the folder is only likely, as it does through Codex's hook", () => {
    const commands = ["cat src/a.ts", "touch a.txt"].map((command) => ({ command, cwdUncertain: true }));
    expect(report(commands)).toMatchObject({ passed: 1, cards: 1 });
  });

  test("no grant is taken if the config turns them off", () => {
    expect(report(thrice("go test"), { grants: { ...GRANTS, enabled: false } }).withGrants.cards).toBe(3);
  });

  test("a session's project is where it began, unless one is given", () => {
    const commands = ["ls", { command: "mkdir ../docs", cwd: `${APP}/cmd` }];
    expect(report(commands).passed).toBe(2);
    expect(report(commands.slice(1)).passed).toBe(0);
    expect(report(commands.slice(1), { project: APP }).passed).toBe(1);
  });

  test("the preset replaces the user's settings, and the lists of the transcript's agent still apply", () => {
    const lists = { codex: { denylist: [{ pattern: "git push*" }], asklist: [{ pattern: "git log*" }] } };
    const commands = ["ls", "git push", "git log", "git log"].map((command) => ({ command, agent: "codex" }));
    const result = report(commands, { lists, exec: { security: "deny" } });
    expect(result).toMatchObject({ passed: 1, denied: 1, withGrants: { cards: 2 } });
    expect(result.causes).toMatchObject([{ count: 2, name: expect.stringContaining("asklist entry git log*") }]);
    expect(report(commands, { lists, agent: "other" })).toMatchObject({ passed: 3, denied: 0 });
    expect(report(commands, { preset: "cautious", exec: { preset: "coding" } }).passed).toBe(0);
  });
});

describe("entries worth adding", () => {
  const patterns = (commands) => report(thrice(...commands)).suggestions.map(({ pattern }) => pattern);

  test("a program need not be installed here, and a command passes only if the entries cover all of it", () => {
    vi.stubEnv("PATH", "/nowhere");
    onTestFinished(() => vi.unstubAllEnvs());
    const result = report(thrice("cargo test -q 2>&1 | tail", "cargo test && git push", "go vet && cargo test"));
    expect(result.suggestions).toMatchObject([
      { pattern: "cargo test *", commands: 9 },
      { pattern: "go vet *", commands: 3 },
    ]);
    expect(result.withEntries.cards).toBe(3);
  });

  test.each([
    ["publishes", ["npm publish"]],
    ["destroys", ["git reset --hard"]],
    ["reads a secret", ["cat .env"]],
    ["is inline code", ["node -e 1"]],
    ["fetches", ["npm install"]],
    ["did more than run the project on one occasion", ["go test", "go test -exec mystery"]],
    ["could publish with one more word", ["mvn test"]],
    ["is a path", ["./build.sh"]],
    ["needs quoting", ["npm run '$(id)'", "npm run 'a*'"]],
  ])("none is suggested for a command that %s", (_, commands) => {
    expect(patterns([...commands, "cargo check"])).toEqual(["cargo check *"]);
  });
});

test("a secret is masked, and a control character escaped, wherever a command is shown", () => {
  const secret = `ghp_${"a1".repeat(18)}`;
  const commands = [
    `echo ${secret} '\u001b[2J'`,
    `\u001b]0\u202e ${secret}`,
    `git push https://ana:${secret}@example.org/a`,
  ];
  const { passing, causes, denials } = report(commands, { lists: { "*": { denylist: [{ pattern: "git push*" }] } } });
  const shown = [...passing, ...causes, ...denials].flatMap(({ name, example }) => [name, example]).join(" ");
  expect(shown.match(/‹secret›/g).length).toBeGreaterThanOrEqual(3);
  for (const raw of [secret, "\u001b", "\u202e"]) expect(shown).not.toContain(raw);
});

test("the command reads a history, runs and writes nothing, and suggests entries that work when pasted", async () => {
  const host = startHost();
  for (const name of ["go", "git", "curl", "python3", "mystery"])
    host.program(`bin/${name}`, `touch ${host.at("ran")}`);
  const commands = thrice("go test ./...", "git push", "curl https://example.org", "python3 -c pass", "mystery", "ls");
  const lines = commands.map((command) => JSON.stringify({ session: "s1", command }));
  const file = host.write("history.jsonl", `${lines.join("\n")}\n{"session":`);
  const args = ["exec-policy", "replay", file, "--project", APP, "--agent", "my agent"];

  const { code, stdout, stderr } = await host.run(args);
  expect([code, stderr]).toEqual([0, `warning: ${file}: skipped 1 unreadable line, from line 19\n`]);
  expect(stdout).toMatch(/allowed once +83\.3 per 100 +\(15\)/);
  expect([existsSync(host.at("ran")), readdirSync(host.at("state"))]).toEqual([false, []]);

  const suggested = stdout.split("\n").filter((line) => line.includes("allowlist add"));
  expect(suggested).toEqual(["  countersign approvals allowlist add 'go test *' --agent 'my agent'"]);
  const words = execFileSync("/bin/sh", ["-c", `printf '%s\\n' ${suggested[0]}`], { encoding: "utf8" });
  expect((await host.run(words.trim().split("\n").slice(1))).code).toBe(0);
  const after = JSON.parse((await host.run([...args, "--json"])).stdout);
  expect(after).toMatchObject({ cards: 12, cardsPer100: 66.7, suggestions: [] });
  expect(stdout).toContain("With them and no grant, 66.7 per 100");
});
