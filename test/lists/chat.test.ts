import { describe, expect, test } from "vitest";
import { configOf, PLATFORMS, serve, takeSeat } from "../platforms/seats.ts";
import { BURST, SLOW_PACING, startBurst, watch } from "./burst.ts";

const CLOSED = /Nothing more is queued/;

describe.each(PLATFORMS)("on %s", (platform) => {
  test("a burst becomes one list, which brings cards and denies all of one agent", async () => {
    const burst = await startBurst(platform);
    const { rig, reader, approver, stranger, list, cards, cardOf, held, choose, type, press, pending, told } = burst;
    const open = cards().length;
    const first = await list(new RegExp(`${36 - open} more requests are queued`), "Deny all from calm");
    expect(first.text).toMatch(/Agent: busy, \d+ queued.*make job.*Agent: calm, \d queued.*make job/s);
    expect(first).toMatchObject({ offers: [], effects: [] });

    await press(cards()[0], "allow-once");
    await list(new RegExp(`${35 - open} more`));
    await reader.eventually(() => expect(cards()).toHaveLength(open));

    const label = (await list()).choices.findLast((each) => each.startsWith("Show"));
    expect(await told(stranger, () => choose(stranger, label))).toContain("not an approver");
    expect(await told(stranger, () => choose(stranger, "Deny all from busy"))).toContain("not an approver");
    expect(await pending()).toHaveLength(35);
    await choose(approver, label);
    const chosen = { id: label.slice(5), shortId: label.slice(5) };
    await press(await cardOf(chosen), "allow-once");
    await expect.poll(() => rig.status(chosen)).toBe("allowed");

    const last = held().findLast(({ request }) => request.agentId === "busy");
    await type(approver, `/show ${last.shortId}`);
    await cardOf(last);

    const busy = (await pending()).filter(({ request }) => request.agentId === "busy");
    const heard = reader.listen(approver, burst.group);
    await choose(approver, "Deny all from busy");
    await expect.poll(() => heard().join()).toContain(`Denied ${busy.length} requests`);
    const left = await pending();
    expect(new Set(left.map(({ request }) => request.agentId))).toEqual(new Set(["calm"]));

    for (const { id } of left) await rig.agent.withdraw(id);
    await list(CLOSED);
    await expect.poll(() => [...cards(), ...(burst.lists()[0].choices ?? [])]).toEqual([]);
  });
});

test("an adapter that declares no capabilities gets a list with commands", async () => {
  const adapt = ({ capabilities: _, ...adapter }) => ({ ...adapter, name: "telegram" });
  const { approver, list, held, type, say, cardOf, pending } = await startBurst("telegram", { adapt });
  const { text, choices = [] } = await list();
  expect(choices).toEqual([]);
  expect(text).toMatch(/\/show ID.*\/denyall ID/s);
  const last = held().at(-1);
  await type(approver, `/show ${last.shortId}`);
  await cardOf(last);
  expect(await say(approver, `/denyall ${last.shortId} it is looping`)).toMatch(/Denied 6 requests.*calm/s);
  expect(await pending()).toHaveLength(30);
});

test("a list proves no reading, and a reaction to it allows nothing", async () => {
  const long = { command: `echo ${"x".repeat(1000)} && rm -rf build`, agentId: "long" };
  const { rig, fake, approver, list, say, type, cardOf, pending } = await startBurst("matrix");
  const record = await rig.raise(long);
  const shown = await list(new RegExp(record.shortId));
  await fake.press(approver, shown, "allow-once");
  await fake.reply(approver, shown, "yes");
  expect(await say(approver, `/approve ${record.shortId} allow-once`)).toContain(`!show ${record.shortId}`);
  expect(await pending()).toHaveLength(37);

  await type(approver, `/show ${record.shortId}`);
  await cardOf(record);
  await rig.delivered(record);
  await type(approver, `/approve ${record.shortId} allow-once`);
  await expect.poll(() => rig.status(record)).toBe("allowed");
});

test("a rule's approvers bound both /show and deny all, and the button spares later requests", async () => {
  const keys = ({ approver }) => ({
    people: { lead: { ids: [`telegram:${approver.id}`] } },
    rules: [{ name: "prod", match: { command: "prod" }, approvers: ["lead"] }],
  });
  const { rig, fake, reader, second, list, lists, cards, say, told, pending } = await startBurst("telegram", { keys });
  const guarded = await rig.raise({ command: "prod", agentId: "calm" });
  expect(await say(second, `/show ${guarded.shortId}`)).toContain("rule does not list you");
  // A list that was drawn while the burst still arrived spares the rest of it.
  await reader.eventually(() => expect(lists()[0].text).toContain(`${BURST.length + 1 - cards().length} more`));
  const seen = await list(/calm, [4-7] queued/);
  const later = await rig.raise({ agentId: "calm" });

  const denyAll = () => fake.choose(second, seen, seen.choices.indexOf("Deny all from calm"));
  expect(await told(second, denyAll)).toMatch(/Denied 6 requests.*still waiting: 1\n/s);
  const calm = (await pending()).filter(({ request }) => request.agentId === "calm");
  expect(calm.map(({ id }) => id)).toEqual([later.id, guarded.id]);

  const again = await told(second, denyAll);
  expect(again).toMatch(/Nothing was denied.*still waiting: 1\n/s);
  expect(await say(second, again.match(/\/denyall \w+/)[0])).toContain("Denied 1 request.");
  expect(await told(second, denyAll)).toMatch(/Nothing that you may answer was waiting.\nAgent: calm$/);
});

