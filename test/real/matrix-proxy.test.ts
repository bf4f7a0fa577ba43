import { afterAll, afterEach, beforeAll, expect, test, vi } from "vitest";
import { connect } from "../fakes/matrix/connected.ts";
import { closedCard } from "../fakes/matrix/samples.ts";
import { startSynapse } from "./synapse.ts";
import { startTinyproxy } from "./tinyproxy.ts";

let synapse = null;
beforeAll(async () => {
  synapse = await startSynapse();
});
afterAll(() => synapse?.stop());
afterEach(() => vi.unstubAllEnvs());

function setEnvironment(variables) {
  for (const name of ["HTTPS_PROXY", "https_proxy", "NO_PROXY", "no_proxy"]) vi.stubEnv(name, variables[name]);
}

/** Connects with encryption, posts a card and a file, and takes a command. */
async function exchange(keys = {}) {
  const [bot, approver] = await Promise.all([synapse.createUser("bot"), synapse.createUser("approver")]);
  const to = await approver.createRoom({ members: [bot] });
  const { connection, deeds, post, ended } = await connect({ ...bot.config, encryption: true, ...keys });
  const { conversation } = await post({ to }, closedCard());
  await connection.upload(conversation, { name: "a.txt", text: "café" }, { key: "file-1" });
  const [, { content }] = await approver.messages(to, { from: bot });
  expect(String(await approver.download(content.url))).toBe("café");
  await approver.sendText(to, "!pending");
  await expect.poll(deeds).toMatchObject([{ text: "!pending" }]);
  return { ended, post: () => post({ to }, closedCard()) };
}

test.each(["HTTPS_PROXY", "https_proxy"])("calls and syncs go through %s, and end with the proxy", async (name) => {
  const proxy = await startTinyproxy({ login: "bot:secret" });
  setEnvironment({ [name]: proxy.url });
  const { ended, post } = await exchange();
  expect(proxy.requests()).toContain(`CONNECT ${new URL(synapse.url).host}`);

  await proxy.stop();
  await expect(ended).rejects.toMatchObject({ fault: { kind: "transient" } });
  await expect(post()).rejects.toThrow(`the proxy at ${proxy.host}`);
});

test("an account's proxy key wins over the environment", async () => {
  const [own, general] = [await startTinyproxy(), await startTinyproxy()];
  setEnvironment({ HTTPS_PROXY: general.url });
  await exchange({ proxy: own.url });
  expect(own.requests()).not.toEqual([]);
  expect(general.requests()).toEqual([]);
});

test("NO_PROXY exempts the homeserver", async () => {
  const proxy = await startTinyproxy();
  setEnvironment({ HTTPS_PROXY: proxy.url, NO_PROXY: new URL(synapse.url).hostname });
  await exchange();
  expect(proxy.requests()).toEqual([]);
});

test("a proxy that refuses the login is named as the cause, without the password", async () => {
  const proxy = await startTinyproxy({ login: "bot:secret" });
  setEnvironment({});
  const error = await exchange({ proxy: `http://bot:mistyped@${proxy.host}` }).catch((thrown) => thrown);
  expect(error).toMatchObject({ code: "proxy-login" });
  expect(error.message + error.fault.mend).not.toContain("mistyped");
});
