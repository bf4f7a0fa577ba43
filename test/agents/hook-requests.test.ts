import { rmSync, symlinkSync } from "node:fs";
import { json } from "node:stream/consumers";
import { describe, expect, test } from "vitest";
import { startRig } from "../rig.ts";
import { deadUrl, listen, startHost } from "./desk.ts";

async function start(config = {}) {
  const rig = await startRig(config);
  const host = startHost();
  host.connect(rig.url);
  host.write("work/.git/HEAD", "ref: refs/heads/fix/cart\n");

  function prompt(tool_name, tool_input, { agent = "claude-code", args = [], ...more } = {}) {
    const event = { session_id: "s1", cwd: host.at("work"), hook_event_name: "PermissionRequest", ...more };
    const input = JSON.stringify({ ...event, tool_name, tool_input });
    return host
      .run(["hook", agent, ...args], { input })
      .then(({ stdout }) => stdout && JSON.parse(stdout).hookSpecificOutput.decision);
  }
  async function pending() {
    const list = async () => (await rig.ops.list({ status: "pending" })).items;
    await expect.poll(list, { timeout: 40_000 }).toHaveLength(1);
    return rig.ops.get((await list())[0].id);
  }
  const allow = async ({ id }, answers) => {
    const reply = await rig.call("POST", `/v1/approvals/${id}/decision`, { body: { decision: "allow-once", answers } });
    expect(reply.status).toBe(200);
  };
  return { rig, host, prompt, pending, allow };
}

const ALLOW = { behavior: "allow" };
const STALE = { behavior: "deny", message: expect.stringContaining("A file changed during the wait") };
const CHAT = { args: ["--questions", "chat"] };
const questions = [
  {
    question: "Which store?",
    header: "Store",
    options: [{ label: "SQLite", description: "One file" }, { label: "pg" }],
  },
  {
    question: "Which checks?",
    multiSelect: true,
    options: [{ label: "lint" }, { label: "test", preview: "npm test" }],
  },
];

test("a hook says who asks, from where and why", async () => {
  const { host, prompt, pending } = await start();
  prompt("Bash", { command: "ls", description: "List it ".repeat(1000) }, { agent_id: "a1", agent_type: "Explore" });
  const { request } = await pending();
  expect(request).toMatchObject({
    sessionKey: "agent:claude-code:s1",
    project: host.at("work"),
    branch: "fix/cart",
    subagent: "Explore",
    purpose: expect.stringMatching(/^List it .{900,1000}$/),
  });
});

test("exec sends its purpose, and the branch of a linked worktree", async () => {
  const { host, pending } = await start();
  host.write("trees/main/worktrees/x/HEAD", `${"ab".repeat(20)}\n`);
  host.write("trees/x/.git", "gitdir: ../main/worktrees/x\n");
  host.spawn(["exec", "--purpose", "See what is here", "--", "ls"], { cwd: host.at("trees/x") });
  expect((await pending()).request).toMatchObject({ purpose: "See what is here", branch: "detached at abababa" });
});

