import { spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync, readlinkSync } from "node:fs";
import { connect } from "node:net";
import { pipeline } from "node:stream";
import { expect, onTestFinished } from "vitest";

/** Runs inside the namespace. A socket stays in the namespace where it was made, whichever process then holds it. */
const LISTENER = `
  process.on("message", (port) => {
    const server = require("node:net").createServer();
    server.listen(port, "127.0.0.1", () => process.send(port, server, () => server.close()));
  });
  process.send("ready");`;

function namespaceOf(pid) {
  try {
    return readlinkSync(`/proc/${pid}/ns/net`);
  } catch {
    return undefined; // The process has ended.
  }
}

function kill(pid) {
  try {
    process.kill(Number(pid), "SIGKILL");
  } catch (error) {
    if (error.code !== "ESRCH") throw error;
  }
}

/** A network namespace with only loopback. It needs root. All that runs in it is killed when the test ends. */
export async function startNetwork() {
  const setUp = ["sh", "-c", 'ip link set lo up && exec "$@"', "sh"];
  const holder = spawn("unshare", ["--net", ...setUp, process.execPath, "-e", LISTENER], {
    env: { PATH: "/usr/sbin:/usr/bin:/sbin:/bin" },
    stdio: ["ignore", "inherit", "inherit", "ipc"],
  });
  const [first] = await Promise.race([once(holder, "message"), once(holder, "exit")]);
  if (first !== "ready") throw new Error("Cannot make a network namespace. That needs root, unshare and ip.");

  const namespace = readlinkSync(`/proc/${holder.pid}/ns/net`);
  expect(namespace).not.toBe(namespaceOf("self"));
  const guests = () =>
    readdirSync("/proc").filter((pid) => /^\d+$/.test(pid) && +pid !== holder.pid && namespaceOf(pid) === namespace);
  onTestFinished(async () => {
    // An agent's daemon outlives its parent. The holder goes last, so that no other namespace can take this one's id.
    await expect.poll(() => guests().map(kill)).toEqual([]);
    holder.kill("SIGKILL");
  });

  return {
    /** The words before a command that runs inside. The command keeps the process id. */
    enter: ["nsenter", `--net=/proc/${holder.pid}/ns/net`, "--"],
    /** Makes a port inside lead to `url()` outside, until the function that this returns is called. */
    async forward(url, port = Number(new URL(url()).port)) {
      holder.send(port);
      const [, server] = await once(holder, "message");
      server.on("connection", (inside) =>
        pipeline(inside, connect(Number(new URL(url()).port), "127.0.0.1"), inside, () => {}),
      );
      const close = () => void server.close();
      onTestFinished(close);
      return close;
    },
  };
}
