import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { MatrixUser } from "./matrix-user.ts";
import { sparePort } from "./port.ts";

const SCRIPT = join(import.meta.dirname, "../../scripts/synapse");

async function launch(flags) {
  const port = await sparePort();
  const child = spawn(SCRIPT, ["--port", String(port), ...flags], { stdio: ["ignore", "ignore", "pipe"] });
  const exited = once(child, "exit");
  let log = "";
  child.stderr.on("data", (chunk) => {
    log = (log + chunk).slice(-4000);
  });

  const url = `http://127.0.0.1:${port}`;
  while (!(await fetch(`${url}/_matrix/client/versions`).catch(() => undefined))?.ok) {
    if (child.exitCode !== null || child.signalCode) throw new Error(`Synapse did not start:\n${log}`);
    await sleep(200);
  }
  return { url, stop: () => child.kill() && exited };
}

/**
 * Starts a Synapse, or uses the homeserver at `TEST_HOMESERVER`, which must let anyone register.
 * With `rateLimits`, one that is started here keeps Synapse's default limit on messages.
 * `maxUsers` limits the monthly active users, and always starts one.
 */
export async function startSynapse({ rateLimits = false, maxUsers = 0 } = {}) {
  const own = process.env.TEST_HOMESERVER?.replace(/\/+$/, "");
  const flags = ["--max-users", String(maxUsers), ...(rateLimits ? ["--rate-limits"] : [])];
  const { url, stop } = own && !maxUsers ? { url: own } : await launch(flags);
  const users = [];
  return {
    url,
    /** A new account. For a bot, `config` holds its account keys. */
    async createUser(role = "user") {
      const user = await MatrixUser.register(url, `${role}-${randomUUID().slice(0, 8)}`);
      users.push(user);
      return user;
    },
    async stop() {
      for (const user of users) user.close();
      await stop?.();
    },
  };
}
