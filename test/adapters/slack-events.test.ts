import { describe, expect, test } from "vitest";
import { slack } from "../../adapters/slack/index.ts";
import { connected, opened, permanent, SCOPES, words } from "../fakes/slack/connection-rig.ts";
import { certificateCheck, signedRequest } from "../fakes/slack/dispatcher.ts";
import { listening, recordingHost } from "./host.ts";

describe.each(["socket", "http"])("answers in %s mode", (mode) => {
  test("a refusal reaches only the person who pressed, in the card's thread", async () => {
    const { fake, userEvents, post, person, group } = await connected({ mode, respond: (e) => e.reply(words("No.")) });
    const thread = fake.addThread(group);
    const { ref, seen } = await post(thread);
    await fake.press(person, seen, "allow-always");
    const sender = { ...person, human: true };
    expect(userEvents).toMatchObject([{ type: "button", token: "always", sender, message: ref }]);
    await expect.poll(() => fake.ephemerals(person)).toMatchObject([{ text: "No.", ...thread }]);
    expect(fake.messages(thread)).toHaveLength(1);
  });

  test("an accepted press gets no reply, and a typed answer does", async () => {
    const { fake, bot, post, person, group } = await connected({ mode, respond: (e) => e.reply(words(e.type, true)) });
    await fake.press(person, (await post(group)).seen, "deny");
    await fake.type(person, bot, group, "/approve ABCD2345 deny");
    await expect.poll(() => fake.privateReplies(person)).toEqual(["text"]);
  });

  test("the reason from the modal comes with the deny token", async () => {
    const { fake, userEvents, post, person, group } = await connected({ mode });
    const { ref, seen } = await post(fake.addThread(group));
    await fake.pressLabel(person, seen, "Deny with reason…");
    expect(userEvents).toEqual([]);
    await fake.submitModal(person, "use <staging> & retry");
    await fake.replay();
    const event = {
      type: "button",
      id: userEvents[0].id,
      token: "deny",
      reason: "use <staging> & retry",
      message: ref,
    };
    expect(userEvents).toMatchObject([event, event]);
  });

  test("a slash command is answered even where the bot is not a member", async () => {
    const { fake, bot, userEvents, person } = await connected({ mode, respond: (e) => e.reply(words("Done.")) });
    const text = "/approve ABCD2345 deny a < b && see https://example.com/?a=1&b=2";
    await fake.type(person, bot, fake.addGroup({ members: [person] }), text);
    expect(userEvents).toMatchObject([{ type: "text", text, sender: { id: person.id, human: true } }]);
    await expect.poll(() => fake.privateReplies(person)).toEqual(["Done."]);
  });

  test("the acknowledgement waits for a store that answers soon", async () => {
    let stored = false;
    const respond = () => new Promise((resolve) => setTimeout(resolve, 100)).then(() => (stored = true));
    const { fake, post, person, group } = await connected({ mode, respond });
    await fake.press(person, (await post(group)).seen, "deny");
    expect(stored).toBe(true);
  });

  test("a typed answer is not acknowledged before it is stored", async () => {
    let stored = false;
    const respond = () => new Promise((resolve) => setTimeout(resolve, 100)).then(() => (stored = true));
    const { fake, person, group } = await connected({ mode, respond });
    await fake.say(person, group, "!approve ID deny");
    expect(stored).toBe(true);
  });

  test("a stalled store does not hold up the acknowledgement, and the person hears when it fails", async () => {
    const store = Promise.withResolvers();
    const { fake, post, person, group } = await connected({ mode, respond: () => store.promise });
    expect(await fake.press(person, (await post(group)).seen, "allow-once")).toBe(true);
    store.reject(new Error("the store is unavailable"));
    await expect.poll(() => fake.privateReplies(person)).toEqual([expect.stringContaining("could not store")]);
  });
});

