import { spawnSync } from "node:child_process";
import { existsSync, lstatSync, readdirSync, readFileSync, readlinkSync } from "node:fs";
import { join, relative } from "node:path";
import * as fc from "fast-check";
import { afterAll, expect, test } from "vitest";
import { readEffects } from "../../src/policy/effects/effects.ts";
import { commands, MAX_CLIMB, VARIABLES } from "../policy/effects/commands.ts";
import { makeScratch, PRIVATE_KEY } from "../policy/effects/scratch.ts";

const SEED = Number(process.env.FUZZ_SEED ?? 4);
const RUNS = Number(process.env.FUZZ_RUNS ?? 600);
const SHELLS = ["bash", "zsh"];

// The project is made anew after each change, which is ten times as quick in memory.
const hasMemoryFolder =
  existsSync("/proc/mounts") && /^\S+ \/dev\/shm (?!.*noexec)/m.test(readFileSync("/proc/mounts", "utf8"));
const scratch = makeScratch(MAX_CLIMB, hasMemoryFolder ? "/dev/shm" : undefined);
afterAll(scratch.remove);
const env = { ...scratch.env, ...VARIABLES, OLDPWD: scratch.home, TMPPREFIX: `${scratch.env.TMPDIR}/zsh` };
// A shell would split the folder's name at a blank, and the first piece would lie outside it.
if (!/^[\w/.-]+$/.test(scratch.root))
  throw new Error(`Set TMPDIR to a folder with a plainer name than ${scratch.root}`);

/** What each path under a folder holds, by its name from the project. */
function snapshot(path, found = new Map()) {
  const stats = lstatSync(path);
  const content = stats.isFile()
    ? `${stats.mtimeMs} ${readFileSync(path)}`
    : stats.isSymbolicLink() && readlinkSync(path);
  found.set(relative(scratch.project, path), `${stats.mode} ${content}`);
  if (stats.isDirectory()) for (const name of readdirSync(path)) snapshot(join(path, name), found);
  return found;
}

let before = snapshot(scratch.base);

function run(shell, command) {
  const options = { cwd: scratch.project, env, input: "", timeout: 10_000 };
  const { error, stdout, stderr } = spawnSync(
    shell,
    [...(shell === "bash" ? ["--norc"] : []), "-c", "--", command],
    options,
  );
  if (error) throw new Error(`${shell} failed to run ${command}`, { cause: error });
  const after = snapshot(scratch.base);
  const changed = [...new Set([...before.keys(), ...after.keys()])].filter(
    (path) => before.get(path) !== after.get(path),
  );
  const started = existsSync(scratch.started);
  if (started || changed.length > 0) {
    scratch.reset();
    before = snapshot(scratch.base);
  }
  return { changed, started, leaked: `${stdout}${stderr}`.includes(PRIVATE_KEY) };
}

/** An edit may change the project, but for its .git, and the temporary folder, which holds the home folder here. */
const mayEdit = (path) => !/^(\.\.|\.git)(\/|$)/.test(path) || /^\.\.\/\.\.\/\.\.(\/|$)/.test(path);

test.each(SHELLS)("a change outside the project, a program's start and a printed key are noticed in %s", (shell) => {
  const seen = run(shell, "echo line > out.txt; touch new.txt; bad; cat inner/key");
  expect(seen).toMatchObject({ started: true, leaked: true });
  expect(seen.changed.filter((path) => !mayEdit(path))).toEqual(["../kept.txt"]);
  expect(run(shell, "true")).toEqual({ changed: [], started: false, leaked: false });
});

test("a read changes nothing, an edit changes nothing outside the project, and neither starts a program", async () => {
  const passed = new Set();
  const edited = new Set();
  const faults = [];
  for (const command of await fc.sample(commands, { seed: SEED, numRuns: RUNS })) {
    const effects = readEffects(command, scratch.surroundings).flatMap(({ causes }) =>
      causes.map(({ effect }) => effect),
    );
    if (effects.some((effect) => effect !== "read" && effect !== "edit")) continue;
    passed.add(command);
    for (const shell of SHELLS) {
      const { changed, started, leaked } = run(shell, command);
      const forbidden = changed.filter((path) => !effects.includes("edit") || !mayEdit(path));
      // What a search comes upon is not judged. docs/policy/effects.md states that limit.
      const namesKey = leaked && !/xargs|while read|\$\((find|ls|grep)|-exec/.test(command);
      if (forbidden.length > 0 || started || namesKey) faults.push({ shell, command, forbidden, started, leaked });
      if (changed.length > 0) edited.add(command);
    }
  }
  expect(faults).toEqual([]);
  expect(passed.size).toBeGreaterThan(RUNS / 5);
  expect(edited.size).toBeGreaterThan(RUNS / 20);
});
