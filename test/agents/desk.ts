import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { expect, onTestFinished } from "vitest";
import { startFakeTelegram } from "../fakes/telegram.ts";
import { makeMachine } from "../policy/machine.ts";
import { runCli, spawnCli } from "../process.ts";
import { startRig, TOKENS, UNPACED } from "../rig.ts";

/** A machine where commands run, with its own home and state folder. It has no token until `connect` gives it one. */
export function startHost({ exec, allowlist } = {}) {
  const machine = makeMachine();
  onTestFinished(machine.remove);
  const env = { HOME: machine.at("home"), PATH: `${machine.at("early")}:${machine.at("bin")}:/usr/bin:/bin` };
  const options = (more) => ({
    stateDir: machine.at("state"),
    cwd: machine.at("work"),
    ...more,
    env: { ...env, ...more?.env },
  });
  const host = {
    ...machine,
    env,
    read: (path) => readFileSync(machine.at(path), "utf8"),
    configure: (policy) => machine.write("state/config.json5", { tools: { exec: policy } }),
    connect: (url, token = TOKENS.agent) => Object.assign(env, { COUNTERSIGN_URL: url, COUNTERSIGN_TOKEN: token }),
    spawn: (args, more) => spawnCli(args, options(more)),
    run: (args, more) => runCli(args, options(more)),
  };
  if (exec) host.configure(exec);
  if (allowlist) machine.write("state/exec-approvals.json", { version: 1, agents: { "*": { allowlist } } });
  return host;
}

/** Serves on loopback until the test ends. */
export async function listen(handler) {
  const server = createServer(handler).listen(0, "127.0.0.1");
  await once(server, "listening");
  const close = () => server.close().closeAllConnections();
  onTestFinished(close);
  return { url: `http://127.0.0.1:${server.address().port}`, close };
}

/** Where a server was a moment ago. */
export async function deadUrl() {
  const { url, close } = await listen();
  close();
  return url;
}

/** A host, a server that shares no files with it, and an approver on Telegram. */
export async function startDesk(policy, configure = (_approver) => ({})) {
  const telegram = await startFakeTelegram();
  onTestFinished(() => telegram.close());
  const bot = telegram.addBot();
  const approver = telegram.addPerson();
  const account = { ...bot.config, ...UNPACED, execApprovals: { approvers: [approver.id] } };
  const rig = await startRig({ channels: { telegram: account }, ...configure(approver) });
  const host = startHost(policy);
  host.connect(rig.url);
  const messages = () => telegram.messages(telegram.directChat(bot, approver));

  /** Waits for the card that is open. */
  async function card() {
    await expect.poll(() => messages().some(({ offers }) => offers.length > 0), { timeout: 40_000 }).toBe(true);
    const shown = messages().findLast(({ offers }) => offers.length > 0);
    const [record] = (await rig.ops.list({ status: "pending" })).items;
    const now = () => messages().find(({ id }) => id === shown.id);
    async function press(decision) {
      await telegram.press(approver, shown, decision);
      await expect.poll(() => now().offers).toEqual([]);
    }
    return { ...shown, record, press, shows: (text) => expect.poll(() => now().text).toContain(text) };
  }

  return {
    host,
    rig,
    telegram,
    card,
    requests: async () => (await rig.ops.list()).items,
    type: (text) => telegram.type(approver, bot, telegram.directChat(bot, approver), text),
    async policyChanges() {
      const { code, stdout, stderr } = await runCli(["audit", "--json"], { stateDir: rig.stateDir });
      expect(code, stderr).toBe(0);
      return stdout
        .split("\n")
        .filter((line) => line.includes('"change"'))
        .join("\n");
    },
  };
}
