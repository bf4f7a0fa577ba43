import * as fc from "fast-check";
import { Api } from "grammy";
import { expect, onTestFinished, test } from "vitest";
import { telegram } from "../../adapters/telegram/index.ts";
import { format } from "../../adapters/telegram/render.ts";
import { readText } from "../fakes/telegram/text.ts";
import { startFakeTelegram } from "../fakes/telegram.ts";
import { listening, recordingHost } from "./host.ts";

const note = { blocks: [{ type: "text", text: "Which one?" }], actions: [] };
const file = { name: "change.diff", text: "+\tnew\n" };

async function setUp(overrides = {}, groupOptions = {}) {
  const fake = await startFakeTelegram();
  onTestFinished(() => fake.close());
  const [bot, person, group] = [fake.addBot(), fake.addPerson(), fake.addGroup(groupOptions)];
  const host = recordingHost(overrides);
  const connection = await telegram.open(bot.config, host);
  const resolve = (chat = group) => connection.resolve(telegram.parseAddress(chat.to, chat.threadId));
  async function post(message, chat = group) {
    const ref = await connection.post(await resolve(chat), message, { key: "key" });
    return { ref, seen: fake.messages(chat).at(-1) };
  }
  const upload = async () => connection.upload(await resolve(), file, { key: "key" });
  return { fake, bot, person, group, host, connection, post, upload };
}

test("short choices share a row, and a long one has a row to itself", async () => {
  const { post } = await setUp();
  const rows = [["Red", "Green", "Blue"], ["go test … for this session"], ["1", "2", "3", "4", "5"], ["6"]];
  const { seen } = await post({ ...note, choices: rows.flat().map((label, i) => ({ label, token: `t${i}` })) });
  expect(seen.keyboard.map((row) => row.map(({ text }) => text))).toEqual(rows);
});

const headlined = (text) => format({ headline: { text, grave: false }, blocks: [], actions: [] });

test("a headline is bold, except from the first to the last word that could become a link", () => {
  const { text, entities } = headlined("codex in shop.io (fix/cart) wants to publish: git push");
  expect(entities.map(({ type, offset, length }) => [type, text.slice(offset, offset + length)])).toEqual([
    ["bold", "codex in "],
    ["code", "shop.io (fix/cart)"],
    ["bold", " wants to publish: git push"],
  ]);
});

test("any headline arrives unchanged and takes no effect", async () => {
  const unit = fc.constantFrom(..."a é 😀 @bob /run #tag $USD a.com tg://x +1555 0100100 ( ) : - *".split(" "), " ");
  const line = fc.string({ unit, maxLength: 12 }).map((text) => `${text}x`.trim());
  await fc.assert(
    fc.property(line, (text) => void expect(readText(headlined(text))).toMatchObject({ text, effects: [] })),
    { seed: 14, numRuns: 500 },
  );
});

test("a tab in a diff is shown as a sign, which the diff's own text cannot imitate", async () => {
  const { post } = await setUp();
  const { seen } = await post({ blocks: [{ type: "code", text: "+\t\ta\n+⇥ b", language: "diff" }], actions: [] });
  expect(seen.text).toBe("+⇥ ⇥ a\n+\\u{21E5} b");
});

test("a group that forbids files is named as the cause, with the setting to change", async () => {
  const { fake, group, upload } = await setUp();
  fake.forbidFiles(group);
  const fault = { kind: "permanent", mend: expect.stringContaining("Send Media") };
  await expect(upload()).rejects.toMatchObject({ code: "no-file-rights", fault });
});

test("a file follows a group that became a supergroup", async () => {
  const { fake, group, upload } = await setUp({}, { basic: true });
  const supergroup = fake.upgrade(group);
  expect((await upload()).conversation.id).toBe(supergroup.to);
  expect(fake.messages(supergroup)).toMatchObject([{ file }]);
});

test("in a topic, only a reply to one of this bot's messages counts as one", async () => {
  const { fake, bot, person, group, host, connection, post } = await setUp();
  const topic = fake.addThread(group);
  const { ref, seen } = await post(note, topic);
  await listening(connection);
  await fake.type(person, bot, topic, "no");
  fake.send(person, bot, topic, { text: "no", reply_to_message: { message_id: 1, from: { id: Number(person.id) } } });
  await fake.reply(person, seen, "/approve@other_bot K7M2 deny");
  await fake.type(person, bot, topic, "/pending");
  await fake.reply(person, seen, "@types/node");

  await expect
    .poll(() => host.events.map(({ text, replyTo, conversation }) => [text, replyTo, conversation.threadId]))
    .toEqual([
      ["/pending", undefined, topic.threadId],
      ["@types/node", ref.id, topic.threadId],
    ]);
});

test("the menu gains the commands that it lacks, and keeps what the bot's owner wrote", async () => {
  const commands = [
    { name: "pending", description: "List requests" },
    { name: "deny", usage: "ID [reason]", description: "Deny a request" },
  ];
  const { fake, bot, connection } = await setUp({ commands });
  const api = new Api(bot.config.botToken, { apiRoot: fake.url });
  const owners = [
    { command: "own", description: "Set by the owner" },
    { command: "pending", description: "Offene Anfragen" },
  ];
  await api.setMyCommands(owners);
  await listening(connection);
  await expect
    .poll(() => api.getMyCommands())
    .toEqual([...owners, { command: "deny", description: "Deny a request: /deny ID [reason]" }]);
});

test("a menu that Telegram refuses is logged, and commands still arrive", async () => {
  const { fake, bot, person, group, host, connection } = await setUp({ commands: [{ name: "x", description: "" }] });
  await listening(connection);
  await expect.poll(() => host.logged.join()).toContain("could not set the command menu");
  await fake.type(person, bot, group, "/pending");
  await expect.poll(() => host.events).toMatchObject([{ text: "/pending" }]);
});
