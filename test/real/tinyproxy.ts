import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { onTestFinished, vi } from "vitest";
import { sparePort } from "./port.ts";

/**
 * Debian's tinyproxy on loopback, until the test ends. `login` is `user:password`, in letters, digits and dashes.
 * With `ports`, it refuses a tunnel to any other port.
 */
export async function startTinyproxy({ login = "", ports = [] as (number | string)[] } = {}) {
  const folder = mkdtempSync(join(tmpdir(), "countersign-tinyproxy-"));
  const [config, logFile] = [join(folder, "tinyproxy.conf"), join(folder, "log")];
  const port = await sparePort();
  const lines = [
    `Port ${port}`,
    "Listen 127.0.0.1",
    "Allow 127.0.0.1",
    "Timeout 600",
    "MaxClients 200",
    "LogLevel Info",
    `LogFile "${logFile}"`,
    // The proxy is another process, so the tests' own guard against leaving loopback does not cover it.
    `Filter "${join(folder, "hosts")}"`,
    "FilterDefaultDeny Yes",
    ...(login ? [`BasicAuth ${login.replace(":", " ")}`] : []),
    ...ports.map((allowed) => `ConnectPort ${allowed}`),
  ];
  writeFileSync(join(folder, "hosts"), "^127\\.0\\.0\\.1$\n^localhost$\n");
  writeFileSync(config, `${lines.join("\n")}\n`);

  const child = spawn("tinyproxy", ["-d", "-c", config], { stdio: "ignore" });
  await once(child, "spawn");
  const exited = once(child, "exit");
  const stop = async () => {
    child.kill("SIGKILL");
    await exited;
  };
  onTestFinished(async () => {
    await stop();
    rmSync(folder, { recursive: true });
  });
  const log = () => readFileSync(logFile, "utf8");
  await vi.waitFor(() => {
    if (!log().includes("Accepting connections")) throw new Error(`tinyproxy did not start:\n${log()}`);
  }, 10_000);

  return {
    /** With the login, if there is one. */
    url: `http://${login && `${login}@`}127.0.0.1:${port}`,
    host: `127.0.0.1:${port}`,
    /** Each request so far, refused ones too, such as `CONNECT 127.0.0.1:4000`. A tunnel may carry many calls. */
    requests: () => Array.from(log().matchAll(/Request \(file descriptor \d+\): (\S+ \S+)/g), ([, request]) => request),
    /** Ends the proxy, and every tunnel with it. */
    stop,
  };
}
