import { dirname } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { describeFinding } from "../../src/base/finding.ts";
import { readOpenClaw, sharedCredential } from "../../src/cli/doctor/openclaw-config.ts";
import { carryOver } from "../../src/cli/setup/from-openclaw.ts";
import { BUILT_IN, configure } from "../../src/platforms.ts";
import { startFakeGateway } from "../fakes/gateway.ts";
import { startFakeTeams } from "../fakes/msteams.ts";
import { telegramScene } from "../scene.ts";
import { desk, flagsFor, started } from "./desk.ts";

function openclawWith(content, files = {}) {
  const folder = desk();
  for (const [name, text] of Object.entries(files)) folder.write(name, text);
  return readOpenClaw(folder.write("openclaw.json", content));
}

async function carry(content, files?) {
  const carried = carryOver(openclawWith(content, files), BUILT_IN);
  await configure({ path: "config.json5", content: carried.content });
  return { ...carried.content, left: carried.left.map(describeFinding).join("\n") };
}

test("init carries over the gateway and the approvers, and says why the bot's token stays behind", async () => {
  const [{ fake, bot, lead, oncall, group }, gateway] = [await telegramScene(), await started(startFakeGateway)];
  const theirs = fake.addBot().config.botToken;
  const [home, openclaw] = [desk(), desk()];
  openclaw.write(".env", `GATEWAY=${gateway.token}\n`);
  openclaw.write("chat.json5", { telegram: { botToken: theirs, execApprovals: { approvers: [Number(oncall.id)] } } });
  const file = openclaw.write(
    "openclaw.json",
    `\uFEFF{ // As people keep it.\r
      gateway: { port: ${new URL(gateway.url).port}, auth: { token: "\${GATEWAY}" } },\r
      channels: { $include: "./chat.json5" },\r
      approvals: { exec: { enabled: true, mode: "targets", targets: [{ channel: "telegram", to: ${group.to} }] } },\r
      tools: { exec: { mode: "ask" } },\r
    }`,
  );

  const flags = ["--from-openclaw", file, "--approver", lead.id, "--no-test-card"];
  const { code, stdout } = await home.init([...flagsFor(fake, bot), ...flags]);
  expect(code).toBe(0);
  expect(stdout).toContain("channels.telegram.botToken: two programs on one bot take each other's updates");
  expect(stdout).not.toContain("To fix");
  expect(home.config()).toMatchObject({
    sources: { openclaw: { main: { url: gateway.url, token: "file:secrets/openclaw.main.token" } } },
    approvals: { exec: { enabled: true, mode: "targets", targets: [{ channel: "telegram", to: group.to }] } },
    channels: { telegram: { execApprovals: { approvers: [oncall.id, lead.id] } } },
    tools: { exec: { mode: "ask" } },
  });
  for (const secret of [theirs, gateway.token]) expect(stdout + home.read("config.json5")).not.toContain(secret);
});

test("a channel's proxy is carried over, and one with a password is kept out of the config", async () => {
  const { fake, bot, lead } = await telegramScene();
  const [home, gateway] = [desk(), await started(startFakeGateway)];
  const file = home.write("openclaw.json", {
    gateway: { mode: "remote", remote: gateway.config },
    env: { EGRESS: "http://ann:open-sesame@127.0.0.1:1" },
    channels: {
      telegram: { proxy: "http://127.0.0.1:1" },
      discord: { proxy: "${EGRESS}" },
      slack: { proxy: "socks5://a" },
    },
  });
  const flags = [...flagsFor(fake, bot), "--from-openclaw", file, "--approver", lead.id, "--no-test-card"];
  const { stdout } = await home.init(flags, { env: { NO_PROXY: "127.0.0.1" } });
  expect(home.config().channels).toMatchObject({
    telegram: { proxy: "http://127.0.0.1:1" },
    discord: { enabled: false, proxy: "file:secrets/discord.proxy" },
  });
  expect(home.read("secrets/discord.proxy")).toBe("http://ann:open-sesame@127.0.0.1:1\n");
  expect(stdout).toContain("channels.slack.proxy: expected an HTTP proxy's URL");
  expect(stdout).not.toContain("sesame");
});

