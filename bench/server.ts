import { spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, mkdtempSync, openSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Readable } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";

export const TOKEN = "bench-token-0123456789abcdef";
export const READ_TOKEN = "bench-reader-0123456789abcdef";
export const AGENT_TOKEN = "bench-agent-0123456789abcdef";
export const BIN = join(import.meta.dirname, "../dist/src/cli/bin.js");
const READY_WITHIN_MS = 60_000;

/** With no destination, a request ends at once as undeliverable, unless an operator is listening. */
export const NOWHERE = { channels: { terminal: { enabled: false } } };

export interface Served extends AsyncDisposable {
  url: string;
  pid: number | undefined;
  stdout: Readable;
}

/** Runs a Node program that prints its URL, in a folder of its own, with its log in a file there. */
export async function launch(args: string[], config: object = {}): Promise<Served> {
  const folder = mkdtempSync(join(tmpdir(), "countersign-bench-"));
  writeFileSync(join(folder, "config.json5"), JSON.stringify(config));
  const log = openSync(join(folder, "log"), "w");
  const env = { COUNTERSIGN_STATE_DIR: folder };
  const child = spawn(process.execPath, args, { cwd: folder, env, stdio: ["ignore", "pipe", log] });
  closeSync(log);
  const exited = once(child, "exit");
  const kill = (): boolean => child.kill("SIGKILL");
  process.once("exit", kill);

  const [printed] = await Promise.race([once(child.stdout, "data"), exited]);
  const url = /http:\/\/\S+/.exec(String(printed))?.[0];
  if (!url) throw new Error(`It did not start:\n${readFileSync(join(folder, "log"), "utf8")}`);
  return {
    url,
    pid: child.pid,
    stdout: child.stdout,
    async [Symbol.asyncDispose]() {
      process.off("exit", kill);
      kill();
      await exited;
      rmSync(folder, { recursive: true });
    },
  };
}

/** The built `countersign serve`, with its defaults, once all that it connects to is connected. */
export async function serve(config: object, nodeFlags: string[] = []): Promise<Served> {
  const tokens = [
    { name: "bench", token: TOKEN, scopes: ["admin"] },
    { name: "reader", token: READ_TOKEN, scopes: ["read"] },
    { name: "agent", token: AGENT_TOKEN, scopes: ["request"] },
  ];
  const served = await launch([...nodeFlags, BIN, "serve"], { ...config, server: { port: 0, tokens } });
  const signal = AbortSignal.timeout(READY_WITHIN_MS);
  while (!(await fetch(`${served.url}/readyz`, { signal })).ok) await sleep(10);
  return served;
}

/** Several servers with one config. */
export async function serveReplicas(config: object, count: number): Promise<AsyncDisposable & { servers: Served[] }> {
  await using starting = new AsyncDisposableStack();
  const servers: Served[] = [];
  while (servers.length < count) servers.push(starting.use(await serve(config)));
  const running = starting.move();
  return { servers, [Symbol.asyncDispose]: () => running.disposeAsync() };
}
