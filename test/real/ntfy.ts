import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { USERS } from "../fakes/ntfy/server.ts";
import { sparePort } from "./port.ts";

const SCRIPT = join(import.meta.dirname, "../../scripts/ntfy");

function accessControl(folder, access) {
  const output = execFileSync(SCRIPT, ["user", "hash"], {
    input: "password\npassword\n",
    encoding: "utf8",
    stdio: "pipe",
  });
  return {
    "auth-file": join(folder, "users.db"),
    "auth-default-access": "deny-all",
    "auth-users": USERS.map(({ name }) => `${name}:${output.trim()}:user`),
    "auth-tokens": USERS.map(({ name, token }) => `${name}:${token}`),
    "auth-access": access,
  };
}

/** A real ntfy on loopback, with no rate limit. With `access`, whatever those rules leave out is denied. */
export async function startNtfy({ access, settings }: { access?: string[]; settings?: object } = {}) {
  const folder = mkdtempSync(join(tmpdir(), "countersign-ntfy-"));
  const address = `127.0.0.1:${await sparePort()}`;
  const config = {
    "listen-http": address,
    "visitor-request-limit-exempt-hosts": "127.0.0.1",
    ...(access && accessControl(folder, access)),
    ...settings,
  };
  writeFileSync(join(folder, "server.yml"), JSON.stringify(config));
  const child = spawn(SCRIPT, ["serve", "--config", join(folder, "server.yml")], {
    stdio: ["ignore", "ignore", "pipe"],
  });
  const exited = once(child, "exit");
  let log = "";
  child.stderr.on("data", (chunk) => {
    log = (log + chunk).slice(-4000);
  });

  const url = `http://${address}`;
  while (!(await fetch(`${url}/v1/health`).catch(() => undefined))?.ok) {
    if (child.exitCode !== null || child.signalCode) throw new Error(`ntfy did not start:\n${log}`);
    await sleep(100);
  }
  return {
    url,
    call: (path, init?) => fetch(url + path, init),
    async stop() {
      child.kill();
      await exited;
      rmSync(folder, { recursive: true });
    },
  };
}
