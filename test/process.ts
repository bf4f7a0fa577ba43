import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, inject, onTestFinished } from "vitest";
import { handles, scratchFolder, withServer } from "./rig.ts";

export const BIN = join(import.meta.dirname, "../src/cli/bin.ts");

const FAST_CLOCK = ["--import", join(import.meta.dirname, "fast-clock.ts")];
/** Saves each start from compiling the same code again. */
const COMPILE_CACHE = { NODE_COMPILE_CACHE: join(import.meta.dirname, "../node_modules/.cache/cli") };

/** Starts the CLI with only the state folder and `env` to go by. It is killed when the test ends. */
export function spawnCli(args, { stateDir, env, cwd, fastClock, fromSource }) {
  const bin = (!fromSource && inject("cliBundle")) || BIN;
  const child = spawn(process.execPath, [...(fastClock ? FAST_CLOCK : []), bin, ...args], {
    cwd,
    env: { PATH: process.env.PATH, HOME: stateDir, COUNTERSIGN_STATE_DIR: stateDir, ...COMPILE_CACHE, ...env },
  });
  const run = { child, stdout: "", stderr: "" };
  for (const name of ["stdout", "stderr"]) child[name].setEncoding("utf8").on("data", (text) => (run[name] += text));
  run.ended = once(child, "close").then(([code]) => ({ code, stdout: run.stdout, stderr: run.stderr }));
  onTestFinished(async () => {
    child.kill("SIGKILL");
    await run.ended;
  });
  return run;
}

/** Runs the CLI to its end. */
export function runCli(args, options) {
  const { child, ended } = spawnCli(args, options);
  child.stdin.end(options.input);
  return ended;
}

/** A real `countersign serve`, which a test can kill. It has the handles of `startRig`. */
export async function startServe(config, { stateDir = scratchFolder(), env, ready = true, fromSource } = {}) {
  const urlFile = join(stateDir, "server.url");
  const server = {
    ...handles(() => server.url),
    url: "",
    stateDir,
    writeConfig: (next) => writeFileSync(join(stateDir, "config.json5"), JSON.stringify(withServer(next))),
    async start() {
      rmSync(urlFile, { force: true });
      server.run = spawnCli(["serve"], { stateDir, env, fromSource });
      await expect.poll(() => server.run.stderr + server.run.stdout, { timeout: 50_000 }).toContain("is serving");
      server.url = readFileSync(urlFile, "utf8").trim();
      if (ready) await server.ready();
    },
    kill(signal = "SIGKILL") {
      server.run.child.kill(signal);
      return server.run.ended;
    },
  };
  server.writeConfig(config);
  await server.start();
  return server;
}