test("another platform's settings wait, switched off, until --add gives it a bot", async () => {
  const { fake, bot, lead } = await telegramScene();
  const [gateway, teams] = [await started(startFakeGateway), await started(startFakeTeams)];
  const [listed, added, group] = [teams.addPerson(), teams.addPerson(), teams.addGroup()];
  const home = desk();
  const file = home.write("openclaw.json", {
    gateway: { mode: "remote", remote: gateway.config },
    approvals: { exec: { enabled: true, mode: "both", targets: [{ channel: "msteams", to: group.to }] } },
    channels: { msteams: { allowFrom: [listed.id] } },
  });
  await home.init([...flagsFor(fake, bot), "--from-openclaw", file, "--approver", lead.id, "--no-test-card"]);
  expect(home.config().channels.msteams).toEqual({ enabled: false, allowFrom: [listed.id] });

  const more = ["--add", "--approver", added.id, "--no-test-card"];
  const { code, stdout } = await home.init([...flagsFor(teams, teams.addBot()), ...more]);
  expect(code).toBe(0);
  expect(stdout).not.toContain("To fix");
  expect(home.config()).toMatchObject({
    approvals: { exec: { mode: "both", targets: [{ to: group.to }, { to: `user:${added.id}` }] } },
    channels: {
      telegram: { botToken: "file:secrets/telegram.botToken" },
      msteams: { allowFrom: [listed.id, added.id] },
    },
  });
});

test("--add brings in the gateway beside another, asks for no bot, and changes nothing that the config has", async () => {
  const { channels, oncall, group } = await telegramScene();
  const [home, gateway, other] = [desk(), await started(startFakeGateway), await started(startFakeGateway)];
  const before = { channels: channels(), sources: { openclaw: { main: other.config } } };
  home.write("config.json5", before);
  const approvals = { exec: { enabled: true, mode: "targets", targets: [{ channel: "telegram", to: group.to }] } };
  const file = home.write("openclaw.json", {
    gateway: { mode: "remote", remote: gateway.config },
    approvals,
    channels: { telegram: { execApprovals: { approvers: [oncall.id], agentFilter: ["ops"] } } },
    tools: { exec: { mode: "full" } },
  });

  const { code, stdout } = await home.init(["--add", "--from-openclaw", file]);
  expect(code).toBe(0);
  expect(stdout).toMatch(/channels.telegram already.*tools.exec: --add leaves/s);
  const added = { url: gateway.url, token: "file:secrets/openclaw.main-2.token" };
  const after = {
    ...before,
    server: { port: 0 },
    approvals,
    sources: { openclaw: { main: other.config, "main-2": added } },
  };
  expect(home.config()).toEqual(after);
  expect(carryOver(readOpenClaw(file), BUILT_IN, after).content).toEqual(after);
});

test("a gateway that is down still gets the advice on /exec", async () => {
  const [{ channels }, home, gateway] = [await telegramScene(), desk(), await startFakeGateway()];
  await gateway.close();
  home.write("config.json5", { channels: channels() });
  const file = home.write("openclaw.json", {
    gateway: { mode: "remote", remote: gateway.config },
    tools: { exec: { mode: "ask" } },
  });
  const { stdout } = await home.init(["--add", "--from-openclaw", file]);
  expect(stdout).toMatch(/\/exec security=full ask=off.*To fix: .*openclaw exec-policy preset cautious/s);
});

test.each([
  [{ password: "open sesame" }, {}, { password: "open sesame" }],
  [{ mode: "password", token: "unused", password: "open sesame" }, {}, { password: "open sesame" }],
  [{ mode: "token", token: "used", password: "open sesame" }, {}, { token: "used" }],
  [{}, { OPENCLAW_GATEWAY_PASSWORD: "open sesame" }, { password: "open sesame" }],
  [{ mode: "none", token: "unused" }, {}, {}],
])("gateway.auth %j with the variables %j gives %j", async (auth, env, secret) => {
  const { sources, left } = await carry({ gateway: { auth }, env });
  expect({ ...sources.openclaw.main, left }).toEqual({ url: "ws://127.0.0.1:18789", ...secret, left: "" });
});

test("a password that would read as a reference is neither copied nor shown", async () => {
  const carried = await carry({ gateway: { auth: { password: "env:sesame" } } });
  expect(carried.left).toContain("gateway.auth.password: it would read as a reference");
  expect(JSON.stringify(carried)).not.toContain("sesame");
});

