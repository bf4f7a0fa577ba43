import { expect, test } from "vitest";
import { fakeGateway } from "../openclaw/linked.ts";
import { startRig } from "../rig.ts";
import { telegramScene } from "../scene.ts";
import { signIn } from "./visitor.ts";

async function start(config = {}) {
  const scene = await telegramScene();
  const rig = await startRig({ channels: scene.channels(), ...config });
  const visitor = await signIn(rig);
  const sendTest = (body) => visitor.call("POST", "/console/test-card", { account: "telegram/default", ...body });
  return { ...scene, rig, visitor, sendTest };
}

test("each account and source is listed with its state, and a failing one with its mend but not its token", async () => {
  const { fake, bot, lead, visitor } = await start({ sources: { openclaw: { main: (await fakeGateway()).config } } });
  fake.revoke(bot);
  const links = async () => (await visitor.get("/console/channels")).links;
  await expect.poll(links).toMatchObject([
    {
      name: "telegram/default",
      state: "failing",
      lastError: { mend: expect.stringContaining("botToken") },
      account: { approvers: { exec: { ids: [lead.id] } } },
    },
    { name: "openclaw/main", state: "connected", lastError: null },
  ]);
  expect(JSON.stringify(await links())).not.toContain(bot.config.botToken);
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
