import { execFileSync } from "node:child_process";
import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { BIN, runCli, spawnCli } from "../process.ts";
import { scratchFolder } from "../rig.ts";
import { desk } from "../setup/desk.ts";
import { startSynapse } from "./synapse.ts";

let synapse = null;
beforeAll(async () => {
  synapse = await startSynapse();
});
afterAll(() => synapse?.stop());

/** Runs `init` in a terminal, on a tmux server of its own. */
function initInTerminal(stateDir) {
  const socket = join(scratchFolder(), "tmux");
  const env = { PATH: process.env.PATH, HOME: stateDir, COUNTERSIGN_STATE_DIR: stateDir, LANG: "C.UTF-8" };
  const tmux = (...args) => execFileSync("tmux", ["-S", socket, "-f", "/dev/null", ...args], { env, encoding: "utf8" });
  // The shell outlives Ctrl-C, and keeps the screen for reading.
  const script = 'trap : INT; "$@"; echo "exit code $?"; read _';
  tmux(
    "new-session",
    "-d",
    "-x",
    "160",
    "-y",
    "100",
    "sh",
    "-c",
    script,
    "sh",
    // It looks for agents, and must find none of this machine's.
    "env",
    `PATH=${join(stateDir, "bin")}`,
    process.execPath,
    BIN,
    "init",
    "--port",
    "0",
  );
  onTestFinished(() => void tmux("kill-server"));

  const screen = () => tmux("capture-pane", "-p", "-J", "-S", "-");
  async function shows(pattern) {
    await expect.poll(screen).toMatch(pattern);
    return screen().match(pattern)[0];
  }
  return {
    screen,
    shows,
    press: (...keys) => tmux("send-keys", ...keys),
    /** Waits for the question that is open, and types in place of any earlier answer. */
    async answer(question, text?) {
      await shows(new RegExp(`◆ +${question}`));
      if (text) tmux("send-keys", "C-u", ";", "send-keys", "-l", text);
      tmux("send-keys", "Enter");
    },
  };
}

async function chooseMatrix(terminal) {
  await terminal.shows(/● Telegram/);
  terminal.press("Down", "Enter");
}

/** Waits for the card with this text, and answers it as an approver does. */
async function allow(approver, dm, text) {
  const find = async () => (await approver.messages(dm)).find((message) => message.text?.includes(text));
  await expect.poll(find).toMatchObject({ encrypted: true, offers: expect.arrayContaining(["✅"]) });
  await approver.react(dm, (await find()).id, "✅");
  await expect.poll(find).toMatchObject({ text: expect.stringContaining("Allowed once"), offers: [] });
}

async function sendCode(terminal, approver, bot, direct) {
  const command = await terminal.shows(/!whoami \S+/);
  const dm = await approver.createRoom({ invite: [bot], encrypted: true, direct });
  await approver.sendText(dm, command);
  return dm;
}

test("init goes from nothing to an answered, encrypted card past two mistakes, and serve goes on from there", async () => {
  const [bot, approver] = [await synapse.createUser("bot"), await synapse.createUser("approver")];
  await approver.enableEncryption();
  const { stateDir, read } = desk();
  const terminal = initInTerminal(stateDir);

  await chooseMatrix(terminal);
  await terminal.answer("homeserver", "matrix.example.org");
  await terminal.shows(/expected a URL that starts with https/);
  await terminal.answer("homeserver", `${synapse.url}/`);
  await terminal.answer("accessToken", "syt_not_the_token");
  await terminal.shows(/To fix: /);
  await terminal.answer("homeserver");
  await terminal.answer("accessToken", ` "${bot.token}", `);

  const dm = await sendCode(terminal, approver, bot, true);
  await allow(approver, dm, "A test card");
  expect(await terminal.shows(/exit code \d+/)).toBe("exit code 0");
  expect(terminal.screen()).toMatch(new RegExp(`Allowed once by .*${approver.id}`));
  expect(terminal.screen() + read("config.json5")).not.toContain("syt_");
  expect(readdirSync(stateDir)).not.toContain("init-draft.json");

  // The device's keys are the ones that init made, or the approver could not read this card.
  const server = spawnCli(["serve"], { stateDir });
  await expect.poll(() => server.stderr).toContain("connected");
  const asked = runCli(["ask", "--", "make deploy"], { stateDir });
  await allow(approver, dm, "make deploy");
  expect((await asked).code).toBe(0);
  expect((await runCli(["doctor"], { stateDir })).stdout).toContain("0 failures, 0 warnings.");
});

test("after Ctrl-C the answers and the device are kept, and any invitation can bring the code", async () => {
  const [bot, approver] = [await synapse.createUser("bot"), await synapse.createUser("approver")];
  await approver.enableEncryption();
  const { stateDir, isSaved, config } = desk();

  const first = initInTerminal(stateDir);
  await chooseMatrix(first);
  await first.answer("homeserver", synapse.url);
  await first.answer("accessToken", bot.token);
  await first.shows(/!whoami/);
  first.press("C-c");
  await first.shows(/No config was written.*\s+exit code 130/);
  expect(isSaved()).toBe(false);
  expect(statSync(join(stateDir, "init-draft.json")).mode & 0o077).toBe(0);

  const second = initInTerminal(stateDir);
  await second.shows(/● Matrix/);
  second.press("Enter");
  await second.answer("homeserver");
  await second.answer("accessToken");
  // The bot takes an invitation that is not marked as a DM only from someone whom it knows.
  await sendCode(second, approver, bot, false);
  await second.shows(/A test card is on its way/);
  second.press("C-c");
  await second.shows(/The config is saved.*\s+exit code 130/);
  expect(config().channels.matrix).toMatchObject({ encryption: true, dm: { allowFrom: [approver.id] } });

  const third = initInTerminal(stateDir);
  await third.shows(/config\.json5 exists/);
  third.press("C-c");
  await third.shows(/exit code 130/);
  expect(config().channels.matrix.homeserver).toBe(synapse.url);
});