test("the id that is nobody's does not become an approver", async () => {
  const execApprovals = { enabled: true, approvers: ["1"], agentFilter: ["nobody"] };
  const { channels, left } = await carry({ channels: { telegram: { execApprovals } } });
  expect(channels.telegram.execApprovals).toEqual({ enabled: true });
  expect(left).toContain("approvers[0]: it is there to keep OpenClaw's own bot quiet");
});

test("init refuses OpenClaw's own bot before it takes any of its updates", async () => {
  const { fake, bot, lead, dm } = await telegramScene();
  const home = desk();
  const file = home.write("openclaw.json", { channels: { telegram: { botToken: bot.config.botToken } } });
  await fake.type(lead, bot, dm(lead), "/status");

  const { code, stderr } = await home.init(flagsFor(fake, bot), { env: { OPENCLAW_CONFIG_PATH: file } });
  expect({ code, stderr }).toEqual({ code: 2, stderr: expect.stringContaining("OpenClaw uses this bot too") });
  expect(fake.unconfirmed(bot)).toBe(1);
});

test("a file that is missing is named", async () => {
  const { stderr } = await desk().init(["--from-openclaw", "nowhere.json"]);
  expect(stderr).toMatch(/nowhere\.json.*no such file/s);
});

test("only stable ids become approvers and owners", async () => {
  const { channels, commands, left } = await carry({
    commands: { ownerAllowFrom: ["telegram:42", "whatsapp:+15550100", "42", "telegram:@lead"] },
    channels: {
      slack: { allowFrom: ["*", "U12345678", "lead"] },
      discord: { execApprovals: { enabled: true, approvers: [1e18, "123456789012345678"] } },
    },
  });
  expect(commands.ownerAllowFrom).toEqual(["telegram:42"]);
  expect(channels).toEqual({
    slack: { enabled: false, allowFrom: ["U12345678"] },
    discord: { enabled: false, execApprovals: { enabled: true, approvers: ["123456789012345678"] } },
  });
  expect(left).toContain("commands.ownerAllowFrom[1]: Countersign has no such platform");
  expect(left).toContain("commands.ownerAllowFrom[2]: it names no platform");
  expect(left).toContain('channels.slack.allowFrom[0]: "*" makes nobody an approver');
  expect(left).toContain("channels.slack.allowFrom[2]: it is not a stable Slack id");
  expect(left).toMatch(/discord.execApprovals.approvers\[0\]: .*put it in quotes/);
});

test("the default account's settings are taken, without the filter that keeps OpenClaw's bot quiet", async () => {
  const execApprovals = { enabled: true, approvers: ["42"], agentFilter: ["nobody"], target: "both" };
  const { channels, left } = await carry({
    channels: {
      telegram: {
        execApprovals,
        defaultAccount: "ops",
        accounts: { news: {}, ops: { execApprovals: { approvers: [7] } } },
      },
      signal: { allowFrom: ["+15550100"] },
    },
  });
  expect(channels).toEqual({
    telegram: { enabled: false, execApprovals: { enabled: true, approvers: ["7"], target: "both" } },
  });
  expect(left).toMatch(/agentFilter: .*quiet\n.*accounts\.news: .*one bot for each platform.*\nchannels\.signal: /);
});

test("a channel's own token is its default account, even beside named ones", async () => {
  const bot = (id) => ({ botToken: `${id}:token`, execApprovals: { approvers: [id] } });
  const { channels, left } = await carry({ channels: { telegram: { ...bot(1), accounts: { family: bot(2) } } } });
  expect(channels.telegram.execApprovals.approvers).toEqual(["1"]);
  expect(left).toContain("accounts.family");
});

test("targets keep their thread and lose their account", async () => {
  const targets = [
    { channel: "telegram", to: "telegram:-100123", threadId: 77, accountId: "ops" },
    { channel: "whatsapp", to: "+15550100" },
    { channel: "slack", to: "#ops" },
  ];
  const { approvals, left } = await carry({ approvals: { plugin: { enabled: true, mode: "all", targets } } });
  expect(approvals).toEqual({
    plugin: { enabled: true, targets: [{ channel: "telegram", to: "telegram:-100123", threadId: "77" }] },
  });
  expect(left).toMatch(
    /\[0\]\.accountId: .*\n.*\[1\]: .*no such platform\n.*\[2\]: .*not a Slack address.*\n.*mode: expected/,
  );
});

