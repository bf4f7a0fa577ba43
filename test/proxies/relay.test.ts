import { once } from "node:events";
import { Readable } from "node:stream";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { linesOf } from "../../src/agents/proxies/lines.ts";
import { serverNameIn } from "../../src/agents/proxies/mcp/server-name.ts";
import { ambiguityOf, parseLine } from "../../src/agents/proxies/messages.ts";
import { startHost } from "../agents/desk.ts";
import { settle, startProxy, wire } from "./sides.ts";

const MCP = ["mcp", "--name", "db"];

test("lines are the same however the bytes arrive, and one past the limit costs only itself", async () => {
  const line = fc.string({ unit: fc.constantFrom("a", "é", "\r", "😀"), maxLength: 12 }).map((text) => `${text}\n`);
  await fc.assert(
    fc.asyncProperty(fc.array(line), fc.integer({ min: 1, max: 40 }), async (lines, size) => {
      const all = Buffer.from(lines.join(""));
      const chunks = Array.from({ length: Math.ceil(all.length / size) }, (_, n) =>
        all.subarray(n * size, (n + 1) * size),
      );
      const read = await Array.fromAsync(linesOf(Readable.from(chunks), 16), (bytes) => bytes?.toString());
      expect(read).toEqual(lines.map((text) => (Buffer.byteLength(text) > 16 ? undefined : text)));
    }),
    { seed: 1 },
  );
});

test("a repeated key is found at any depth, and nothing else is taken for one", () => {
  const fault = (text) => ambiguityOf(Buffer.from(text), parseLine(Buffer.from(text)), { method: "x", params: [] });
  const key = fc.string({ unit: fc.constantFrom("a", ":", '"', "\\", "\n", "\u2028") });
  fc.assert(
    fc.property(fc.jsonValue(), key, (value, name) => {
      const member = `${JSON.stringify(name)}:${JSON.stringify(value)}`;
      expect(fault(`{"params":[{${member}}]}`)).toBeUndefined();
      expect(fault(`{"params":[{${member},${member.replace("a", "\\u0061").replace("f\\u0061", "fa")}}]}`)).toBe(
        "it repeats a key",
      );
    }),
    { seed: 1 },
  );
});

test.for([[MCP], [["acp"]]])("%j passes all else through byte for byte, in order", async ([args]) => {
  const proxy = await startProxy(startHost(), args);
  const [parent, child] = [wire(proxy.parent), wire(proxy.child)];
  const lines = [
    '{ "id": 12345678901234567890, "jsonrpc": "2.0", "method": "_new/thing", "extra": [1.0, 1e999, "\\u00e9"] }',
    '{"jsonrpc":"2.0","id":"1","result":{"unknown":null}}\r',
    '[{"jsonrpc":"2.0","id":2,"method":"ping"} , {"jsonrpc":"2.0","method":"_note"}]',
    `{"jsonrpc":"2.0","method":"_large","params":{"text":"${"é\\n".repeat(500_000)}"}}`,
    ...Array.from({ length: 200 }, (_, id) => `{"jsonrpc":"2.0","id":${id},"method":"ping"}`),
  ];
  for (const side of [parent, child]) side.write(`${lines.join("\n")}\n`);
  for (const side of [parent, child]) {
    await expect.poll(() => side.lines().length).toBe(lines.length);
    expect(side.lines().findIndex((line, at) => line !== lines[at])).toBe(-1);
  }
  parent.end();
  expect(await proxy.run.ended).toMatchObject({ code: 0, stderr: "" });
});

