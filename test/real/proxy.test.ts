import { afterEach, describe, expect, test, vi } from "vitest";
import { listening, recordingHost } from "../adapters/host.ts";
import { connected as discordConnected, scene as discordScene } from "../fakes/discord/scene.ts";
import { connected as slackConnected, words } from "../fakes/slack/connection-rig.ts";
import { linked } from "../openclaw/linked.ts";
import { configOf, takeSeat } from "../platforms/seats.ts";
import { runCli, startServe } from "../process.ts";
import { desk, flagsFor } from "../setup/desk.ts";
import { startTinyproxy } from "./tinyproxy.ts";

const LOGIN = "ann:open-sesame";

afterEach(() => void vi.unstubAllEnvs());

function useProxy(url) {
  for (const name of ["no_proxy", "NO_PROXY"]) vi.stubEnv(name, "");
  vi.stubEnv("https_proxy", url);
}

const withProxyKey = (seat, proxy) => ({ ...seat, bot: { ...seat.bot, config: { ...seat.bot.config, proxy } } });

async function answerOne(server, seat) {
  const approval = await server.delivered(await server.raise());
  await seat.press(await seat.openCard(approval), "allow-once");
  await seat.closedCard(approval);
}

describe.each(["telegram", "slack", "discord", "qqbot"])("%s", (name) => {
  test.each(["HTTPS_PROXY", "https_proxy", "its proxy key"])("posts and listens through %s", async (setting) => {
    const [seat, proxy] = [await takeSeat(name), await startTinyproxy({ login: LOGIN })];
    const server = setting.startsWith("its")
      ? await startServe(configOf([withProxyKey(seat, proxy.url)]))
      : await startServe(configOf([seat]), { env: { [setting]: proxy.url } });
    await answerOne(server, seat);

    // Only a socket or a poll that runs through the proxy ends with it.
    await proxy.stop();
    await expect.poll(() => server.run.stderr).toContain(`the proxy at ${proxy.host}`);
    expect(await server.kill("SIGTERM")).toMatchObject({ code: 0, stderr: expect.not.stringContaining("sesame") });
  });

  test("goes directly to a host in NO_PROXY", async () => {
    const [seat, proxy] = [await takeSeat(name), await startTinyproxy()];
    const env = { HTTPS_PROXY: proxy.url, NO_PROXY: "127.0.0.1" };
    await answerOne(await startServe(configOf([seat]), { env }), seat);
    expect(proxy.requests()).toEqual([]);
  });

  test("init signs in through the proxy, and doctor names each fault of the proxy", async () => {
    const [{ fake, bot, approver }, proxy, home] = [
      await takeSeat(name),
      await startTinyproxy({ login: LOGIN }),
      desk(),
    ];
    const flags = [...flagsFor(fake, bot), "--approver", approver.id, "--no-test-card"];
    expect(await home.init(flags, { env: { HTTPS_PROXY: proxy.url } })).toMatchObject({ code: 0 });
    expect(proxy.requests()).not.toEqual([]);

    async function doctor(url) {
      const { stdout, stderr } = await runCli(["doctor"], { stateDir: home.stateDir, env: { HTTPS_PROXY: url } });
      expect(stdout + stderr).not.toContain("sesame");
      return stdout.replace(/\s+/g, " ");
    }
    expect(await doctor(proxy.url)).toContain("signed in as");
    expect(await doctor(proxy.host)).toContain(`the proxy at ${proxy.host} needs a user name and password (407)`);
    expect(await doctor(`ftp://${LOGIN}@${proxy.host}`)).toContain("HTTPS_PROXY is not usable");
    await proxy.stop();
    expect(await doctor(proxy.url)).toContain(`the proxy at ${proxy.host}, from HTTPS_PROXY, did not answer`);
  });
});

test.each(["telegram", "discord"])("%s uploads a file through the proxy", async (name) => {
  const [{ fake, bot }, proxy] = [await takeSeat(name), await startTinyproxy()];
  useProxy(proxy.url);
  const group = fake.addGroup();
  const connection = await fake.adapter.open(bot.config, recordingHost());
  const conversation = await connection.resolve(fake.adapter.parseAddress(group.to));
  const file = { name: "change.diff", text: "+\tnaïve\n" };
  await connection.upload(conversation, file, { key: "first" });
  expect(fake.messages(group)).toMatchObject([{ file }]);

  await proxy.stop();
  await expect(connection.upload(conversation, file, { key: "second" })).rejects.toMatchObject({
    fault: { kind: "transient" },
  });
});