test("/show posts a buried card again, keeps a request out of other groups, and explains the rest", async () => {
  const seat = await takeSeat("telegram");
  const { fake, bot, approver, group, reader } = seat;
  const rig = await serve([seat]);
  const record = await rig.delivered(await rig.raise());
  const say = (text, chat = group) => reader.replyTo(approver, chat, () => fake.type(approver, bot, chat, text));
  const show = `/show ${record.shortId}`;

  expect(await say(show)).toContain("make deploy");
  await rig.delivered(record);
  expect(await say(show)).toContain("has already been posted");
  expect(await say(show, fake.addGroup())).toMatch(/^The card of \w+ comes next, in your direct chat.$/);
  await reader.openCard(fake.directChat(bot, approver), record);
  expect(await say("/show")).toContain("/show ID");
  expect(await say("/show zzzzzzzz")).toContain("No request has that id");
  expect(await say("/help")).toMatch(/\/show ID.*\/denyall ID/s);
  expect(fake.menu(bot)).toEqual(expect.arrayContaining(["show", "denyall"]));

  await rig.ops.decide(record.id, "deny");
  await expect.poll(watch(seat).cards).toEqual([]);
  expect(await say(show)).toContain("was already denied");
});

test("a queue that takes under 10 s gets its cards, and no list", async () => {
  const seat = await takeSeat("telegram");
  const config = configOf([seat]);
  config.channels.telegram.pacing = { ...SLOW_PACING, group: [{ count: 5, perMs: 150 }] };
  const rig = await serve([seat], config);
  await Promise.all(BURST.slice(0, 20).map(rig.raise));
  const { cards, lists } = watch(seat);
  await expect.poll(cards).toHaveLength(20);
  expect(lists()).toEqual([]);
});

test("a 429 shows that a queue is slow where the pacing does not", async () => {
  const seat = await takeSeat("matrix");
  const rig = await serve([seat]);
  seat.fake.fail("rate-limit", 2);
  await Promise.all(BURST.map(rig.raise));
  await watch(seat).list(/33 more/);
});

test("a list is posted anew after a while, and clean-up deletes the last", async () => {
  const execApprovals = { cleanupAfterResolve: true };
  const { rig, restart, reader, list, lists } = await startBurst("telegram", { execApprovals });
  const first = await list();
  await rig.skip(301_000);
  await restart();
  await reader.eventually(() => expect(lists().map(({ id }) => id === first.id)).toEqual([false]));
  await Promise.all([rig.ops.denyAll("busy"), rig.ops.denyAll("calm")]);
  await expect.poll(lists).toEqual([]);
});

test("a listed request's reminder posts the list anew, and its escalation goes ahead", async () => {
  const keys = ({ second }) => {
    const escalate = [{ after: "3m", targets: [{ channel: "telegram", to: second.id }] }];
    return { rules: [{ name: "prod", match: { command: "prod" }, remindAfter: "2m", escalate }] };
  };
  const { rig, fake, bot, second, reader, list, lists } = await startBurst("telegram", { keys });
  const record = await rig.raise({ command: "prod", agentId: "late" });
  const first = await list(new RegExp(record.shortId));
  await rig.skip(121_000);
  await reader.eventually(() => expect(lists().map(({ id }) => id === first.id)).toEqual([false]));
  expect(lists()[0].text).toContain(record.shortId);
  await rig.skip(60_000);
  await reader.openCard(fake.directChat(bot, second), record);
});

/** Its edits fail as those of an adapter that has its own copy of `ChannelError`. */
const fromAnotherPackage = (adapter) => ({
  ...adapter,
  async open(...given) {
    const connection = await adapter.open(...given);
    const update = connection.update.bind(connection);
    const rethrow = ({ message, code, fault }) => Promise.reject(Object.assign(new Error(message), { code, fault }));
    return Object.assign(connection, { update: (...edit) => update(...edit).catch(rethrow) });
  },
});

test("if the platform refuses the list, its cards go one by one", async () => {
  const { rig, fake, reader, list, cards, held } = await startBurst("telegram", { adapt: fromAnotherPackage });
  await list(new RegExp(`${held().length} more`));
  fake.fail("refusal", 1);
  await rig.agent.withdraw(held().at(-1).id);
  await reader.eventually(() => expect(cards()).toHaveLength(35));
});
