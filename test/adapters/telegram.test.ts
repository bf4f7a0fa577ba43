import * as fc from "fast-check";
import { Api } from "grammy";
import { describe, expect, onTestFinished, test } from "vitest";
import { telegram } from "../../adapters/telegram/index.ts";
import { plainText } from "../../src/channel/index.ts";
import { startFakeTelegram } from "../fakes/telegram.ts";
import { listening, recordingHost } from "./host.ts";

const actions = [
  { decision: "allow-once", label: "Allow once", token: "once-token" },
  { decision: "allow-always", label: "Always allow", token: "always-token" },
  { decision: "deny", label: "Deny", token: "deny-token" },
];
const code = (text) => ({ blocks: [{ type: "code", text }], actions: [] });
const card = { ...code("make deploy"), actions };

async function setUp(options) {
  const fake = await startFakeTelegram(options);
  onTestFinished(() => fake.close());
  const bot = fake.addBot();
  const person = fake.addPerson();
  const host = recordingHost();
  const connection = await telegram.open(bot.config, host);
  const dm = fake.directChat(bot, person);
  const address = (chat) => telegram.parseAddress(chat.to, chat.threadId);
  const post = async (message, chat = dm, extra = {}) =>
    connection.post(await connection.resolve(address(chat)), message, { key: "key", ...extra });
  const press = (decision, chat = dm) => fake.press(person, fake.messages(chat)[0], decision);
  const settled = () => expect.poll(() => fake.unconfirmed(bot)).toBe(0);
  const api = new Api(bot.config.botToken, { apiRoot: fake.url });
  return { fake, bot, person, host, connection, dm, address, post, press, settled, api };
}

describe("addresses", () => {
  test.each([
    ["42", undefined, { type: "user", id: "42" }],
    ["user:42", undefined, { type: "user", id: "42" }],
    ["group:-1001234567890", undefined, { type: "conversation", id: "-1001234567890" }],
    ["-100123:topic:77", undefined, { type: "conversation", id: "-100123", threadId: "77" }],
    ["-100123:topic:77", "77", { type: "conversation", id: "-100123", threadId: "77" }],
    ["-100123:topic:1", undefined, { type: "conversation", id: "-100123" }],
    ["@Ops_Room", "9", { type: "conversation", id: "@ops_room", threadId: "9" }],
    ["-100123:topic:77", "78", undefined],
    ["-100123:topic:", undefined, undefined],
    ["-100123:topic:2:topic:3", undefined, undefined],
    ["-100123", "general", undefined],
    ["ops room", undefined, undefined],
  ])("%s with thread %s reads as %o", (to, threadId, address) => {
    expect(telegram.parseAddress(to, threadId)).toEqual(address);
  });

  test.each(["@approver", "*", "-100123", "42:topic:3", "042"])("%s names no approver", (entry) => {
    expect(telegram.parseUserId(entry)).toBeUndefined();
  });

  test("a public group's name and its id are one conversation", async () => {
    const { fake, connection, address } = await setUp();
    const group = fake.addGroup({ username: "Ops_Room" });
    expect(await connection.resolve(address({ to: "@ops_room" }))).toEqual({ id: group.to, direct: false });
  });

  test("a card for topic 1 arrives in General", async () => {
    const { fake, post } = await setUp();
    const group = fake.addGroup();
    await post(card, { ...group, threadId: "1" });
    expect(fake.messages(group)).toHaveLength(1);
  });

  test("cards follow a group that became a supergroup, and an old card's id is not used there", async () => {
    const { fake, connection, address, post } = await setUp();
    const group = fake.addGroup({ basic: true });
    const old = await post(card, group);
    const supergroup = fake.upgrade(group);

    const { conversation, id } = await post(code("second"), group);
    expect({ conversation, id }).toEqual({ conversation: { id: supergroup.to, direct: false }, id: old.id });
    expect(await connection.resolve(address(group))).toEqual(conversation);
    await expect(connection.update(old, code("closed"))).rejects.toMatchObject({ code: "chat-upgraded" });
    expect(fake.messages(supergroup)).toMatchObject([{ text: "second" }]);
  });
});

