import { chmodSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, test } from "vitest";
import { deadUrl } from "../agents/desk.ts";
import { startFakeDiscord } from "../fakes/discord.ts";
import { startFakeGateway } from "../fakes/gateway.ts";
import { startFakeMatrix } from "../fakes/matrix.ts";
import { startFakeTeams } from "../fakes/msteams.ts";
import { startFakeQq } from "../fakes/qqbot.ts";
import { startFakeSlack } from "../fakes/slack.ts";
import { runCli } from "../process.ts";
import { scratchFolder, startRig } from "../rig.ts";
import { telegramScene } from "../scene.ts";
import { desk, started } from "../setup/desk.ts";

/** A state folder and a fake Telegram. A config that is given no channels gets one that works. */
async function clinic() {
  const [scene, home] = [await telegramScene(), desk()];
  const run = (args, env = {}) => runCli(["doctor", ...args], { stateDir: home.stateDir, env });
  const configure = (config) =>
    home.write("config.json5", typeof config === "string" ? config : { channels: scene.channels(), ...config });
  async function examine(args = []) {
    const { code, stdout, stderr } = await run(["--json", ...args]);
    expect(stderr).toBe("");
    const { findings } = JSON.parse(stdout);
    const lines = findings.map(({ status, subject, message, mend }) => `${status} ${subject}: ${message} → ${mend}`);
    return { code, lines };
  }
  return { ...scene, ...home, run, configure, examine };
}

/** One account on another platform, whose approver gets cards in private. */
async function account(start, listsFor, botOptions?) {
  const fake = await started(start);
  const [bot, lead] = [fake.addBot(botOptions), fake.addPerson()];
  return { fake, bot, lead, channels: { [fake.adapter.name]: { ...bot.config, ...listsFor(lead.id) } } };
}
const native = (id) => ({ execApprovals: { enabled: true, approvers: [id] } });
const slackLists = (id) => ({ ...native(id), allowFrom: [id] });
const matrixLists = (id) => ({ dm: { allowFrom: [id] } });
const forwardTo = (channel, to) => ({ exec: { enabled: true, mode: "targets", targets: [{ channel, to }] } });
const openclawWith = ({ write }, content) => ["--openclaw", write("openclaw.json", content)];
const linked = async () => ({ sources: { openclaw: { main: (await started(startFakeGateway)).config } } });

