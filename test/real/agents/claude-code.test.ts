import { readdirSync, readFileSync, readlinkSync } from "node:fs";
import { expect, test } from "vitest";
import { startAgent } from "./rig.ts";

const LISTS = { denylist: [{ pattern: "touch forbidden", reason: "Never that file" }], asklist: ["touch listed"] };

async function startClaude(...flags) {
  const agent = await startAgent("claude");
  agent.write("home/.countersign/exec-approvals.json", { version: 1, agents: { "*": LISTS } });
  for (const folder of ["src", "build"]) agent.write(`work/${folder}/main.c`, "");
  await agent.countersign("hook", "install", "claude-code", ...flags);
  return agent;
}

async function play(agent, script, ...args) {
  const terminal = agent.terminal(["claude", ...args]);
  await terminal.shows("❯");
  await terminal.enter(script.prompt);
  return terminal;
}

async function answerDialog(terminal, text, key = "Enter") {
  const belowLastRule = () =>
    terminal
      .screen()
      .split(/─{20,}/)
      .at(-1);
  const isOpen = () => new RegExp(`${text}.*1\\. Yes`, "s").test(belowLastRule());
  await expect.poll(isOpen, { timeout: 120_000, message: `a dialog with "${text}"` }).toBe(true);
  // The dialog ignores a key that comes just as it opens.
  const pressIfOpen = () => {
    if (!isOpen()) return "closed";
    terminal.press(key);
  };
  await expect.poll(pressIfOpen, { interval: 1500 }).toBe("closed");
}

/** A command that runs until the test lets it end. */
const untilFile = (name) => `until [ -e ${name} ]; do sleep 0.1; done`;

const commandsOf = async (agent) => (await agent.requests()).map(({ request }) => request.command).reverse();

/** Waits for a card to close, and gives its request as it is then. */
const closedRecord = (agent, card) => card.closed().then(() => agent.server.ops.get(card.record.id));
const YES = { place: "terminal", allowed: true };

/** The ids of the hook processes that this test's agent has started. */
function hookProcesses(agent) {
  const isOurs = (pid) => {
    try {
      const isHook = readFileSync(`/proc/${pid}/cmdline`, "utf8").includes("\0hook\0claude-code\0");
      return isHook && readlinkSync(`/proc/${pid}/cwd`) === agent.at("work");
    } catch {
      return false;
    }
  };
  return readdirSync("/proc").filter(isOurs).map(Number);
}

test.for(["manual", "auto"])("headless in %s mode, it runs what is allowed, and hears why not", async (mode) => {
  const agent = await startClaude();
  const calls = ["rm -rf src", "rm -rf build", "touch forbidden", "touch listed", "touch plain"];
  const script = agent.script(...calls.map((command) => agent.shell(command)));
  const ended = agent.headless(script, ["--permission-mode", mode]);
  await (await agent.card("rm -rf src")).deny("Keep the source");
  const allowed = await agent.card("rm -rf build");
  await allowed.press("allow-once");
  await (await agent.card("touch listed")).deny("Not now");
  if (mode === "manual") await (await agent.card("touch plain")).press("allow-once");
  await ended;

  expect(script.heard[0]).toContain("Keep the source");
  expect(script.heard[2]).toContain("Never that file");
  const made = ["src", "build", "forbidden", "listed", "plain"].filter((name) => agent.exists(`work/${name}`));
  expect(made).toEqual(["src", "plain"]);
  await allowed.shows(/exit code 0/i);
  // One card for each call, though Claude Code prompts after the hook that asked.
  const asked = ["rm -rf src", "rm -rf build", "touch listed", ...(mode === "manual" ? ["touch plain"] : [])];
  expect(await commandsOf(agent)).toEqual(asked);
  expect((await agent.requests()).filter(({ ranDespite }) => ranDespite)).toEqual([]);
});

