import * as fc from "fast-check";
import { expect, test } from "vitest";
import { markdown } from "../../adapters/discord/markdown.ts";
import { readMarkdown } from "../fakes/discord/markdown.ts";
import { card, connected, note, permanent, scene } from "../fakes/discord/scene.ts";
import { listening } from "./host.ts";

const commands = [
  { name: "deny", usage: "ID [reason]", description: "Deny a request" },
  { name: "exec", usage: "ID security=full|deny [30m]", description: "Trust a session" },
  { name: "revoke", usage: "ID|all", description: "End a grant" },
  { name: "help", description: "List the commands" },
];
const names = commands.map(({ name }) => name);

test.each([
  [2, card, [4, 1, 1]],
  [7, card, [4, 2, 2, 2, 1]],
  [5, note("Which?"), [1, 1, 1, 1, 1]],
  [20, note("Which?"), [4, 4, 4, 4, 4]],
])("%i choices are spread over the rows that are free", async (length, message, rows) => {
  const { post } = await scene();
  const choices = Array.from({ length }, (_, i) => ({ label: `Choice ${i}`, token: `t${i}` }));
  expect((await post({ ...message, choices })).seen.rows.map((row) => row.length)).toEqual(rows);
});

test("any headline is read as it was given, and nothing in it takes effect", async () => {
  const unit = fc.constantFrom(..."a é ` ``` * ** \\ _ || > # @everyone <@1> https://a.b :smile:".split(" "), " ");
  const line = fc.string({ unit, minLength: 1, maxLength: 10 }).filter((text) => text === text.trim());
  const read = (text) => readMarkdown(markdown({ headline: { text, grave: false }, blocks: note("body").blocks }));
  await fc.assert(
    fc.property(line, (text) => void expect(read(text)).toMatchObject({ text: `${text}\nbody`, effects: [] })),
    { seed: 14, numRuns: 1000 },
  );
});

test("an upload that is refused names the missing permission, or the size", async () => {
  const { fake, connection, group, post } = await scene();
  const { conversation } = (await post(card)).ref;
  const upload = (text) => connection.upload(conversation, { name: "a.txt", text }, { key: "file" });
  await expect(upload("a".repeat(10 * 2 ** 20 + 1))).rejects.toMatchObject(permanent("too-large"));

  fake.channel(group).filesForbidden = true;
  const fault = { kind: "permanent", mend: expect.stringContaining("Attach Files") };
  await expect(upload("a")).rejects.toMatchObject({ code: "missing-permission", fault });
});

test("only replies to this bot are reported, and one without its ping has no text", async () => {
  const { fake, bot, account, host, group, person, ref, seen } = await connected();
  await fake.type(person, bot, group, "no");
  const toPerson = { id: "1", type: 19, author: person, content: "no", mentions: [], channel_id: ref.conversation.id };
  fake.gateway.deliverMessage(account, { ...toPerson, referenced_message: { id: "2", author: person } });
  await fake.reply(person, seen, "no", { ping: false });
  await fake.reply(person, seen, `<@${bot.id}> deny, not today`);
  await fake.reply(fake.addPerson({ human: false }), seen, "no");

  await expect
    .poll(() => host.events)
    .toMatchObject([
      { text: "", replyTo: ref.id },
      { text: "deny, not today", mentioned: true, sender: { human: true }, conversation: { direct: false } },
      { text: "no", sender: { human: false } },
    ]);
});

test("a reply that is sent while the bot is away arrives when it resumes", async () => {
  const { fake, host, connection, link, person, seen } = await connected();
  await link.stop();
  await fake.reply(person, seen, "no");
  await listening(connection);
  await expect.poll(() => host.events).toMatchObject([{ text: "no" }]);
});

test("a command's fields follow its usage, and a leading ID suggests requests", async () => {
  const pending = async () => [{ shortId: "K7M2", summary: "git push" }];
  const { fake, bot, account, host, group, person } = await connected({ commands, pending });
  const fields = (name) => account.commands.get(name).options.map((one) => one.name + (one.required ? "" : "?"));
  expect(names.map(fields)).toEqual([["id", "reason?"], ["id", "text"], ["text"], []]);
  expect(await fake.suggestions(person, bot, group, "push", "deny")).toMatchObject([{ value: "K7M2" }]);

  const typed = ["/deny K7M2", "/deny K7M2 not today", "/exec K7M2 security=full 30m", "/revoke all", "/help"];
  for (const text of typed) await fake.type(person, bot, group, text);
  await expect.poll(() => host.events.map(({ text }) => text)).toEqual(typed);
});

test("a command that Discord refuses is logged, and the others and the buttons work", async () => {
  const { fake, bot, account, host, connection, person, post } = await scene({ commands });
  account.onRegister = (name) => (name === "exec" ? 30032 : undefined);
  await listening(connection);
  await expect.poll(() => fake.menu(bot)).toEqual(["deny", "revoke", "help"]);
  expect(host.logged).toEqual([expect.stringContaining("Could not register /exec")]);

  await fake.press(person, (await post(card)).seen, "deny");
  await expect.poll(() => host.events).toMatchObject([{ token: "deny-token" }]);
});

test("registration waits out a rate limit, and later repeats only a command that differs", async () => {
  const { fake, bot, account, connection } = await scene({ commands });
  const calls = [];
  account.onRegister = (name) => (calls.push(name) === 2 ? 429 : undefined);
  const first = await listening(connection);
  await expect.poll(() => fake.menu(bot)).toEqual(names);
  await first.stop();

  account.commands.get("help").description = "An older description";
  await listening(connection);
  await expect.poll(() => calls).toEqual(["deny", "exec", "exec", "revoke", "help", "help"]);
});
