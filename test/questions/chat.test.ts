import { describe, expect, test } from "vitest";
import { configFor } from "../../src/testing/settings.ts";
import { PLATFORMS, serve, takeSeat } from "../platforms/seats.ts";
import { asking, CHECKS, chose, DATABASE, MIGRATE, question } from "./samples.ts";

async function start(platform) {
  const seat = await takeSeat(platform);
  const { fake, bot, approver, group, reader } = seat;
  const [second, stranger] = [fake.addPerson(), fake.addPerson()];
  const config = configFor(fake.adapter, {
    accounts: { default: bot },
    approvers: [approver, second],
    targets: [group],
  });
  const rig = await serve([seat], config);
  const told = (person, act) => reader.replyTo(person, group, act);
  return {
    ...seat,
    rig,
    second,
    stranger,
    told,
    /** Raises a request, and waits for its card with this many further buttons. */
    async raise(request = {}, choices = 0) {
      const record = await rig.delivered(await rig.raise(request));
      await expect.poll(() => reader.card(group, record)?.choices ?? []).toHaveLength(choices);
      return { record, card: reader.card(group, record) };
    },
    choose: (person, card, number) => told(person, () => fake.choose(person, card, number - 1)),
    reply: (person, card, text) => told(person, () => fake.reply(person, card, text)),
    say: (person, text) => told(person, () => fake.type(person, bot, group, text)),
    outcome: (record) => rig.agent.outcome(record),
  };
}

describe.each(PLATFORMS)("on %s", (platform) => {
  test("a question is answered by one press, by presses and Send, and by /answer", async () => {
    const { fake, approver, raise, choose, say, outcome, closedCard } = await start(platform);
    const lone = await raise(asking(DATABASE), 3);
    expect(lone.card).toMatchObject({ offers: ["deny"], choices: ["1. Postgres", "2. SQLite", "3. Redis"] });
    await fake.choose(approver, lone.card, 1);
    expect(await outcome(lone.record)).toMatchObject({ status: "allowed", answers: [chose("SQLite")] });
    await closedCard(lone.record, "Answer: SQLite");

    const { record, card } = await raise(asking(CHECKS, MIGRATE), 6);
    expect(await choose(approver, card, 3)).toMatch(/Question 2 is next.*Tests/s);
    await choose(approver, card, 1);
    expect(await choose(approver, card, 5)).toMatch(/Send.*Lint, Tests.*No/s);
    await fake.choose(approver, card, 5);
    expect((await outcome(record)).answers).toEqual([chose("Lint", "Tests"), chose("No")]);

    const labels = Array.from({ length: 20 }, (_, index) => `v${index + 1}`);
    const many = await raise(asking(question("From?", labels), question("To?", labels)));
    expect(await say(approver, `/approve ${many.record.shortId} allow-once`)).toContain(
      `answer ${many.record.shortId}`,
    );
    expect(await say(approver, `/answer ${many.record.shortId} v3; 40`)).toContain("Answered");
    expect((await outcome(many.record)).answers).toEqual([chose("v3"), chose("v20")]);
  });

  test("/help lists the commands, /deny denies, and a reply denies or answers but never allows", async () => {
    const { fake, rig, approver, raise, reply, say, outcome } = await start(platform);
    expect(await say(approver, "/help")).toMatch(/[/!]deny ID.*[/!]answer ID/s);
    const typed = await raise();
    await say(approver, `/deny ${typed.record.shortId} not today`);
    expect(await outcome(typed.record)).toMatchObject({ status: "denied", reason: "not today" });
    if (!fake.adapter.capabilities.replies) return;

    const { record, card } = await raise();
    expect(await reply(approver, card, "yes")).toContain("A reply allows nothing");
    expect(await rig.status(record)).toBe("pending");
    await reply(approver, card, "Deny staging first");
    expect(await outcome(record)).toMatchObject({ status: "denied", reason: "staging first" });

    const asked = await raise(asking(MIGRATE), 2);
    await reply(approver, asked.card, "No.");
    expect(await outcome(asked.record)).toMatchObject({ status: "allowed", answers: [chose("No")] });
  });
});

