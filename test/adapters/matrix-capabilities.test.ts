import { describe, expect, test } from "vitest";
import { connect, scene } from "../fakes/matrix/connected.ts";
import { openCard } from "../fakes/matrix/samples.ts";

const choices = (...labels) => labels.map((label) => ({ label, token: "t" }));
const file = { name: "change.diff", text: "-\tcafé\n+\tsecret\n" };
const key = { key: "key-1" };

describe("choices", () => {
  test("they are listed after the decisions, and an edit changes only the reactions that differ", async () => {
    const { fake, bot, group, room } = await scene();
    const { connection, post } = await connect(bot.config);
    const ref = await post(group, { ...openCard("ls", ["deny"]), choices: choices("@room", "<b>", "c") });
    expect(fake.messages(group)).toMatchObject([
      { text: expect.stringContaining("React: ❌ deny\n1️⃣ @room\n2️⃣ <b>\n3️⃣ c\nOr type:"), effects: [] },
    ]);
    const before = room.timeline.length;
    await connection.update(ref, { ...openCard("ls", ["deny"]), choices: choices("x", "y") });
    expect(fake.messages(group)).toMatchObject([{ offers: ["deny"], choices: ["x", "y"] }]);
    expect(room.timeline.slice(before).map(({ event }) => event.type)).toEqual(["m.room.message", "m.room.redaction"]);
  });

  test("a keycap is reported with or without its variation selector, and a bare digit is not", async () => {
    const { fake, bot, person, group } = await scene();
    const { post, deeds } = await connect(bot.config);
    await post(group, { ...openCard(), choices: choices("a", "b") });
    const keycaps = ["1\ufe0f\u20e3", "2\u20e3", "🔟"];
    for (const emoji of ["1", ...keycaps]) await fake.react(person, fake.messages(group)[0], emoji);
    await expect.poll(() => deeds().map(({ emoji }) => emoji)).toEqual(keycaps);
  });
});

test("a headline notifies even above code, and cannot start the body as another bot's command", async () => {
  const { fake, bot, group } = await scene();
  const { post } = await connect(bot.config);
  const blocks = [{ type: "code", text: "+\ta", language: "diff" }];
  for (const text of ["main wants this", "!ban @a:b"])
    await post(group, { headline: { text, grave: true }, blocks, actions: [] });
  expect(fake.messages(group)).toMatchObject([
    { notification: "main wants this\n+\ta", grave: true, languages: ["diff"] },
    { notification: "• !ban @a:b\n+\ta", text: "!ban @a:b\n+\ta", effects: [] },
  ]);
});

describe("files", () => {
  async function uploading(keys = {}) {
    const setting = await scene();
    const { server, room, bot, person, group } = setting;
    const { connection, resolve } = await connect({ ...bot.config, ...keys });
    const conversation = await resolve(group);
    const encrypt = () =>
      server.setState(room, person.id, "m.room.encryption", "", { algorithm: "m.megolm.v1.aes-sha2" });
    return { ...setting, encrypt, upload: () => connection.upload(conversation, file, key) };
  }

  test("a lost response leaves one upload and one message", async () => {
    const { fake, server, group, upload } = await uploading();
    fake.fail("lost-reply", 1);
    await expect(upload()).rejects.toMatchObject({ fault: { kind: "transient" } });
    await upload();
    expect(fake.messages(group)).toMatchObject([{ file }]);
    expect(server.media.size).toBe(1);
  });

  test.each([
    [true, "the file has 17 bytes, and the homeserver takes 10"],
    [false, "the message or file was too large"],
  ])("one over the homeserver's limit is refused (it tells the limit: %s)", async (hasMediaConfig, message) => {
    const { server, upload } = await uploading();
    Object.assign(server, { hasMediaConfig, maxUploadBytes: 10 });
    await expect(upload()).rejects.toMatchObject({ code: "too-large", message });
  });

  test("with encryption off, nothing is uploaded for an encrypted room", async () => {
    const { server, encrypt, upload } = await uploading();
    encrypt();
    await expect(upload()).rejects.toMatchObject({ code: "encryption-off" });
    expect(server.media.size).toBe(0);
  });

  test("a room that turns encrypted during the upload gets no link to it, and the next try is encrypted", async () => {
    const { fake, server, group, encrypt, upload } = await uploading({ encryption: true });
    server.onUpload = encrypt;
    await expect(upload()).rejects.toMatchObject({ fault: { kind: "transient" } });
    expect(fake.messages(group)).toEqual([]);
    await upload();
    const { bytes, ...labels } = [...server.media.values()][1];
    expect(labels).toEqual({ type: "application/octet-stream", name: undefined });
    expect(bytes.includes("secret")).toBe(false);
    expect(JSON.stringify(server.stream.map(({ event }) => event))).not.toContain(file.name);
  });
});

test("a reply is to the message that the person chose, or else to the first of its thread, if that is the bot's", async () => {
  const { fake, bot, person, group } = await scene();
  const { post, deeds } = await connect(bot.config);
  const thread = fake.addThread(group);
  const [inRoom, inThread] = [await post(group, openCard()), await post(thread, openCard())];
  const say = (body, relation) =>
    fake.send(person, group, "m.room.message", { msgtype: "m.text", body, "m.relates_to": relation });
  const threaded = (root, latest, is_falling_back) => ({
    rel_type: "m.thread",
    event_id: root,
    is_falling_back,
    "m.in_reply_to": { event_id: latest },
  });

  say("no, just talk after a card", threaded(thread.threadId, inThread.id, true));
  say("no, to a person", { "m.in_reply_to": { event_id: thread.threadId } });
  say("no, malformed", { "m.in_reply_to": { event_id: "$../x" } });
  say("> only a quote", { "m.in_reply_to": { event_id: inRoom.id } });
  say("no, chosen", threaded(thread.threadId, inThread.id, false));
  const under = say("no, under the card", threaded(inRoom.id, inRoom.id, true));
  say("no, later", threaded(inRoom.id, under, true));
  await expect
    .poll(() => deeds().map(({ text, replyTo }) => [text, replyTo]))
    .toEqual([
      ["no, chosen", inThread.id],
      ["no, under the card", inRoom.id],
      ["no, later", inRoom.id],
    ]);
});
