import { expect, test } from "vitest";
import { startRig } from "../rig.ts";
import { telegramScene } from "../scene.ts";

async function start(ruleFor) {
  const scene = await telegramScene();
  const topic = scene.fake.addThread(scene.group);
  const rules = [{ name: "urgent", ...ruleFor([{ channel: "telegram", ...topic }]) }];
  return { ...scene, topic, rig: await startRig({ channels: scene.channels(), rules }) };
}

const remindAndEscalate = (targets) => ({ remindAfter: "3m", escalate: [{ after: "3m", targets }] });

test("a share of the deadline escalates at that point of the request's own life, and the new card works", async () => {
  const { rig, lead, topic, card, press } = await start((targets) => ({ escalate: [{ after: "1%", targets }] }));
  const [slow, record] = [await rig.raise({ timeoutMs: 86_400_000 }), await rig.raise({ timeoutMs: 6_000_000 })];
  await rig.skip(59_900);
  await press(lead, await card(topic, record), "allow-once");

  const { at } = (await rig.timeline(record)).find(({ type }) => type === "escalated");
  expect(Date.parse(at) - Date.parse(record.createdAt)).toBeGreaterThanOrEqual(60_000);
  expect(await rig.status(record)).toBe("allowed");
  expect((await rig.ops.get(slow.id)).deliveries).toHaveLength(1);
});

test("escalation fires at once when the first destinations have all failed", async () => {
  const { rig, fake, bot, lead, dm, topic, card } = await start((targets) => ({
    escalate: [{ after: "20m", targets }],
  }));
  fake.refuse(bot, dm(lead), "Forbidden: bot was blocked by the user");
  const record = await rig.raise();
  expect((await card(topic, record)).text).toContain("make deploy");
  expect(await rig.status(record)).toBe("pending");
});

test("a reminder and an escalation that fell due while the server was down each happen once", async () => {
  const { rig, lead, dm, topic, seen, card } = await start(remindAndEscalate);
  const record = await rig.delivered(await rig.raise());
  await rig.stop();
  await rig.skip(180_000);
  await rig.start();
  await card(topic, record);
  await rig.delivered(record);
  await rig.restart();
  await rig.delivered(await rig.raise());

  expect(seen(topic, record)).toHaveLength(1);
  expect(seen(dm(lead), record).map(({ text }) => text)).toEqual([
    expect.stringContaining("make deploy"),
    expect.stringContaining("still needs an answer"),
  ]);
});

test("neither happens once the request has ended", async () => {
  const { rig, lead, dm, topic, seen, card } = await start(remindAndEscalate);
  const [ended, open] = [await rig.delivered(await rig.raise()), await rig.raise()];
  await rig.ops.decide(ended.id, "deny");
  await rig.skip(180_000);
  await card(topic, open);
  await rig.delivered(open);
  expect([dm(lead), topic].map((chat) => seen(chat, ended).length)).toEqual([1, 0]);
});
