import { execFileSync, spawnSync } from "node:child_process";
import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { scratchFolder } from "./rig.ts";

/** Runs scripts/ntfy on a machine with no micromamba and an empty cache. */
function run(argument, env = {}) {
  const folder = scratchFolder();
  for (const name of ["bash", "mkdir", "flock", "echo"])
    symlinkSync(execFileSync("bash", ["-c", `type -P ${name}`], { encoding: "utf8" }).trim(), join(folder, name));
  const script = join(import.meta.dirname, "../scripts/ntfy");
  return spawnSync(script, [argument], { env: { PATH: folder, HOME: folder, ...env }, encoding: "utf8" });
}

test("scripts/ntfy runs the program that NTFY_BIN names, and installs nothing", () => {
  expect(run("--install", { NTFY_BIN: "echo" })).toMatchObject({ status: 0, stdout: "" });
  expect(run("serve", { NTFY_BIN: "echo" })).toMatchObject({ status: 0, stdout: "serve\n" });
});

test("scripts/ntfy says what is missing", () => {
  expect(run("--install")).toMatchObject({ status: 1, stderr: expect.stringMatching(/micromamba.*NTFY_BIN/) });
  expect(run("--install", { NTFY_BIN: "none" })).toMatchObject({
    status: 1,
    stderr: expect.stringContaining("is none"),
  });
});
