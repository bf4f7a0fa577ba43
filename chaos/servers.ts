import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { createWriteStream, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { sparePort } from "../test/real/port.ts";

const BIN = join(import.meta.dirname, "../src/cli/bin.ts");
const LOOPBACK_ONLY = new URL("../test/loopback-only.ts", import.meta.url).href;
const START_WITHIN_MS = 120_000;

/** One `countersign serve`, which keeps its port and its state folder across restarts. */
export class Server {
  readonly url: string;
  readonly stateDir: string;
  child: ChildProcess;
  /** How often it has ended without being killed. */
  crashes = 0;
  #exited: Promise<unknown>;

  static async create(stateDir: string, config: { server: object }): Promise<Server> {
    const port = await sparePort();
    mkdirSync(stateDir, { mode: 0o700 });
    writeFileSync(join(stateDir, "config.json5"), JSON.stringify({ ...config, server: { ...config.server, port } }));
    return new Server(stateDir, port);
  }

  constructor(stateDir: string, port: number) {
    this.stateDir = stateDir;
    this.url = `http://127.0.0.1:${port}`;
    process.on("exit", () => this.child?.kill("SIGKILL"));
  }

  launch(): void {
    const child = spawn(process.execPath, ["--import", LOOPBACK_ONLY, BIN, "serve"], {
      env: { HOME: this.stateDir, COUNTERSIGN_STATE_DIR: this.stateDir },
      stdio: ["ignore", "pipe", "pipe"],
    });
    // Through a pipe, so that the log goes on while the server's own disk is full.
    for (const output of [child.stdout, child.stderr]) {
      output.pipe(createWriteStream(join(this.stateDir, "serve.log"), { flags: "a" }));
    }
    this.child = child;
    this.#exited = once(child, "exit").then(([, signal]) => {
      if (signal !== "SIGKILL") this.crashes += 1;
    });
  }

  async start(): Promise<void> {
    this.launch();
    await this.answers("/healthz");
  }

  async answers(path: "/healthz" | "/readyz"): Promise<void> {
    const signal = AbortSignal.timeout(START_WITHIN_MS);
    while (!(await fetch(this.url + path, { signal }).catch(() => undefined))?.ok) {
      if (signal.aborted || this.child.exitCode !== null) throw new Error(`${path} fails on ${this.stateDir}`);
      await sleep(100);
    }
  }

  async kill(): Promise<void> {
    this.child.kill("SIGKILL");
    await this.#exited;
  }
}
