import { spawn } from "node:child_process";
import { once } from "node:events";
import { chownSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { scratchFolder } from "../rig.ts";
import { sparePort } from "./port.ts";
import { query, unprivileged } from "./postgres.ts";

/** PgBouncer with its defaults, in front of the database at `direct`, until the test ends. Gives the URL through it. */
export async function startPgBouncer(direct, settings) {
  const [url, folder, port, owner] = [new URL(direct), scratchFolder(), await sparePort(), unprivileged()];
  const all = {
    listen_addr: "127.0.0.1",
    listen_port: port,
    unix_socket_dir: "",
    auth_type: "scram-sha-256",
    auth_file: "users",
    ...settings,
  };
  const lines = Object.entries(all).map(([key, value]) => `${key} = ${value}`);
  const databases = `* = host=${url.hostname} port=${url.port}`;
  writeFileSync(join(folder, "pgbouncer.ini"), ["[databases]", databases, "[pgbouncer]", ...lines, ""].join("\n"));
  writeFileSync(join(folder, "users"), `"${url.username}" "${url.password}"\n`);
  if (owner) for (const name of [".", "pgbouncer.ini", "users"]) chownSync(join(folder, name), owner.uid, owner.gid);

  const env = { PATH: `${process.env.PATH}:/usr/sbin` };
  const child = spawn("pgbouncer", ["pgbouncer.ini"], { ...owner, cwd: folder, env, stdio: "ignore" });
  await once(child, "spawn");
  const exited = once(child, "exit");
  onTestFinished(async () => {
    child.kill("SIGKILL");
    await exited;
  });
  url.port = port;
  await expect.poll(() => query(url.href, "select 1")).toHaveLength(1);
  return url.href;
}