describe("cards", () => {
  test("closing a card takes its buttons away, and can be repeated even once the card is gone", async () => {
    const { fake, connection, dm, post } = await setUp();
    const ref = await post(card);
    expect(fake.messages(dm)[0].offers).toEqual(["allow-once", "allow-always", "deny"]);
    await connection.update(ref, code("closed"));
    await connection.update(ref, code("closed"));
    expect(fake.messages(dm)).toMatchObject([{ text: "closed", offers: [] }]);
    await connection.remove(ref);
    await connection.remove(ref);
    await connection.update(ref, code("closed again"));
    expect(fake.messages(dm)).toEqual([]);
  });

  test("what Telegram would drop, replace or trim stays visible", async () => {
    const { fake, dm, post } = await setUp();
    await post(code("a\u030a\tb\ud800 rm -r /tmp/x "));
    expect(fake.messages(dm)[0].text).toBe("a\\u{030A}\\u{0009}b\\u{D800} rm -r /tmp/x \n(end)");
  });

  test("any text arrives unchanged and takes no effect, on a post and on an edit", async () => {
    const { fake, connection, dm, post } = await setUp();
    const hostile = [
      "<b>",
      "</pre>",
      "&amp;",
      "```",
      " @everyone ",
      " /approve ",
      "https://example.org",
      "😀",
      " ",
      "\n",
    ];
    const printable = fc.string({ unit: "grapheme" }).filter((text) => !/\u030a|\u0333|\u033f/.test(text));
    const texts = fc.array(fc.oneof(fc.constantFrom(...hostile), printable)).map((parts) => parts.join(""));
    const about = (heading, text) => ({
      blocks: [
        { type: "heading", text: heading },
        { type: "field", label: "Folder", text: text.replaceAll("\n", "") },
        { type: "field", label: "Expires", text: "12:00 UTC", at: 1_800_000_000_500 },
        { type: "code", text },
      ],
      actions: [],
    });
    const expectShown = (message) => {
      const { text, effects } = fake.messages(dm).at(-1);
      expect([plainText(message), `${plainText(message)}\n(end)`]).toContain(text);
      expect(effects).toEqual([]);
    };
    const property = fc.asyncProperty(texts, async (text) => {
      const ref = await post(about("Open", text));
      expectShown(about("Open", text));
      await connection.update(ref, about("Closed", text));
      expectShown(about("Closed", text));
    });
    await fc.assert(property, { seed: 1, numRuns: 150 });
  });

  test("a message fits exactly when Telegram takes it", async () => {
    const { post } = await setUp();
    const texts = fc.tuple(fc.integer({ min: 4070, max: 4100 }), fc.string({ unit: "binary", maxLength: 6 }));
    const property = fc.asyncProperty(texts, fc.constantFrom("", " ", "\t"), async ([length, middle], end) => {
      const message = code("<".repeat(length) + middle + end);
      const [{ status }] = await Promise.allSettled([post(message)]);
      expect(telegram.fits(message)).toBe(status === "fulfilled");
    });
    await fc.assert(property, { seed: 2, numRuns: 150 });
  });

  test("a message with more fields than Telegram has entities for does not fit", async () => {
    const { fake, dm, post } = await setUp();
    const fields = (length) => ({ blocks: Array(length).fill({ type: "field", label: "By", text: "@lead" }), actions });
    await post(fields(100));
    await post(fields(101));
    expect(fake.messages(dm).map(({ effects }) => effects)).toEqual([[], ["mention @lead"]]);
    expect([100, 101].map((length) => telegram.fits(fields(length)))).toEqual([true, false]);
  });
});

describe("typed commands", () => {
  const quoteAt = (offset) => [{ type: "blockquote", offset, length: 8 }];

  async function heard(fields, kind) {
    const { fake, bot, person, host, connection, settled } = await setUp();
    const text = fields.text.replace("THISBOT", bot.username.toUpperCase());
    // Sent before the first poll, so that the adapter's choice of update kinds filters nothing.
    fake.send(person, bot, fake.addGroup(), { ...fields, text }, kind);
    await listening(connection);
    await settled();
    return host.events;
  }

  test.each([
    ["/approve@THISBOT AB12 deny ask @lead", { text: "/approve AB12 deny ask @lead", mentioned: false }],
    ["!approve AB12 once", { text: "!approve AB12 once" }],
    ["@THISBOT, approve AB12 once", { text: "approve AB12 once", mentioned: true }],
    ["@THISBOT /pending", { text: "/pending" }],
    ["/start", { text: "/whoami" }],
    ["/start@THISBOT from-link", { text: "/whoami" }],
  ])("%s is reported as %o", async (text, event) => {
    expect(await heard({ text })).toMatchObject([event]);
  });

  test.each([
    ["chatter", { text: "please /approve AB12 once" }],
    ["a command to another bot", { text: "/approve@other_bot AB12 once" }],
    ["a mention of a longer name", { text: "@THISBOT2 approve AB12 once" }],
    ["a forward", { text: "/approve AB12 once", forward_origin: { type: "hidden_user" } }],
    ["an inline bot's text", { text: "/approve AB12 once", via_bot: { id: 7, is_bot: true } }],
    ["a quote", { text: "/approve AB12 once", entities: quoteAt(0) }],
    ["a quote after a mention", { text: "@THISBOT\n/approve AB12 once", entities: quoteAt(25) }],
    ["an edit", { text: "/approve AB12 once" }, "edited_message"],
  ])("%s is not a command", async (_, fields, kind) => {
    expect(await heard(fields, kind)).toEqual([]);
  });

  test("someone who writes as the group or as a channel is not a person", async () => {
    const events = await heard({ text: "/approve AB12 once", sender_chat: { id: -100123, title: "Operations" } });
    expect(events).toMatchObject([{ sender: { id: "-100123", human: false } }]);
  });

  test("a chain of replies is not a topic", async () => {
    const [inChain] = await heard({ text: "/pending", message_thread_id: 5 });
    const [inTopic] = await heard({ text: "/pending", message_thread_id: 5, is_topic_message: true });
    expect([inChain.conversation.threadId, inTopic.conversation.threadId]).toEqual([undefined, "5"]);
  });
});

