import { execFileSync, spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { chownSync, existsSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import pg from "pg";
import { sparePort } from "./port.ts";

const DEBIAN = "/usr/lib/postgresql";
const START_WITHIN_MS = 60_000;

const output = (command, ...args) => execFileSync(command, args, { encoding: "utf8" }).trim();

/** Debian keeps the server's programs off the PATH. */
function binaries() {
  const versions = existsSync(DEBIAN) ? readdirSync(DEBIAN).sort((a, b) => b - a) : [];
  const found = versions.map((version) => join(DEBIAN, version, "bin")).find((bin) => existsSync(join(bin, "initdb")));
  return found ?? output("pg_config", "--bindir");
}

/** Runs SQL on a connection of its own, and gives the rows. */
export async function query(url, text, values?) {
  const client = new pg.Client(url).on("error", () => {});
  await client.connect();
  return client
    .query(text, values)
    .then(({ rows }) => rows)
    .finally(() => client.end());
}

/** PostgreSQL and PgBouncer refuse to run as root. */
export const unprivileged = () =>
  process.getuid() === 0 && {
    uid: Number(output("id", "-u", "postgres")),
    gid: Number(output("id", "-g", "postgres")),
  };

/** A throwaway cluster on loopback, with PostgreSQL's usual durability. With a `key` and a `cert` it offers TLS. */
export async function startPostgres(tls?) {
  const bin = binaries();
  const folder = mkdtempSync(join(tmpdir(), "countersign-postgres-"));
  const password = randomBytes(12).toString("hex");
  writeFileSync(join(folder, "password"), password);
  const owner = unprivileged();
  if (owner) for (const path of [folder, join(folder, "password")]) chownSync(path, owner.uid, owner.gid);
  const options = { ...owner, cwd: folder, env: { LC_ALL: "C" } };
  const setUp = "-D data -U countersign -E UTF8 -A scram-sha-256 --pwfile password --no-sync";
  execFileSync(join(bin, "initdb"), setUp.split(" "), options);
  for (const [name, pem] of Object.entries(tls ? { "server.key": tls.key, "server.crt": tls.cert } : {})) {
    writeFileSync(join(folder, "data", name), pem, { mode: 0o600 });
    if (owner) chownSync(join(folder, "data", name), owner.uid, owner.gid);
  }

  const port = await sparePort();
  const urlOf = (database) => `postgres://countersign:${password}@127.0.0.1:${port}/${database}`;
  let server = null;
  let exited = null;
  let databases = 0;

  const end = async (signal) => {
    server.kill(signal);
    await exited;
  };
  const abandon = () => {
    server.kill("SIGQUIT");
    rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
  };
  const cluster = {
    password,
    /** Gives the URL of a new, empty database. */
    async createDatabase(options = "") {
      const name = `store_${++databases}`;
      await query(urlOf("postgres"), `create database ${name} ${options}`);
      return urlOf(name);
    },
    async start() {
      const args = ["-D", "data", "-h", "127.0.0.1", "-p", String(port), "-k", "", "-c", `ssl=${Boolean(tls)}`];
      server = spawn(join(bin, "postgres"), args, { ...options, stdio: ["ignore", "ignore", "pipe"] });
      exited = once(server, "exit");
      let log = "";
      server.stderr.on("data", (chunk) => {
        log = (log + chunk).slice(-4000);
      });
      const until = Date.now() + START_WITHIN_MS;
      while (!(await query(urlOf("postgres"), "select 1").catch(() => false))) {
        if (server.exitCode !== null || Date.now() > until) throw new Error(`PostgreSQL did not start:\n${log}`);
        await sleep(50);
      }
    },
    /** Ends every session and shuts down cleanly. */
    stop: () => end("SIGINT"),
    /** Ends every process at once, so that the next start has to recover from the write-ahead log. */
    crash: () => end("SIGQUIT"),
    async close() {
      await cluster.crash();
      process.off("exit", abandon);
      abandon();
    },
  };
  process.on("exit", abandon);
  await cluster.start();
  return cluster;
}
