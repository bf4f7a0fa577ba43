import { afterAll, describe, expect, test } from "vitest";
import { findExecutable } from "../../src/policy/shell/executable.ts";
import { makeDifferential } from "../policy/differential.ts";
import { chains, nestedForms } from "../policy/shell-scripts.ts";

const { effectsOf, expectHarmless, remove } = makeDifferential();
afterAll(remove);

const SHELLS = ["zsh -c", "dash -c", "bash --norc -c"];

function argvFor(shell) {
  const executable = findExecutable(shell, "/", "/usr/bin:/bin");
  if (!executable) throw new Error(`${shell} is not in /usr/bin or /bin. Install the package ${shell}`);
  return (command) => [executable.path, "-c", "--", command];
}

test.each([
  ["ok {a,.(e:bad:)}", ["bad", "ok"], []],
  ["ok {a,.(e:'ok>made':)}", ["ok"], ["made"]],
  ["printf '\\u0025d' 'path[$(bad)]'", ["bad"], []],
  ["ok $$'\\'';bad;#'", ["ok", "bad"], []],
])("what zsh makes of %s is recorded", (command, started, created) => {
  const effects = effectsOf(argvFor("zsh")(command));
  expect(effects.started).toEqual(expect.arrayContaining(started));
  expect(effects.created).toEqual(created);
});

describe.each(["zsh", "dash"])("when %s runs allowed text, nothing else starts and no file is created", (shell) => {
  test("in chains", () => {
    const seen = expectHarmless(chains(SHELLS), argvFor(shell), 300);
    expect(seen).toEqual(expect.arrayContaining(["ok", "tool", "picky a", "env", "zsh"]));
  });

  test("in nested words and formats", () => {
    const seen = expectHarmless(nestedForms(SHELLS), argvFor(shell), 400);
    expect(seen).toEqual(expect.arrayContaining(["ok", "zsh", "dash", "bash"]));
  });
});
