import * as fc from "fast-check";
import { expect, test } from "vitest";
import { matrix } from "../../adapters/matrix/index.ts";
import { connect, scene } from "../fakes/matrix/connected.ts";
import { closedCard, longestCommand, openCard } from "../fakes/matrix/samples.ts";
import { listening } from "./host.ts";

const ALL = ["allow-once", "allow-always", "deny"];

test("a card says what its reactions mean, and closing it takes them back", async () => {
  const { fake, bot, group } = await scene();
  const { connection, post } = await connect(bot.config);

  const ref = await post(group, openCard("ls", ["allow-once", "deny"]));
  expect(fake.messages(group)).toMatchObject([
    {
      offers: ["allow-once", "deny"],
      text: "Approval needed\nls\nAgent: main\nReact: ✅ allow-once · ❌ deny\nOr type:\n!approve 7KQ2M9XD allow-once",
    },
  ]);

  await connection.update(ref, closedCard("ls"));
  expect(fake.messages(group)).toMatchObject([{ id: ref.id, offers: [], text: "Allowed once\nls" }]);
});

test("a card carries OpenClaw's structured state, and its edit says how it ended", async () => {
  const { bot, group, room } = await scene();
  const { connection, post } = await connect(bot.config);
  const ref = await post(group, openCard("ls", ["deny"]));
  await connection.update(ref, closedCard("ls"));

  const { event, children } = room.events.get(ref.id);
  expect(event.content["com.openclaw.approval"]).toEqual({
    version: 1,
    type: "approval.request",
    id: "a1",
    kind: "exec",
    state: "pending",
    phase: "pending",
    title: "Approval needed",
    expiresAtMs: 1_800_000_000_000,
    commandText: "ls",
    metadata: [{ label: "Agent", value: "main" }],
    allowedDecisions: ["deny"],
    actions: [{ decision: "deny", label: "deny", style: "danger", command: "/approve 7KQ2M9XD deny" }],
  });
  expect(children.at(-1).event.content["m.new_content"]["com.openclaw.approval"]).toMatchObject({
    state: "resolved",
    decision: "allow-once",
    allowedDecisions: [],
  });
});

test("any text is shown exactly, and links or pings nobody", async () => {
  const { fake, bot, group } = await scene();
  const { post } = await connect(bot.config);
  const hostile = fc.constantFrom(
    "</code>",
    "<a href='x'>",
    "&amp;",
    "```",
    "  ",
    "@room",
    "@a:b.c",
    "https://a.b",
    "<",
  );
  const text = fc.array(fc.oneof(hostile, fc.string({ unit: "grapheme" }))).map((pieces) => pieces.join(""));

  await fc.assert(
    fc.asyncProperty(text, text, async (line, more) => {
      const blocks = [
        { type: "field", label: "Host", text: line },
        { type: "field", label: "Agent", text: more },
        { type: "code", text: `\n${line}\n${more}\n` },
      ];
      await post(group, { blocks, actions: [] });
      const expected = `Host: ${line}\nAgent: ${more}\n\n${line}\n${more}\n`;
      expect(fake.messages(group).at(-1)).toMatchObject({ text: expected, effects: [] });
    }),
    { seed: 1, numRuns: 60 },
  );
});

test.each([{ encryption: false }, { encryption: true }])(
  "whatever fits is taken as a post and as an edit, with %o",
  async (keys) => {
    const { fake, server, bot, person, group, room } = await scene();
    if (keys.encryption)
      server.setState(room, person.id, "m.room.encryption", "", { algorithm: "m.megolm.v1.aes-sha2" });
    const { connection, post } = await connect({ ...bot.config, ...keys });
    const thread = fake.addThread(group);

    const character = fc.oneof(
      fc.constantFrom("a", "&", '"', "\n", "😀"),
      fc.string({ unit: "grapheme", minLength: 1, maxLength: 3 }),
    );
    await fc.assert(
      fc.asyncProperty(character, async (unit) => {
        const command = longestCommand(matrix, unit);
        expect(command.length).toBeGreaterThan(1000);
        await connection.update(await post(thread, openCard(command)), openCard(command));
      }),
      { seed: 2, numRuns: 12 },
    );
    expect(fake.messages(thread)).toHaveLength(12);
  },
);

test("a post whose reply was lost is found in a sync and given reactions, and a repeat leaves one card", async () => {
  const { fake, bot, group } = await scene();
  const { host, post } = await connect(bot.config);
  const thread = fake.addThread(group);

  fake.fail("lost-reply", 1);
  await expect(post(thread, openCard(), "key-1")).rejects.toMatchObject({ fault: { kind: "transient" } });
  const message = {
    id: fake.messages(thread)[0].id,
    conversation: { id: group.to, threadId: thread.threadId, direct: false },
  };
  await expect.poll(() => host.events).toEqual([{ type: "posted", key: "key-1", message }]);
  await expect.poll(() => fake.messages(thread)).toMatchObject([{ offers: ALL }]);

  expect(await post(thread, openCard(), "key-1")).toEqual(message);
  expect(fake.messages(thread)).toMatchObject([{ offers: ALL }]);
});

