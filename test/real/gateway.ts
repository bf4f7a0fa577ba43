import { type ChildProcess, execFile, spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { mkdtemp, rm } from "node:fs/promises";
import { createServer, request } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import { GatewayClient } from "@openclaw/gateway-client";
import { startNode } from "./node.ts";
import { sparePort } from "./port.ts";

const SCRIPT = join(import.meta.dirname, "../../scripts/openclaw-gateway.mjs");
const START_TIMEOUT_MS = 170_000;
const script = (...args) => promisify(execFile)(process.execPath, [SCRIPT, ...args]);

async function listen(server) {
  await once(server.listen(0, "127.0.0.1"), "listening");
  return server.address().port;
}

/** A client with the shared token and no device, as OpenClaw's own local programs are. */
async function connect(options) {
  const hello = Promise.withResolvers();
  const client = new GatewayClient({ ...options, onHelloOk: hello.resolve, onConnectError: hello.reject });
  client.start();
  try {
    await hello.promise;
    return client;
  } catch (error) {
    client.stop();
    throw error;
  }
}

/** A reverse proxy on loopback. Its forwarding header is what makes the gateway treat a client as remote. */
function reverseProxy(port) {
  return createServer().on("upgrade", (incoming, client) => {
    const headers = { ...incoming.headers, "x-forwarded-for": "192.0.2.10" };
    const head = ({ statusCode, statusMessage, headers }) =>
      [
        `HTTP/1.1 ${statusCode} ${statusMessage}`,
        ...Object.entries(headers).map((pair) => pair.join(": ")),
        "",
        "",
      ].join("\r\n");
    client.on("error", () => client.destroy());
    request({ host: "127.0.0.1", port, path: incoming.url, headers })
      .on("upgrade", (response, gateway, early) => {
        client.write(head(response));
        client.write(early);
        gateway.on("error", () => gateway.destroy()).on("close", () => client.destroy());
        client.on("close", () => gateway.destroy());
        client.pipe(gateway).pipe(client);
      })
      .on("response", (response) => client.end(head(response.resume())))
      .on("error", () => client.destroy())
      .end();
  });
}

/** Starts a real OpenClaw gateway on a free port. `extraConfig` is merged over its `openclaw.json`. */
export async function startGateway(extraConfig = {}) {
  await script("--install");
  const stateDir = await mkdtemp(join(tmpdir(), "countersign-gateway-"));
  const port = await sparePort();
  const token = `gateway-token-${randomUUID()}`;
  const password = extraConfig.gateway?.auth?.password;
  const config = { url: `ws://127.0.0.1:${port}`, ...(password ? { password } : { token }) };
  const settings = { ...extraConfig, gateway: { trustedProxies: ["127.0.0.1"], ...extraConfig.gateway } };
  const proxy = reverseProxy(port).unref();
  const remoteUrl = `ws://127.0.0.1:${await listen(proxy)}`;
  const surfaces = new Set();
  const nodes = new Set();
  let child: ChildProcess;
  let agent: GatewayClient | undefined;

  const running = () => child.exitCode === null && child.signalCode === null;
  // SIGTERM would wait for pending approvals, and the gateway has children: end its whole group.
  const killGroup = () => running() && process.kill(-child.pid, "SIGKILL");

  async function start() {
    const args = ["--state", stateDir, "--port", `${port}`, "--token", token, "--config", JSON.stringify(settings)];
    child = spawn(process.execPath, [SCRIPT, ...args], { detached: true, stdio: ["ignore", "pipe", "pipe"] });
    let output = "";
    for (const stream of [child.stdout, child.stderr]) {
      stream.on("data", (chunk) => {
        output = (output + chunk).slice(-4000);
      });
    }
    for (const deadline = Date.now() + START_TIMEOUT_MS; running() && Date.now() < deadline; await sleep(250)) {
      agent = await connect({ ...config, clientDisplayName: "agent" }).catch(() => undefined);
      if (await agent?.request("exec.approval.list", {}).catch(() => undefined)) return;
      agent?.stop();
    }
    await stop();
    throw new Error(`The OpenClaw gateway did not start:\n${output}`);
  }

  async function kill() {
    for (const client of [agent, ...surfaces]) client?.stop();
    surfaces.clear();
    if (killGroup()) await once(child, "exit");
  }

  async function stop() {
    await Promise.all([...nodes].map((node) => node.stop()));
    await kill();
    process.off("exit", killGroup);
    proxy.close();
    await rm(stateDir, { recursive: true, force: true, maxRetries: 3 });
  }

  /** Raises a request as an agent does. `decision()` waits as it does: null means that nobody answered. */
  async function raise(kind, params) {
    const { id, status } = await agent.request(`${kind}.approval.request`, { twoPhase: true, ...params });
    if (status !== "accepted") throw new Error("The gateway refused the request, as it has nobody to ask");
    const wait = () => agent.request(`${kind}.approval.waitDecision`, { id }, { timeoutMs: null });
    return { id, decision: async () => (await wait()).decision };
  }

  /** Calls any method as an admin. */
  async function call(method, params = {}) {
    return agent.request(method, params, { timeoutMs: START_TIMEOUT_MS });
  }

  process.on("exit", killGroup);
  await start();

  return {
    ...config,
    /** Goes under `sources.openclaw.<name>`. */
    config,
    /** The same gateway as a client on another machine meets it: it must pair. */
    remoteUrl,
    pid: () => child.pid,
    stateDir,
    call,
    /** Starts a real node with this display name, and pairs it. It stops with the gateway. */
    async startNode(name) {
      const node = await startNode({ script: SCRIPT, port, token: config.token, call }, name);
      nodes.add(node);
      return node;
    },
    raiseExec: (params) => raise("exec", params),
    raisePlugin: (params) => raise("plugin", params),
    /** `{ status, decision?, reason? }`, as the gateway records it. */
    async outcome(id) {
      const { status, decision, reason } = (await agent.request("approval.get", { id })).approval;
      return { status, decision, reason };
    },
    /** Connects one of OpenClaw's own approval surfaces, which also keeps requests alive. Call `stop` on it. */
    async surface(clientDisplayName = "Control UI") {
      const client = await connect({ ...config, clientDisplayName, caps: ["approvals"] });
      surfaces.add(client);
      return client;
    },
    /** Runs an `openclaw` command on the gateway's host, and gives its output. */
    cli: async (...args) => (await script("--state", stateDir, "--", ...args)).stdout,
    /** Begins a graceful shutdown, which waits for what is pending. */
    terminate: () => void child.kill("SIGTERM"),
    kill,
    /** Kills it if need be, and starts it again with the same port and state. */
    async restart() {
      await kill();
      await start();
    },
    stop,
  };
}
