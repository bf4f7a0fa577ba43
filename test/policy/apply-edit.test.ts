import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { applyEdit } from "../../src/agents/policy-files/apply-edit.ts";

function folderWith(...files) {
  const folder = mkdtempSync(join(tmpdir(), "apply-edit-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  for (const file of files) {
    mkdirSync(dirname(join(folder, file)), { recursive: true });
    writeFileSync(join(folder, file), "");
  }
  return folder;
}

test.each([
  ["DIR/App -x/tool", []],
  ["DIR/tool 2", ["tool", "tool 2"]],
  ["DIR/tool *", ["tool", "tool 2"]],
  ["DIR/tool$", []],
  ["DIR/tool/", ["tool"]],
  ["tool$", ["tool$"]],
])("%s looks like a slip but can match, so it is added with a warning", (typed, files) => {
  const folder = folderWith(...files);
  vi.stubEnv("PATH", folder);
  onTestFinished(() => vi.unstubAllEnvs());
  const pattern = typed.replace("DIR", folder);
  expect(applyEdit({ version: 1 }, { agent: "main", add: [{ pattern }] })).toMatchObject({
    file: { agents: { main: { allowlist: [{ pattern }] } } },
    warnings: [expect.any(String)],
  });
});

test("a relative path is taken from the working folder, even one with a space in its name", () => {
  const { added } = applyEdit({ version: 1 }, { agent: "main", add: [{ pattern: "./tool" }] }, "/srv/my work");
  expect(added).toMatchObject([{ pattern: "/srv/my work/tool" }]);
});

test.each([
  [{ security: "deny", ask: "always" }, { mode: "full" }, { security: "full", ask: "off" }],
  [{ security: "deny" }, { mode: "auto" }, { mode: "auto", security: "allowlist", ask: "on-miss" }],
  [{ mode: "auto" }, { mode: "ask" }, { security: "allowlist", ask: "on-miss" }],
  [{ mode: "deny" }, { security: "full" }, { security: "full", ask: "off" }],
  [{ mode: "deny", security: "full" }, { ask: "always" }, { security: "deny", ask: "always" }],
  [{ mode: "auto", ask: "always" }, { askFallback: "deny" }, { mode: "auto", ask: "always", askFallback: "deny" }],
  [{ ask: "off", note: null }, { ask: null }, { note: null }],
])("the defaults %j with the edit %j become %j", (defaults, knobs, expected) => {
  expect(applyEdit({ version: 1, defaults }, { agent: null, knobs }).file.defaults).toEqual(expected);
});

const adding = (list, rule, agent = "*") => applyEdit({ version: 1 }, { agent, list, add: [rule] });

test.each([
  ["Bash", "matched by its commands"],
  ["go test …", "write * for any text"],
  ["git push —force", "typographic"],
  ["“git push”", "typographic"],
  ["'git push'", "make it one word"],
])("%s is refused on the deny and ask lists, where it would hold for nothing", (pattern, cause) => {
  for (const list of ["denylist", "asklist"]) expect(() => adding(list, { pattern })).toThrow(cause);
});

test.each([
  [{ pattern: "Bash" }, "matched by its commands"],
  [{ pattern: "go test …" }, "write * for any text"],
  [{ pattern: "r*", kind: "tool" }, "Start with the tool's name"],
])("%j is refused on the allowlist", (rule, cause) => {
  expect(() => adding("allowlist", rule)).toThrow(cause);
});

test("a star that ends a subcommand gets a warning on the allowlist, where it stays within its word", () => {
  expect(adding("allowlist", { pattern: "git diff*" }).warnings).toEqual([expect.stringContaining('"git diff *"')]);
  expect(adding("allowlist", { pattern: "git diff *" }).warnings).toEqual([]);
});

test("an entry for no agent is refused, and one for nearly a hook's agent gets a warning", () => {
  const rule = { pattern: "git push" };
  expect(() => adding("denylist", rule, "")).toThrow("Name an agent");
  expect(adding("denylist", rule, "claude").warnings).toEqual([expect.stringContaining("is claude-code")]);
  expect(adding("denylist", rule, "claude-code").warnings).toEqual([]);
});
