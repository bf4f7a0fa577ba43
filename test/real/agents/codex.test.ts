import { expect, test } from "vitest";
import { TOKENS } from "../../rig.ts";
import { startAgent } from "./rig.ts";

const LISTS = { denylist: [{ pattern: "touch forbidden", reason: "Never that file" }], asklist: ["touch listed"] };
const ASKS = ["-c", 'approval_policy="on-request"'];

/** A call that stays in Codex's sandbox, so that Codex itself does not prompt. */
const quiet = (cmd) => ({ name: "exec_command", input: { cmd } });

async function startCodex(flags = (_agent) => []) {
  const agent = await startAgent("codex");
  agent.write("home/.countersign/exec-approvals.json", { version: 1, agents: { "*": LISTS } });
  for (const folder of ["src", "build"]) agent.write(`work/${folder}/main.c`, "");
  await agent.countersign("hook", "install", "codex", ...flags(agent));
  return agent;
}

/** Starts Codex for the first time, and trusts the hook. */
async function trustHook(agent, args = ["--no-daemon"], options?) {
  const terminal = agent.terminal(["codex", ...args], options);
  await terminal.shows("Trust all and continue");
  terminal.press("Down");
  await terminal.shows(/› 2\. Trust all/);
  terminal.press("Enter");
  await terminal.shows("Ask Codex");
  return terminal;
}

const present = (agent, ...names) => names.filter((name) => agent.exists(`work/${name}`));

test("codex exec runs what is allowed and hears why not, with prompts and with none", async () => {
  const agent = await startCodex();
  (await trustHook(agent)).close();

  const asking = agent.script(
    ...["touch no", "touch yes; exit 3", "rm -rf build"].map((each) => agent.shell(each, "Tidy")),
  );
  const ended = agent.headless(asking, ASKS);
  await (await agent.card("touch no")).deny("Not today");
  const failing = await agent.card("touch yes");
  await failing.press("allow-once");
  const grave = await agent.card("rm -rf build");
  expect(grave.record.request.purpose).toBe("Tidy");
  await grave.press("allow-once");
  await ended;
  expect(asking.heard[0]).toContain("Not today");
  expect(present(agent, "no", "yes", "build")).toEqual(["yes"]);
  await failing.shows("exit code 3");
  await grave.shows("exit code 0");
  expect(await agent.requests()).toHaveLength(3);

  const unasked = agent.script(...["rm -r src", "touch forbidden", "touch listed", "touch plain"].map(quiet));
  const done = agent.headless(unasked, ["--dangerously-bypass-approvals-and-sandbox"]);
  await (await agent.card("rm -r src")).deny("Keep the source");
  await (await agent.card("touch listed")).press("allow-once");
  await done;
  expect(unasked.heard.join()).toMatch(/Keep the source.*Never that file/s);
  expect(present(agent, "src", "forbidden", "listed", "plain")).toEqual(["src", "listed", "plain"]);
  expect((await agent.requests()).map(({ ranDespite }) => ranDespite)).toEqual(Array(5).fill(null));
});

test("Codex's terminal says what it waits for, and shows its own dialog when the server is down", async () => {
  const agent = await startCodex();
  const terminal = await trustHook(agent);
  const script = agent.script(agent.shell("touch no"), agent.shell("rm -rf build"));
  await terminal.enter(script.prompt);
  for (const [command, answer] of [
    ["touch no", (card) => card.deny("Not today")],
    ["rm -rf build", (card) => card.press("allow-once")],
  ]) {
    const card = await agent.card(command);
    await terminal.shows("Waiting for Countersign: answer in chat");
    await answer(card);
  }
  await terminal.shows(script.lastWords);
  expect(script.heard[0]).toContain("Not today");

  await agent.serverDown();
  const offline = agent.script(quiet("rm -r src"), agent.shell("touch offline"));
  await terminal.enter(offline.prompt);
  await terminal.shows(/Countersign has no answer.*touch offline.*Yes, proceed/s);
  terminal.press("y");
  await terminal.shows(offline.lastWords);
  // With no decision before the call, Codex would have run it.
  expect(offline.heard[0]).toContain("cannot be reached");
  expect(present(agent, "no", "build", "src", "offline")).toEqual(["src", "offline"]);
});

test("under Codex's daemon the recorded server holds, and a card outlives its terminal", async () => {
  const agent = await startCodex(({ write, at, env }) => {
    write("home/token", `${TOKENS.agent}\n`);
    return ["--server", env.COUNTERSIGN_URL, "--token-file", at("home/token")];
  });
  // The daemon keeps this environment. Nothing listens on that port in the agent's own network.
  const stale = { COUNTERSIGN_URL: "http://127.0.0.1:9", COUNTERSIGN_TOKEN: "for-another-server" };
  await trustHook(agent, [], { env: stale });

  const second = agent.terminal(["codex"]);
  await second.shows("Ask Codex");
  await second.enter(agent.script(agent.shell("touch late")).prompt);
  const card = await agent.card("touch late");
  second.close();
  await card.press("allow-once");
  await card.shows("exit code 0");
  expect(present(agent, "late")).toEqual(["late"]);
});
