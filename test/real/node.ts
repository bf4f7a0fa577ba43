import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";

const START_TIMEOUT_MS = 170_000;

/** A real OpenClaw node on this machine, with a state folder of its own. Use it through a gateway's `startNode`. */
export async function startNode({ script, port, token, call }, name) {
  const stateDir = await mkdtemp(join(tmpdir(), "countersign-node-"));
  const base = [script, "--state", stateDir, "--token", token, "--"];
  const args = [...base, "node", "run", "--host", "127.0.0.1", "--port", `${port}`, "--display-name", name];
  const child = spawn(process.execPath, args, { detached: true, stdio: ["ignore", "pipe", "pipe"] });
  let output = "";
  for (const stream of [child.stdout, child.stderr]) {
    stream.on("data", (chunk) => {
      output = (output + chunk).slice(-4000);
    });
  }
  const running = () => child.exitCode === null && child.signalCode === null;
  const killGroup = () => running() && process.kill(-child.pid, "SIGKILL");
  process.on("exit", killGroup);

  /** The gateway goes on listing it, as offline. */
  async function stop() {
    process.off("exit", killGroup);
    if (killGroup()) await once(child, "exit");
    await rm(stateDir, { recursive: true, force: true, maxRetries: 3 });
  }

  for (const deadline = Date.now() + START_TIMEOUT_MS; running() && Date.now() < deadline; await sleep(500)) {
    for (const { requestId } of (await call("node.pair.list")).pending) await call("node.pair.approve", { requestId });
    const listed = (await call("node.list")).nodes.find((node) => node.displayName === name && node.connected);
    if (!listed?.commands?.includes("system.run")) continue;
    /** Runs an `openclaw` command on the node's host, and gives its output. */
    const cli = async (...words) => (await promisify(execFile)(process.execPath, [...base, ...words])).stdout;
    return { id: listed.nodeId, name, stateDir, cli, stop };
  }
  await stop();
  throw new Error(`The OpenClaw node did not start:\n${output}`);
}
