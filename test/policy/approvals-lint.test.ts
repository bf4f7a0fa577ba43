import { expect, test } from "vitest";
import { lintApprovals } from "../../src/agents/policy-files/approvals-lint.ts";
import { describeFinding } from "../../src/base/finding.ts";
import { startHost } from "../agents/desk.ts";

const lint = (file) => lintApprovals({ version: 1, ...file }).map(describeFinding);
const lintEntry = (entry) => lint({ agents: { main: { allowlist: [entry] } } });

test.each([
  ["ls *", '{"pattern":"ls"}'],
  ["/usr/bin/ls *", '{"pattern":"/usr/bin/ls"}'],
  ["/usr/bin/env true", '{"pattern":"/usr/bin/env true","kind":"command"}'],
  ["cat /var/log/*.log", '{"pattern":"cat /var/log/*.log","kind":"command"}'],
  ["Bash(git diff:*)", '{"pattern":"git diff *","kind":"command"}'],
  ["^ls$", '{"pattern":"ls"}'],
  ["$HOME/bin/x", '"~/bin/x"'],
  ["./build.sh", "the whole path"],
  ["/opt/tools/", '"/opt/tools/*"'],
  ["/usr/bin", '"/usr/bin/*"'],
  ["*/bin/rg", '"**/bin/rg"'],
  [{ pattern: "git", argPattern: "^git status$" }, '"^status$"'],
  [{ pattern: "git", argPattern: "/^status$/" }, '"^status$"'],
  [{ pattern: "git", argPattern: "" }, '"^$"'],
])("the entry %j is named, with the form %s", (entry, form) => {
  expect(lintEntry(entry)).toEqual([expect.stringContaining(`; write ${form}`)]);
});

test.each([
  "ls",
  "[",
  " python3* ",
  "~/my tools/run",
  "/opt/My App/bin/*",
  "**/bin/rg",
  "{/usr,/opt}/bin/rg",
  { pattern: "/usr/bin/rm", argPattern: "sha256:cwd-argv:v1:00", id: "1", source: "allow-always", lastUsedAt: 1 },
  { pattern: "cat", argPattern: "/etc/" },
])("the entry %j is sound", (entry) => {
  expect(lintEntry(entry)).toEqual([]);
});

test.each([
  [{ allowlist: [] }, /^allowlist: this field is ignored; put it under an agent/],
  [{ security: "deny" }, /^security: .* under defaults/],
  [{ defaults: { safeBins: [] } }, /^defaults.safeBins: .* in the config/],
  [{ agents: { ci: { blocklist: [] } } }, /^agents.ci.blocklist: .* write denylist/],
  [{ agents: { ci: { allowlist: [{ pattern: "git", args: "status" }] } } }, /allowlist\[0\].args: .* argPattern/],
  [{ agents: { main: { ask: "off" }, default: { ask: "always" } } }, /^agents.default.ask: this field is ignored/],
  [{ agents: { Main: {} } }, /^agents.Main: .* write "main"/],
  [{ agents: { ci: {}, "CI ": {}, Builder: {} } }, /write "ci"/],
])("%j has one finding", (file, finding) => {
  expect(lint({ socket: {}, ...file })).toEqual([expect.stringMatching(finding)]);
});

test("approvals set and doctor name each, and the form that they give works", async () => {
  const host = startHost();
  host.write("state/config.json5", { agents: { list: [{ id: "Codex" }] } });
  const agents = { Main: { allowlist: ["ls -l *", { pattern: "cat", cwd: "/srv" }] } };
  const set = await host.run(["approvals", "set", "--file", host.write("new.json", { version: 1, agents })]);
  const doctor = await host.run(["doctor"]);
  expect(set.code).toBe(0);
  for (const said of ['write "main"', '"ls -l *" can never match', "allowlist[1].cwd: this field is ignored"]) {
    expect(set.stderr).toContain(said);
    expect(doctor.stdout).toContain(said);
  }
  expect(doctor.stdout).toContain('write "codex"');

  const entry = JSON.parse(/write (\{.*\})/.exec(set.stderr)[1]);
  host.write("state/exec-approvals.json", { version: 1, agents: { main: { allowlist: [entry] } } });
  expect((await host.run(["check", "--", "ls -l sub"])).stdout).toMatch(/^allow/);
  expect((await host.run(["check", "--", "ls -la"])).stdout).toMatch(/^ask/);
});

test("doctor warns of the risk of a pattern that starts with */, and does not say that it never matches", async () => {
  const host = startHost();
  host.write("state/exec-approvals.json", { version: 1, agents: { main: { allowlist: ["*/**", "*/bin/bash"] } } });
  expect((await host.run(["check", "--", "ls"])).stdout).toMatch(/^allow/);
  const { stdout } = await host.run(["doctor"]);
  expect(stdout).not.toContain("can never match");
  for (const risky of ["allowlist[0]: */** ", "allowlist[1]: */bin/bash "]) expect(stdout).toContain(risky);
});
