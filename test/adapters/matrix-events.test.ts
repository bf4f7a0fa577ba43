import * as fc from "fast-check";
import { expect, test } from "vitest";
import { commandText } from "../../adapters/matrix/command-text.ts";
import { parseEvents } from "../../adapters/matrix/room-event.ts";
import { connect, scene } from "../fakes/matrix/connected.ts";
import { openCard } from "../fakes/matrix/samples.ts";
import { recordingHost } from "./host.ts";

const BOT = "@bot:example.org";
const reply = { "m.relates_to": { "m.in_reply_to": { event_id: "$card" } } };
const pill = (id, label) => `<a href="https://matrix.to/#/${id}">${label}</a>`;
const texts = (deeds) => deeds().map((deed) => deed.text);

test.each([
  ["a prefix", { body: " !approve X deny" }, "!approve X deny", false],
  ["the bot's name after the command", { body: "/approve@Bot X deny" }, "/approve X deny", false],
  ["a reply's own words", { body: `> <${BOT}> Card\n> more\n\n!approve X deny`, ...reply }, "!approve X deny", false],
  ["the bot's id", { body: `${BOT}: approve X deny` }, "approve X deny", true],
  ["a pill", { body: "Sign Bot: pending", formatted_body: `${pill(BOT, "Sign Bot")}: pending` }, "pending", true],
  [
    "a pill with entities",
    { body: "R&D: pending", formatted_body: `${pill("%40bot%3Aexample.org", "R&amp;D")}: pending` },
    "pending",
    true,
  ],
  ["a Markdown link", { body: `[Sign Bot](https://matrix.to/#/${BOT}) whoami` }, "whoami", true],
])("a command is read from %s", (_, content, text, mentioned) => {
  expect(commandText({ msgtype: "m.text", ...content }, BOT)).toEqual({ text, mentioned });
});

test.each([
  ["chatter", { body: "please !approve X allow" }],
  ["a notice", { msgtype: "m.notice", body: "!approve X allow" }],
  ["an edit", { body: "!approve X allow", "m.relates_to": { rel_type: "m.replace", event_id: "$old" } }],
  ["a quote", { body: "> !approve X allow" }],
  ["a reply's fallback", { body: "> <@a:b> hello\n> !approve X allow\n\nreally?", ...reply }],
  ["a command for another bot", { body: "!approve@other X allow" }],
  ["a longer id", { body: `${BOT}.uk: approve X allow` }],
  [
    "another's pill",
    { body: "Sign Bot: approve X allow", formatted_body: `${pill("@a:b", "Sign Bot")}: approve X allow` },
  ],
])("%s is not a command", (_, content) => {
  expect(commandText({ msgtype: "m.text", ...content }, BOT)).toBeUndefined();
});

test("content of any shape is read without a fault, and a command is the end of what was typed", () => {
  const value = fc.oneof(
    fc.jsonValue(),
    fc.constantFrom("!approve X", `${BOT} approve X`, "> a\n!b", reply["m.relates_to"]),
  );
  const content = fc.record({
    msgtype: fc.constant("m.text"),
    body: value,
    formatted_body: value,
    "m.relates_to": value,
  });
  fc.assert(
    fc.property(content, (content) => {
      const [event] = parseEvents([{ event_id: "$a", type: "m.room.message", sender: "@a:b", content }]);
      const command = commandText(event.content, BOT);
      expect(command === undefined || content.body.trim().endsWith(command.text)).toBe(true);
    }),
    { seed: 3, numRuns: 500 },
  );
});

test("the first start replays no history, and later starts miss nothing", async () => {
  const { fake, bot, person, group } = await scene();
  await fake.type(person, bot, group, "!before");
  const first = await connect(bot.config);
  await first.stop();

  // More than one sync and one page of history hold.
  const missed = Array.from({ length: 320 }, (_, index) => `!missed ${index}`);
  for (const text of missed) await fake.type(person, bot, group, text);
  const { deeds } = await connect(bot.config, first.host);
  await expect.poll(() => texts(deeds)).toEqual(missed);
});

test("a sync token that the homeserver no longer knows is given up", async () => {
  const { fake, bot, person, group } = await scene();
  const host = recordingHost();
  host.stored.set(`sync:${bot.id}`, "from-another-life");
  await expect(connect(bot.config, host)).rejects.toMatchObject({ fault: { kind: "transient" } });

  const { deeds } = await connect(bot.config, host);
  await fake.type(person, bot, group, "!pending");
  await expect.poll(() => texts(deeds)).toEqual(["!pending"]);
});