/** Each is a mistake, how to make it, and the finding: its status, its subject, its cause → its fix. */
const MISTAKES = [
  [
    "a missing comma",
    ({ configure }) => void configure("{\n  server: { port: 1 }\n  channels: {}\n}"),
    /^failure .*config.json5: .*line 3.* → .*missing comma/,
  ],
  [
    "a misspelt key",
    ({ configure }) => void configure({ aprovals: {} }),
    /^failure aprovals: unknown key → did you mean "approvals"/,
  ],
  [
    "a variable that is not exported",
    ({ configure }) => void configure({ channels: { telegram: { botToken: "${TG_TOKEN}" } } }),
    /^failure channels.telegram.botToken: .*TG_TOKEN is not set.* → export it/,
  ],
  [
    "a user name for an approver's id",
    ({ configure, channels }) => void configure({ channels: channels([{ id: "@lead" }]) }),
    /^failure .*approvers\[0\]: this is not a stable Telegram id.* → send the bot \/whoami/,
  ],
  [
    "a revoked Telegram token",
    ({ configure, fake, bot }) => void [configure({}), fake.revoke(bot)],
    /^failure telegram\/default: Telegram does not accept the bot token.* → .*@BotFather/,
  ],
  [
    "an approver who never pressed Start",
    ({ configure, fake, bot, dm, lead }) => {
      fake.refuse(bot, dm(lead), "Forbidden: bot can't initiate conversation with a user");
      configure({});
    },
    /^failure telegram\/default \d+: this person has not started the bot.* → .*press Start/,
  ],
  [
    "a group that the bot was removed from",
    ({ configure, fake, bot, group }) => {
      fake.refuse(bot, group, "Forbidden: bot was kicked from the supergroup chat");
      configure({ approvals: forwardTo("telegram", group.to) });
    },
    /^failure telegram\/default -\d+: the bot is not in this chat → add the bot/,
  ],
  [
    "a topic that does not exist",
    ({ configure, group }) => void configure({ approvals: forwardTo("telegram", `${group.to}:topic:404`) }),
    /^failure .* thread 404: this topic is closed or does not exist → .*correct its number/,
  ],
  [
    "a platform that does not reply",
    ({ configure, fake }) => {
      fake.stall("getMe");
      configure({});
      return ["--timeout", "1s"];
    },
    /^failure telegram\/default: no reply in 1s → check the address/,
  ],
  [
    "a bot with no approver",
    ({ configure, channels }) => void configure({ channels: channels([]) }),
    /^failure exec requests: are routed nowhere .*names no exec approver.* → list approvers/,
  ],
  [
    "a filter that nothing from the CLI passes",
    ({ configure, channels, lead }) => void configure({ channels: channels([lead], { agentFilter: ["mian"] }) }),
    /^warning exec requests: go nowhere unless they pass a filter .*agentFilter.* → .*countersign route/,
  ],
  [
    "cards for someone who may not answer",
    ({ configure, stranger }) => void configure({ approvals: forwardTo("telegram", stranger.id) }),
    /^warning .*may not answer them → add their id to channels.telegram.execApprovals.approvers/,
  ],
  [
    "a Slack app that lacks a scope",
    async ({ configure }) => {
      const { channels } = await account(startFakeSlack, slackLists, { scopes: ["chat:write"] });
      configure({ channels });
    },
    /^failure slack\/default: .*im:write.* → .*reinstall the app/,
  ],
  [
    "a Slack channel that the bot was not invited to",
    async ({ configure }) => {
      const { fake, lead, channels } = await account(startFakeSlack, slackLists);
      configure({ channels, approvals: forwardTo("slack", fake.addGroup({ members: [lead] }).to) });
    },
    /^failure slack\/default channel:\w+: .* → .*invite/i,
  ],
  [
    "Discord's native delivery left off",
    async ({ configure }) => {
      const { channels } = await account(startFakeDiscord, (id) => ({ execApprovals: { approvers: [id] } }));
      configure({ channels });
    },
    /^failure exec requests: .*discord.execApprovals.enabled: native delivery is off.* → .*turn on/,
  ],
  [
    "a Matrix approver who does not exist",
    async ({ configure }) => {
      const { channels } = await account(startFakeMatrix, () => matrixLists("@laed:localhost"));
      configure({ channels });
    },
    /^failure matrix\/default @laed:localhost: .*does not exist → Correct the id/,
  ],
  [
    "an expired Teams secret",
    async ({ configure }) => {
      const { fake, bot, channels } = await account(startFakeTeams, (id) => ({ allowFrom: [id] }));
      fake.revoke(bot);
      configure({ channels });
    },
    /^failure msteams\/default: .* → .*appPassword/,
  ],
  [
    "a wrong QQ secret",
    async ({ configure }) => {
      const { fake, bot, channels } = await account(startFakeQq, (id) => ({ allowFrom: [id] }));
      fake.revoke(bot);
      configure({ channels });
    },
    /^failure qqbot\/default: .*100016.* → .*clientSecret/,
  ],
  [
    "a wrong gateway token",
    async ({ configure }) => {
      const { url } = await started(startFakeGateway);
      configure({ sources: { openclaw: { main: { url, token: "not-the-gateway-token" } } } });
    },
    /^failure openclaw\/main: .*token.* → .*token/,
  ],
  [
    "a gateway that has not paired",
    async ({ configure }) => {
      const gateway = await started(startFakeGateway);
      gateway.requirePairing();
      configure({ sources: { openclaw: { main: gateway.config } } });
    },
    /^failure openclaw\/main: .* → .*openclaw devices approve [\da-f-]{36}/,
  ],
  [
    "a gateway that grants too little",
    async ({ configure }) => {
      const gateway = await started(startFakeGateway);
      gateway.grantScopes(["operator.approvals"]);
      configure({ sources: { openclaw: { main: gateway.config } } });
    },
    /^failure openclaw\/main: .*operator\.admin.* → .*openclaw devices/,
  ],
  [
    "a bot that OpenClaw uses too",
    (at) => {
      at.configure({});
      at.write(".env", `TELEGRAM_BOT_TOKEN=${at.bot.config.botToken}\n`);
      return openclawWith(at, { channels: { telegram: { enabled: true } } });
    },
    /^failure channels.telegram.botToken: OpenClaw uses this bot too.* → make a new bot/,
  ],
  [
    "an OpenClaw channel that cancels its requests",
    async (at) => {
      at.configure(await linked());
      return openclawWith(at, { channels: { telegram: { botToken: "1:theirs" } } });
    },
    /^warning OpenClaw's channels.telegram: .*cancelled when the turn ends.* → .*approvers: \["1"\], agentFilter: \["nobody"\]/,
  ],
  [
    "an OpenClaw agent that never asks",
    async (at) => {
      at.configure(await linked());
      const entries = { main: {}, ci: { tools: { exec: { mode: "full" } } } };
      return openclawWith(at, { tools: { exec: { mode: "ask" } }, agents: { entries } });
    },
    /^warning OpenClaw's agents.entries.ci.tools.exec: commands run unasked.* → run openclaw exec-policy/,
  ],
  [
    "a config that others can change",
    ({ configure }) => chmodSync(configure({}), 0o666),
    /^failure .*config.json5: other users can change it \(mode 666\) → chmod 600/,
  ],
  [
    "a damaged store",
    ({ configure, write }) => void [configure({}), write("store.sqlite", "These are not the pages of a database.")],
    /^failure .*store.sqlite: .*not a database.* → .*backup/,
  ],
  [
    "a token that can allow its own requests",
    ({ configure }) => {
      configure({ server: { tokens: [{ name: "ci", token: "t".repeat(32), scopes: ["request", "approvals"] }] } });
    },
    /^warning token ci: .*allow its own requests → .*only scope is "request"/,
  ],
  [
    "serving other machines without TLS",
    ({ configure }) => void configure({ server: { host: "0.0.0.0" } }),
    /^warning server.host: .*without TLS.* → put a TLS proxy/,
  ],
  [
    "a policy that never asks",
    ({ configure }) => void configure({ tools: { exec: { mode: "full" } } }),
    /^warning .*: every command runs unasked → .*preset cautious/,
  ],
  [
    "a rule behind one that matches everything",
    ({ configure }) => void configure({ rules: [{ name: "all" }, { name: "prod", match: { command: "prod" } }] }),
    /^warning rule prod: it never applies.* → move it above all/,
  ],
  [
    "a quorum that cards cannot reach",
    ({ configure, lead }) => {
      const people = { lead: { ids: [`telegram:${lead.id}`] }, oncall: { ids: ["token:admin"] } };
      configure({ people, rules: [{ name: "prod", match: { command: "prod" }, quorum: 2 }] });
    },
    /^warning rule prod: no exec card reaches oncall, so cards alone cannot reach 2 → make one of their ids/,
  ],
];

