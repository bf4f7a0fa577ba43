import { encodeRecoveryKey, OnlySignedDevicesIsolationMode } from "matrix-js-sdk/lib/crypto-api/index.js";
import { afterAll, beforeAll, expect, test } from "vitest";
import { matrix } from "../../adapters/matrix/index.ts";
import { recordingHost } from "../adapters/host.ts";
import { connect } from "../fakes/matrix/connected.ts";
import { closedCard } from "../fakes/matrix/samples.ts";
import { runCli, startServe } from "../process.ts";
import { startSynapse } from "./synapse.ts";

let synapse = null;
beforeAll(async () => {
  synapse = await startSynapse();
});
afterAll(() => synapse?.stop());

const configOf = (login, keys = {}) => ({ ...login.config, encryption: true, ...keys });
const warnings = async (config, host) => (await matrix.open(config, host)).warnings();
const identityOf = async (bot) =>
  (await bot.call("POST", "/keys/query", { device_keys: { [bot.id]: [] } })).master_keys[bot.id].keys;

/** A bot that has started once, and so has made its account's identity. */
async function startedOnce() {
  const bot = await synapse.createUser("bot");
  const host = recordingHost();
  expect(await warnings(configOf(bot), host)).toEqual([]);
  await (await connect(configOf(bot), host)).stop();
  return { bot, host };
}

/** What a client that trusts only signed devices reads of a card. */
async function strictReading(login, { post }) {
  const approver = await (await synapse.createUser("approver")).enableEncryption();
  const crypto = approver.client.getCrypto();
  crypto.setDeviceIsolationMode(new OnlySignedDevicesIsolationMode());
  const to = await approver.createRoom({ members: [login], encrypted: true });
  // Sending makes the client fetch the bot's keys.
  await approver.sendText(to, "Hello");
  await post({ to }, closedCard("ls"));
  return async () => (await approver.messages(to, { from: login })).map(({ text }) => text);
}

test("each later login is signed with the identity in the store, even after the first has logged out", async () => {
  const { bot, host } = await startedOnce();
  const identity = await identityOf(bot);
  const second = await bot.logInAgain();
  await bot.call("POST", "/logout", {});
  expect(await warnings(configOf(second), host)).toEqual([]);
  await (await connect(configOf(second), host)).stop();

  const third = await second.logInAgain();
  const read = await strictReading(third, await connect(configOf(third), host));
  await expect.poll(read).toEqual(["Allowed once\nls"]);
  expect(await warnings(configOf(third), host)).toEqual([]);
  expect(await identityOf(third)).toEqual(identity);
  expect(host.logged.join()).not.toContain("cross-signed");
});

test("after the store is lost the identity is left alone, and the recovery key signs the device", async () => {
  const { bot } = await startedOnce();
  const identity = await identityOf(bot);
  const login = await bot.logInAgain();
  const host = recordingHost();
  const unsigned = (cause) => [{ code: "device-unsigned", message: expect.stringContaining(cause) }];

  expect(await warnings(configOf(login), host)).toMatchObject(unsigned("not in this store"));
  await (await connect(configOf(login), host)).stop();
  expect(host.logged.join()).toMatch(/not cross-signed.*recoveryKey/);
  expect(await warnings(configOf(login), host)).toMatchObject(unsigned("not in this store"));
  expect(await identityOf(bot)).toEqual(identity);

  const recoveryKey = await bot.resetIdentity();
  const reset = await identityOf(bot);
  for (const wrong of ["a passphrase", encodeRecoveryKey(new Uint8Array(32))]) {
    const config = configOf(login, { recoveryKey: wrong });
    await (await connect(config, host)).stop();
    expect(await warnings(config, host)).toMatchObject(unsigned("recoveryKey does not unlock"));
  }

  const config = configOf(login, { recoveryKey: recoveryKey.replace(" ", "\r\n") });
  expect(await warnings(config, host)).toMatchObject(unsigned("at the next start"));
  await expect.poll(await strictReading(login, await connect(config, host))).toEqual(["Allowed once\nls"]);
  expect(await warnings(config, host)).toEqual([]);
  expect(await identityOf(bot)).toEqual(reset);
});

test("a device whose identity another client has reset is reported, and signed again", async () => {
  const { bot, host } = await startedOnce();
  const config = configOf(bot, { recoveryKey: await bot.resetIdentity() });
  expect(await warnings(configOf(bot), host)).toMatchObject([{ code: "device-unsigned" }]);

  await expect.poll(await strictReading(bot, await connect(config, host))).toEqual(["Allowed once\nls"]);
  expect(await warnings(config, host)).toEqual([]);
});

test("doctor warns of an unsigned device with the fix, until the server has started with the recovery key", async () => {
  const [{ bot }, approver] = [await startedOnce(), await synapse.createUser("approver")];
  const account = { ...configOf(await bot.logInAgain()), dm: { allowFrom: [approver.id] } };
  const server = await startServe({ channels: { matrix: account } });
  async function doctor(env = {}) {
    const { stdout } = await runCli(["doctor", "--json"], { stateDir: server.stateDir, env });
    return JSON.parse(stdout).findings.filter(({ subject }) => subject.startsWith("matrix"));
  }
  const [signedIn, reached] = [{ message: `signed in as ${bot.id}` }, { message: "can be reached" }];
  expect(await doctor()).toMatchObject([
    signedIn,
    {
      status: "warning",
      message: expect.stringContaining("not cross-signed"),
      mend: expect.stringContaining("recoveryKey"),
    },
    reached,
  ]);

  const env = { MATRIX_RECOVERY_KEY: await bot.resetIdentity() };
  await server.kill("SIGTERM");
  const config = { channels: { matrix: { ...account, recoveryKey: "${MATRIX_RECOVERY_KEY}" } } };
  await startServe(config, { stateDir: server.stateDir, env });
  expect(await doctor(env)).toMatchObject([signedIn, reached]);
});