describe("taps", () => {
  test("a tap names its card and topic, and a long reply is cut to a toast", async () => {
    const { fake, person, host, connection, post, press } = await setUp();
    const topic = fake.addThread(fake.addGroup());
    const ref = await post(card, topic);
    host.receive = async (event) => {
      host.events.push(event);
      await event.reply({ ...code("😀".repeat(150)), accepted: false });
    };
    await listening(connection);
    await press("deny", topic);
    await expect.poll(() => fake.privateReplies(person)).toEqual([`${"😀".repeat(99)}…`]);
    expect(host.events).toMatchObject([{ token: "deny-token", message: ref, sender: { id: person.id, human: true } }]);
  });

  test("taps made while nothing listened arrive in order, and none waits for a toast", async () => {
    const { fake, bot, host, connection, post, press, settled } = await setUp();
    await post(card);
    await press("deny");
    await press("allow-once");
    const release = fake.stall("answerCallbackQuery");
    await listening(connection);
    await settled();
    expect(host.events.map(({ token }) => token)).toEqual(["deny-token", "once-token"]);
    release();
    await expect.poll(() => fake.unacknowledged(bot)).toBe(0);
  });

  test("a tap that the store could not take comes again with the same id", async () => {
    const { host, connection, post, press, settled } = await setUp();
    await post(card);
    host.receive = async (event) => {
      if (host.events.push(event) === 1) throw new Error("the store is away");
    };
    const { ended } = await listening(connection);
    await press("deny");
    await expect(ended).rejects.toThrow("the store is away");
    expect(host.stored.size).toBe(0);

    await listening(connection);
    await settled();
    expect(host.events.map(({ id }) => id)).toEqual([host.events[0].id, host.events[0].id]);
  });

  test("with the store stalled a tap is acknowledged, a stop is prompt, and Telegram keeps the tap", async () => {
    const { fake, bot, person, host, connection, post, press } = await setUp();
    await post(card);
    host.receive = () => new Promise(() => {});
    const { stop, ended } = await listening(connection);
    await press("deny");
    await expect.poll(() => fake.privateReplies(person)).toEqual([expect.stringContaining("Still working")]);
    await stop();
    await expect(ended).resolves.toBeUndefined();
    expect(fake.unconfirmed(bot)).toBe(1);
  });

  test("an account given another bot's token does not skip that bot's updates", async () => {
    const { fake, bot, person, host, connection, dm, settled } = await setUp();
    const { stop } = await listening(connection);
    await fake.type(person, bot, dm, "/whoami");
    await settled();
    await stop();

    const other = fake.addBot();
    await fake.type(person, other, fake.directChat(other, person), "/pending");
    await listening(await telegram.open(other.config, host));
    await expect.poll(() => host.events.map(({ text }) => text)).toEqual(["/whoami", "/pending"]);
  });
});