test.for(MISTAKES)("it names %s, and the fix", async ([, seed, finding]) => {
  const at = await clinic();
  const { code, lines } = await at.examine(await seed(at));
  expect(lines).toContainEqual(expect.stringMatching(finding));
  expect(code).toBe(finding.source.startsWith("^failure") ? 1 : 0);
});

test("five platforms and a gateway that work get one warning, that no server runs, and no message is posted", async () => {
  const at = await clinic();
  const others = [
    await account(startFakeSlack, slackLists),
    await account(startFakeDiscord, native),
    await account(startFakeMatrix, matrixLists),
    await account(startFakeTeams, (id) => ({ allowFrom: [id] })),
  ];
  at.configure({ ...(await linked()), channels: Object.assign(at.channels(), ...others.map((each) => each.channels)) });
  const execApprovals = { enabled: true, approvers: ["42"], agentFilter: ["nobody"] };
  const openclaw = {
    tools: { exec: { mode: "ask" } },
    channels: { telegram: { botToken: "1:theirs", execApprovals } },
  };

  const { code, lines } = await at.examine(openclawWith(at, openclaw));
  expect(lines.filter((line) => !line.startsWith("ok "))).toEqual([expect.stringContaining("it is not running here")]);
  expect(lines.filter((line) => line.includes("can be reached"))).toHaveLength(5);
  expect(code).toBe(0);
  for (const { fake, bot, lead } of [at, ...others]) {
    expect([...fake.messages(fake.directChat(bot, lead)), ...fake.violations()]).toEqual([]);
  }
});

test("it shows each rule: what it matches, who answers, and when it reminds and escalates", async () => {
  const { configure, examine, channels, lead, oncall, group } = await clinic();
  const escalate = [{ after: "12.5%", targets: [{ channel: "telegram", to: group.to }] }];
  configure({
    channels: channels([lead, oncall]),
    people: { lead: { ids: [`telegram:${lead.id}`] }, oncall: { ids: [`telegram:${oncall.id}`] } },
    rules: [
      {
        name: "prod",
        match: { command: "kubectl" },
        quorum: 2,
        decisions: ["allow-once", "deny"],
        remindAfter: "5m",
        escalate,
      },
    ],
  });
  expect((await examine()).lines).toContainEqual(
    expect.stringContaining(
      "ok rule prod: for command /kubectl/, needs 2 of lead, oncall; offers allow-once, deny; reminds after 5m; " +
        `escalates after 12.5% of its time to telegram/default ${group.to}`,
    ),
  );
});