test.for([
  [MCP, "tools/call", "name"],
  [["acp"], "session/request_permission", "options"],
])("%j passes on no line that another parser could read as a different request", async ([args, method, param]) => {
  const proxy = await startProxy(startHost(), args);
  const sides = [wire(proxy.parent), wire(proxy.child)];
  const [asker, asked] = args === MCP ? sides : sides.toReversed();
  const inner = `{"id":9,"method":"${method}","params":{}}`;
  const refused = [
    [`{"id":1,"method":"${method}","method":"ping"}`, 1, "repeats a key"],
    [`{"id":2,"method":"ping","Method":"${method}"}`, 2, "only in case"],
    [`{"id":3,"method":"${method}","params":{"${param.toUpperCase()}":"x"}}`, 3, "only in case"],
    [`{"id":4,"method":"ping","x":\r${inner}\r}`, 4, "carriage return"],
    [`{"id":5,"method":["${method}"]}`, 5, "not plain text"],
    [Buffer.from('{"id":6,"method":"ping\xff"}', "latin1"), 6, "not UTF-8"],
    [`${inner}${inner}`, null, "not JSON-RPC"],
    [`[[${inner}]]`, null, "not JSON-RPC"],
    [inner.slice(0, -1), null, "not JSON-RPC"],
    [`{"id":7,"method":"ping","x":"${"x".repeat(2 ** 26)}"}`, null, "over the limit of 64 MiB"],
  ];
  for (const [line] of refused) for (const part of [line, "\n"]) asker.write(part);
  asker.send({ method, params: { name: "query", sessionId: "s" } });
  await settle(asker, asked);
  await settle(asked, asker);
  expect(asked.messages()).toHaveLength(1);
  expect(asker.messages().slice(0, -1)).toMatchObject(
    refused.map(([, id, why]) => ({ id, error: { message: expect.stringContaining(why) } })),
  );
});

test("the child's errors, last output and exit code are the proxy's", async () => {
  const script = `printf '\\033[1mraw\\n' >&2; echo '{"last":1}'; sleep 5 2>&- & exit 7`;
  const { ended } = startHost().spawn([...MCP, "--", "sh", "-c", script]);
  expect(await ended).toEqual({ code: 7, stdout: '{"last":1}\n', stderr: "\x1b[1mraw\n" });
});

test("a signal reaches the child, and the proxy ends by it too", async () => {
  const { child } = startHost().spawn(["acp", "--", "sh", "-c", "echo {}; exec sleep 60"]);
  await once(child.stdout, "data");
  child.kill("SIGTERM");
  expect(await once(child, "close")).toEqual([null, "SIGTERM"]);
});

test("a program that cannot start is named", async () => {
  expect(await startHost().run(["acp", "--", "no-such agent"])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("no-such agent could not be started (ENOENT)"),
  });
});

test("a whole command given as one word is named without its secret", async () => {
  const { stderr } = await startHost().run([...MCP, "--", "db-server --password=hunter2hunter2"]);
  expect(stderr).toMatch(/db-server .*could not be started/);
  expect(stderr).not.toContain("hunter2");
});

test("an MCP server does not get Countersign's token, and an agent does, for its hooks and proxies", async () => {
  const env = { COUNTERSIGN_TOKEN: "ours", API_KEY: "theirs" };
  const seenBy = async (args) =>
    (await startHost().run([...args, "--", "sh", "-c", 'echo "$COUNTERSIGN_TOKEN,$API_KEY" >&2'], { env })).stderr;
  expect(await Promise.all([MCP, ["acp"]].map(seenBy))).toEqual([",theirs\n", "ours,theirs\n"]);
});

test("a server is named after its command, unless many servers would share that name", () => {
  const nameOf = (command) => serverNameIn(command.split(" "));
  expect(nameOf("npx -y @modelcontextprotocol/server-filesystem@1.2 /srv")).toBe("server-filesystem");
  expect(nameOf("/usr/bin/python3 -m mcp_server_git")).toBe("mcp_server_git");
  expect(nameOf("./github-mcp-server stdio")).toBe("github-mcp-server");
  for (const command of ["node dist/index.js", "docker run -i x", "uvx --from a b", "a__b", "npx"])
    expect(() => nameOf(command), command).toThrow("--name");
});