test("an allow in chat does not run what Claude Code's own mode or rules refuse", async () => {
  const agent = await startClaude();
  const script = agent.script(agent.shell("rm -rf src"));
  const terminal = await play(agent, script, "--permission-mode", "dontAsk");
  await (await agent.card("rm -rf src")).press("allow-once");
  await terminal.shows(script.lastWords);
  terminal.close();

  const ruled = agent.script(agent.shell("rm -rf src"));
  await (await play(agent, ruled, "--disallowedTools", "Bash(rm *)")).shows(ruled.lastWords);
  expect(agent.exists("work/src")).toBe(true);
  expect(await agent.requests()).toHaveLength(1);
});

test("in a terminal, auto mode brings listed and grave calls to a card, and keeps the rest", async () => {
  const agent = await startClaude();
  agent.write("work/.env", "KEY=hunter2");
  const script = agent.script(
    ...["rm -rf src", "touch forbidden", "touch plain", "rm -rf build; exit 3"].map((each) => agent.shell(each)),
    { name: "Read", input: { file_path: agent.at("work/.env") } },
    { name: "Write", input: { file_path: agent.at("work/.env.local"), content: "A=1\n" } },
  );
  const terminal = await play(agent, script);
  await terminal.shows("Countersign needs a person for this, since its effect is destroy");
  await (await agent.card("rm -rf src")).deny("Keep the source");
  const failing = await agent.card("rm -rf build");
  await failing.press("allow-once");
  await failing.shows(/exit code 3/i);
  await (await agent.card("Tool: Read")).deny("No secrets");
  const writing = await agent.card(".env.local");
  await writing.press("allow-once");
  await terminal.shows(script.lastWords);

  expect(script.heard.join()).toMatch(/Keep the source.*Never that file.*No secrets/s);
  expect(script.heard.join()).not.toContain("hunter2");
  expect(["src", "forbidden", "plain", "build"].filter((name) => agent.exists(`work/${name}`))).toEqual([
    "src",
    "plain",
  ]);
  expect(await agent.requests()).toHaveLength(4);
  expect((await agent.server.ops.get(writing.record.id)).run).toEqual({
    state: "finished",
    exitCode: 0,
    noExitCode: true,
  });
  await writing.shows("Run: finished\n");
  expect(readdirSync(agent.at("home/.countersign/calls")).filter((name) => name.includes(".allowed."))).toEqual([]);
});

test("an answer at the terminal closes the card at once, and a run despite a deny is reported", async () => {
  const agent = await startClaude();
  const options = ["Red", "Blue"].map((label) => ({ label, description: label }));
  const script = agent.script(
    agent.shell(`touch first; ${untilFile("go")}`),
    {
      name: "AskUserQuestion",
      input: { questions: [{ question: "Which?", header: "Hue", multiSelect: false, options }] },
    },
    agent.shell("touch second"),
    agent.shell("touch third"),
  );
  const terminal = await play(agent, script, "--permission-mode", "manual");

  const yes = await agent.card("touch first");
  await answerDialog(terminal, "touch first");
  expect(await closedRecord(agent, yes)).toMatchObject({
    deskAnswer: YES,
    run: { state: "running" },
    ranDespite: null,
  });
  await yes.shows(/Answered at the terminal: yes.*Run: running/s);
  agent.write("work/go", "");
  await yes.shows(/Answered at the terminal: yes.*exit code 0/s);

  const question = await agent.card("Which?");
  await terminal.shows(/1\. Red/);
  terminal.press("Enter");
  expect(await closedRecord(agent, question)).toMatchObject({ deskAnswer: { place: "terminal" }, run: null });
  await question.shows("Answered at the terminal\n");

  // With the hook paused, the deny in chat and the yes at the terminal cross.
  const crossed = await agent.card("touch second");
  const paused = hookProcesses(agent);
  for (const pid of paused) process.kill(pid, "SIGSTOP");
  await crossed.press("deny");
  await answerDialog(terminal, "touch second");
  await crossed.shows("exit code 0");
  for (const pid of paused) process.kill(pid, "SIGCONT");
  expect(await closedRecord(agent, crossed)).toMatchObject({
    status: "denied",
    ranDespite: "deny",
    run: { exitCode: 0 },
  });
  await crossed.shows(/Ran despite a deny.*Denied by: .*exit code 0\. Answered at the terminal: yes/s);

  const no = await agent.card("touch third");
  await answerDialog(terminal, "touch third", "Escape");
  expect(await closedRecord(agent, no)).toMatchObject({ deskAnswer: { allowed: false }, run: null });
  await no.shows("Answered at the terminal: no");
  expect(["second", "third"].filter((name) => agent.exists(`work/${name}`))).toEqual(["second"]);
});

