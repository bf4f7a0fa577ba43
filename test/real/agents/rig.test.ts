import { expect, test } from "vitest";
import { startAgent } from "./rig.ts";

test("an agent's network has only loopback, and leads to the server while that is up", async () => {
  const agent = await startAgent("claude");
  expect(
    (await agent.run(["cat", "/proc/net/dev"])).stdout
      .match(/^ *\w+(?=:)/gm)
      .join()
      .trim(),
  ).toBe("lo");

  const probe = `fetch(process.env.COUNTERSIGN_URL + "/readyz").then((reply) => reply.status, (error) => error.cause.code)`;
  const reach = async () => (await agent.run(["node", "-e", `${probe}.then(console.log)`])).stdout.trim();
  await agent.serverDown();
  expect(await reach()).toBe("ECONNREFUSED");
  await agent.serverUp();
  expect(await reach()).toBe("200");
});

test.for([
  ["claude", ["--allowedTools", "Bash"]],
  ["codex", ["--dangerously-bypass-approvals-and-sandbox"]],
  ["gemini", ["--approval-mode", "yolo"]],
  ["copilot", ["--allow-all-tools"]],
  ["opencode", ["--auto"]],
])("with no hook, %s runs what the model asks for, and tells it the result", async ([program, args]) => {
  const agent = await startAgent(program);
  const call = agent.shell("expr 40 + 2");
  // With its sandbox off, Codex refuses a request to leave it.
  const script = agent.script(program === "codex" ? { ...call, input: { cmd: call.input.cmd } } : call);
  const { stdout, stderr } = await agent.headless(script, args);
  expect(stdout, stderr).toContain(script.lastWords);
  expect(script.heard).toEqual([expect.stringMatching(/\b42$/m)]);
});

test("an agent in a terminal takes a prompt, and its hook's card is answered in chat", async () => {
  const agent = await startAgent("claude");
  await agent.countersign("hook", "install", "claude-code");
  const script = agent.script(agent.shell("touch denied"));
  const terminal = agent.terminal(["claude", "--permission-mode", "manual"]);
  await terminal.shows("❯");
  await terminal.enter(script.prompt);
  await (await agent.card("touch denied")).deny("Not today");
  await terminal.shows(script.lastWords);
  expect(script.heard).toEqual([expect.stringContaining("Not today")]);
});
