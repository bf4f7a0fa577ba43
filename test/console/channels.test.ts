import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { telegram } from "../../adapters/telegram/index.ts";
import { ChannelError } from "../../src/channel/index.ts";
import { createForwarder } from "../../src/index.ts";
import { fakeGateway } from "../openclaw/linked.ts";
import { handles, scratchFolder, startRig, TOKENS, withServer } from "../rig.ts";
import { telegramScene } from "../scene.ts";
import { retriesOf, startSecondPoller } from "./second-poller.ts";
import { signIn } from "./visitor.ts";

async function start(config = {}) {
  const scene = await telegramScene();
  const rig = await startRig({ channels: scene.channels(), ...config });
  const visitor = await signIn(rig);
  const sendTest = (body) => visitor.call("POST", "/console/test-card", { account: "telegram/default", ...body });
  return { ...scene, rig, visitor, sendTest };
}

test("each account and source is listed with its state, and a failing one with its fix but not its token", async () => {
  const { fake, bot, lead, visitor } = await start({ sources: { openclaw: { main: (await fakeGateway()).config } } });
  fake.revoke(bot);
  const connections = async () => (await visitor.get("/console/channels")).connections;
  await expect.poll(connections).toMatchObject([
    {
      name: "telegram/default",
      state: "failing",
      lastError: { mend: expect.stringContaining("botToken") },
      account: { approvers: { exec: { ids: [lead.id] } } },
    },
    { name: "openclaw/main", state: "connected", lastError: null },
  ]);
  expect(JSON.stringify(await connections())).not.toContain(bot.config.botToken);
});

test("a test card reaches the account's approvers, and can be answered there", async () => {
  const { rig, lead, dm, card, press, sendTest } = await start();
  const { json: record } = await sendTest();
  await press(lead, await card(dm(lead), record), "allow-once");
  expect(await rig.status(record)).toBe("allowed");
});

test("a test card to a chat that refuses it says why", async () => {
  const { rig, fake, bot, group, sendTest } = await start();
  fake.refuse(bot, group, "Forbidden: bot was kicked from the supergroup chat");
  const { deliveries } = await rig.delivered((await sendTest({ to: ` ${group.to} ` })).json);
  expect(deliveries).toMatchObject([
    { to: group.to, state: "failed", error: { mend: expect.stringContaining("add") } },
  ]);
});

test("a test card to what is no address, or from no account, is refused and raises nothing", async () => {
  const { rig, sendTest } = await start();
  expect((await sendTest({ to: "the ops room" })).json.detail).toMatch(/not a Telegram address\. Give <chat id>/);
  expect((await sendTest({ account: "slack/default" })).status).toBe(404);
  expect((await rig.ops.list()).items).toEqual([]);
});

test("Try now needs an admin, ends only the wait that it names, and is refused after five uses", async () => {
  const { rig, bot } = await start();
  const { connection, tryNow, failEarly } = retriesOf(rig);
  const stopPoller = startSecondPoller(bot);
  const earlier = await failEarly(4);
  expect((await tryNow(earlier, TOKENS.ops)).status).toBe(403);
  expect((await tryNow({ at: new Date().toISOString() })).status).toBe(204);
  expect((await connection()).nextTry).toEqual({ at: earlier.at, mustWait: null });

  const last = await failEarly(1);
  await stopPoller();
  expect(last.mustWait).toBe("tried-too-often");
  expect((await tryNow(last)).status).toBe(429);
  expect(await connection()).toMatchObject({ state: "failing", nextTry: last });
});

test("Try now does not end a wait that the platform asked for", async () => {
  const listen = () => Promise.reject(ChannelError.rateLimited(600_000, "account"));
  const limited = { ...telegram, open: async (...args) => ({ ...(await telegram.open(...args)), listen }) };
  const rig = await startRig({ channels: (await telegramScene()).channels() }, { adapters: [limited], ready: false });
  const { tryNow, failEarly } = retriesOf(rig);
  const next = await failEarly(0);
  expect(next.mustWait).toBe("rate-limited");
  expect(Date.parse(next.at) - Date.now()).toBeGreaterThan(500_000);
  expect((await tryNow(next)).status).toBe(429);
});

test("a refused reload is explained without the old or the new config's secrets", async () => {
  const { rig, bot, channels, visitor } = await start();
  const newToken = "987654321:AAHdqTcvCH1vGWJxfSeofSAs0K5PALDsaw9";
  const broken = { ...channels().telegram, botToken: [newToken], [bot.config.botToken]: 1, [newToken]: 1 };
  await expect(rig.reload({ channels: { telegram: broken } })).rejects.toThrow("not a usable config");
  const { failedReloads } = await visitor.get("/console/channels");
  expect(failedReloads[0].reasons).toContainEqual(expect.stringContaining("channels.telegram.botToken: "));
  for (const secret of [bot.config.botToken, newToken]) expect(JSON.stringify(failedReloads)).not.toContain(secret);
});

test("createForwarder's reload of a file that does not parse is reported too", async () => {
  const stateDir = scratchFolder();
  const path = join(stateDir, "config.json5");
  writeFileSync(path, JSON.stringify(withServer({ channels: (await telegramScene()).channels() })));
  const forwarder = await createForwarder({ stateDir });
  onTestFinished(forwarder.close);
  writeFileSync(path, "{ channels: ");
  await expect(forwarder.reload()).rejects.toThrow("a bracket is not closed");
  const view = await (await handles(() => forwarder.url).call("GET", "/console/channels")).json();
  expect(view.failedReloads).toMatchObject([{ isHere: true, reasons: [expect.stringContaining("line 1")] }]);
});

test("a reloaded key that takes effect only at the next start is listed as a warning", async () => {
  const { rig, channels, visitor } = await start();
  await rig.reload({ channels: channels(), server: { port: 1 } });
  expect((await visitor.get("/console/channels")).warnings).toContain(
    "server.port: the change takes effect at the next start",
  );
});
