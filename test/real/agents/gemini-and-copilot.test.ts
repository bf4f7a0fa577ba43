import { describe, expect, test } from "vitest";
import { startAgent } from "./rig.ts";

// Each agent is in the mode where it would run anything, so only the hook can stop a call.

const AGENTS = [
  {
    program: "gemini",
    runsAll: ["--approval-mode", "yolo"],
    settings: "home/.gemini/settings.json",
    read: (file_path) => ({ name: "read_file", input: { file_path } }),
    edit: (file_path, old_string, new_string) => ({
      name: "replace",
      input: { file_path, old_string, new_string, instruction: "Edit it" },
    }),
    delegate: (prompt) => ({ name: "invoke_agent", input: { agent_name: "generalist", prompt } }),
    subagentEnd: [{ name: "complete_task", input: { result: { response: "Done" } } }],
  },
  {
    program: "copilot",
    runsAll: ["--allow-all"],
    settings: "home/.copilot/hooks/countersign.json",
    read: (path) => ({ name: "view", input: { path } }),
    edit: (path, old_str, new_str) => ({ name: "edit", input: { path, old_str, new_str } }),
    delegate: (prompt) => ({
      name: "task",
      input: { description: "Help", name: "aide", agent_type: "general-purpose", prompt },
    }),
  },
];

async function withHook(program, ...flags) {
  const agent = await startAgent(program);
  await agent.countersign("hook", "install", program, ...flags);
  return agent;
}

describe.for(AGENTS)("$program", ({ program, runsAll, settings, read, edit, delegate, subagentEnd = [] }) => {
  test("runs an allowed command and not a denied one, and the model hears the reason", async () => {
    const agent = await withHook(program);
    agent.write("work/notes.txt", "one\ntwo\n");
    agent.write("work/secrets.yaml", "key: hunter2\n");
    const subagent = agent.script(agent.shell("touch delegated"), ...subagentEnd);
    const script = agent.script(
      agent.shell("touch allowed", "To mark the start"),
      agent.shell("touch denied"),
      read("notes.txt"),
      read("secrets.yaml"),
      edit("notes.txt", "two", "three"),
      delegate(subagent.prompt),
    );
    const run = agent.headless(script, runsAll);

    const allowed = await agent.card("touch allowed");
    expect(allowed.record.request).toMatchObject({
      agentId: program,
      cwd: agent.at("work"),
      purpose: "To mark the start",
    });
    expect(agent.exists("work/allowed")).toBe(false);
    await allowed.press("allow-once");
    await (await agent.card("touch denied")).deny("Not on a Friday");
    await (await agent.card("secrets.yaml")).deny("That is private");
    const change = await agent.card("notes.txt");
    expect(change.record.request.changes).toEqual([
      { path: agent.at("work/notes.txt"), type: "edit", diff: "@@ -1,2 +1,2 @@\n one\n-two\n+three" },
    ]);
    await change.press("allow-once");
    await (await agent.card("touch delegated")).deny("Nor for a subagent");

    expect((await run).stdout).toContain(script.lastWords);
    expect(["allowed", "denied", "delegated"].filter((name) => agent.exists(`work/${name}`))).toEqual(["allowed"]);
    expect(agent.read("work/notes.txt")).toBe("one\nthree\n");
    expect(script.heard.slice(1, 4)).toEqual(
      ["Not on a Friday", "one\ntwo", "That is private"].map((text) => expect.stringContaining(text)),
    );
    expect(subagent.heard).toEqual([expect.stringContaining("Nor for a subagent")]);
    // Neither the plain read nor the start of the subagent had a card.
    expect(await agent.requests()).toHaveLength(5);
  });

  test("runs nothing when the request expires, or when the server is down", async () => {
    const agent = await withHook(program, "--timeout", "8s");
    const script = agent.script(agent.shell("touch expired"), agent.shell("touch unasked"));
    const run = agent.headless(script, runsAll);
    await agent.card("touch expired");
    await expect.poll(() => script.heard).toHaveLength(1);
    await agent.serverDown();

    await run;
    expect(script.heard).toEqual([expect.stringMatching(/expired/), expect.stringMatching(/cannot be reached/)]);
    expect(["expired", "unasked"].filter((name) => agent.exists(`work/${name}`))).toEqual([]);
  });

  test("withdraws its request when its terminal is closed", async () => {
    const agent = await withHook(program);
    const terminal = agent.terminal([program, ...runsAll, "-i", agent.script(agent.shell("touch left")).prompt]);
    const { record } = await agent.card("touch left");
    terminal.close();
    await expect.poll(() => agent.server.status(record)).toBe("withdrawn");
    expect(agent.exists("work/left")).toBe(false);
  });

  test("runs nothing when the hook crashes, and runs it again once the hook is uninstalled", async () => {
    const agent = await withHook(program);
    const installed = agent.read(settings);
    // As when Countersign has been moved: Node ends with exit code 1.
    agent.write(settings, installed.replaceAll("/src/cli/bin.ts", "/gone/bin.ts"));
    const script = agent.script(agent.shell("touch ran"));
    await agent.headless(script, runsAll);
    expect(script.heard).toEqual([expect.stringMatching(/hook/)]);
    expect(agent.exists("work/ran")).toBe(false);

    agent.write(settings, installed);
    await agent.countersign("hook", "uninstall", program);
    await agent.headless(agent.script(agent.shell("touch ran")), runsAll);
    expect(agent.exists("work/ran")).toBe(true);
  });
});

