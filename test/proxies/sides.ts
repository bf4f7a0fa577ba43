import { once } from "node:events";
import { createServer } from "node:net";
import { Readable, Writable } from "node:stream";
import { client, ndJsonStream } from "@agentclientprotocol/sdk";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { expect, onTestFinished } from "vitest";

const PUPPET = "process.stdin.pipe(net.connect(process.argv[1])).pipe(process.stdout)";

/** Starts a proxy whose child only passes its streams on, so that the test plays both sides. */
export async function startProxy(host, args, options?) {
  const path = host.at("child.sock");
  const server = createServer().listen(path);
  onTestFinished(() => void server.close());
  const run = host.spawn([...args, "--", process.execPath, "-e", PUPPET, path], options);
  const [socket] = await once(server, "connection");
  socket.on("error", () => {});
  run.child.stdin.on("error", () => {});
  // The output is being decoded as text for `run.stdout`, and the SDKs read bytes.
  const bytes = new Readable({ read() {} });
  run.child.stdout.on("data", (text) => bytes.push(text)).on("end", () => bytes.push(null));
  return { run, parent: { input: bytes, output: run.child.stdin }, child: { input: socket, output: socket } };
}

/** One side with no SDK, for what an SDK would not send or would hide. */
export function wire({ input, output }) {
  let text = "";
  input.setEncoding("utf8").on("data", (more) => (text += more));
  const lines = () => text.split("\n").slice(0, -1);
  const messages = () => lines().map((line) => JSON.parse(line));
  return {
    lines,
    messages,
    write: (data) => output.write(data),
    send: (message) => output.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`),
    end: () => output.end(),
    async find(matches) {
      await expect.poll(() => messages().find(matches)).toBeDefined();
      return messages().find(matches);
    },
    reply(id) {
      return this.find((message) => message.id === id && !message.method);
    },
  };
}

let marks = 0;

/** Resolves once the proxy has dealt with all that `from` has sent. */
export async function settle(from, to) {
  const method = `_mark${marks++}`;
  from.send({ method });
  await expect.poll(() => to.lines().some((line) => line.includes(`"${method}"`))).toBe(true);
}

/** The SDK's transport for servers is the one that takes any two streams, and it suits a client as well. */
export const mcpTransport = ({ input, output }) => new StdioServerTransport(input, output);

export async function mcpClient(side) {
  const mcp = new Client({ name: "test", version: "1" });
  await mcp.connect(mcpTransport(side));
  onTestFinished(() => mcp.close());
  return mcp;
}

export const acpStream = ({ input, output }) => ndJsonStream(Writable.toWeb(output), Readable.toWeb(input));

/** An editor on the real SDK, with one session open. Each of its `dialogs` waits until the test answers it. */
export async function openEditor(side, cwd) {
  const dialogs = [];
  const updates = [];
  const connection = client({ name: "editor" })
    .onRequest("session/request_permission", ({ params, signal }) => {
      const { promise, resolve, reject } = Promise.withResolvers();
      const choose = (kind) => {
        const { optionId } = params.options.find((option) => option.kind === kind);
        resolve({ outcome: { outcome: "selected", optionId } });
      };
      dialogs.push({ params, signal, choose, fail: reject });
      return promise;
    })
    .onNotification("session/update", ({ params }) => void updates.push(params.update))
    .connect(acpStream(side));
  onTestFinished(() => connection.close());
  const { agent } = connection;
  await agent.request("initialize", { protocolVersion: 1, clientCapabilities: {} });
  const { sessionId } = await agent.request("session/new", { cwd, mcpServers: [] });
  return {
    dialogs,
    updates,
    async dialog(text) {
      const find = () => dialogs.find(({ params }) => JSON.stringify(params.toolCall).includes(text));
      await expect.poll(find).toBeDefined();
      return find();
    },
    prompt: (text) => agent.request("session/prompt", { sessionId, prompt: [{ type: "text", text }] }),
    cancel: () => agent.notify("session/cancel", { sessionId }),
  };
}
