import { existsSync } from "node:fs";
import { join } from "node:path";
import { afterAll, afterEach, beforeAll, expect, test, vi } from "vitest";
import { startFakeTelegram } from "../fakes/telegram.ts";
import { runCli } from "../process.ts";
import { scratchFolder, startRig } from "../rig.ts";
import { telegramScene } from "../scene.ts";
import { desk, flagsFor } from "../setup/desk.ts";
import { startAgentGateway } from "./agent-gateway.ts";

const ADVISED = { enabled: true, approvers: ["1"], agentFilter: ["nobody"] };
const UNASKED = "/exec security=full ask=off ";

/** OpenClaw's own Telegram channel, with one bot for each way to set its approvers. */
const theirs = await startFakeTelegram();
const [owner, listed] = [theirs.addPerson(), theirs.addPerson()];
const bots = { advised: theirs.addBot(), listed: theirs.addBot(), bare: theirs.addBot(), off: theirs.addBot() };

let gateway: Awaited<ReturnType<typeof startAgentGateway>>;
let node: Awaited<ReturnType<typeof gateway.startNode>>;
beforeAll(async () => {
  const accounts = {
    advised: { ...bots.advised.config, execApprovals: ADVISED },
    listed: { ...bots.listed.config, execApprovals: { ...ADVISED, approvers: [listed.id] } },
    bare: bots.bare.config,
    off: { ...bots.off.config, execApprovals: { ...ADVISED, enabled: false } },
  };
  gateway = await startAgentGateway({
    plugins: { enabled: true, allow: ["telegram"], slots: { memory: "none" } },
    commands: { ownerAllowFrom: [`telegram:${owner.id}`], allowFrom: { telegram: [owner.id, listed.id] } },
    channels: { telegram: { dmPolicy: "allowlist", allowFrom: [owner.id, listed.id], accounts } },
  });
  node = await gateway.startNode("build-box");
  await vi.waitUntil(() => Object.values(bots).every((bot) => theirs.polling(bot)), { timeout: 150_000 });
});
afterEach(async () => {
  for (const { id } of await gateway.call("exec.approval.list")) await deny(id);
});
afterAll(async () => {
  await gateway?.stop();
  await theirs.close();
});

const deny = (id) => gateway.call("approval.resolve", { id, kind: "exec", decision: "deny" });

async function hasReloaded() {
  const { appliedConfigHash, configRevisionHash, config } = await gateway.call("config.get");
  return appliedConfigHash === configRevisionHash && config.tools.exec.host === "auto";
}

/** A config with a two-person rule, and a file that a command makes if it runs. */
async function office(match = {}) {
  const scene = await telegramScene();
  const config = {
    sources: { openclaw: { main: gateway.config } },
    channels: scene.channels([scene.lead, scene.oncall]),
    people: { lead: { ids: [`telegram:${scene.lead.id}`] }, oncall: { ids: [`telegram:${scene.oncall.id}`] } },
    rules: [{ name: "two", match, quorum: 2 }],
  };
  return { ...scene, config, file: join(scratchFolder(), "ran") };
}

/** The warnings of `doctor` about the gateway and the rules. It is given no file of OpenClaw's. */
async function warnings(config) {
  const home = desk();
  home.write("config.json5", config);
  const { stdout, stderr } = await runCli(["doctor", "--json", "--timeout", "1m"], { stateDir: home.stateDir });
  for (const secret of [gateway.token, ...Object.values(bots).map((bot) => bot.config.botToken)]) {
    expect(stdout + stderr + home.read("store.sqlite")).not.toContain(secret);
  }
  return JSON.parse(stdout)
    .findings.filter(({ area, mend }) => mend && ["sources", "rules"].includes(area))
    .map(({ subject, message, mend }) => `${subject}: ${message} → ${mend}`);
}

/** Waits until the gateway has one request, and gives its id. */
async function pendingId() {
  await expect.poll(() => gateway.call("exec.approval.list"), { timeout: 150_000 }).toHaveLength(1);
  return (await gateway.call("exec.approval.list"))[0].id;
}

/** Sends `/approve` to one of OpenClaw's bots, and gives its verdict. */
async function approveInOpenClaw(person, bot, id) {
  const chat = theirs.directChat(bot, person);
  const before = theirs.messages(chat).length;
  const verdict = () =>
    theirs
      .messages(chat)
      .slice(before)
      .map(({ text }) => text)
      .join("\n")
      .match(/not authorized|submitted/)?.[0];
  await theirs.type(person, bot, chat, `/approve ${id} allow-once`);
  await expect.poll(verdict).toBeDefined();
  return verdict();
}

