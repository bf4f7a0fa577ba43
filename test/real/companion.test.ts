import { execFileSync } from "node:child_process";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { BIN, startServe } from "../process.ts";
import { scratchFolder, startRig, TOKENS } from "../rig.ts";

/** No chat takes a request, so only the companion keeps it pending. */
const NO_CHAT = { channels: { terminal: { enabled: false } } };

/** Runs the companion on a tmux server of its own, with notifiers that write down their last argument. */
function companionIn({ stateDir }, token = TOKENS.ops) {
  const folder = scratchFolder();
  const notes = join(folder, "notes");
  const notifier = `#!/bin/sh\nfor last; do :; done\nprintf '%s\\n' "$last$COUNTERSIGN_TOKEN" >> '${notes}'\n`;
  for (const name of ["notify-send", "osascript"]) writeFileSync(join(folder, name), notifier, { mode: 0o755 });
  const env = {
    PATH: `${folder}:${process.env.PATH}`,
    HOME: stateDir,
    LANG: "C.UTF-8",
    COUNTERSIGN_STATE_DIR: stateDir,
    COUNTERSIGN_TOKEN: token,
  };
  const tmux = (...args) =>
    execFileSync("tmux", ["-S", join(folder, "tmux"), "-f", "/dev/null", ...args], { env, encoding: "utf8" });
  const script = '"$@"; echo "exit code $?"; read _';
  tmux("new-session", "-d", "-x", "100", "-y", "30", "sh", "-c", script, "sh", process.execPath, BIN, "companion");
  onTestFinished(() => void tmux("kill-server"));

  const screen = () => tmux("capture-pane", "-p", "-J");
  const shows = (pattern) => expect.poll(screen).toMatch(pattern);
  const press = (key) => tmux("send-keys", key);
  return {
    tmux,
    screen,
    shows,
    press,
    notified: () => (existsSync(notes) ? readFileSync(notes, "utf8") : ""),
    /** Waits until this request is open and the key is listed, and presses it. */
    async choose({ shortId }, key) {
      await shows(new RegExp(`^> .*${shortId}[^]*\\[${key}\\]`, "m"));
      press(key);
    },
    paste: (text, ...flags) => tmux("set-buffer", text, ";", "paste-buffer", ...flags),
  };
}

async function openDesk(config = {}) {
  const rig = await startRig({ ...NO_CHAT, ...config });
  const terminal = companionIn(rig);
  await terminal.shows("nothing waiting. You answer as ops");
  return { rig, terminal, outcome: (record) => rig.agent.outcome(record) };
}

test("each kind of answer is given by key", async () => {
  const { rig, terminal, outcome } = await openDesk();
  const once = await rig.raise({ command: "make '<b>' && make all" });
  await expect.poll(terminal.notified).toMatch(/^An agent wants to run: make '(<b>|&lt;b&gt;)' .* make all\n$/);
  await terminal.choose(once, "y");
  expect(await outcome(once)).toMatchObject({ decision: "allow-once", decidedBy: { id: "ops", companion: true } });
  await terminal.shows(`${once.shortId}: Allowed once by ops in the companion`);

  const always = await rig.raise();
  await terminal.choose(always, "a");
  await terminal.shows("Always allow?");
  terminal.press("Enter");
  expect((await outcome(always)).decision).toBe("allow-always");

  const inSession = {
    command: "go test ./...",
    agentId: "builder",
    sessionKey: "agent:builder:main",
    cwd: "/srv/shop",
  };
  const granted = await rig.raise(inSession);
  await terminal.shows(`Grant for the session: ${granted.grants[0].label}`);
  await terminal.choose(granted, "s");
  await terminal.shows("Grant for the session?");
  terminal.press("Enter");
  expect((await outcome(granted)).grant).toMatchObject({ givenBy: { id: "ops" } });
  expect((await rig.raise(inSession)).status).toBe("allowed");

  const [kept, denied] = [await rig.raise({ command: "make keep" }), await rig.raise()];
  await terminal.shows("2 waiting");
  terminal.press("Down");
  await terminal.choose(denied, "r");
  await terminal.shows("Reason: _");
  terminal.paste("not on\na Friday", "-p");
  await terminal.shows("Reason: not on a Friday_");
  terminal.press("Enter");
  expect(await outcome(denied)).toMatchObject({ status: "denied", reason: "not on a Friday" });
  await terminal.choose(kept, "n");
  expect(await outcome(kept)).toMatchObject({ status: "denied", reason: null });

  const questions = [
    { text: "Which database?", options: [{ label: "SQLite" }, { label: "PostgreSQL" }] },
    { text: "When?", options: [], freeText: true },
  ];
  const asked = await rig.raise({ title: "Two questions", questions });
  await terminal.choose(asked, "Enter");
  await terminal.shows("Answer: _");
  terminal.press("Enter");
  await terminal.shows("Question 1 has no answer yet");
  terminal.paste("2; after the backup");
  await terminal.shows("backup_");
  terminal.press("Enter");
  expect((await outcome(asked)).answers).toEqual([
    { selected: ["PostgreSQL"] },
    { selected: [], text: "after the backup" },
  ]);

  await terminal.shows("nothing waiting");
  terminal.press("q");
  await terminal.shows(/^exit code 0/);
  expect(terminal.tmux("display", "-p", "#{alternate_on} #{cursor_flag} #{wrap_flag}")).toBe("0 1 1\n");
});