test.for([
  { list: [{ id: "ci", model: "any", tools: { exec: { ask: "always", host: "sandbox" } } }, { id: "main" }] },
  { entries: { ci: { tools: { exec: { ask: "always", host: "sandbox" } } }, main: {} } },
])("each agent's policy is taken from %j", async (agents) => {
  const carried = await carry({ agents });
  expect(carried.agents).toEqual({ list: [{ id: "ci", tools: { exec: { ask: "always" } } }] });
  expect(carried.left).toContain("tools.exec.host: it has no meaning here");
});

test("a remote gateway keeps its address, and a token that cannot be read is asked for", async () => {
  const token = { source: "exec", provider: "vault", id: "gateway" };
  const { sources, left } = await carry({ gateway: { mode: "remote", remote: { url: "wss://example.org", token } } });
  expect(sources).toEqual({ openclaw: { main: { url: "wss://example.org" } } });
  expect(left).toBe("gateway.remote.token: it cannot be read from here; set sources.openclaw.main.token");
});

test("variables are filled in wherever they stand, and one that is unset is named", async () => {
  vi.stubEnv("OPENCLAW_STATE_DIR", dirname(desk().write(".env", "LEAD=3\nOWNER=telegram:9\n")));
  onTestFinished(() => vi.unstubAllEnvs());
  const carried = await carry(
    {
      env: { vars: { CHAT: "-100123", LEAD: "9" } },
      gateway: { auth: { token: "$TOKEN" } },
      commands: { ownerAllowFrom: ["${OWNER}", "telegram:${NOT_SET}"] },
      approvals: { exec: { agentFilter: ["${NOT_SET}"], targets: [{ channel: "telegram", to: "${CHAT}" }] } },
      channels: { telegram: { execApprovals: { approvers: ["${LEAD}"] } } },
    },
    { ".env": '\uFEFFOWNER="telegram:42"\r\nexport TOKEN=from-the-file # mine\r\n' },
  );
  expect(carried).toMatchObject({
    sources: { openclaw: { main: { token: "from-the-file" } } },
    commands: { ownerAllowFrom: ["telegram:42"] },
    channels: { telegram: { execApprovals: { approvers: ["3"] } } },
  });
  expect(carried.approvals).toEqual({ exec: { targets: [{ channel: "telegram", to: "-100123" }] } });
  expect(carried.left).toMatch(/agentFilter: the variable NOT_SET .*\n.*ownerAllowFrom\[1\]: the variable NOT_SET/);
});

test.each([
  [undefined, "/tokens/a~1b~0", { tokens: { "a/b~": "1:secret" } }],
  ["singleValue", "value", "1:secret\n"],
])("a token is read from a file provider in the mode %s", async (mode, id, saved) => {
  const ref = { source: "file", provider: "disk", id };
  const secrets = { providers: { disk: { source: "file", mode, path: desk().write("secrets", saved) } } };
  expect((await carry({ secrets, gateway: { auth: { token: ref } } })).sources.openclaw.main.token).toBe("1:secret");

  const { accounts } = await configure({
    path: "config",
    content: { channels: { telegram: { botToken: "1:secret" } } },
  });
  expect(sharedCredential(openclawWith({ secrets, channels: { telegram: { botToken: ref } } }), accounts[0])).toBe(
    "botToken",
  );
});

test("the lists of included files are joined, as OpenClaw joins them", async () => {
  const { commands } = await carry(
    { commands: { $include: "owners.json", ownerAllowFrom: ["telegram:2"] } },
    { "owners.json": { ownerAllowFrom: ["telegram:1"] } },
  );
  expect(commands.ownerAllowFrom).toEqual(["telegram:1", "telegram:2"]);
});

test("init says so when OpenClaw's config cannot be read for the check of a shared bot", async () => {
  const home = desk();
  const file = home.write("openclaw.json", "{ channels: {},\n channels: {} }");
  const { stdout } = await home.init([], { env: { OPENCLAW_CONFIG_PATH: file } });
  expect(stdout).toMatch(/given twice.*cannot check/s);
});