test("with the advised setting, a Telegram turn's request stays open, takes no /approve, and runs on two cards", async () => {
  const { config, file, fake, card, dm, lead, oncall } = await office();
  await startRig(config);
  const script = gateway.model.script({ name: "exec", input: { command: `touch ${file}` } });
  await theirs.type(owner, bots.advised, theirs.directChat(bots.advised, owner), script.prompt);
  const id = await pendingId();

  expect(await approveInOpenClaw(listed, bots.advised, id)).toBe("not authorized");
  expect(await approveInOpenClaw(owner, bots.advised, id)).toBe("not authorized");
  expect((await gateway.outcome(id)).status).toBe("pending");
  expect(theirs.messages(theirs.directChat(bots.advised, owner)).flatMap(({ offers }) => offers)).toEqual([]);
  expect(existsSync(file)).toBe(false);

  for (const person of [lead, oncall])
    await fake.press(person, await card(dm(person), { shortId: file }), "allow-once");
  await expect.poll(() => existsSync(file)).toBe(true);
});

test("without it, the request does not outlast the turn, and doctor advises it", async () => {
  const { config, file } = await office();
  await startRig(config);
  const script = gateway.model.script({ name: "exec", input: { command: `touch ${file}` } });
  await theirs.type(owner, bots.off, theirs.directChat(bots.off, owner), script.prompt);
  await expect.poll(() => script.finished, { timeout: 100_000 }).toBe(true);
  await expect.poll(() => gateway.call("exec.approval.list")).toEqual([]);
  expect(existsSync(file)).toBe(false);

  expect((await warnings(config)).filter((line) => line.includes("cancelled"))).toEqual([
    expect.stringMatching(/accounts.off: .* → .*enabled: true, approvers: \["1"\], agentFilter: \["nobody"\]/),
  ]);
});

test("doctor names those who can answer in OpenClaw past a rule, and each of them can", async () => {
  const { config } = await office();
  await startRig(config);
  for (const [person, bot, expected] of [
    [owner, bots.listed, "not authorized"],
    [listed, bots.listed, "submitted"],
    [listed, bots.bare, "not authorized"],
    [owner, bots.bare, "submitted"],
  ]) {
    const { id } = await gateway.raiseExec({ command: "make deploy" });
    expect(await approveInOpenClaw(person, bot, id)).toBe(expected);
  }

  expect((await warnings(config)).filter((line) => line.includes("can answer in OpenClaw"))).toEqual([
    expect.stringMatching(`accounts.listed: ${listed.id} .*past the rule two.*approvers: \\["1"\\]`),
    expect.stringMatching(`accounts.bare: ${owner.id} \\(commands.ownerAllowFrom\\) .*approvers: \\["1"\\]`),
  ]);
});

test("doctor names a host in a rule that no gateway has", async () => {
  const { config } = await office({ host: ["gateway", "node", node.name, node.id, "biuld-box"] });
  expect((await warnings(config)).filter((line) => line.startsWith("rule "))).toEqual([
    expect.stringMatching(/^rule two: no gateway has the host "biuld-box".* → did you mean "build-box"\?/),
  ]);
});

test("doctor lists a session that never asks", async () => {
  const { config, file } = await office();
  const sessionKey = "agent:main:trusted";
  await gateway.call("sessions.patch", { key: sessionKey, permissionMode: "full" });
  await (await gateway.exec(`touch ${file}`, { sessionKey })).results();
  expect(existsSync(file)).toBe(true);
  const [warning] = (await warnings(config)).filter((line) => line.includes("never asks"));
  expect(warning).toContain(sessionKey);

  const [, params] = /--params '(.+)'/.exec(warning);
  await gateway.cli("gateway", "call", "sessions.patch", "--params", params);
  expect((await warnings(config)).join()).not.toContain(sessionKey);
});

test("doctor and the import name each host on which /exec skips asking, and their advice closes it", {
  timeout: 400_000,
}, async () => {
  const { config, file, fake, bot, lead } = await office();
  await startRig(config);
  const open = async () => (await warnings(config)).filter((line) => line.includes(UNASKED.trim()));
  async function expectAsks(options) {
    const asking = await gateway.exec(`touch ${file}`, { prefix: UNASKED, ...options });
    await deny(await pendingId());
    await asking.results();
    expect(existsSync(file)).toBe(false);
  }

  const flags = ["--from-openclaw", join(gateway.stateDir, "openclaw.json"), "--approver", lead.id, "--no-test-card"];
  const { stdout } = await desk().init([...flagsFor(fake, bot), ...flags]);
  expect(stdout).toMatch(/\/exec security=full ask=off.*openclaw exec-policy preset cautious/s);

  for (const name of [undefined, node.name]) {
    await (await gateway.exec(`touch ${file}-${name}`, { prefix: UNASKED, node: name })).results();
    expect(existsSync(`${file}-${name}`)).toBe(true);
  }
  const found = await open();
  expect(found).toEqual([
    expect.stringMatching(/^openclaw\/main: .* → .*run openclaw exec-policy preset cautious/),
    expect.stringMatching(/^openclaw\/main node build-box: .* → .*run openclaw exec-policy preset cautious/),
  ]);

  for (const [, command] of found[0].matchAll(/run openclaw ([^;]+)/g)) await gateway.cli(...command.split(" "));
  await expect.poll(hasReloaded).toBe(true);
  await expectAsks({});
  await expectAsks({ node: node.name });
  expect(await open()).toEqual([]);
});