test("reactions that the room forbids cost neither the card nor a second one", async () => {
  const { fake, server, bot, person, group, room } = await scene();
  server.setState(room, person.id, "m.room.power_levels", "", { events: { "m.reaction": 50 } });
  const { host, post } = await connect(bot.config);

  await post(group, openCard());
  expect(fake.messages(group)).toMatchObject([{ offers: [] }]);
  expect(host.logged.join()).toContain("could not set a card's reactions");
});

test("rate-limited reactions hold back the next post, and are added later", async () => {
  const { fake, bot, group } = await scene();
  const { connection, post } = await connect(bot.config);

  fake.failReactions("rate-limit", 1);
  const ref = await post(group, openCard());
  await connection.post(ref.conversation, closedCard(), { key: "next" }).catch((error) => {
    expect(error.fault).toMatchObject({ kind: "rate-limited", scope: "account" });
  });
  await expect.poll(() => fake.messages(group)[0].offers).toEqual(ALL);

  fake.failReactions("rate-limit", 1);
  await connection.update(ref, closedCard());
  await expect.poll(() => fake.messages(group)[0].offers).toEqual([]);
});

test("reactions that could not be removed from a closed card are removed after a restart", async () => {
  const { fake, bot, group } = await scene();
  const { connection, post, host, stop } = await connect(bot.config);
  const ref = await post(group, openCard());
  fake.failReactions("server-error", 1);
  await connection.update(ref, closedCard());
  await stop();
  expect(fake.messages(group)[0].offers).toEqual(ALL);

  await connect(bot.config, host);
  await expect.poll(() => fake.messages(group)[0].offers).toEqual([]);
});

test("a card whose reply was lost gets its reactions from the next process", async () => {
  const { fake, bot, group } = await scene();
  const { post, host, stop } = await connect(bot.config);
  await stop();
  fake.fail("lost-reply", 1);
  await expect(post(group, openCard())).rejects.toMatchObject({ fault: { kind: "transient" } });
  expect(fake.messages(group)).toMatchObject([{ offers: [] }]);

  await connect(bot.config, host);
  await expect.poll(() => fake.messages(group)).toMatchObject([{ offers: ALL }]);
});

test("reactions that were waiting at a restart are added, unless their card closes first", async () => {
  const { fake, bot, group } = await scene();
  const { post, host, stop } = await connect(bot.config);
  fake.failReactions("server-error", 2);
  const closing = await post(group, openCard());
  await post(group, openCard());
  await stop();

  const { connection } = await connect(bot.config, host);
  await connection.update(closing, closedCard());
  await expect.poll(() => fake.messages(group).map((card) => card.offers)).toEqual([[], ALL]);
});

test("a replica that takes the account back gives no reactions to a card that another has closed", async () => {
  const { fake, bot, group } = await scene();
  const first = await connect(bot.config);
  fake.failReactions("server-error", 1);
  const closing = await first.post(group, openCard());
  await first.stop();
  const second = await connect(bot.config, first.host);
  await second.connection.update(closing, closedCard());
  fake.failReactions("server-error", 1);
  await second.post(group, openCard());
  await second.stop();

  await listening(first.connection);
  await expect.poll(() => fake.messages(group).map((card) => card.offers)).toEqual([[], ALL]);
});

test("a post that another replica repeats after the card has closed gives it no reactions", async () => {
  const { fake, bot, group, room } = await scene();
  const first = await connect(bot.config);
  const card = await first.connection.post(room, openCard(), { key: "same" });
  await first.connection.update(card, closedCard());
  await first.stop();

  const second = await connect(bot.config, first.host);
  expect((await second.connection.post(card.conversation, openCard(), { key: "same" })).id).toBe(card.id);
  expect(fake.messages(group).map(({ offers }) => offers)).toEqual([[]]);
});

test("a card that closes while its reactions are waiting never gets them", async () => {
  const { fake, bot, group } = await scene();
  const { connection, post } = await connect(bot.config);

  fake.failReactions("server-error", 2);
  const closing = await post(group, openCard());
  await post(group, openCard());
  await connection.update(closing, closedCard());
  await expect.poll(() => fake.messages(group).map((card) => card.offers)).toEqual([[], ALL]);
});

test("removing a card removes its edits too, and a removed card is not brought back", async () => {
  const { fake, bot, group, room } = await scene();
  const { connection, post } = await connect(bot.config);
  const ref = await post(group, openCard("secret-plan"));
  await connection.update(ref, openCard("secret-plan"));

  await connection.remove(ref);
  await connection.remove(ref);
  await connection.update(ref, closedCard("secret-plan"));
  expect(fake.messages(group)).toEqual([]);
  expect(JSON.stringify(room.timeline.map((entry) => entry.event))).not.toContain("secret-plan");
});
