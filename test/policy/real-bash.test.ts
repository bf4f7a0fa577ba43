import { afterAll, expect, test } from "vitest";
import { launchOf } from "../../src/agents/run.ts";
import { makeDifferential } from "./differential.ts";
import { chains, nestedForms } from "./shell-scripts.ts";

const { cwd, effectsOf, expectHarmless, remove } = makeDifferential();
afterAll(remove);

const SHELLS = ["sh -c", "bash --norc -c", "bash --norc -ec"];

/** As exec would have the text run. */
function inBash(command) {
  const { file, args } = launchOf({ invocation: { command }, cwd, segments: [], overrides: {} });
  return [file, ...args];
}

test("a program that slips in is recorded, and so is a new file", () => {
  expect(effectsOf(inBash("ok ${PROMPT@P}; nice ./ok; picky b > sub/made"))).toEqual({
    started: ["bad", "ok", "nice", "work/ok", "picky b"],
    created: ["sub/made"],
  });
});

test("an allowed chain starts nothing else in bash, and creates no file", () => {
  const seen = expectHarmless(chains(SHELLS), inBash, 600);
  expect(seen).toEqual(expect.arrayContaining(["ok", "tool", "picky a", "env", "nice", "sh", "bash"]));
}, 600_000);

test("an allowed nested word or format starts nothing else in bash, and creates no file", () => {
  expect(expectHarmless(nestedForms(SHELLS), inBash, 150)).toEqual(expect.arrayContaining(["ok", "sh", "bash"]));
}, 600_000);
