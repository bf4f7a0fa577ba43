import { describe, expect, test } from "vitest";
import { slack } from "../../adapters/slack/index.ts";
import { card, connected, opened, permanent, words } from "../fakes/slack/connection-rig.ts";

const choices = (...labels) => labels.map((label, index) => ({ label, token: `token-${index}` }));
const list = (...labels) => ({ ...words("Waiting"), choices: choices(...labels) });
const file = { name: "change.diff", text: "-\tcafé\n+\t<!here>\n" };
const key = { key: "key-1" };

describe("choices", () => {
  test.each([
    ["short", ["a &lt; b", ":tada: <!here>"]],
    ["long", ["Allow git push for the rest of this session", "Allow git push for the rest of this project"]],
  ])("%s labels are read whole and as written, and a press gives the token", async (_, labels) => {
    const { fake, post, group, person, userEvents, host } = await connected();
    const { ref, seen } = await post(group, list(...labels));
    expect(seen).toMatchObject({ choices: labels, effects: [] });
    await fake.choose(person, seen, 1);
    expect(userEvents).toMatchObject([{ type: "button", token: "token-1", message: ref }]);
    await expect.poll(() => host.events).toEqual([{ type: "posted", key: "key-1", message: ref }]);
  });

  test.each(["漢", "&lt;"])("the most choices, with the longest labels of %s, fit beside a card", async (piece) => {
    const { count, labelLength } = slack.capabilities.choices;
    const labels = Array(count).fill(piece.repeat(labelLength).slice(0, labelLength));
    const message = { ...card(), choices: choices(...labels) };
    expect(slack.fits(message)).toBe(true);
    const { post, group } = await opened();
    expect((await post(group, message)).seen.choices).toEqual(labels);
  });

  test("one on a private reply can be pressed", async () => {
    const respond = (event) => event.type === "text" && event.reply(list("Revoke"));
    const { fake, bot, group, person, userEvents } = await connected({ respond });
    await fake.type(person, bot, group, "/pending");
    await fake.chooseInPrivateReply(person, bot, 0);
    expect(userEvents[1]).toMatchObject({ type: "button", token: "token-0", message: undefined });
  });
});

test("a headline leads the card and the notification, and an edit makes no preview of it", async () => {
  const { fake, connection, post, group } = await opened();
  const text = "<!channel> wants *this*: curl https://example.org/a?b&c";
  const { ref, seen } = await post(group, { ...card(), headline: { text, grave: true } });
  expect([seen.text.split("\n")[0], seen.notification.split("\n")[0]]).toEqual([text, text]);
  expect(seen).toMatchObject({ grave: true, effects: [] });
  await connection.update(ref, { ...card(), headline: { text, grave: false } });
  expect(fake.messages(group)).toMatchObject([{ grave: false, effects: [] }]);
});

describe("files", () => {
  test("a diff is a coloured snippet up to 1 MB, and a plain file beyond", async () => {
    const { fake, connection, place, group } = await opened();
    const large = { ...file, text: "é".repeat(500_001) };
    for (const each of [file, large]) await connection.upload(await place(group), each, key);
    expect(fake.messages(group)).toMatchObject([
      { file, languages: ["diff"] },
      { file: large, languages: [] },
    ]);
  });

  test("a workspace that forbids uploads is named as the cause", async () => {
    const { fake, connection, place, group } = await opened();
    fake.refuseFiles("file_uploads_except_images_disabled");
    await expect(connection.upload(await place(group), file, key)).rejects.toMatchObject(
      permanent("files-refused", "admin"),
    );
  });

  test("a file goes to a person's new DM if the old one is lost", async () => {
    const { fake, bot, connection, place, person } = await opened();
    const lost = await place({ to: person.id });
    fake.loseChannel(lost.id);
    await connection.upload(lost, file, key);
    expect(fake.messages(fake.directChat(bot, person))).toMatchObject([{ file }]);
  });
});

test("only a thread under the bot's message holds replies, also those sent to the channel too", async () => {
  const { fake, bot, post, group, person, userEvents } = await connected();
  const { ref, seen } = await post(group);
  await fake.say(person, fake.addThread(group), "no, lunch is at one");
  await fake.reply(person, seen, "no a<b");
  await fake.reply(person, seen, "deny", {
    subtype: "thread_broadcast",
    parent_user_id: undefined,
    root: { user: bot.id },
  });
  expect(userEvents).toMatchObject([
    { text: "no a<b", replyTo: ref.id, conversation: { threadId: ref.id } },
    { text: "deny", replyTo: ref.id },
  ]);
});