describe("typed messages", () => {
  test.each([
    ["!approve ID deny", "!approve ID deny", false],
    [" /approve ID deny", "/approve ID deny", false],
    ["```!approve ID deny```", "!approve ID deny", false],
    ["<@BOT>:\u00a0approve `ID` once", "approve `ID` once", true],
    ["<@BOT|countersign> !pending", "!pending", true],
    ["!approve ID deny <http://a.io|a.io> &amp;lt; <#C01|ops>", "!approve ID deny a.io &lt; #ops", false],
  ])("%j in a thread is reported as %j", async (markup, text, mentioned) => {
    const { fake, bot, userEvents, place, person, group } = await connected();
    const thread = fake.addThread(group);
    await fake.say(person, thread, markup.replace("BOT", bot.id));
    expect(userEvents).toMatchObject([{ text, mentioned, conversation: await place(thread) }]);
  });

  test("talk, quotes, edits and the bot's own words are not reported", async () => {
    const app = { scopes: [...SCOPES, "app_mentions:read"], events: ["message.channels", "app_mention"] };
    const { fake, bot, userEvents, person, group } = await connected({ app });
    await fake.say(person, group, "type !approve ID once");
    await fake.say(person, group, "&gt; !approve ID once");
    await fake.say(person, group, `<@${person.id}> !approve ID once`);
    await fake.say(person, group, "!approve ID once", { subtype: "message_changed" });
    await fake.say(person, group, `<@${bot.id}> approve ID once`, { edited: { user: person.id } });
    await fake.say(bot, group, "!approve ID once");
    await fake.say(person, group, `<@${bot.id}> pending`);
    // The last arrives as both `message` and `app_mention`.
    const mention = { text: "pending", id: userEvents[0].id };
    expect(userEvents).toMatchObject([mention, mention]);
  });

  test("another bot, or an app that posts as a person, is not human", async () => {
    const { fake, userEvents, person, group } = await connected();
    await fake.say(fake.addPerson({ human: false }), group, "!approve ID once");
    await fake.say(person, group, "!approve ID once", { bot_id: "B0OTHER", app_id: "A0OTHER" });
    await fake.say(person, group, "!approve ID once", { user: "USLACKBOT" });
    expect(userEvents.map(({ sender }) => sender.human)).toEqual([false, false, false]);
  });

  test("a card that has replies is still in its channel", async () => {
    const { fake, userEvents, post, person, group } = await connected();
    const { ref, seen } = await post(group);
    await fake.say(person, { ...group, threadId: ref.id }, "is this safe?");
    await fake.press(person, seen, "deny");
    expect(userEvents.at(-1).message).toEqual(ref);
  });

  test("an answer that can be neither stored nor replied to is left for Slack to send again", async () => {
    const respond = () => (userEvents.length === 1 ? Promise.reject(new Error("the store is unavailable")) : undefined);
    const { fake, userEvents, person } = await connected({ mode: "http", respond });
    await fake.say(person, fake.addGroup({ archived: true }), "!approve ID deny");
    await expect.poll(() => userEvents.length).toBe(2);
  });
});