test("an account's proxy carries nothing else of the process", async () => {
  const [{ fake, bot }, proxy] = [await takeSeat("telegram"), await startTinyproxy()];
  useProxy("");
  const connection = await fake.adapter.open({ ...bot.config, proxy: proxy.url }, recordingHost());
  await connection.identify();
  await proxy.stop();
  await expect(connection.identify()).rejects.toThrow();
  expect(await (await fake.adapter.open(bot.config, recordingHost())).identify()).toBe(`@${bot.username}`);
  expect((await fetch(`${fake.url}/bot${bot.config.botToken}/getMe`)).status).toBe(200);
});

test("Slack's reply to a slash command goes through the proxy", async () => {
  const proxy = await startTinyproxy();
  useProxy(proxy.url);
  const { fake, bot, person, group, userEvents } = await slackConnected({ mode: "http" });
  await fake.type(person, bot, group, "/pending");
  await userEvents[0].reply(words("Nothing is waiting."));
  await proxy.stop();
  await userEvents[0].reply(words("This one cannot arrive.")).catch(() => {});
  expect(fake.privateReplies(person)).toEqual(["Nothing is waiting."]);
});

test("a file for Slack goes through the proxy, to the address that Slack names", async () => {
  const proxy = await startTinyproxy();
  useProxy(proxy.url);
  // The fake's upload address is at 127.0.0.1, so only the Web API is exempt.
  vi.stubEnv("no_proxy", "localhost");
  const { fake, bot, group } = await slackConnected({ mode: "http" });
  const config = fake.adapter.config.parse({
    ...bot.config,
    apiRoot: bot.config.apiRoot.replace("127.0.0.1", "localhost"),
  });
  const connection = await fake.adapter.open(config, recordingHost());
  const file = { name: "change.diff", text: "+\tcafé\n" };
  const upload = async () =>
    connection.upload(await connection.resolve(fake.adapter.parseAddress(group.to)), file, { key: "k" });
  await upload();
  await proxy.stop();
  await expect(upload()).rejects.toThrow(`the proxy at ${proxy.host}`);
  expect(fake.messages(group)).toMatchObject([{ file }]);
});

test("Slack's socket is replaced through the proxy, and none stays open after a stop", async () => {
  useProxy((await startTinyproxy()).url);
  const { fake, bot, userEvents, post, person, group, session } = await slackConnected();
  fake.warnSockets(bot, "warning");
  await expect.poll(() => fake.openSockets(bot)).toBe(2);
  await fake.press(person, (await post(group)).seen, "deny");
  expect(userEvents).toHaveLength(1);
  await session.stop();
  await expect.poll(() => fake.openSockets(bot)).toBe(0);
});

test("Slack names a proxy that allows the Web API and refuses the socket", async () => {
  const { fake, bot } = await takeSeat("slack");
  const proxy = await startTinyproxy({ ports: [443] });
  useProxy(proxy.url);
  // The fake's socket is at 127.0.0.1, so only the Web API is exempt.
  vi.stubEnv("no_proxy", "localhost");
  const config = fake.adapter.config.parse({
    ...bot.config,
    apiRoot: bot.config.apiRoot.replace("127.0.0.1", "localhost"),
  });
  await expect(listening(await fake.adapter.open(config, recordingHost()))).rejects.toMatchObject({
    code: "proxy-refused",
  });
});

test("Discord names a proxy that allows the API and refuses the gateway", async () => {
  useProxy((await startTinyproxy({ ports: [443] })).url);
  vi.stubEnv("no_proxy", "localhost");
  const { bot, open } = await discordScene();
  const connection = await open({ apiRoot: bot.config.apiRoot.replace("127.0.0.1", "localhost") });
  await expect(listening(connection)).rejects.toMatchObject({ code: "proxy-refused" });
});

test("Discord resumes through the proxy, and stores the address that Discord named", async () => {
  useProxy((await startTinyproxy()).url);
  const { fake, account, host, link, person, seen } = await discordConnected();
  fake.gateway.drop();
  await expect.poll(() => link.interruptions).toHaveLength(1);
  await fake.press(person, seen, "deny");
  await expect.poll(() => host.events).toMatchObject([{ token: "deny-token" }]);
  expect(account.logins).toHaveLength(1);
  await fake.press(person, seen, "allow-once");
  const stored = () => JSON.parse([...host.stored.values()][0]);
  await expect.poll(stored).toMatchObject({ sequence: 4, resumeURL: fake.gateway.settings.resumeUrl });
});

test("an OpenClaw gateway is reached directly", async () => {
  const proxy = await startTinyproxy();
  useProxy(proxy.url);
  await (await linked()).pending();
  expect(proxy.requests()).toEqual([]);
});
