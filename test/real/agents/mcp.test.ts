import { existsSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { expect, onTestFinished, test } from "vitest";
import { startDesk } from "../../agents/desk.ts";
import { BIN } from "../../process.ts";

const SERVER = fileURLToPath(import.meta.resolve("@modelcontextprotocol/server-filesystem/dist/index.js"));

async function connect({ host }, ...flags) {
  const client = new Client({ name: "test", version: "1" });
  const args = [BIN, "mcp", "--name", "files", ...flags, "--", process.execPath, SERVER, host.at("work")];
  const env = { ...host.env, COUNTERSIGN_STATE_DIR: host.at("state") };
  await client.connect(
    new StdioClientTransport({ command: process.execPath, args, env, cwd: host.at("work"), stderr: "ignore" }),
  );
  onTestFinished(() => client.close());
  await client.listTools();
  return async (name, input) => {
    const { isError, content } = await client.callTool({ name, arguments: input });
    return `${isError ? "error" : "ok"}: ${content[0].text}`;
  };
}

test("the filesystem server writes an allowed file and not a denied one, and the client hears why", async () => {
  const desk = await startDesk();
  const { at, read } = desk.host;
  const use = await connect(desk, "--trust-read-only");

  const allowed = use("write_file", { path: at("work/allowed"), content: "hello" });
  await (await desk.card()).press("allow-once");
  expect(await allowed).toMatch(/^ok/);
  expect(read("work/allowed")).toBe("hello");
  expect(await use("read_text_file", { path: at("work/allowed") })).toBe("ok: hello");

  const denied = use("write_file", { path: at("work/denied"), content: "hello" });
  await desk.type(`/approve ${(await desk.card()).record.shortId} deny Not that file`);
  expect(await denied).toMatch(/^error: .*Not that file/);
  expect(existsSync(at("work/denied"))).toBe(false);
  expect(await desk.requests()).toHaveLength(2);
});

test("with --local-files, a card's diff is what the server writes, and the preset passes an edit in the project", async () => {
  const desk = await startDesk();
  const { write, read, configure, at } = desk.host;
  const use = await connect(desk, "--local-files");
  const path = write("work/a.txt", "one\ntwo\ntwo more\n");
  const replace = (oldText, newText) => use("edit_file", { path, edits: [{ oldText, newText }] });

  const edited = replace("two", "$& 2");
  const card = await desk.card();
  expect(card.record.request.changes).toEqual([
    { path, type: "edit", diff: "@@ -1,3 +1,3 @@\n one\n-two\n+$& 2\n two more" },
  ]);
  await card.press("allow-once");
  await edited;
  expect(read("work/a.txt")).toBe("one\n$& 2\ntwo more\n");

  const stale = replace("one", "1");
  const second = await desk.card();
  write("work/a.txt", "none\n");
  await second.press("allow-once");
  expect(await stale).toMatch(/^error: .*changed during the wait/);

  write("work/.git/HEAD", "ref: refs/heads/main\n");
  configure({ preset: "coding" });
  expect(await replace("none", "all")).toMatch(/^ok/);
  const hook = use("write_file", { path: at("work/.git/config"), content: "" });
  await (await desk.card()).press("deny");
  expect(await hook).toMatch(/^error/);
});
