import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { configFromObject } from "../src/config/file.ts";
import { createClient } from "../src/index.ts";
import { startService } from "../src/service.ts";

export const TOKENS = {
  agent: "agent-token-0123456789abcdef",
  ops: "ops-token-0123456789abcdef",
  admin: "admin-token-0123456789abcdef",
};

/** For an account, so that a test does not wait for the platform's rate limits. */
export const UNPACED = { pacing: { account: [], direct: [], group: [] } };

/** A folder that is removed when the test ends. */
export function scratchFolder() {
  const folder = mkdtempSync(join(tmpdir(), "countersign-"));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

/** Adds a free port and the three tokens. */
export function withServer(config) {
  const tokens = [
    { name: "agent", token: TOKENS.agent, scopes: ["request"] },
    { name: "ops", token: TOKENS.ops, scopes: ["read", "approvals"] },
    { name: "admin", token: TOKENS.admin, scopes: ["admin"] },
  ];
  return { ...config, server: { port: 0, tokens, ...config.server } };
}

/** What tests do with a server, wherever it runs. `url` is read at each use, since a restart changes the port. */
export function handles(url) {
  const client = (token) => ({
    get url() {
      return url();
    },
    token,
  });
  const agent = createClient(client(TOKENS.agent));
  const ops = createClient(client(TOKENS.ops));
  return {
    agent,
    ops,
    admin: createClient(client(TOKENS.admin)),
    /** Raises an exec request, or with `title` a plugin one. */
    raise: (request = {}) =>
      agent.raise(
        "title" in request ? { kind: "plugin", ...request } : { kind: "exec", command: "make deploy", ...request },
      ),
    status: async ({ id }) => (await ops.get(id)).status,
    /** The record once no delivery is still queued. */
    async delivered({ id }) {
      await expect
        .poll(async () => (await ops.get(id)).deliveries.filter(({ state }) => state === "queued"))
        .toEqual([]);
      return ops.get(id);
    },
    /** A raw call, as the admin unless `token` says otherwise. */
    call: (method, path, { token = TOKENS.admin, body, headers } = {}) =>
      fetch(url() + path, {
        method,
        headers: { authorization: `Bearer ${token}`, ...(body && { "content-type": "application/json" }), ...headers },
        body: typeof body === "object" ? JSON.stringify(body) : body,
      }),
    async timeline({ id }) {
      return (await (await this.call("GET", `/v1/approvals/${id}/audit`)).json()).items;
    },
    /** Resolves when every account and source is connected. */
    ready: () => expect.poll(async () => (await (await fetch(`${url()}/readyz`)).json()).detail).toBeUndefined(),
  };
}

/**
 * A whole server in this process, closed when the test ends. It waits until everything is connected, unless
 * `ready` is false. With no channel in the config, the terminal channel prints cards.
 */
export async function startRig(config, { stateDir = scratchFolder(), adapters, ready = true } = {}) {
  const logged = [];
  const record = (message) => void logged.push(message);
  const log = { debug: record, info: record, warn: record, error: record };
  let current = withServer(config);
  let service = null;
  let skippedMs = 0;
  const now = () => Date.now() + skippedMs;

  const rig = {
    ...handles(() => rig.url),
    url: "",
    stateDir,
    logged,
    async start() {
      service = await startService({ file: configFromObject(current, stateDir), stateDir, adapters, log, now });
      rig.url = service.url;
      if (ready) await rig.ready();
    },
    async stop() {
      await service?.close();
      service = null;
    },
    /** Moves the server's clock forward, and wakes its timers. */
    async skip(ms) {
      skippedMs += ms;
      await service?.context.core.store.write(async (tx) => tx.notify("timers"));
    },
    async restart() {
      await rig.stop();
      await rig.start();
    },
    async reload(next) {
      await service.reload(() => configFromObject(withServer(next), stateDir));
      current = withServer(next);
    },
  };
  onTestFinished(rig.stop);
  await rig.start();
  return rig;
}
