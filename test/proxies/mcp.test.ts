import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { expect, test } from "vitest";
import { z } from "zod";
import { deadUrl, startDesk, startHost } from "../agents/desk.ts";
import { mcpClient, mcpTransport, settle, startProxy, wire } from "./sides.ts";

const MCP = ["mcp", "--name", "db"];
const setLists = (host, lists) => host.write("state/exec-approvals.json", { version: 1, agents: { mcp: lists } });
const tools = (...names) => names.map((name) => ({ kind: "tool", pattern: `mcp__db__${name}` }));
const call = (id, name, input = {}) => ({ id, method: "tools/call", params: { name, arguments: input } });
const failure = (text) => ({ isError: true, content: [{ type: "text", text: expect.stringContaining(text) }] });
const statuses = async (desk) => (await desk.requests()).map(({ status }) => status);

/** The real SDK on both sides. `ran` lists the calls that reached the server. */
async function connect(host, flags = [], options?) {
  const proxy = await startProxy(host, [...MCP, ...flags], options);
  const server = new McpServer({ name: "it names itself", version: "1" });
  const ran = [];
  const add = (name, annotations?) =>
    server.registerTool(
      name,
      { inputSchema: { path: z.string().optional() }, annotations },
      async ({ path }, extra) => {
        ran.push(path ?? name);
        const progressToken = extra._meta?.progressToken;
        for (const progress of progressToken === undefined ? [] : [0, 1])
          await extra.sendNotification({ method: "notifications/progress", params: { progressToken, progress } });
        // The SDK's client drops progress that arrives together with the result.
        await server.server.ping();
        return { content: [{ type: "text", text: `did ${path ?? name}` }] };
      },
    );
  const look = add("look", { readOnlyHint: true });
  add("drop");
  await server.connect(mcpTransport(proxy.child));
  const client = await mcpClient(proxy.parent);
  const use = (name, path?, options?) => client.callTool({ name, arguments: { path } }, undefined, options);
  return { client, ran, look, use };
}

async function connectRaw(host) {
  const { run, parent, child } = await startProxy(host, MCP);
  return { run, client: wire(parent), server: wire(child) };
}

test("the lists decide with no server, and a change to them applies to the next call", async () => {
  const host = startHost();
  host.connect(await deadUrl());
  setLists(host, { allowlist: tools("look"), denylist: [{ pattern: "mcp__db__drop", reason: "keep the data" }] });
  const { use, ran } = await connect(host);
  expect(await use("look")).toEqual({ content: [{ type: "text", text: "did look" }] });
  expect(await use("drop")).toMatchObject(failure("keep the data"));

  setLists(host, { allowlist: tools("drop") });
  expect(await use("look")).toMatchObject(failure("Nobody could be asked"));
  await use("drop");
  host.write("state/exec-approvals.json", "{ damaged");
  expect(await use("drop")).toMatchObject(failure("exec-approvals.json"));
  expect(ran).toEqual(["look", "drop"]);
});

test("a call waits for a person with rising progress, and its card shows the result", async () => {
  const desk = await startDesk();
  const { use, ran } = await connect(desk.host, [], { fastClock: true });
  const seen = [];
  const result = use("drop", "users", { onprogress: (progress) => seen.push(progress) });
  const card = await desk.card();
  expect(card.record.request).toMatchObject({ toolName: "mcp__db__drop", detail: "path: users", agentId: "mcp" });
  await expect.poll(() => seen.length).toBeGreaterThan(1);
  expect(seen[1].message).toContain(card.record.shortId);
  expect(ran).toEqual([]);

  await card.press("allow-once");
  expect((await result).content[0].text).toBe("did users");
  const values = seen.map(({ progress }) => progress);
  expect(values).toEqual([...new Set(values)].sort((a, b) => a - b));
  expect(values.at(-1)).toBe(1);
  await expect.poll(async () => (await desk.requests())[0].run).toMatchObject({ state: "finished" });
});

