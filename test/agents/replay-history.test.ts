import { writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { zstdCompressSync } from "node:zlib";
import * as fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { readHistory } from "../../src/agents/replay/history.ts";
import { makeMachine } from "../policy/machine.ts";

const jsonLines = (lines) => lines.map((line) => `${JSON.stringify(line)}\n`).join("");

function scratch() {
  const machine = makeMachine();
  onTestFinished(machine.remove);
  function save(name, content) {
    const path = machine.write(name, "");
    writeFileSync(path, Array.isArray(content) ? jsonLines(content) : content);
    return path;
  }
  return { ...machine, save };
}

const read = (content) => readHistory([scratch().save("history.jsonl", content)]);
const texts = ({ commands }) => commands.map(({ command }) => command);

const toolUse = (id, input, name = "Bash") => ({ type: "tool_use", id, name, input });
const assistant = (second, content, more) => ({
  type: "assistant",
  sessionId: "s1",
  cwd: "/Users/ana/app",
  timestamp: `2026-01-01T00:00:0${second}.000Z`,
  message: { role: "assistant", content },
  ...more,
});

test("a Claude Code transcript gives its Bash calls, each with its session, folder and time", async () => {
  const history = await read([
    { type: "summary", summary: "Tests" },
    { type: "user", message: { role: "user", content: "Run rm -r /" } },
    assistant(1, [{ type: "text", text: "ls" }, toolUse("a", { command: "ls" }), toolUse("b", {}, "Read")]),
    { type: "user", message: { content: [{ type: "tool_result", tool_use_id: "a", content: "go.mod" }] } },
    assistant(2, [toolUse("c", { command: "go get", allowed_domains: ["go.dev"] })], { cwd: "/Users/ana/app/cmd" }),
  ]);
  const common = { agent: "claude-code", sessionId: "s1", leavesSandbox: false };
  expect(history).toEqual({
    commands: [
      { ...common, command: "ls", cwd: "/Users/ana/app", at: Date.UTC(2026, 0, 1, 0, 0, 1) },
      { ...common, command: "go get", cwd: "/Users/ana/app/cmd", network: "go.dev", at: Date.UTC(2026, 0, 1, 0, 0, 2) },
    ],
    skipped: [],
    filesWithoutCommands: [],
  });
});

test("a subagent's call counts once, whether it is in its own transcript, its parent's or both", async () => {
  const progress = (data) => ({ type: "progress", sessionId: "s1", cwd: "/Users/ana/app", data });
  const wrapped = ({ sessionId, cwd, ...message }) => progress({ type: "agent_progress", message });
  const call = (second, command) => assistant(second, [toolUse(command, { command })]);
  const hook = progress({ type: "hook_progress", command: "a hook's command" });
  const history = await read([wrapped(call(1, "ls")), hook, wrapped(call(2, "pwd")), call(2, "pwd"), call(3, "id")]);
  expect(texts(history)).toEqual(["ls", "pwd", "id"]);
  expect(history.commands[0]).toMatchObject({ sessionId: "s1", cwd: "/Users/ana/app" });
});

test("a Codex rollout gives the calls of each version's shell tool", async () => {
  const item = (payload) => ({ type: "response_item", payload });
  const call = (name, args) => item({ type: "function_call", name, arguments: JSON.stringify(args) });
  const code = (input) => item({ type: "custom_tool_call", name: "exec", call_id: "c", input });
  const history = await read([
    { type: "session_meta", payload: { id: "fork", cwd: "/srv/app" } },
    { type: "session_meta", payload: { id: "parent", cwd: "/srv/app" } },
    call("exec_command", { cmd: "cargo test", workdir: "/srv/app/core" }),
    { type: "event_msg", payload: { type: "exec_command_end", command: ["bash", "-lc", "cargo test"] } },
    { type: "turn_context", payload: { cwd: "/srv/lib" } },
    call("shell_command", { command: "rg x | head" }),
    call("shell", { command: ["/bin/zsh", "-lc", "git status"] }),
    call("shell", { command: ["apply_patch", "*** Begin Patch"] }),
    call("update_plan", { command: "not a shell" }),
    item({ type: "local_shell_call", action: { type: "exec", command: ["cat", "a b"] } }),
    code(`await tools.exec_command({cmd:"jq '{a}' \\"f\\""}); await tools.exec_command({ "cmd": 'pwd' })`),
    code("await tools.exec_command({ cmd: computed })"),
  ]);
  expect(texts(history)).toEqual(["cargo test", "rg x | head", "git status", "cat 'a b'", `jq '{a}' "f"`, "pwd"]);
  expect(history.commands.slice(0, 2)).toMatchObject([
    { agent: "codex", sessionId: "fork", cwd: "/srv/app", cwdUncertain: true },
    { cwd: "/srv/lib" },
  ]);
  expect(history.skipped).toMatchObject([{ count: 1, firstLine: 12 }]);
});

test("a folder's transcripts are merged by time, and the calls that a resumed session repeats count once", async () => {
  const { save, at } = scratch();
  const first = assistant(1, [toolUse("a", { command: "ls" })]);
  save("all/a.jsonl", [first, assistant(3, [toolUse("c", { command: "ls" })])]);
  save("all/b/subagents/b.jsonl", [first, assistant(2, [toolUse("b", { command: "pwd" })])]);
  save("all/notes.md", "# Notes");
  const chat = save("all/chat.jsonl", [{ type: "user" }]);
  const history = await readHistory([at("all")]);
  expect(texts(history)).toEqual(["ls", "pwd", "ls"]);
  expect(history).toMatchObject({ skipped: [], filesWithoutCommands: [chat] });
});

test("a compressed transcript is read, and one that is damaged is named", async () => {
  const { save, at } = scratch();
  save("all/old.jsonl.zst", zstdCompressSync(jsonLines([{ command: "ls" }, { command: "pwd" }])));
  expect(texts(await readHistory([at("all")]))).toEqual(["ls", "pwd"]);
  save("all/torn.jsonl.zst", "not compressed");
  await expect(readHistory([at("all")])).rejects.toThrow(/Cannot read \S+torn.jsonl.zst: /);
});

test("any commands come back the same, however the file was saved", async () => {
  const { save } = scratch();
  const savings = [
    (text) => text,
    (text) => text.trimEnd(),
    (text) => `[${text.trimEnd().replaceAll("\n", ",")}]`,
    (text) => `[\n  ${text.trimEnd().replaceAll("\n", ",\n  ")}\n]\n`,
    (text) => `\uFEFF${text.replaceAll("\n", "\r\n\r\n")}`,
    (text) => text.replaceAll("\n", "\n\uFEFF"),
    (text) => Buffer.from(`\uFEFF${text}`, "utf16le"),
    (text) => Buffer.from(`\uFEFF${text}`, "utf16le").swap16(),
  ];
  const command = fc.oneof(fc.string({ unit: "binary" }), fc.constant("echo \u2028 \r\n"));
  const property = fc.asyncProperty(
    fc.array(command, { minLength: 1 }),
    fc.constantFrom(...savings),
    async (commands, saved) => {
      const file = save("h.jsonl", saved(jsonLines(commands.map((command) => ({ session: 1, command })))));
      const history = await readHistory([file]);
      expect([texts(history), history.skipped]).toEqual([commands, []]);
    },
  );
  await fc.assert(property, { seed: 13, numRuns: 60 });
});

test("a plain line may have a type, another name for its session, a folder under ~ and a time in numbers", async () => {
  const { commands } = await read([
    { type: "bash", session: "a", command: "ls", timestamp: 1_767_225_601_000 },
    { session_id: "b", command: "pwd", cwd: "~/app", timestamp: 1_767_225_600 },
  ]);
  expect(commands).toMatchObject([
    { sessionId: "b", cwd: `${homedir()}/app`, at: 1_767_225_600_000 },
    { sessionId: "a", at: 1_767_225_601_000 },
  ]);
});

test("a line that spans several reads keeps its characters whole", async () => {
  const command = "é€".repeat(600_000);
  expect(texts(await read([{ command }, { command: "ls" }]))).toEqual([command, "ls"]);
});

test("lines that cannot be read are counted, and the rest is kept", async () => {
  const history = await read('{"command":"ls"}\r\n[1]\r\n{"command":7}\r\n{"command":"pwd"}\r\n{"command":"git pu');
  expect(texts(history)).toEqual(["ls", "pwd"]);
  expect(history.skipped).toMatchObject([{ count: 3, firstLine: 2 }]);
});

test.each([
  ["empty", "", /no shell commands in \S+history.jsonl\. Give a transcript from Claude Code or Codex/],
  ["a chat", '{"type":"user"}', /no shell commands/],
  ["indented JSON", '{\n  "command": "TOKEN=hunter2 ls"\n}', /^(?!.*hunter2).*Line 1 of \S+ cannot be read/],
])("a file that is %s is an error", async (_, content, message) => {
  await expect(read(content)).rejects.toThrow(message);
});

test("a missing file is named", async () => {
  await expect(readHistory([scratch().at("gone.jsonl")])).rejects.toThrow(/There is no file or folder \S+gone.jsonl/);
});
