import { once } from "node:events";
import { createServer } from "node:http";
import { afterEach, beforeEach, expect, onTestFinished, test, vi } from "vitest";
import { msteams } from "../../adapters/msteams/index.ts";
import { listening, recordingHost } from "../adapters/host.ts";
import { startFakeTeams } from "../fakes/msteams.ts";
import { startTinyproxy } from "./tinyproxy.ts";

const message = (text) => ({ blocks: [{ type: "code", text }], actions: [] });
const tunnelTo = (url) => `CONNECT ${new URL(url).host}`;

let fake: Awaited<ReturnType<typeof startFakeTeams>>;

beforeEach(async () => {
  for (const name of ["https_proxy", "HTTPS_PROXY", "no_proxy", "NO_PROXY"]) vi.stubEnv(name, "");
  fake = await startFakeTeams();
});

afterEach(async () => {
  vi.unstubAllEnvs();
  await fake.close();
  expect(fake.violations()).toEqual([]);
});

/** An account whose login, metadata, keys and messages each have a host of their own, as they do at Microsoft. */
async function openAccount(keys = {}) {
  const relay = async (change = (body) => body) => {
    const server = createServer(async (request, response) => {
      const body = request.method === "POST" ? Buffer.concat(await request.toArray()) : undefined;
      const answer = await fetch(fake.origin + request.url, { method: request.method, body });
      response.writeHead(answer.status).end(change(await answer.text()));
    });
    await once(server.listen(0, "127.0.0.1"), "listening");
    onTestFinished(() => void server.close().closeAllConnections());
    return `http://127.0.0.1:${server.address().port}`;
  };
  const [login, signingKeys] = [await relay(), await relay()];
  const metadata = await relay((body) => body.replace(fake.origin, signingKeys));

  const [bot, person] = [fake.addBot(), fake.addPerson()];
  const cloud = { ...bot.config.cloud, loginUrl: `${login}/login`, metadataUrl: `${metadata}/openid` };
  const connection = await msteams.open(msteams.config.parse({ ...bot.config, cloud, ...keys }), recordingHost());
  const chat = fake.directChat(bot, person);

  const post = async () =>
    connection.post(await connection.resolve({ type: "user", id: person.id }), message("open"), { key: "k" });
  const receive = () =>
    connection.webhook({
      headers: { authorization: `Bearer ${fake.token(bot)}` },
      body: Buffer.from(JSON.stringify(fake.typed(person, bot, chat, "/pending"))),
    });
  async function useEveryHost() {
    await connection.update(await post(), message("closed"));
    expect(fake.messages(chat)).toMatchObject([{ text: "closed" }]);
    expect(await receive()).toEqual({ status: 200 });
  }
  const tunnels = new Set([login, metadata, signingKeys, fake.origin].map(tunnelTo));
  return { connection, post, receive, useEveryHost, tunnels };
}

test.each(["HTTPS_PROXY", "https_proxy"])("%s carries the token, metadata, keys and messages", async (name) => {
  const proxy = await startTinyproxy({ login: "ann:open-sesame" });
  vi.stubEnv(name, proxy.url);
  const account = await openAccount();
  await account.useEveryHost();
  expect(new Set(proxy.requests())).toEqual(account.tunnels);
});

test("each account's own proxy carries all of its calls, in place of the variable's", async () => {
  const [general, ...own] = [await startTinyproxy(), await startTinyproxy(), await startTinyproxy()];
  vi.stubEnv("HTTPS_PROXY", general.url);
  const accounts = [await openAccount({ proxy: own[0].url }), await openAccount({ proxy: own[1].url })];
  for (const account of accounts) await account.useEveryHost();
  expect(own.map((proxy) => new Set(proxy.requests()))).toEqual(accounts.map((account) => account.tunnels));
  expect(general.requests()).toEqual([]);
});

test("NO_PROXY exempts every call", async () => {
  const proxy = await startTinyproxy();
  vi.stubEnv("HTTPS_PROXY", proxy.url);
  vi.stubEnv("NO_PROXY", "127.0.0.1");
  await (await openAccount()).useEveryHost();
  expect(proxy.requests()).toEqual([]);
});

test("a wrong proxy password is named at start and by doctor, and is not quoted", async () => {
  const proxy = await startTinyproxy({ login: "ann:open-sesame" });
  const { connection } = await openAccount({ proxy: `http://ann:not-sesame@${proxy.host}` });
  for (const attempt of [() => listening(connection), () => connection.identify()]) {
    const error = await attempt().catch((thrown) => thrown);
    expect(error).toMatchObject({ code: "proxy-login" });
    expect(error.message + error.fault.mend).not.toContain("sesame");
  }
});

test("when the proxy goes away, the error names it and no call goes around it", async () => {
  const proxy = await startTinyproxy();
  const { connection, post, receive } = await openAccount({ proxy: proxy.url });
  await listening(connection);
  await proxy.stop();
  const calls = fake.recordCalls();
  await expect(post()).rejects.toMatchObject({
    message: expect.stringContaining(`the proxy at ${proxy.host}`),
    fault: { kind: "transient" },
  });
  expect(await receive()).toEqual({ status: 503 });
  expect(calls).toEqual([]);
});