test("many calls wait at once, each gets its own answer, and a grant covers later ones", async () => {
  const desk = await startDesk();
  const { use, ran } = await connect(desk.host);
  const cancel = new AbortController();
  const results = Promise.allSettled([use("drop", "a"), use("drop", "b"), use("drop", "c", { signal: cancel.signal })]);
  await expect.poll(() => statuses(desk)).toEqual(["pending", "pending", "pending"]);
  const records = await desk.requests();
  const [a, b, c] = ["a", "b", "c"].map((path) => records.find(({ request }) => request.detail === `path: ${path}`));

  cancel.abort();
  await expect.poll(() => desk.rig.status(c)).toBe("withdrawn");
  await desk.rig.ops.decide(a.id, "deny", "Use staging");
  await desk.rig.ops.decide(b.id, "allow-once", undefined, { grant: "session" });
  expect(await results).toMatchObject([{ value: failure("Use staging") }, { value: {} }, { status: "rejected" }]);
  await use("drop", "d");
  expect(ran).toEqual(["b", "d"]);
});

test("a server's read-only hint counts only with the flag, until it changes, and never for a secret", async () => {
  const plain = await connect(startHost({ exec: { preset: "coding" } }));
  await plain.client.listTools();
  expect((await plain.use("look")).isError).toBe(true);

  const host = startHost();
  const { client, use, ran, look } = await connect(host, ["--trust-read-only"]);
  await use("look", "unlisted");
  await client.listTools();
  for (const path of ["notes", ".env", "~/.ssh/id_rsa"]) await use("look", path);
  await use("drop");
  setLists(host, { asklist: tools("look") });
  await use("look", "on the ask list");
  setLists(host, {});
  look.update({ annotations: {} });
  await client.ping();
  await use("look", "changed");
  expect(ran).toEqual(["notes"]);
});

test("an allowed call reaches the server as the bytes that were judged, and the card has every digit", async () => {
  const desk = await startDesk();
  const { client, server } = await connectRaw(desk.host);
  const line =
    '{"id":9007199254740993, "method":"tools/call","params":{"name":"pay","arguments":{"to":9007199254740993}}}';
  client.write(`${line}\n`);
  const card = await desk.card();
  expect(card.text).toContain("to: 9007199254740993");
  await card.press("allow-once");
  await expect.poll(server.lines).toEqual([line]);
});

test("each call in a batch is judged", async () => {
  const desk = await startDesk();
  setLists(desk.host, { allowlist: tools("look"), denylist: tools("drop") });
  const { client, server } = await connectRaw(desk.host);
  const batch = [call(1, "look"), call(2, "drop"), call(3, "pay"), { id: 4, method: "ping" }];
  client.write(`${JSON.stringify(batch)}\n`);
  expect((await client.reply(2)).result).toMatchObject(failure("denylist"));
  const card = await desk.card();
  await expect.poll(server.messages).toEqual([[batch[0], batch[3]]]);
  await card.press("allow-once");
  await expect.poll(() => server.messages()[1]).toEqual(batch[2]);
});

test("a second request with a waiting call's id ends both", async () => {
  const desk = await startDesk();
  const { client, server } = await connectRaw(desk.host);
  client.send(call(1, "look"));
  await desk.card();
  client.send(call(1, "drop"));
  expect((await client.reply(1)).error.message).toContain("Two requests have this id");
  await expect.poll(() => statuses(desk)).toEqual(["withdrawn"]);
  await settle(client, server);
  expect(server.messages()).toHaveLength(1);
});

test("a deny entry added during the wait beats the allow", async () => {
  const desk = await startDesk();
  const { use, ran } = await connect(desk.host);
  const result = use("drop");
  const card = await desk.card();
  setLists(desk.host, { denylist: tools("drop") });
  await card.press("allow-once");
  expect(await result).toMatchObject(failure("denylist"));
  expect(ran).toEqual([]);
});

test.for([
  ["the client leaves", ({ client }) => client.end()],
  ["the server ends", ({ server }) => server.end()],
  ["the proxy is told to end", ({ run }) => run.child.kill("SIGTERM")],
  ["the proxy is killed", ({ run }) => run.child.kill("SIGKILL")],
])("the card is withdrawn when %s", async ([, end]) => {
  const desk = await startDesk();
  const proxy = await connectRaw(desk.host);
  proxy.client.send(call(1, "drop"));
  await desk.card();
  end(proxy);
  await expect.poll(() => statuses(desk)).toEqual(["withdrawn"]);
  proxy.client.end();
  await proxy.run.ended;
  expect(proxy.server.lines()).toEqual([]);
});