test.each(["M_RESOURCE_LIMIT_EXCEEDED", "M_UNKNOWN", "ORG_EXAMPLE_BLOCKED"])(
  "an answer given while the homeserver refuses to sync with %s counts afterwards",
  async (errcode) => {
    const { fake, server, bot, person, group } = await scene();
    const { host, stop } = await connect(bot.config);
    await stop();
    server.users.get(bot.id).refusal = { paths: /\/sync$/, errcode };
    await fake.type(person, bot, group, "!approve X deny");
    await expect(connect(bot.config, host)).rejects.toThrow(errcode);

    server.users.get(bot.id).refusal = undefined;
    const { deeds } = await connect(bot.config, host);
    await expect.poll(() => texts(deeds)).toEqual(["!approve X deny"]);
  },
);

test("an answer that could not be stored is reported again", async () => {
  const { fake, bot, person, group } = await scene();
  const failing = await connect(bot.config, recordingHost({ receive: () => Promise.reject(new Error("store away")) }));
  await fake.type(person, bot, group, "!approve X deny");
  await expect(failing.ended).rejects.toThrow("store away");

  const { deeds } = await connect(bot.config, recordingHost({ state: failing.host.state }));
  await expect.poll(() => texts(deeds)).toEqual(["!approve X deny"]);
});

test("after a fault in a batch, the next start goes on from the event that failed", async () => {
  const { fake, bot, person, group } = await scene();
  const { host, stop } = await connect(bot.config);
  await stop();
  for (const id of ["A", "B", "C"]) await fake.type(person, bot, group, `!approve ${id} deny`);
  const receive = async (event) => {
    if (event.text?.includes("B")) throw new Error("store away");
  };
  const failing = await connect(bot.config, recordingHost({ state: host.state, receive }));
  await expect(failing.ended).rejects.toThrow("store away");

  const { deeds } = await connect(bot.config, recordingHost({ state: host.state }));
  await expect.poll(() => texts(deeds)).toEqual(["!approve B deny", "!approve C deny"]);
});

test("a card's echo is reported before the reactions to it, which stay in its thread", async () => {
  const { fake, bot, person, group } = await scene();
  const thread = fake.addThread(group);
  const { connection, host, resolve, stop } = await connect(bot.config);
  const conversation = await resolve(thread);
  await stop();
  const { id } = await connection.post(conversation, openCard(), { key: "key-1" });
  await fake.press(person, fake.messages(thread)[0], "allow-always");

  await connect(bot.config, host);
  await expect
    .poll(() => host.events)
    .toMatchObject([
      { type: "posted", key: "key-1", message: { id } },
      { type: "reaction", emoji: "♾️", messageId: id, conversation, sender: { ...person, human: true } },
    ]);
});

test("only a deciding reaction to the bot's own message is reported", async () => {
  const { fake, bot, person, group } = await scene();
  const { deeds, post } = await connect(bot.config);
  const other = await connect(fake.addBot().config);
  const react = (ref, key) =>
    fake.send(person, group, "m.reaction", { "m.relates_to": { rel_type: "m.annotation", event_id: ref.id, key } });

  react(await other.post(group, openCard()), "✅");
  const card = await post(group, openCard());
  react(card, "👍");
  react(card, "♾");
  react(card, "✅\uFE0F");
  await expect.poll(() => deeds().map((deed) => deed.emoji)).toEqual(["♾", "✅\uFE0F"]);
});

test("in a room just joined, only what was said after the invitation counts", async () => {
  const { fake, server, bot, person } = await scene();
  const first = await connect(bot.config);
  await first.stop();
  const room = server.addRoom();
  server.setMembership(room, person.id, "join");
  await fake.type(person, bot, { to: room.id }, "!earlier");
  server.setMembership(room, bot.id, "invite", { by: person.id, is_direct: true });
  await fake.type(person, bot, { to: room.id }, "!whoami");

  const { deeds } = await connect(bot.config, first.host);
  await expect.poll(deeds).toMatchObject([{ text: "!whoami", conversation: { id: room.id, direct: true } }]);
});

test.each([
  ["$Rqnc-F-dvnEYJTyHq_iKxU2bZ1CI92-kuZq3a5lr5Zg", true],
  ["$acR1l0raoZnm60CBwAVgqbZqoO/mYU81xysh1u7XcJk", true],
  ["$143273582443PhrSn:example.org", true],
  ["..", false],
  ["$/../../x", false],
  ["$\ud800", false],
])("a relation to %j is followed: %s", (event_id, isFollowed) => {
  const content = { "m.relates_to": { rel_type: "m.annotation", key: "✅", event_id } };
  const [event] = parseEvents([{ event_id: "$a", type: "m.reaction", sender: "@a:b", content }]);
  expect(event.content["m.relates_to"].event_id).toBe(isFollowed ? event_id : undefined);
});