test("a command in a reply needs no id, but one that it gives comes first", async () => {
  const { rig, approver, stranger, raise, reply, outcome } = await start("telegram");
  const [one, other] = [await raise(), await raise()];
  expect(await reply(stranger, one.card, "/deny too risky")).toContain("not an approver");
  expect(await reply(approver, one.card, "/deny k3x9m2ab too risky")).toContain("No request has that id");
  expect(await reply(approver, one.card, "/deny this /deny that")).toContain("Nothing was decided");
  expect(await reply(approver, one.card, "/answer yes")).toContain("asks no question");
  await reply(approver, one.card, `/deny ${other.record.shortId} not that one`);
  expect(await outcome(other.record)).toMatchObject({ status: "denied", reason: "not that one" });
  expect(await rig.status(one.record)).toBe("pending");
  await reply(approver, one.card, "/deny too risky");
  expect(await outcome(one.record)).toMatchObject({ status: "denied", reason: "too risky" });

  const asked = await raise(asking(MIGRATE), 2);
  await reply(approver, asked.card, "/answer 2");
  expect(await outcome(asked.record)).toMatchObject({ status: "allowed", answers: [chose("No")] });
  expect(await reply(approver, (await raise()).card, "/denyall it is looping")).toContain("Denied 1 request.");
});

test("each approver has their own draft, which outlasts a restart and a replayed press", async () => {
  const { fake, rig, approver, second, stranger, raise, choose, told, outcome } = await start("slack");
  const { record, card } = await raise(asking(CHECKS), 4);
  expect(await choose(stranger, card, 1)).toContain("not an approver");
  await choose(second, card, 2);
  expect(await choose(second, card, 2)).toContain("nothing chosen");
  expect(await choose(approver, card, 3)).toMatch(/Chosen: Tests$/);
  await rig.restart();
  expect(await told(approver, () => fake.replay())).toMatch(/Chosen: Tests$/);

  expect(await choose(second, card, 4)).toContain("has no answer yet");
  await choose(second, card, 2);
  await choose(approver, card, 1);
  await fake.choose(approver, card, 3);
  expect((await outcome(record)).answers).toEqual([chose("Lint", "Tests")]);
  expect(await choose(second, card, 4)).toMatch(/already answered.*Lint, Tests/s);
});

test("a reply to a question denies only if it is not an option, and an unclear one sends nothing", async () => {
  const { rig, approver, stranger, raise, reply, outcome } = await start("telegram");
  const { record, card } = await raise(asking(MIGRATE, DATABASE), 6);
  expect(await reply(stranger, card, "1 3")).toContain("not an approver");
  expect(await reply(stranger, card, "no way")).toContain("not an approver");
  expect(await reply(approver, card, "No")).toContain("Question 2 has no answer");
  expect(await rig.status(record)).toBe("pending");
  await reply(approver, card, "No, ask the DBA");
  expect(await outcome(record)).toMatchObject({ status: "denied", reason: "ask the DBA", answers: null });
  expect(await reply(approver, card, "1 3")).toContain("already denied");
});

test("a reply that names another request acts on that one, and /answer allows no command", async () => {
  const { rig, approver, raise, reply } = await start("telegram");
  const [a, b] = [await raise(), await raise()];
  expect(await reply(approver, a.card, `/answer ${a.record.shortId} yes`)).toContain("asks no question");
  await reply(approver, a.card, `deny ${b.record.shortId} wrong host`);
  expect([await rig.status(a.record), await rig.status(b.record)]).toEqual(["pending", "denied"]);
  await reply(approver, a.card, "/deny");
  expect(await rig.status(a.record)).toBe("denied");
});

test.each([
  ["telegram", "part", 5000],
  ["telegram", "file", 40_000],
  ["matrix", "file", 60_000],
])("on %s, a reply of no to a card's %s denies it", async (platform, _, length) => {
  const { fake, group, approver, raise, reply, outcome } = await start(platform);
  const { record, card } = await raise({ command: `echo ${"x".repeat(length)}` });
  const [first] = fake.messages(group);
  expect(first.id).not.toBe(card.id);
  await reply(approver, first, "no, too long");
  expect(await outcome(record)).toMatchObject({ status: "denied", reason: "too long" });
});
