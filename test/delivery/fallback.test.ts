import { expect, test } from "vitest";
import { startRig, UNPACED } from "../rig.ts";
import { telegramScene } from "../scene.ts";

const BLOCKED = "Forbidden: bot was blocked by the user";

test("an origin chat that is also the approver's DM gets one card", async () => {
  const { fake, lead, dm, channels } = await telegramScene();
  const rig = await startRig({ channels: channels(), approvals: { exec: { enabled: true } } });
  await rig.delivered(await rig.raise({ origin: { channel: "telegram", to: `telegram:${lead.id}` } }));
  expect(fake.messages(dm(lead))).toHaveLength(1);
});

test("two addresses of one chat get one card, and a second bot steps in if the first is refused", async () => {
  const { fake, bot, lead } = await telegramScene();
  const group = fake.addGroup({ username: "deploys" });
  const other = fake.addBot();
  const targets = [
    { channel: "telegram", to: group.to },
    { channel: "telegram", to: "@deploys", accountId: "other" },
  ];
  const rig = await startRig({
    channels: {
      telegram: {
        ...UNPACED,
        execApprovals: { approvers: [lead.id], enabled: false },
        accounts: { default: bot.config, other: other.config },
      },
    },
    approvals: { exec: { enabled: true, mode: "targets", targets } },
  });
  const states = async () => (await rig.delivered(await rig.raise())).deliveries.map(({ state }) => state).sort();

  expect(await states()).toEqual(["duplicate", "posted"]);
  fake.fail("refusal", 1);
  expect(await states()).toEqual(["failed", "posted"]);
  expect(fake.messages(group)).toHaveLength(2);
});

test("when no card arrives, the origin chat gets a notice whose command works", async () => {
  const { fake, bot, lead, group, dm, channels, say } = await telegramScene();
  const topic = fake.addThread(group);
  fake.refuse(bot, dm(lead), BLOCKED);
  const rig = await startRig({ channels: channels() });
  const record = await rig.delivered(await rig.raise({ origin: { channel: "telegram", ...topic } }));

  expect(record.deliveries).toMatchObject([
    { role: "card", state: "failed", error: { mend: expect.any(String) } },
    { role: "notice", state: "posted" },
  ]);
  const [notice] = fake.messages(topic);
  expect(notice).toMatchObject({ offers: [], text: expect.stringContaining("make deploy") });
  await say(lead, topic, /^\/approve .*$/m.exec(notice.text)[0]);
  await expect.poll(() => fake.messages(topic)[0].text).toContain("Allowed once");
});

test("a card that the platform rejects ends as undeliverable with the cause, not as a denial", async () => {
  const { fake, bot, lead, dm, channels } = await telegramScene();
  fake.refuse(bot, dm(lead), BLOCKED);
  const rig = await startRig({ channels: channels() });
  expect(await rig.agent.outcome(await rig.raise())).toMatchObject({
    status: "undeliverable",
    decision: null,
    reason: expect.stringContaining("blocked"),
  });
});

test("a request with no destination is undeliverable at once, unless an operator is connected", async () => {
  const { channels } = await telegramScene();
  const rig = await startRig({ channels: channels([]) });
  const watching = new AbortController();
  await rig.agent.events({ signal: watching.signal });
  expect((await rig.raise()).status).toBe("undeliverable");

  await rig.ops.events({ signal: watching.signal });
  expect((await rig.raise()).status).toBe("pending");
  watching.abort();
  await expect.poll(async () => (await rig.raise()).status).toBe("undeliverable");
});

test("a request that nobody answers ends as expired, and its card says so", async () => {
  const { lead, dm, channels, card, closed } = await telegramScene();
  const rig = await startRig({ channels: channels() });
  const record = await rig.raise({ timeoutMs: 60_000 });
  const posted = await card(dm(lead), record);
  await rig.skip(60_000);
  expect(await rig.agent.outcome(record)).toMatchObject({ status: "expired", decision: null, decidedBy: null });
  expect(await closed(dm(lead), posted)).toContain("Expired");
});

test("in a backlog the nearest deadline goes first, and a request that has ended is never posted", async () => {
  const { fake, lead, dm, channels, card } = await telegramScene();
  const rig = await startRig({ channels: channels() });
  fake.fail("server-error", Number.POSITIVE_INFINITY);
  const [last, withdrawn, first, second] = await Promise.all(
    [9, 1, 2, 5].map((minutes) => rig.raise({ timeoutMs: minutes * 60_000 })),
  );
  await rig.agent.withdraw(withdrawn.id);
  await rig.stop();
  fake.fail("server-error", 0);

  await rig.start();
  await card(dm(lead), last);
  expect(fake.messages(dm(lead)).map(({ text }) => /\/approve (\w+)/.exec(text)[1])).toEqual(
    [first, second, last].map(({ shortId }) => shortId),
  );
});

test("cleanupAfterResolve deletes the card and its parts", async () => {
  const { fake, lead, dm, channels, card } = await telegramScene();
  const rig = await startRig({ channels: channels([lead], { cleanupAfterResolve: true }) });
  const record = await rig.raise({ command: "a".repeat(5000) });
  await fake.press(lead, await card(dm(lead), record), "deny");
  await expect.poll(() => fake.messages(dm(lead))).toEqual([]);
});

test("an extra card left by a lost reply works, and both are closed", async () => {
  const { fake, lead, dm, channels, closed } = await telegramScene();
  const rig = await startRig({ channels: channels() });
  fake.fail("lost-reply", 1);
  const record = await rig.delivered(await rig.raise());
  const [extra, known] = fake.messages(dm(lead));
  await fake.press(lead, extra, "allow-once");
  expect(await closed(dm(lead), extra)).toContain("Allowed once");
  expect(await closed(dm(lead), known)).toContain("Allowed once");
  expect(await rig.status(record)).toBe("allowed");
});

test("a burst keeps within the platform's own rate limits", async () => {
  const { fake, bot, dm } = await telegramScene({ rateLimits: true });
  const people = Array.from({ length: 40 }, () => fake.addPerson());
  const rig = await startRig({
    channels: { telegram: { ...bot.config, execApprovals: { approvers: people.map(({ id }) => id) } } },
  });
  await Promise.all([await rig.raise(), await rig.raise()].map(rig.delivered));
  expect(people.map((person) => fake.messages(dm(person)).length)).toEqual(people.map(() => 2));
  expect(fake.violations()).toEqual([]);
});
