import { readFileSync } from "node:fs";
import * as fc from "fast-check";
import { describe, expect, onTestFinished, test } from "vitest";
import { z } from "zod";
import { addMissingProfiles, policyFindings } from "../../src/agents/policy-files/findings.ts";
import { readLayers } from "../../src/agents/policy-files/read.ts";
import { effectivePolicy } from "../../src/policy/effective.ts";
import { policyConfigShape } from "../../src/policy/schema.ts";
import { commandSpans } from "../../src/policy/shell/spans.ts";
import { layersOf, makeMachine } from "./machine.ts";

const settings = (exec, approvals, agent = "main", config = {}) =>
  effectivePolicy(layersOf({ tools: { exec }, ...config }, approvals), agent).settings;

describe("the effective policy", () => {
  test("with neither layer it is allowlist, on-miss and deny", () => {
    expect(settings({}, {})).toMatchObject({
      security: { value: "allowlist", from: "default" },
      ask: { value: "on-miss", from: "default" },
      askFallback: { value: "deny", from: "default" },
    });
  });

  test("a value that one layer omits is the other's, even if looser than the default", () => {
    expect(settings({ mode: "full" }, { defaults: { askFallback: "full" } })).toMatchObject({
      security: { value: "full", from: "config: tools.exec.mode" },
      ask: { value: "off" },
      askFallback: { value: "full", from: "approvals file: defaults.askFallback" },
    });
  });

  test.each([
    ["security", "full", "allowlist"],
    ["security", "allowlist", "deny"],
    ["ask", "off", "on-miss"],
    ["ask", "on-miss", "always"],
    ["askFallback", "full", "deny"],
    ["strictInlineEval", false, true],
    ["autoAllowSkills", true, false],
  ])("%s: %s loses to %s, whichever layer has which", (key, loose, strict) => {
    expect(settings({ [key]: loose }, { defaults: { [key]: strict } })[key].value).toBe(strict);
    expect(settings({ [key]: strict }, { defaults: { [key]: loose } })[key].value).toBe(strict);
  });

  test("within a layer, an agent's own value comes before that for every agent, and the defaults", () => {
    const approvals = {
      defaults: { security: "deny" },
      agents: { ci: { security: "full" }, "*": { security: "allowlist" } },
    };
    expect(settings({}, approvals, "ci").security).toEqual({
      value: "full",
      from: "approvals file: agents.ci.security",
    });
    expect(settings({}, approvals, "constructor").security.value).toBe("allowlist");
    const agents = { list: [{ id: "ci", tools: { exec: { mode: "auto" } } }] };
    expect(settings({ mode: "deny" }, {}, "ci", { agents })).toMatchObject({
      security: { value: "allowlist", from: "config: agents.list[0].tools.exec.mode" },
      autoReview: { value: true },
    });
  });

  test("an agent has its own entries and those for every agent, and the legacy default is main", () => {
    const agents = {
      default: { allowlist: ["a"] },
      main: { allowlist: ["b"] },
      ci: { allowlist: ["c"] },
      "*": { allowlist: ["d"] },
    };
    const patterns = (id) => effectivePolicy(layersOf({}, { agents }), id).allowlist.map(({ pattern }) => pattern);
    expect(["main", "ci", "other"].map(patterns)).toEqual([["b", "a", "d"], ["c", "d"], ["d"]]);
  });
});