describe("the webhook", () => {
  const command = { command: "/whoami", trigger_id: "1", user_id: "U01", channel_id: "C01", response_url: "" };
  const signed = (secret, timestamp) => signedRequest(secret, "slash_commands", command, timestamp);
  const seconds = () => Math.floor(Date.now() / 1000);

  test.each([
    ["unsigned", (secret) => ({ ...signed(secret), headers: {} })],
    ["signed with another secret", () => signed("another")],
    ["changed after signing", (secret) => ({ ...signed(secret), body: Buffer.from(`${signed(secret).body}&text=x`) })],
    ["six minutes old", (secret) => signed(secret, seconds() - 360)],
    ["six minutes ahead", (secret) => signed(secret, seconds() + 360)],
    ["dated with a word", (secret) => signed(secret, "now")],
  ])("refuses a request that is %s", async (_, spoil) => {
    const { bot, userEvents, connection } = await opened({ mode: "http" });
    expect(await connection.webhook(spoil(bot.config.signingSecret))).toMatchObject({ status: 401 });
    expect(userEvents).toEqual([]);
    expect(await connection.webhook(signed(bot.config.signingSecret))).toEqual({ status: 200 });
    expect(userEvents).toHaveLength(1);
  });

  test("answers url_verification only when it is signed", async () => {
    const { bot, connection } = await opened({ mode: "http" });
    const verify = (secret) =>
      connection.webhook(signedRequest(secret, "events_api", { type: "url_verification", challenge: "abc" }));
    expect(await verify(bot.config.signingSecret)).toEqual({ status: 200, body: { challenge: "abc" } });
    expect(await verify("another")).toMatchObject({ status: 401 });
  });

  test("answers an unsigned ssl_check with 200, and acts on nothing in it", async () => {
    const { userEvents, connection } = await opened({ mode: "http" });
    expect(await connection.webhook(certificateCheck())).toEqual({ status: 200 });
    expect(await connection.webhook(certificateCheck(command))).toEqual({ status: 200 });
    expect(userEvents).toEqual([]);
  });

  test.each([
    ["events_api", { type: "event_callback", event: { type: "reaction_added", user: "U01" } }],
    ["events_api", { type: "app_rate_limited" }],
    ["events_api", null],
    ["interactive", { type: "shortcut", callback_id: "other", user: { id: "U01" } }],
    ["interactive", { type: "block_actions", user: { id: "U01" }, actions: [{ action_id: "deny", value: "deny" }] }],
  ])("acknowledges and ignores the %s payload %j", async (type, payload) => {
    const { bot, userEvents, connection } = await opened({ mode: "http" });
    expect(await connection.webhook(signedRequest(bot.config.signingSecret, type, payload))).toEqual({ status: 200 });
    expect(userEvents).toEqual([]);
  });

  test("does not acknowledge a message while the bot cannot learn its own id", async () => {
    const { fake, bot, connection } = await opened({ mode: "http" });
    fake.revoke(bot);
    const event = { type: "message", channel: "C01", ts: "1.000001", user: "U01", text: "!approve ID deny" };
    const request = signedRequest(bot.config.signingSecret, "events_api", { type: "event_callback", event });
    expect(await connection.webhook(request)).toEqual({ status: 503 });
  });

  test("is not served in socket mode", async () => {
    expect((await opened({ keys: { signingSecret: "left-over" } })).connection.webhook).toBeUndefined();
  });
});

describe("the socket", () => {
  test("is replaced when Slack asks, while the old one still takes presses", async () => {
    const { fake, bot, userEvents, post, person, group, session } = await connected();
    const { seen } = await post(group);
    fake.warnSockets(bot, "warning");
    await expect.poll(() => fake.openSockets(bot)).toBe(2);
    await fake.press(person, seen, "deny");
    await fake.press(person, seen, "deny");
    expect(userEvents).toHaveLength(2);
    await session.stop();
    await expect(session.ended).resolves.toBeUndefined();
    await expect.poll(() => fake.openSockets(bot)).toBe(0);
  });

  test("ends the session with the cause if it cannot be replaced", async () => {
    const { fake, bot, session } = await connected();
    fake.revoke(bot);
    fake.warnSockets(bot, "refresh_requested");
    await expect(session.ended).rejects.toMatchObject(permanent("bad-token", "appToken"));
  });

  test("says so when Socket Mode is turned off", async () => {
    const { fake, bot, session } = await connected();
    fake.warnSockets(bot, "link_disabled");
    await expect(session.ended).rejects.toMatchObject(permanent("socket-mode-off", "Socket Mode"));
  });

  test("warns when another program shares the app", async () => {
    const { bot, host } = await connected();
    const second = recordingHost();
    await listening(await slack.open(slack.config.parse(bot.config), second));
    expect([host.logged, second.logged]).toEqual([[], [expect.stringContaining("2 sockets")]]);
  });
});
