import { execFileSync } from "node:child_process";
import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { startNtfy } from "../ntfy.ts";
import { startAgent } from "./rig.ts";

const CLONE = join(import.meta.dirname, "../../..");

/** Reads a topic as the app does, and presses as it does. */
function phoneOn(ntfy, topic) {
  /** The latest version of the notification that has this text. */
  async function find(text) {
    const lines = (await (await ntfy.call(`/${topic}/json?poll=1`)).text()).split("\n").filter(Boolean);
    return lines.map((line) => JSON.parse(line)).findLast(({ message }) => message?.includes(text));
  }
  return {
    find,
    async press(text, label) {
      await expect.poll(() => find(text), { timeout: 120_000 }).toBeDefined();
      const notification = await find(text);
      const { url, body } = notification.actions.find((action) => action.label === label);
      expect((await fetch(url, { method: "POST", body })).status).toBe(200);
      return notification;
    },
  };
}

// The manual's commands. The first, `npm ci`, has been run in this clone.
test("from a clone, three more commands and no edited file take Claude Code's prompt to a phone and back", async () => {
  const ntfy = await startNtfy();
  onTestFinished(ntfy.stop);
  const agent = await startAgent("claude");
  await agent.network.forward(() => ntfy.url);
  symlinkSync(execFileSync("sh", ["-c", "command -v npm"], { encoding: "utf8" }).trim(), agent.at("bin/npm"));
  agent.write("work/build/main.o", "");
  // Nothing points at the rig's own server.
  const env = { COUNTERSIGN_URL: undefined, COUNTERSIGN_TOKEN: undefined, npm_config_update_notifier: "false" };
  const type = (command, cwd) => agent.terminal(command.split(" "), { cwd, env });

  const init = type("npm run -s countersign -- init --channel ntfy", CLONE);
  await init.shows("url: The ntfy server");
  await init.enter(ntfy.url);
  await init.shows("A test card is on its way");
  expect(init.screen()).toMatch(/([█▀▄ ]{33,}\n.*){16}/);
  const phone = phoneOn(ntfy, /subscribe to the topic (\S+)/.exec(init.screen())[1]);
  await phone.press("A test card", "Allow once");
  await init.shows("It works.");
  for (const question of ["Claude Code is on this machine. Connect it?", "Use the coding preset"]) {
    await init.shows(question);
    init.press("Enter");
  }
  await init.shows("exit code 0");

  await type("npm start", CLONE).shows("is serving");

  const claude = type("claude", agent.at("work"));
  await claude.shows("❯");
  await claude.enter(agent.script(agent.shell("rm -rf build", "Clear the stale objects")).prompt);
  await expect.poll(() => phone.find("rm -rf build"), { timeout: 120_000 }).toBeDefined();
  expect(agent.exists("work/build")).toBe(true);
  const { title, sequence_id } = await phone.press("rm -rf build", "Allow once");
  expect(title).toMatch(/^🔴 claude-code in work/);

  await expect.poll(() => agent.exists("work/build")).toBe(false);
  await expect
    .poll(() => phone.find("rm -rf build"))
    .toMatchObject({ sequence_id, message: expect.stringContaining("Allowed once") });
  expect(await agent.requests()).toEqual([]);
}, 400_000);
