import { expect, test } from "vitest";
import { startRig, UNPACED } from "../rig.ts";
import { telegramScene } from "../scene.ts";

async function start(channels = (scene) => scene.channels(), target = (scene) => scene.group) {
  const scene = await telegramScene();
  const forwarding = { enabled: true, mode: "targets", targets: [{ channel: "telegram", ...target(scene) }] };
  const config = { channels: channels(scene), approvals: { exec: forwarding } };
  return { ...scene, config, rig: await startRig(config) };
}

test("the command exactly as the card prints it resolves", async () => {
  const { rig, lead, group, card, say } = await start();
  const record = await rig.raise();
  const [line] = /\/approve .*$/m.exec((await card(group, record)).text);
  expect(await say(lead, group, line)).toBe(`Allowed once: ${record.shortId}.`);
  expect(await rig.ops.get(record.id)).toMatchObject({
    status: "allowed",
    decidedBy: { channel: "telegram", id: lead.id, via: "command" },
  });
});

test("late, second, withdrawn, mistyped and not on offer each get their own reply, and change nothing", async () => {
  const { rig, lead, oncall, group, say } = await start((scene) => scene.channels([scene.lead, scene.oncall]));
  const [late, second, withdrawn, limited] = await Promise.all(
    [{ timeoutMs: 1 }, {}, {}, { allowedDecisions: ["allow-once"] }].map(rig.raise),
  );
  await rig.agent.withdraw(withdrawn.id);
  await Promise.all([late, second, withdrawn, limited].map(rig.delivered));
  await say(oncall, group, `/approve ${second.shortId} deny`);

  const answer = (id) => say(lead, group, `/approve ${id} always`);
  expect(await answer(late.shortId)).toContain("has expired");
  expect(await answer(second.shortId)).toMatch(new RegExp(`already denied.*${oncall.id}`, "s"));
  expect(await answer(withdrawn.shortId)).toContain("withdrawn");
  expect(await answer("zzzzzzzz")).toContain("No request has that id");
  expect(await answer(limited.id.toUpperCase())).toContain("Choose allow-once or deny");
  expect(await Promise.all([late, second, withdrawn, limited].map(rig.status))).toEqual([
    "expired",
    "denied",
    "withdrawn",
    "pending",
  ]);
});

test("a button settles its own request and no other", async () => {
  const { rig, lead, group, card, press } = await start();
  const [a, b] = [await rig.raise(), await rig.raise()];
  await press(lead, await card(group, b), "allow-once");
  expect([await rig.status(a), await rig.status(b)]).toEqual(["pending", "allowed"]);
});

test("a stranger gets one refusal, pressing or typing, whether or not the id exists, and each is audited", async () => {
  const { rig, stranger, group, card, press, say } = await start();
  const record = await rig.raise();
  const refusals = [
    await press(stranger, await card(group, record), "allow-once"),
    await say(stranger, group, `/approve ${record.shortId} allow-once`),
    await say(stranger, group, "/approve zzzzzzzz allow-once"),
    await say(stranger, group, "/pending"),
  ];
  expect(new Set(refusals)).toEqual(new Set(["You are not an approver for that."]));
  expect(await rig.status(record)).toBe("pending");
  expect(
    (await rig.timeline(record)).filter(({ type }) => type === "refused").map(({ actor, place }) => [actor, place]),
  ).toEqual([
    [`telegram:${stranger.id}`, "telegram/default button"],
    [`telegram:${stranger.id}`, "telegram/default command"],
  ]);
});

test("a stranger who keeps on is no longer answered", async () => {
  const { rig, fake, bot, lead, stranger, group, dm, say } = await start();
  for (let count = 0; count < 20; count += 1) await fake.type(stranger, bot, dm(stranger), "/approve zzzzzzzz allow");
  await say(lead, group, "/whoami");
  await rig.stop();
  expect(fake.messages(dm(stranger))).toHaveLength(5);
});

test("with no approvers, a member's Allow is refused", async () => {
  const { rig, lead, group, card, press } = await start((scene) => scene.channels([]));
  const record = await rig.raise();
  expect(await press(lead, await card(group, record), "allow-once")).toContain("not an approver");
  expect(await rig.status(record)).toBe("pending");
});

test("an approver cannot answer through an account that the request never reached", async () => {
  let other = null;
  const { rig, fake, lead } = await start(({ fake, bot, lead }) => {
    other = fake.addBot();
    return {
      telegram: {
        ...UNPACED,
        execApprovals: { approvers: [lead.id] },
        accounts: { default: bot.config, other: other.config },
      },
    };
  });
  const record = await rig.raise();
  const chat = fake.directChat(other, lead);
  await fake.type(lead, other, chat, `/approve ${record.shortId} allow`);
  await expect.poll(() => fake.messages(chat)[0]?.text).toContain("not an approver");
  expect(await rig.status(record)).toBe("pending");
});

test("an approver removed by a reload can no longer answer a card that is already posted", async () => {
  const { rig, config, channels, lead, oncall, group, card, press } = await start();
  const record = await rig.raise();
  const posted = await card(group, record);
  await rig.reload({ ...config, channels: channels([oncall]) });
  expect(await press(lead, posted, "allow-once")).toContain("not an approver");
  expect(await press(oncall, posted, "deny")).toContain("Denied");
});