describe("beside a server", () => {
  test("it leaves a waiting update for the server to take", async () => {
    const { configure, examine, fake, bot, lead, dm } = await clinic();
    configure({});
    await fake.type(lead, bot, dm(lead), "/pending");
    const release = fake.stall("getUpdates");
    expect((await examine()).code).toBe(0);
    release();
    expect(fake.unconfirmed(bot)).toBe(1);
  });

  test("it interrupts neither the bot's poll nor the gateway's link, and an open card is still answered", async () => {
    const { configure, examine, channels, stateDir, fake, bot, lead, dm, card } = await clinic();
    const gateway = await started(startFakeGateway);
    const config = { channels: channels(), sources: { openclaw: { main: gateway.config } } };
    configure(config);
    const rig = await startRig(config, { stateDir });
    const request = await rig.raise();
    const open = await card(dm(lead), request);
    await expect.poll(() => fake.polling(bot)).toBe(true);
    const before = [...rig.logged];

    const { lines } = await examine();
    expect(lines.filter((line) => !line.startsWith("ok "))).toEqual([]);
    expect(lines).toContainEqual(expect.stringContaining("SQLite, with 1 pending"));
    expect(rig.logged.filter((line) => !before.includes(line) && !line.includes("deliver"))).toEqual([]);
    await fake.press(lead, open, "deny");
    await expect.poll(() => rig.status(request)).toBe("denied");
  });

  test("it fails while the server cannot connect an account", async () => {
    const { configure, examine, channels, stateDir, fake, bot } = await clinic();
    configure({});
    const rig = await startRig({ channels: channels() }, { stateDir });
    await expect.poll(() => fake.polling(bot)).toBe(true);
    fake.revoke(bot);
    await expect.poll(() => rig.logged.join()).toContain("does not accept");
    expect((await examine()).lines).toContainEqual(expect.stringMatching(/^failure server: .*default is failing/));
  });
});

test("no secret is printed, even when a platform quotes one back", async () => {
  const { configure, run, channels, fake, bot, dm, lead } = await clinic();
  const gateway = await started(startFakeGateway);
  const secrets = [bot.config.botToken, "the-gateway-secret", "the-agent-secret"];
  fake.refuse(bot, dm(lead), `Bad Request: not with ${secrets.join(" or ")}`);
  const config = {
    channels: channels(),
    sources: { openclaw: { main: { url: gateway.url, token: secrets[1] } } },
    server: { tokens: [{ name: "agent", token: "env:AGENT", scopes: ["request"] }] },
  };
  const printed = async (content, args) => {
    configure(content);
    const { stdout, stderr } = await run(args, { AGENT: secrets[2] });
    for (const secret of secrets) expect(stdout + stderr).not.toContain(secret);
    return stdout;
  };

  for (const args of [[], ["--json"]]) expect(await printed(config, args)).toContain("not with [secret] or [secret]");
  expect(await printed({ channels: { telegram: { bottoken: secrets[0] } } }, [])).toContain("unknown key");
  expect(await printed({ channels: { telegram: { botToken: `env:${secrets[0]}` } } }, [])).toContain("not its value");
});

test("--fix closes files to other users and adds a missing safe-bin profile, and keeps comments", async () => {
  const { configure, run, write, stateDir } = await clinic();
  const path = configure('{\n  // Mine.\n  tools: { exec: { safeBins: ["rev"] } },\n}\n');
  chmodSync(write("admin.token", "t".repeat(32)), 0o644);
  expect((await run([])).stdout).toMatch(/warn {3}.*admin.token: other users can read it.*\n +To fix: .*--fix/);

  expect((await run(["--fix"])).stdout).toMatch(/fixed .*admin.token.*fixed .*safeBinProfiles.rev/s);
  expect(statSync(join(stateDir, "admin.token")).mode & 0o777).toBe(0o600);
  expect(readFileSync(path, "utf8")).toMatch(/\/\/ Mine\..*safeBinProfiles/s);
  expect((await run([])).stdout).toContain("0 failures, 1 warning.");
});

test("with no config it points to init, and creates no store", async () => {
  const { run, read } = await clinic();
  expect(await run([])).toMatchObject({ code: 0, stdout: expect.stringContaining("To fix: run countersign init") });
  expect(() => read("store.sqlite")).toThrow("ENOENT");
});

test("a config in a folder that others can write to is a failure", async () => {
  const { run } = await clinic();
  const path = join(scratchFolder(), "config.json5");
  writeFileSync(path, "{}", { mode: 0o600 });
  chmodSync(dirname(path), 0o777);
  expect(await run(["--config", path])).toMatchObject({
    code: 1,
    stdout: expect.stringContaining(`${dirname(path)}: other users can change it`),
  });
  await run(["--config", path, "--fix"]);
  expect(statSync(dirname(path)).mode & 0o777).toBe(0o755);
});

test("a server on this machine is found without a proxy, whatever the environment says", async () => {
  const { stateDir } = await startRig({});
  const env = { NODE_USE_ENV_PROXY: "1", HTTP_PROXY: await deadUrl() };
  writeFileSync(join(stateDir, "config.json5"), "{}", { mode: 0o600 });
  expect((await runCli(["doctor"], { stateDir, env })).stdout).toContain("running at");
});