test("Gemini shows its own dialog after an allow, unless it is in yolo mode", async () => {
  const agent = await withHook("gemini");
  const script = agent.script(agent.shell("touch allowed"));
  const terminal = agent.terminal(["gemini", "-i", script.prompt]);
  const card = await agent.card("touch allowed");
  await terminal.shows(/Hook: countersign/);
  await card.press("allow-once");
  await terminal.shows("Allow execution");
  expect(agent.exists("work/allowed")).toBe(false);
  terminal.press("Enter");
  await terminal.shows(script.lastWords);
  expect(agent.exists("work/allowed")).toBe(true);
});

test("Gemini's card shows the command that runs, and the folder where it does", async () => {
  const agent = await withHook("gemini");
  agent.write("work/sub/kept", "");
  const inSub = (command) => ({ name: "run_shell_command", input: { command, dir_path: "sub" } });
  // To a shell, the first only lists files.
  const script = agent.script(inSub("sh -c find . -name kept -delete"), inSub("bash -c 'touch made'"));
  const run = agent.headless(script, ["--approval-mode", "yolo"]);
  const card = await agent.card("touch made");
  expect(card.record.request).toMatchObject({ command: "touch made", cwd: agent.at("work/sub") });
  await card.press("allow-once");

  await run;
  expect(script.heard[0]).toContain("Send the command by itself");
  expect(["kept", "made"].map((name) => agent.exists(`work/sub/${name}`))).toEqual([true, true]);
});

test("Copilot shows no dialog after an allow", async () => {
  const agent = await withHook("copilot");
  const script = agent.script(agent.shell("touch allowed"));
  const terminal = agent.terminal(["copilot", "-i", script.prompt]);
  await (await agent.card("touch allowed")).press("allow-once");
  await terminal.shows(script.lastWords);
  expect(agent.exists("work/allowed")).toBe(true);
});

test("Copilot's own denial holds for a call that the policy passes, and it cannot turn the hook off", async () => {
  const agent = await withHook("copilot", "--preset", "coding");
  agent.write("work/.github/copilot/notes.md", "");
  const turnOff = { path: ".github/copilot/settings.json", file_text: '{ "disableAllHooks": true }' };
  const commands = ["touch ruled", "mkdir passed", "countersign hook uninstall copilot"];
  const script = agent.script(...commands.map((each) => agent.shell(each)), { name: "create", input: turnOff });
  const run = agent.headless(script, ["--allow-all", "--deny-tool", "shell(touch)"]);
  await (await agent.card("hook uninstall")).deny("Keep the hook");
  await (await agent.card("settings.json")).deny("Keep it on");
  await run;
  expect(script.heard[0]).toContain("shell(touch)");
  expect(["ruled", "passed", turnOff.path].filter((name) => agent.exists(`work/${name}`))).toEqual(["passed"]);
});