describe("failures", () => {
  const permanent = (code, mend) => ({ code, fault: { kind: "permanent", mend: expect.stringContaining(mend) } });

  test("a webhook is reported and left in place", async () => {
    const { connection, api } = await setUp();
    await api.setWebhook("https://bot.example/hook");
    await expect(listening(connection)).rejects.toMatchObject(permanent("webhook-set", "deleteWebhook"));
    await expect(connection.identify()).rejects.toMatchObject({ code: "webhook-set" });
    expect(await api.getWebhookInfo()).toMatchObject({ url: "https://bot.example/hook" });
  });

  test("a second program on the token is named as the cause", async () => {
    const { fake, bot, connection } = await setUp();
    const { ended } = await listening(connection);
    await expect.poll(() => fake.polling(bot)).toBe(true);
    const failed = expect(ended).rejects.toMatchObject(permanent("second-poller", "stop the other program"));
    await listening(await telegram.open(bot.config, recordingHost()));
    await failed;
  });

  test("a revoked or malformed token points to BotFather", async () => {
    const { fake, bot, host, connection } = await setUp();
    expect(await connection.identify()).toBe(`@${bot.username}`);
    const { ended } = await listening(connection);
    fake.revoke(bot);
    await expect(ended).rejects.toMatchObject(permanent("bad-token", "@BotFather"));
    const mistyped = await telegram.open({ ...bot.config, botToken: "no-colon" }, host);
    await expect(mistyped.identify()).rejects.toMatchObject({ code: "bad-token" });
  });

  test.each([
    ["Forbidden: bot can't initiate conversation with a user", "dm-closed", "press Start"],
    ["Forbidden: bot was blocked by the user", "dm-closed", "Restart"],
    ["Forbidden: user is deactivated", "not-a-person", "/whoami"],
    ["Bad Request: chat not found", "chat-not-found", "check the id"],
    ["Forbidden: bot is not a member of the channel chat", "not-in-chat", "add the bot"],
    ["Bad Request: not enough rights to send text messages to the chat", "no-rights", "let it send"],
    ["Forbidden: bots can't send messages to bots", "not-a-person", "/whoami"],
    ["Bad Request: USER_IS_BOT", "not-a-person", "/whoami"],
    ["Bad Request: have no write access to the chat", "no-rights", "let it send"],
    ["Bad Request: CHAT_SEND_PLAIN_FORBIDDEN", "no-rights", "let it send"],
    ["Bad Request: need administrator rights in the channel chat", "no-rights", "administrator"],
    ["Bad Request: can't access the chat", "not-in-chat", "add the bot"],
    ["Bad Request: chat doesn't have topics", "topic-unavailable", "correct its number"],
    ["Bad Request: invalid forum topic identifier specified", "topic-unavailable", "correct its number"],
    ["Logged out", "logged-out", "apiRoot"],
    ["Bad Request: TOPIC_CLOSED", "topic-unavailable", "reopen"],
    ["Bad Request: SOMETHING_NEW", "refused", "check"],
  ])("%s fails a post and a check as %s", async (description, code, mend) => {
    const { fake, bot, connection, dm, address, post } = await setUp();
    await connection.reach(address(dm));
    fake.refuse(bot, dm, description);
    await expect(post(card)).rejects.toMatchObject(permanent(code, mend));
    await expect(connection.reach(address(dm))).rejects.toMatchObject({ code });
    expect(fake.messages(dm)).toEqual([]);
  });

  test("a card for another bot's id says that it is not a person", async () => {
    const { fake, bot, post } = await setUp();
    const otherBot = fake.directChat(bot, fake.addPerson({ human: false }));
    await expect(post(card, otherBot)).rejects.toMatchObject(permanent("not-a-person", "/whoami"));
  });

  test("a lost connection is transient, and its error does not quote the URL", async () => {
    const { fake, post } = await setUp();
    fake.fail("lost-reply", 1);
    const message = "no usable reply from Telegram (ECONNRESET)";
    await expect(post(card)).rejects.toMatchObject({ message, fault: { kind: "transient" } });
  });

  test("flooding a chat gives the wait that Telegram named", async () => {
    const { fake, post } = await setUp({ rateLimits: true });
    const flood = Promise.all(Array.from({ length: 10 }, () => post(card)));
    await expect(flood).rejects.toMatchObject({ fault: { kind: "rate-limited", retryAfterMs: 1000 } });
    expect(fake.violations()[0]).toContain("Too Many Requests");
  });
});

test("the fake serves a bot that uses HTML and its own callback data", async () => {
  const { fake, person, dm, api } = await setUp();
  const changes = [];
  for (const change of ["post", "edit"]) fake.events.on(change, (message) => changes.push(message));
  const reply_markup = {
    inline_keyboard: [[{ text: "Yes", callback_data: "y" }], [{ text: "No", callback_data: "n" }]],
  };
  const sent = await api.sendMessage(dm.to, "<b>a &lt;&#33;</b> @lead", { parse_mode: "HTML", reply_markup });
  await fake.pressButton(person, changes[0], "No");
  await fake.pressButton(person, changes[0], 0);
  await api.editMessageReplyMarkup(dm.to, sent.message_id);

  expect((await api.getUpdates()).map((update) => update.callback_query.data)).toEqual(["n", "y"]);
  expect(changes).toMatchObject([
    { text: "a <! @lead", effects: ["mention @lead"], buttons: ["Yes", "No"] },
    { buttons: [] },
  ]);
  await expect(api.sendMessage(dm.to, "a < b", { parse_mode: "HTML" })).rejects.toThrow("can't parse entities");
});