describe("the config's policy keys", () => {
  test.each([
    [{ tools: { exec: { security: "none" } } }, "tools.exec.security: must be one of full, allowlist, deny"],
    [{ tools: { exec: { Security: "deny" } } }, "did you mean security?"],
    [{ tools: { security: "deny" } }, "tools.security: is not a known key"],
    [{ tool: { exec: { security: "deny" } } }, "did you mean tools?"],
    [{ toosl: { exec: { security: "deny" } } }, "policy goes in tools"],
    [{ "tools.exec.security": "deny" }, "policy goes in tools"],
    [{ agents: { list: [{ tools: {} }] } }, 'agents.list[0]: needs "id"'],
    [[], "must be an object"],
  ])("%j is an error, and so allows nothing", (config, message) => {
    expect(() => layersOf(config)).toThrow(message);
  });

  test("the check that runs without zod accepts exactly what the server's schema does", () => {
    const schema = z.strictObject(policyConfigShape);
    const leaf = fc.constantFrom(
      "auto",
      "full",
      "off",
      "",
      "/a",
      "a",
      true,
      0,
      1,
      -1,
      1.5,
      null,
      [],
      ["/a"],
      ["a"],
      [""],
      [1],
      {},
    );
    // Every key that the schema knows, each with a value that may or may not fit.
    const near = (node) => {
      if (node.items?.properties) return fc.oneof(leaf, fc.array(near(node.items), { maxLength: 1 }));
      const fields = node.properties ?? (node.additionalProperties?.properties && { name: node.additionalProperties });
      if (!fields) return leaf;
      const member = fc.oneof(...Object.entries(fields).map(([key, each]) => fc.tuple(fc.constant(key), near(each))));
      return fc.oneof(
        { weight: 12, arbitrary: fc.array(member, { minLength: 1, maxLength: 2 }).map(Object.fromEntries) },
        leaf,
      );
    };
    const accepts = (config) => {
      try {
        return Boolean(layersOf(config));
      } catch {
        return false;
      }
    };
    const agrees = (config) => accepts(config) === schema.safeParse(config).success;
    fc.assert(fc.property(near(z.toJSONSchema(schema)), agrees), { seed: 4, numRuns: 10_000 });
  });
});

describe("findings", () => {
  const messages = (exec, approvals) =>
    policyFindings(layersOf({ tools: { exec } }, approvals)).map(({ key, message }) => `${key} ${message}`);

  test("a careful policy has none", () => {
    const allowlist = ["ls", { pattern: "python3", argPattern: "^a\\.py$" }];
    expect(messages({}, { agents: { main: { allowlist } } })).toEqual([]);
  });

  test.each([
    [{ mode: "full" }, {}, /tools.exec.mode every command runs unasked/],
    [{}, { agents: { ci: { askFallback: "full" } } }, /agents.ci.askFallback any command runs/],
    [{ mode: "auto" }, {}, /auto has no reviewer/],
    [{ safeBins: ["jq"] }, {}, /jq can run code/],
    [{}, { agents: { ci: { allowlist: ["ls", "/usr/bin/*"] } } }, /allowlist\[1\] .* trusts every program/],
    [{}, { agents: { "*": { allowlist: ["node"] } } }, /strictInlineEval/],
    [{}, { agents: { main: { allowlist: ["sudo"] } } }, /whatever sudo is told/],
  ])("%j with %j has one", (exec, approvals, message) => {
    expect(messages(exec, approvals)).toEqual([expect.stringMatching(message)]);
  });

  test("the fix adds an empty profile for a filter, and none for an interpreter", () => {
    const machine = makeMachine();
    onTestFinished(machine.remove);
    const config = machine.write("config.json5", "{ tools: { exec: { safeBins: ['rev', 'node', 'wc'] } } } // mine");
    const fixable = () => policyFindings(readLayers(config, machine.at("state"))).map((finding) => finding.fixable);
    expect(fixable()).toEqual([false, true]);
    expect(addMissingProfiles(config, machine.at("state"))).toEqual(["rev"]);
    expect(fixable()).toEqual([false]);
    expect(readFileSync(config, "utf8")).toMatch(/rev: \{\}.*\/\/ mine/s);
  });
});

test("spans mark the name of each command, in a substitution too", () => {
  const text = 'A=1 git log | "wc" -l && echo 🚀 "$(rm x)" rm';
  expect(commandSpans(text).map(({ start, end }) => text.slice(start, end))).toEqual(["git", '"wc"', "echo", "rm"]);
});