test("a subagent's grave call reaches a card, which a yes at the terminal closes", async () => {
  const agent = await startClaude();
  // A subagent in the background has no dialog while the hook waits.
  agent.env.CLAUDE_CODE_DISABLE_BACKGROUND_TASKS = "1";
  const inner = agent.script(agent.shell("rm -rf build"), agent.shell("rm -rf src"));
  const input = {
    description: "Tidy",
    prompt: inner.prompt,
    subagent_type: "general-purpose",
  };
  const terminal = await play(agent, agent.script({ name: "Agent", input }), "--permission-mode", "acceptEdits");
  const yes = await agent.card("rm -rf build");
  expect(yes.record.request.subagent).toBe("general-purpose");
  await answerDialog(terminal, "rm -rf build");
  expect(await closedRecord(agent, yes)).toMatchObject({ deskAnswer: YES, run: { exitCode: 0 } });
  await yes.shows(/Answered at the terminal: yes.*exit code 0/s);
  await (await agent.card("rm -rf src")).deny("Keep the source");
  await expect.poll(() => inner.heard[1]).toContain("Keep the source");
});

test("with no answer from chat, the dialog stays: after an expiry, for a huge command, and with the server down", async () => {
  const agent = await startClaude("--timeout", "3s");
  const script = agent.script(
    agent.shell("rm -rf build"),
    agent.shell(`: ${"x".repeat(70_000)}; touch huge`),
    agent.shell("rm -rf src"),
  );
  const terminal = await play(agent, script);
  await expect.poll(async () => (await agent.requests())[0]?.status, { timeout: 120_000 }).toBe("expired");
  await expect.poll(() => hookProcesses(agent)).toEqual([]);
  await answerDialog(terminal, "rm -rf build");
  await expect.poll(async () => (await agent.requests())[0].run).toEqual({ state: "finished", exitCode: 0 });
  await expect.poll(() => agent.messages()[0].text).toMatch(/request expired.*Answered at the terminal: yes/s);

  await agent.serverDown();
  await answerDialog(terminal, "longer than the limit");
  await terminal.shows(/rm -rf src.*1\. Yes/s);
  await expect.poll(() => hookProcesses(agent)).toEqual([]);
  await answerDialog(terminal, "rm -rf src");
  await terminal.shows(script.lastWords);
  expect(["build", "huge", "src"].filter((name) => agent.exists(`work/${name}`))).toEqual(["huge"]);
});

test("with --fallback deny, a grave call gets no dialog, and nothing runs with the server down", async () => {
  const agent = await startClaude("--fallback", "deny");
  const script = agent.script(agent.shell("rm -rf src"), agent.shell("touch plain"));
  const terminal = await play(agent, script, "--permission-mode", "manual");
  const card = await agent.card("rm -rf src");
  expect(terminal.screen()).not.toContain("1. Yes");
  await card.deny("Keep the source");
  await (await agent.card("touch plain")).deny("Not now");
  await terminal.shows(script.lastWords);

  await agent.serverDown();
  const later = agent.script(agent.shell("rm -rf src"), agent.shell("touch plain"));
  await terminal.enter(later.prompt);
  await terminal.shows(later.lastWords);
  expect(later.heard).toEqual(Array(2).fill(expect.stringContaining("cannot be reached")));
  expect(["src", "plain"].filter((name) => agent.exists(`work/${name}`))).toEqual(["src"]);
});
