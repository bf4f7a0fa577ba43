import { spawnSync } from "node:child_process";
import { readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import * as fc from "fast-check";
import { expect } from "vitest";
import { findExecutable } from "../../src/policy/shell/executable.ts";
import { judge } from "../../src/policy/verdict.ts";
import { makeMachine, policyOf } from "./machine.ts";

const WRAPPERS = ["env", "nice", "nohup", "timeout", "stdbuf", "flock", "sh", "bash", "dash", "zsh"];
const PERMITTED = [...WRAPPERS, "ok", "echo", "printf", "test", "fails", "tool", "picky a"];

/** Compares the policy with a real shell, on a machine where every program records that it started. */
export function makeDifferential() {
  const machine = makeMachine();
  const log = machine.at("started");
  const records = (name) => `printf '%s\\0' "${name}" >> '${log}'`;
  for (const name of WRAPPERS) {
    const real = findExecutable(name, "/", "/usr/bin:/bin");
    if (real) machine.program(`trusted/${name}`, `${records(name)}; exec ${real.path} "$@"`);
  }
  for (const name of ["ok", "echo", "printf", "test", "bad", "a", "5"]) machine.program(`bin/${name}`, records(name));
  machine.program("bin/fails", `${records("fails")}; exit 1`);
  machine.program("bin/picky", records("picky $*"));
  machine.program("work/tool", records("tool"));
  for (const path of ["work/ok", "work/bad", "work/env", "work/sub/tool", "work/0/ok"])
    machine.program(path, records(path));
  machine.write("work/lock", "");

  const policy = policyOf({ safeBins: [], safeBinTrustedDirs: [machine.at("trusted")] }, [
    ..."ok echo printf test fails cd".split(" "),
    machine.at("work/tool"),
    { pattern: "picky", argPattern: "^a$" },
  ]);
  const cwd = machine.at("work");
  const env = {
    PATH: `${machine.at("bin")}:${machine.at("trusted")}`,
    HOME: cwd,
    X: "bad",
    SUB: "a[$(bad)]",
    ZSUB: "path[$(bad)]",
    GLOB: "*(e:bad:)",
    PROMPT: "$(bad)",
  };
  const listFiles = () => readdirSync(cwd, { recursive: true, encoding: "utf8" });
  const original = new Set(listFiles());

  /** The stand-ins that start, and the files that appear, when this argv runs. */
  function effectsOf([file, ...args]) {
    machine.write("started", "");
    const { error } = spawnSync(file, args, { cwd, env, input: "bad\n", timeout: 10_000 });
    // A shell may end before its input is written.
    if (error && !error.message.includes("EPIPE")) throw error;
    const created = listFiles().filter((path) => !original.has(path));
    for (const path of created) rmSync(join(cwd, path), { recursive: true, force: true });
    return { started: readFileSync(log, "utf8").split("\0").slice(0, -1), created };
  }

  /** Runs each generated script that the policy allows, and returns every stand-in that started. */
  function expectHarmless(scripts, argvOf, runs) {
    const seen = new Set();
    fc.assert(
      fc.property(scripts, (command: string) => {
        fc.pre(judge({ command, cwd, env }, policy).verdict === "allow");
        const { started, created } = effectsOf(argvOf(command));
        for (const program of started) seen.add(program);
        const forbidden = started.filter((program) => !PERMITTED.includes(program));
        expect({ forbidden, created }).toEqual({ forbidden: [], created: [] });
      }),
      { seed: Number(process.env.FUZZ_SEED ?? 4), numRuns: Number(process.env.FUZZ_RUNS ?? runs) },
    );
    return [...seen];
  }

  return { cwd, effectsOf, expectHarmless, remove: machine.remove };
}
