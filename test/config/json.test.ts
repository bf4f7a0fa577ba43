import { truncateSync } from "node:fs";
import * as fc from "fast-check";
import JSON5 from "json5";
import { describe, expect, test } from "vitest";
import { parseJson } from "../../src/base/json.ts";
import { startHost } from "../agents/desk.ts";

const APPROVALS = "state/exec-approvals.json";
const PROMPT = JSON.stringify({
  hook_event_name: "PermissionRequest",
  tool_name: "Bash",
  tool_input: { command: "ls" },
});
const hookDecision = async (host) =>
  JSON.parse((await host.run(["hook", "claude-code"], { input: PROMPT })).stdout).hookSpecificOutput.decision;

describe("a key that is given twice", () => {
  test.each(["main", '"main"', "'main'", '"m\\u0061in"', "'\\x6dain'", "m\\u0061in", "'ma\\\nin'"])(
    "is found when the second is written %j",
    (key) => {
      expect(() => parseJson(`{ a: [0, {\n "main": 1, // main: 0\n other: "main:",\n ${key} /* : */ : 2 }] }`)).toThrow(
        "a[1].main: it is given twice, on line 2 and on line 4",
      );
    },
  );

  test.each(["\n", "\r\n", "\r"])("is listed with every other, in lines that end with %j", (end) => {
    expect(() => parseJson(["{", '"__proto__": 1,', '"": 1,', '"__proto__": 1,', '"": 1 }'].join(end))).toThrow(
      /__proto__: .* line 2 and on line 4.*\n.* line 3 and on line 5/,
    );
  });

  test.each(['{ "a": ":", "a": "::" }', '{ "a": 1, "\\u0061": 2 }', '{ "a": 1, "a": "\\u003A" }'])(
    "is found in plain JSON such as %s",
    (text) => expect(() => parseJson(text)).toThrow("a: it is given twice"),
  );

  test("is never seen in text that has none", () => {
    fc.assert(
      fc.property(fc.jsonValue({ stringUnit: "binary-ascii" }), fc.constantFrom(JSON, JSON5), (value, format) => {
        const text = format.stringify(value, null, 1);
        expect(parseJson(text)).toMatchObject({ content: format.parse(text), root: { start: 0, end: text.length } });
      }),
      { seed: 10, numRuns: 1000 },
    );
  });

  test.each([
    ["state/config.json5", "{ tools: { exec: { mode: 'deny' } },\n tools: {} }", "tools"],
    [APPROVALS, '{ "version": 1, "agents": { "main": { "security": "deny" },\n "main": {} } }', "agents.main"],
  ])("in %s allows nothing, and the file is left as it is", async (file, text, key) => {
    const host = startHost({ allowlist: ["ls"] });
    host.write(file, text);
    const named = expect.stringContaining(`${key}: it is given twice, on line 1 and on line 2`);
    expect(await hookDecision(host)).toEqual({ behavior: "deny", message: named });
    expect(await host.run(["check", "--", "ls"])).toMatchObject({ code: 2, stderr: named });
    expect(await host.run(["exec-policy", "preset", "yolo"])).toMatchObject({ code: 2, stderr: named });
    expect(await host.run(["doctor"])).toMatchObject({ code: 1, stdout: named });
    expect(host.read(file)).toBe(text);
  });

  test.each([
    [["serve", "--config"]],
    [["approvals", "set", "--file"]],
    [["hook", "install", "codex", "--settings"]],
    [["init", "--from-openclaw"]],
    [["init", "--add", "--config"]],
  ])("stops %j", async (args) => {
    const host = startHost();
    const text = '{ "version": 1, "hooks": {},\n "hooks": {} }';
    expect(await host.run([...args, host.write("twice.json", text)])).toMatchObject({
      code: 2,
      stderr: expect.stringContaining("hooks: it is given twice, on line 1 and on line 2"),
    });
    expect(host.read("twice.json")).toBe(text);
  });

  test("so is an agent that the config lists twice", async () => {
    const host = startHost({ allowlist: ["ls"] });
    const list = ["full", "deny"].map((mode) => ({ id: "main", tools: { exec: { mode } } }));
    host.write("state/config.json5", { agents: { list } });
    for (const args of [["check", "--", "ls"], ["serve"]]) {
      expect((await host.run(args)).stderr).toContain("agents.list[1].id: is also the id of agents.list[0]");
    }
  });
});

describe("limits", () => {
  const nested = (depth) => `${"[".repeat(depth)}${"]".repeat(depth)}`;
  const globs = (length) => Array.from({ length }, (_, index) => ({ pattern: `**/tool-${index}/*` }));

  test("64 levels are read, and 65 are refused", () => {
    expect(parseJson(nested(64)).content).toHaveLength(1);
    expect(() => parseJson(`\n${nested(65)}`)).toThrow("line 2: it is nested more than 64 deep");
  });

  test("a config nested 50,000 deep is refused", async () => {
    const host = startHost({ allowlist: ["ls"] });
    host.write("state/config.json5", `{ people: ${nested(50_000)} }`);
    const named = expect.stringContaining("nested more than 64 deep");
    expect(await host.run(["serve"])).toMatchObject({ code: 2, stderr: named });
    expect(await hookDecision(host)).toEqual({ behavior: "deny", message: named });
  });

  test.each(["state/config.json5", APPROVALS])("%s past 16 MiB is refused", async (file) => {
    const host = startHost();
    truncateSync(host.write(file, "{}"), 2 ** 30);
    for (const args of [
      ["check", "ls"],
      ["approvals", "set", "--file", host.at(file)],
    ]) {
      expect(await host.run(args)).toMatchObject({ code: 2, stderr: expect.stringContaining("larger than 16 MiB") });
    }
  });

  test("20,000 globs work, and one more is refused with nothing lost", async () => {
    const host = startHost({ allowlist: globs(20_000) });
    const before = host.read(APPROVALS);
    expect((await host.run(["check", "--", host.program("tool-19999/run")])).stdout).toMatch(/^allow/);
    expect((await host.run(["approvals", "allowlist", "add", "ls"])).stderr).toContain("the limit is 20000");
    expect(host.read(APPROVALS)).toBe(before);
  });

  test("50,000 globs allow nothing, and the message says what to do", async () => {
    const host = startHost({ allowlist: ["ls", ...globs(49_999)] });
    expect(await hookDecision(host)).toEqual({
      behavior: "deny",
      message: expect.stringContaining("50000 entries in its lists, and the limit is 20000; remove entries"),
    });
  });
});
