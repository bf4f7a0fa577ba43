import { existsSync, mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { parseConfigFile } from "../../src/config/file.ts";
import { route } from "../../src/core/routing/route.ts";
import { configure } from "../../src/platforms.ts";
import { ChatObserver } from "../../src/testing/chat-observer.ts";
import { startFakeDiscord } from "../fakes/discord.ts";
import { startFakeMatrix } from "../fakes/matrix.ts";
import { startFakeTeams } from "../fakes/msteams.ts";
import { startFakeQq } from "../fakes/qqbot.ts";
import { startFakeSlack } from "../fakes/slack.ts";
import { startFakeTelegram } from "../fakes/telegram.ts";
import { runCli } from "../process.ts";
import { scratchFolder, startRig } from "../rig.ts";
import { telegramScene } from "../scene.ts";
import { desk, flagsFor, started } from "./desk.ts";

const CODE = /[/!]whoami [A-Z]{5}-[A-Z]{5}/;

async function telegramDesk() {
  const scene = await telegramScene();
  const flags = flagsFor(scene.fake, scene.bot);
  return { ...scene, ...desk(), flags, quick: [...flags, "--approver", scene.lead.id, "--no-test-card"] };
}

async function openCard(fake, chat) {
  const find = () => fake.messages(chat).find(({ offers }) => offers.includes("deny"));
  await expect.poll(find).toBeDefined();
  return find();
}

test.for([
  ["Telegram", startFakeTelegram, []],
  ["Matrix", startFakeMatrix, ["--set", "encryption=false"]],
  ["Slack", startFakeSlack, []],
  ["Discord", startFakeDiscord, []],
  ["Teams", startFakeTeams, []],
  ["QQ", startFakeQq, []],
])(
  "on %s, the sender of the code answers the test card, and is sent both kinds of request",
  async ([, start, more]) => {
    const fake = await started(start);
    const [bot, lead] = [fake.addBot(), fake.addPerson()];
    const dm = fake.directChat(bot, lead);
    const home = desk();
    const run = home.start([...flagsFor(fake, bot), ...more]);

    const command = await run.printed(CODE);
    if (fake.setWebhook) fake.setWebhook(bot, await run.printed(/http:\S+\/default\/\w+/));
    await fake.type(lead, bot, dm, command);
    const card = await openCard(fake, dm);
    await fake.press(lead, card, "allow-once");

    const { code, stdout, stderr } = await run.ended;
    expect({ code, stderr }).toEqual({ code: 0, stderr: "" });
    expect(stdout).toMatch(new RegExp(`Allowed once by .*${lead.id}`));
    expect(stdout).not.toContain("To fix");
    expect(new ChatObserver(fake).messages(dm).find(({ id }) => id === card.id).offers).toEqual([]);
    expect(fake.violations()).toEqual([]);

    const config = await configure(parseConfigFile(home.path));
    for (const request of [
      { kind: "exec", command: "make" },
      { kind: "plugin", title: "Send" },
    ]) {
      expect(route(config, request).destinations).toMatchObject([{ address: { type: "user", id: lead.id } }]);
      expect(config.accounts[0].approvers[request.kind].ids).toEqual([lead.id]);
    }
    expect(config.secrets).not.toEqual([]);
    for (const secret of config.secrets) expect(stdout + home.read("config.json5")).not.toContain(secret);
  },
);

describe("the one-time code", () => {
  test("makes no approver of a wrong code or a bot, and counts however a phone types it", async () => {
    const { fake, bot, lead, stranger, dm, start, flags, config } = await telegramDesk();
    const otherBot = fake.addPerson({ human: false });
    await fake.type(stranger, bot, dm(stranger), "/start");
    const run = start([...flags, "--no-test-card"]);
    const command = await run.printed(CODE);

    await fake.type(otherBot, bot, dm(otherBot), command);
    await fake.type(stranger, bot, dm(stranger), "/whoami BBBBB-BBBBB");
    await run.printed(new RegExp(`${stranger.id}\\) wrote to the bot, but not this code`));
    await fake.type(lead, bot, dm(lead), `${command.toLowerCase().replace("-", " — ")}.`);

    expect((await run.ended).code).toBe(0);
    expect(config().channels.telegram.execApprovals.approvers).toEqual([lead.id]);
  });

  test("is given up on after --timeout, and no config is written", async () => {
    const { init, flags, isSaved } = await telegramDesk();
    expect(await init([...flags, "--timeout", "3s"])).toMatchObject({
      code: 2,
      stderr: expect.stringContaining("give --approver"),
    });
    expect(isSaved()).toBe(false);
  });
});

describe("the test card", () => {
  test("that cannot arrive names the cause, exits 3, and leaves the config saved", async () => {
    const { fake, bot, lead, dm, init, flags, isSaved } = await telegramDesk();
    fake.refuse(bot, dm(lead), "Forbidden: bot can't initiate conversation with a user");
    const { code, stdout } = await init([...flags, "--approver", lead.id]);
    expect(code).toBe(3);
    expect(stdout).toMatch(/press Start.*ended as undeliverable/s);
    expect(isSaved()).toBe(true);
  });

  test("is withdrawn by Ctrl-C, and the config stays", async () => {
    const { fake, lead, dm, start, flags, isSaved } = await telegramDesk();
    const run = start([...flags, "--approver", lead.id]);
    await openCard(fake, dm(lead));
    run.child.kill("SIGINT");
    expect(await run.ended).toMatchObject({ code: 130, stdout: expect.stringContaining("The config is saved") });
    expect(fake.messages(dm(lead))).toMatchObject([{ text: expect.stringContaining("Withdrawn"), offers: [] }]);
    expect(isSaved()).toBe(true);
  });
});

describe("secrets", () => {
  test("a literal goes to a private file in the state folder, wherever the config is", async () => {
    const { bot, init, quick, stateDir, read } = await telegramDesk();
    const path = join(scratchFolder(), "countersign.json5");
    expect((await init([...quick, "--config", path])).stdout).toContain(`countersign serve --config ${path}`);

    const file = join(stateDir, "secrets/telegram.botToken");
    expect(parseConfigFile(path).content.channels.telegram.botToken).toBe(`file:${file}`);
    expect(read("secrets/telegram.botToken").trim()).toBe(bot.config.botToken);
    expect([file, join(stateDir, "secrets")].map((each) => statSync(each).mode & 0o077)).toEqual([0, 0]);
  });

  test("a reference stays a reference, and a relative file is found from where init ran", async () => {
    const { bot, init, quick, config, stateDir } = await telegramDesk();
    await init([...quick, "--set", "botToken=env:TG"], { env: { TG: bot.config.botToken } });
    expect(config().channels.telegram.botToken).toBe("env:TG");

    const elsewhere = desk();
    const file = elsewhere.write("token.txt", `${bot.config.botToken}\r\n`);
    await init([...quick, "--force", "--set", "botToken=file:token.txt"], { cwd: elsewhere.stateDir });
    expect(config().channels.telegram.botToken).toBe(`file:${file}`);
    expect(readdirSync(stateDir)).not.toContain("secrets");
  });
});

describe("a config that exists", () => {
  test("is left alone unless a flag says otherwise", async () => {
    const { init, quick, write, read } = await telegramDesk();
    write("config.json5", "// mine\n{}");
    expect(await init(quick)).toMatchObject({ code: 2, stderr: expect.stringMatching(/exists.*--add.*--force/) });
    expect(read("config.json5")).toBe("// mine\n{}");
  });

  test("is kept as a copy by --force, and the copy still has its own secret", async () => {
    const { fake, bot, lead, init, quick, read, path } = await telegramDesk();
    await init(quick);
    const before = read("config.json5");
    const second = fake.addBot();
    await init([...flagsFor(fake, second), "--approver", lead.id, "--no-test-card", "--force"]);

    expect(read("config.json5.bak")).toBe(before);
    const tokenIn = async (file) => (await configure(parseConfigFile(file))).accounts[0].settings.botToken;
    expect(await tokenIn(`${path}.bak`)).toBe(bot.config.botToken);
    expect(await tokenIn(path)).toBe(second.config.botToken);
  });

  test("keeps its comments, keys and owners under --add", async () => {
    const { init, quick, write, read, config, lead, oncall } = await telegramDesk();
    const owners = `commands: { ownerAllowFrom: ["telegram:${oncall.id}"] }`;
    write(
      "config.json5",
      `\uFEFF{\r\n  // Ask first.\r\n  tools: { exec: { ask: "always" } },\r\n  ${owners},\r\n}\r\n`,
    );
    expect((await init([...quick, "--add"])).code).toBe(0);

    expect(read("config.json5")).toContain('// Ask first.\r\n  tools: { exec: { ask: "always" } },');
    expect(config().channels.telegram.execApprovals.approvers).toEqual([oncall.id, lead.id]);
  });

  test("loses no byte if it is not UTF-8", async () => {
    const { init, quick, path } = await telegramDesk();
    const latin1 = Buffer.from("// café\n{}", "latin1");
    writeFileSync(path, latin1);
    expect(await init([...quick, "--add"])).toMatchObject({ code: 2, stderr: expect.stringContaining("UTF-8") });
    expect(readFileSync(path)).toEqual(latin1);
    expect((await init([...quick, "--force"])).code).toBe(0);
    expect(readFileSync(`${path}.bak`)).toEqual(latin1);
  });

  test("has its people known under --add, so an answer given while no server ran counts", async () => {
    const { fake, start, write, stateDir, channels, lead, dm, card, closed } = await telegramDesk();
    const config = {
      channels: channels(),
      people: { lead: { ids: [`telegram:${lead.id}`] } },
      rules: [{ name: "all", approvers: ["lead"] }],
    };
    const rig = await startRig(config, { stateDir });
    const posted = await card(dm(lead), await rig.delivered(await rig.raise()));
    await rig.stop();
    await fake.press(lead, posted, "deny");
    write("config.json5", config);
    start(["--add", "--channel", "telegram", "--approver", lead.id]);
    expect(await closed(dm(lead), posted)).toContain("Denied");
  });

  test("gains an approver under --add beside a running server, with no credential given again", async () => {
    const { fake, bot, init, quick, config, lead, oncall, channels, stateDir } = await telegramDesk();
    await init(quick);
    const rig = await startRig({ channels: channels() }, { stateDir });
    const more = ["--add", "--channel", "Telegram", "--approver", `telegram:${oncall.id}`];

    expect(await init(more)).toMatchObject({ code: 2, stderr: expect.stringContaining("A server is running here") });
    expect((await init([...more, "--no-test-card"])).code).toBe(0);
    expect(config().channels.telegram.execApprovals.approvers).toEqual([lead.id, oncall.id]);
    expect(fake.polling(bot)).toBe(true);
    expect(rig.logged.join()).not.toContain("another program");
  });

  test("is untouched by Ctrl-C while the code is awaited", async () => {
    const { start, flags, write, read, stateDir } = await telegramDesk();
    write("config.json5", "{ /* mine */ }");
    const run = start([...flags, "--force"]);
    await run.printed(CODE);
    run.child.kill("SIGINT");
    expect((await run.ended).code).toBe(130);
    expect(read("config.json5")).toBe("{ /* mine */ }");
    expect(readdirSync(stateDir).filter((name) => !name.startsWith("store."))).toEqual(["config.json5"]);
  });

  test("is not overwritten if it appears while init waits", async () => {
    const { fake, bot, lead, dm, start, flags, write, read } = await telegramDesk();
    const run = start(flags);
    const command = await run.printed(CODE);
    write("config.json5", "{ /* mine */ }");
    await fake.type(lead, bot, dm(lead), command);
    expect(await run.ended).toMatchObject({ code: 2, stderr: expect.stringContaining("changed while init ran") });
    expect(read("config.json5")).toBe("{ /* mine */ }");
  });
});

test.for([
  [
    "a refused token",
    ["--set", "botToken=123456:not-the-token"],
    /does not accept the bot token.*To fix: .*BotFather/s,
  ],
  ["an unset variable", ["--set", "botToken=env:TG"], /botToken: the environment variable TG is not set/],
  ["a misspelt key", ["--set", "bottoken=123456:not-the-token"], /bottoken: unknown key; did you mean "botToken"/],
  ["a token with no key", ["--set", "123456:not-the-token"], /--set takes KEY=VALUE/],
  ["a name for an id", ["--approver", "@lead"], /--approver takes a numeric user id/],
  ["a misspelt platform", ["--channel", "telgram"], /did you mean "telegram"/],
])("%s is named, quotes no secret, and writes no config", async ([, flags, message]) => {
  const { init, quick, isSaved } = await telegramDesk();
  const { code, stdout, stderr } = await init([...quick, ...flags]);
  expect({ code, stderr }).toEqual({ code: 2, stderr: expect.stringMatching(message) });
  expect(stdout + stderr).not.toContain("not-the-token");
  expect(isSaved()).toBe(false);
});

test("with no terminal, it names the flag that would answer each question", async () => {
  const { stateDir } = desk();
  expect((await runCli(["init"], { stateDir })).stderr).toMatch(/Give --channel, with one of: telegram, matrix/);
  const { stderr } = await runCli(["init", "--channel", "matrix"], { stateDir });
  expect(stderr).toMatch(/Give --set homeserver=.*\nGive --set accessToken=/);
});

test("with no terminal, it names the agents that it finds, and neither starts nor changes one", async () => {
  const { init, quick, stateDir } = await telegramDesk();
  mkdirSync(join(stateDir, "bin"));
  writeFileSync(join(stateDir, "bin/codex"), `#!/bin/sh\necho > ${stateDir}/started`, { mode: 0o755 });
  const { code, stdout } = await init(quick);
  expect([code, stdout.match(/hook install \S+/g)]).toEqual([0, ["hook install codex"]]);
  expect(["started", ".codex"].filter((name) => existsSync(join(stateDir, name)))).toEqual([]);
});