test("a long request is read to its end first, its controls are text, and a paste answers nothing", async () => {
  const { rig, terminal, outcome } = await openDesk();
  const lines = [
    "echo \x1b[2J\x1b]0;title\x07 \u202e",
    `echo ${"漢".repeat(120)}`,
    ...Array(60).fill("true"),
    "rm -rf last",
  ];
  const record = await rig.raise({ command: lines.join("\n") });
  await terminal.shows(String.raw`│ echo \u{001B}[2J\u{001B}]0;title\u{0007} \u{202E}`);
  const bars = terminal.screen().match(/^ {2}[│┆] .*/gm);
  expect(bars.join("").match(/漢/g)).toHaveLength(120);

  await terminal.shows("[n] Deny");
  expect(terminal.screen()).not.toMatch(/\[y\]|│ rm -rf last/);
  terminal.press("y");
  await terminal.shows("Read to the end first");
  for (let [, last, all] = []; last === undefined || last !== all; ) {
    const before = terminal.screen().match(/lines \d+/)[0];
    terminal.press("Space");
    await expect.poll(terminal.screen).not.toContain(`${before}-`);
    [, last, all] = terminal.screen().match(/lines \d+-(\d+) of (\d+)/);
  }

  await terminal.shows("[y] Allow once");
  terminal.paste("y", "-p");
  await terminal.shows(/Pasted text answers nothing[\s\S]*\[y\] Allow once/);
  expect(await rig.status(record)).toBe("pending");
  await terminal.choose(record, "y");
  expect((await outcome(record)).status).toBe("allowed");
});

test("a vote short of the quorum is counted, and a rule's refusal is shown", async () => {
  const people = { lead: { ids: ["token:ops"] }, oncall: { ids: ["token:admin"] } };
  const rules = [
    { name: "pair", match: { command: "deploy" }, approvers: ["lead", "oncall"], quorum: 2 },
    { name: "oncall-only", approvers: ["oncall"] },
  ];
  const { rig, terminal } = await openDesk({ people, rules });
  const paired = await rig.raise();
  await terminal.choose(paired, "y");
  await terminal.shows(/Your answer is counted.*1 of 2 approvals/);
  await rig.admin.decide(paired.id, "allow-once");
  await terminal.shows("Allowed once by ops in the companion and admin in the API");

  const barred = await rig.raise({ command: "reboot" });
  await terminal.choose(barred, "y");
  await terminal.shows("Your answer was not recorded. The rule oncall-only does not list");
});

test("it waits for a server, and finds it again after kill -9, with no second notification", async () => {
  const stateDir = scratchFolder();
  const terminal = companionIn({ stateDir });
  await terminal.shows("Not connected. No server is listening");
  const server = await startServe(NO_CHAT, { stateDir });
  await terminal.shows("nothing waiting");
  const record = await server.raise();
  await expect.poll(terminal.notified).toContain("make deploy");

  await server.kill();
  await terminal.shows("Not connected");
  await server.start();
  await terminal.shows("1 waiting");
  await terminal.choose(record, "y");
  expect((await server.agent.outcome(record)).status).toBe("allowed");
  expect(terminal.notified().match(/make deploy/g)).toHaveLength(1);
});

test("a token that may not answer ends it with the cause", async () => {
  const terminal = companionIn(await startRig(NO_CHAT), TOKENS.agent);
  await terminal.shows(/needs a token with the scopes read and approvals.*\nexit code 2/);
});