describe("a change to a file", () => {
  test("is sent as a diff, and allowed", async () => {
    const { host, prompt, pending, allow } = await start();
    const file_path = host.write("work/a.go", "a\n\tb\n");
    const decision = prompt("Edit", { file_path, old_string: "b", new_string: "c", replace_all: false });
    const record = await pending();
    expect(record.request.changes).toEqual([
      { path: file_path, type: "edit", diff: "@@ -1,2 +1,2 @@\n a\n-\tb\n+\tc" },
    ]);
    expect(record.request.detail).toBeUndefined();
    await allow(record);
    expect(await decision).toEqual(ALLOW);
  });

  test("is denied if the file changed during the wait, and warns that Codex's folder is assumed", async () => {
    const { host, prompt, pending, allow } = await start();
    host.write("work/a.txt", "a\n");
    const command = "*** Begin Patch\n*** Delete File: a.txt\n*** End Patch\n";
    const decision = prompt("apply_patch", { command }, { agent: "codex" });
    const record = await pending();
    expect(record.request).toMatchObject({
      changes: [{ path: "a.txt", type: "delete" }],
      description: `In ${host.at("work")}`,
      warnings: [expect.stringContaining("assumes the folder")],
    });
    host.write("work/a.txt", "a day's work\n");
    await allow(record);
    expect(await decision).toEqual(STALE);
  });

  test("with no diff is denied if its link leads elsewhere by then", async () => {
    const { host, prompt, pending, allow } = await start();
    const file_path = host.at("work/link");
    symlinkSync(host.write("work/a.txt", "a\n"), file_path);
    const decision = prompt("Write", { file_path, content: "b\n" });
    const record = await pending();
    rmSync(file_path);
    symlinkSync(host.write("home/notes", "a\n"), file_path);
    await allow(record);
    expect(await decision).toEqual(STALE);
  });

  test("sends nothing from a file that the policy counts as a secret", async () => {
    const { host, prompt, pending } = await start();
    prompt("Edit", { file_path: host.write("work/.env", "DB=hunter2\nA=1\n"), old_string: "A=1", new_string: "A=2" });
    const { request } = await pending();
    expect(request.detail).toContain("new_string: A=2");
    expect(JSON.stringify(request)).not.toContain("hunter2");
  });

  test("may have close to 1 MiB of input", async () => {
    const { host, prompt, pending } = await start();
    const content = `${"a".repeat(99)}\n`.repeat(10_000);
    prompt("Write", { file_path: host.at("work/big.txt"), content });
    const [{ type, diff }] = (await pending()).request.changes;
    expect([type, diff.split("\n").length]).toEqual(["create", 10_001]);
  });

  test("is sent as its input if the diff is too large for the server", async () => {
    const { host, prompt, pending } = await start({ server: { limits: { bodyBytes: 10_000 } } });
    const file_path = host.write("work/a.txt", `${"a".repeat(99)}\n`.repeat(200));
    prompt("Write", { file_path, content: "b" });
    expect((await pending()).request.detail).toBe(`file_path: ${file_path}\ncontent: b`);
  });
});

describe("a question", () => {
  test("gets the person's answers, and none of the model's", async () => {
    const { prompt, pending, allow } = await start();
    const forged = { answers: { "Which store?": "pg" }, annotations: { "Which store?": { notes: "Drop it" } } };
    const decision = prompt("AskUserQuestion", { questions, ...forged }, CHAT);
    const record = await pending();
    expect(record.request).toMatchObject({
      detail: "test:\nnpm test",
      questions: [
        { text: "Which store?", options: questions[0].options, multiple: false, freeText: true },
        { text: "Which checks?", multiple: true },
      ],
    });
    await allow(record, [{ selected: ["SQLite"] }, { selected: ["lint", "test"], text: "and types" }]);
    const answers = { "Which store?": "SQLite", "Which checks?": "lint, test, and types" };
    expect(await decision).toEqual({ ...ALLOW, updatedInput: { questions, answers } });
  });

  test("passes on a denial with its reason", async () => {
    const { rig, prompt, pending } = await start();
    const decision = prompt("AskUserQuestion", { questions }, CHAT);
    await rig.ops.decide((await pending()).id, "deny", "you choose");
    expect(await decision).toEqual({ behavior: "deny", message: expect.stringContaining("you choose") });
  });

  test("is left to the dialog by a hook installed without the flag, and if nobody can be asked", async () => {
    const { rig, host, prompt } = await start();
    expect(await prompt("AskUserQuestion", { questions })).toBe("");
    expect((await rig.ops.list()).items).toEqual([]);
    host.connect(await deadUrl());
    expect(await prompt("AskUserQuestion", { questions }, CHAT)).toBe("");
  });
});

test("a server of version 0.1.0 gets the tool's input, and no question", async () => {
  const { rig, host, prompt, pending, allow } = await start();
  const known = "kind title description detail severity pluginId toolName agentId sessionKey origin allowedDecisions";
  const keys = [...known.split(" "), "timeoutMs", "warnings"];
  const old = await listen(async (request, response) => {
    const body = request.method === "POST" ? await json(request) : undefined;
    const unknown = Object.keys(body ?? {}).filter((key) => !keys.includes(key));
    const detail = unknown.map((key) => `${key}: unknown key`).join("; ");
    const reply = detail
      ? Response.json({ type: "invalid", title: "Invalid", status: 400, detail }, { status: 400 })
      : await rig.call(request.method, request.url, { body });
    const type = reply.ok ? "application/json" : "application/problem+json";
    response.writeHead(reply.status, { "content-type": type }).end(await reply.text());
  });
  host.connect(old.url);
  expect(await prompt("AskUserQuestion", { questions }, CHAT)).toBe("");

  const decision = prompt("Write", { file_path: host.at("work/a.txt"), content: "b" });
  const record = await pending();
  expect(record.request.detail).toBe(`file_path: ${host.at("work/a.txt")}\ncontent: b`);
  await allow(record);
  expect(await decision).toEqual(ALLOW);
});