test("a deny's reason reaches the agent, the card and the audit log", async () => {
  const { rig, lead, group, card, closed, say } = await start();
  const record = await rig.raise();
  const posted = await card(group, record);
  await say(lead, group, `/approve ${record.shortId} deny not on a Friday`);
  expect(await rig.agent.outcome(record)).toMatchObject({ status: "denied", reason: "not on a Friday" });
  expect(await closed(group, posted)).toMatch(new RegExp(`Denied.*make deploy.*${lead.id}.*not on a Friday`, "s"));
  expect((await rig.timeline(record)).find(({ type }) => type === "resolved").detail.reason).toBe("not on a Friday");
});

test("after the requester has stopped waiting, the card says withdrawn and an allow changes nothing", async () => {
  const { rig, lead, group, card, closed, press } = await start();
  const record = await rig.raise();
  const posted = await card(group, record);
  await rig.agent.withdraw(record.id);
  expect(await press(lead, posted, "allow-once")).toContain("withdrawn");
  expect(await closed(group, posted)).toContain("Withdrawn");
});

test("/pending goes to the asker's DM, and lists only what they may answer", async () => {
  const { rig, lead, group, dm, say } = await start((scene) => scene.channels([scene.lead], { enabled: false }));
  const events = new AbortController();
  await rig.ops.events({ signal: events.signal });
  const [theirs, unrouted] = [await rig.raise({ command: "make mine" }), await rig.raise({ title: "Not routed here" })];
  const list = await say(lead, group, "/pending", dm(lead));
  expect(list).toContain(theirs.shortId);
  expect(list).toContain("make mine");
  expect(list).not.toContain(unrouted.shortId);
  expect(await rig.status(unrouted)).toBe("pending");
  events.abort();
});

test("/whoami gives anyone their id", async () => {
  const { stranger, group, say } = await start();
  expect(await say(stranger, group, "/whoami")).toContain(`telegram:${stranger.id}`);
});

test("a long command's end is posted before its card", async () => {
  const { rig, fake, group, card } = await start();
  const record = await rig.raise({ command: `echo ${"a".repeat(5000)}; rm -rf data` });
  await card(group, record);
  expect(fake.messages(group).map(({ text, offers }) => [text.includes("; rm -rf data"), offers.length])).toEqual([
    [false, 0],
    [true, 0],
    [false, 3],
  ]);
});

test("with no file, past five parts only Deny is offered, a typed allow is refused, and the API can allow", async () => {
  const { rig, fake, lead, group, card, say } = await start((scene) =>
    scene.channels([scene.lead], { enabled: false }),
  );
  fake.forbidFiles(group);
  const record = await rig.raise({ command: `echo ${"a".repeat(30_000)}; rm -rf data` });
  expect(await card(group, record)).toMatchObject({
    offers: ["deny"],
    text: expect.stringContaining(`approvals show ${record.shortId}`),
  });
  expect(await say(lead, group, `/approve ${record.shortId} allow`)).toContain("too long to read here");
  expect((await rig.ops.decide(record.id, "allow-once")).status).toBe("allowed");
});

test("a long request cannot be allowed by its id from a chat that was never shown it", async () => {
  const { rig, lead, group, dm, say } = await start((scene) => scene.channels([scene.lead], { enabled: false }));
  const record = await rig.delivered(await rig.raise({ command: `echo ${"a".repeat(1000)}` }));
  expect(await say(lead, dm(lead), `/approve ${record.shortId} allow`)).toContain("has not been shown here");
  expect(await say(lead, group, `/approve ${record.shortId} allow`)).toContain("Allowed once");
});

test("a password in a command is in no chat, log or audit row", async () => {
  const { rig, fake, lead, group, dm, card, closed, say } = await start();
  const record = await rig.raise({ command: "psql postgres://app:s3cret@db/main" });
  const posted = await card(group, record);
  await card(dm(lead), record);
  await say(lead, dm(lead), "/pending");
  await rig.ops.decide(record.id, "deny", "postgres://app:s3cret@db is production");
  expect(await closed(group, posted)).toContain("postgres://app:");
  expect(
    JSON.stringify([fake.messages(group), fake.messages(dm(lead)), rig.logged, await rig.timeline(record)]),
  ).not.toContain("s3cret");
});

test("50 answers racing on one request give one winner, and every surface shows that winner", async () => {
  const people = [];
  const { rig, fake, bot, group, dm, card, closed } = await start((scene) => {
    people.push(...Array.from({ length: 10 }, () => scene.fake.addPerson()));
    return scene.channels(people);
  });
  const record = await rig.raise();
  const chats = [group, ...people.map(dm)];
  const cards = await Promise.all(chats.map((chat) => card(chat, record)));
  const decisions = ["allow-once", "deny", "allow-always"];

  const calls = Array.from({ length: 30 }, (_, index) =>
    rig.ops.decide(record.id, decisions[index % 3]).catch(({ problem }) => problem.approval),
  );
  await Promise.all(
    people.flatMap((person, index) => [
      fake.press(person, cards[index + 1], decisions[index % 3]),
      fake.type(person, bot, group, `/approve ${record.shortId} ${decisions[(index + 1) % 3]}`),
    ]),
  );
  const { decision, decidedBy } = await rig.agent.outcome(record);
  for (const told of await Promise.all(calls)) expect(told).toMatchObject({ decision, decidedBy });
  await expect.poll(() => fake.unconfirmed(bot)).toBe(0);

  const heading = { "allow-once": "Allowed once", "allow-always": "Allowed always", deny: "Denied" }[decision];
  for (const [index, chat] of chats.entries()) {
    expect(await closed(chat, cards[index])).toMatch(new RegExp(`${heading}.*By: .*${decidedBy.id}`, "s"));
  }
  expect((await rig.timeline(record)).filter(({ type }) => ["answered", "resolved"].includes(type))).toHaveLength(2);
});
