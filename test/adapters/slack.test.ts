import { once } from "node:events";
import { createServer } from "node:http";
import { buffer } from "node:stream/consumers";
import * as fc from "fast-check";
import { describe, expect, onTestFinished, test } from "vitest";
import { slack } from "../../adapters/slack/index.ts";
import { plainText } from "../../src/channel/index.ts";
import { signedRequest } from "../fakes/slack/dispatcher.ts";
import { manifest } from "../fakes/slack/workspace.ts";
import { startFakeSlack } from "../fakes/slack.ts";
import { listening, recordingHost } from "./host.ts";

const SCOPES = manifest.oauth_config.scopes.bot;
const ACTIONS = [
  { decision: "allow-once", label: "Allow once", token: "once" },
  { decision: "allow-always", label: "Allow always", token: "always" },
  { decision: "deny", label: "Deny", token: "deny" },
];
const card = (command = "ls", folder = "/srv") => ({
  blocks: [
    { type: "heading", text: "Run this command?" },
    { type: "code", text: command },
    { type: "field", label: "Folder", text: folder },
    { type: "field", label: "Expires", text: "12:00 UTC", at: 1_800_000_000_500 },
    { type: "text", text: "Or type:" },
    { type: "code", text: "!approve ABCD2345 allow-once" },
  ],
  actions: ACTIONS,
});
const closed = (message) => ({ ...message, actions: [] });
const words = (text, accepted = false) => ({ blocks: [{ type: "text", text }], actions: [], accepted });
const permanent = (code, mend) => ({ code, fault: { kind: "permanent", mend: expect.stringContaining(mend) } });

/** An open connection with one person and one channel. `respond` stands for the core's handling of a deed. */
async function opened({ mode = "socket", app, keys, respond = () => {} } = {}) {
  const fake = await startFakeSlack({ mode });
  onTestFinished(async () => {
    const violations = fake.violations();
    await fake.close();
    expect(violations).toEqual([]);
  });
  const bot = fake.addBot(app);
  const deeds = [];
  const host = recordingHost();
  host.receive = async (event) => {
    if (event.type === "posted") return void host.events.push(event);
    deeds.push(event);
    await respond(event);
  };
  const connection = await slack.open(slack.config.parse({ ...bot.config, ...keys }), host);
  const place = (chat) => connection.resolve(slack.parseAddress(chat.to, chat.threadId));
  const post = async (chat, message = card()) => {
    const ref = await connection.post(await place(chat), message, { key: "key-1" });
    return { ref, seen: fake.messages(chat).at(-1) };
  };
  return { fake, bot, host, deeds, connection, place, post, person: fake.addPerson(), group: fake.addGroup() };
}

async function connected(options) {
  const rig = await opened(options);
  if (rig.connection.webhook) {
    const server = createServer(async (request, response) => {
      const { status, body } = await rig.connection.webhook({ headers: request.headers, body: await buffer(request) });
      response.writeHead(status).end(JSON.stringify(body));
    });
    await once(server.listen(0, "127.0.0.1"), "listening");
    onTestFinished(() => void server.close());
    rig.fake.setWebhook(rig.bot, `http://127.0.0.1:${server.address().port}`);
  }
  return { ...rig, session: await listening(rig.connection) };
}

describe("config and addresses", () => {
  test.each([
    [{}, "appToken"],
    [{ mode: "http", appToken: "xapp-1" }, "signingSecret"],
    [{ mode: "http", signingSecret: "" }, "signingSecret"],
  ])("%o is refused for want of %s", (keys, key) => {
    expect(slack.config.safeParse({ botToken: "xoxb-1", ...keys }).error.issues).toMatchObject([{ path: [key] }]);
  });

  test.each(["U012AB3CD", "user:U012AB3CD", "<@U012AB3CD>", "@U012AB3CD", "u012ab3cd"])(
    "%s is a member id",
    (entry) => {
      expect(slack.parseUserId(entry)).toBe("U012AB3CD");
      expect(slack.parseAddress(entry)).toEqual({ type: "user", id: "U012AB3CD" });
    },
  );

  test.each(["*", "walter", "@ursula", "C012AB3CD", "channel:U012AB3CD", ""])("%j names no approver", (entry) => {
    expect(slack.parseUserId(entry)).toBeUndefined();
  });

  test.each([["#general"], ["general"], ["user:C012AB3CD"], ["C012AB3CD", "1712345678.0001"]])(
    "%s with thread %s is no address",
    (to, threadId) => expect(slack.parseAddress(to, threadId)).toBeUndefined(),
  );

  test("a person and their D channel are one conversation", async () => {
    const { fake, bot, person, place } = await opened();
    const byPerson = await place({ to: `user:${person.id}` });
    expect(byPerson).toEqual({ id: expect.stringMatching(/^D/), direct: true });
    expect(await place(fake.directChat(bot, person))).toEqual(byPerson);
  });
});

describe("cards", () => {
  const piece = fc.constantFrom(
    ...["```", "`", "*b*", "_i_", "&amp;", "&", "<", ">", "\n", " ", '"', "\\", "é", "漢", "🙂", ":smile:"],
    ...["<!channel>", "<@U012AB3CD>", "@everyone", "#general", "https://example.com/x", "<https://example.com|safe>"],
  );
  const hostile = fc
    .array(fc.oneof(piece, fc.string({ unit: "grapheme" })), { minLength: 1 })
    .map((all) => all.join(""));

  test("any text is shown exactly and takes no effect, on a post and on an edit", async () => {
    const { fake, connection, post, group } = await opened();
    const property = fc.asyncProperty(hostile.filter(Boolean), hostile, async (command, folder) => {
      const message = card(command, folder.replaceAll("\n", " "));
      const expected = { text: plainText(message), effects: [] };
      const { ref, seen } = await post(group, message);
      expect(seen).toMatchObject({ ...expected, offers: ["allow-once", "allow-always", "deny"] });
      await connection.update(ref, closed(message));
      expect(fake.messages(group).at(-1)).toMatchObject({ ...expected, offers: [] });
    });
    await fc.assert(property, { seed: 3, numRuns: 100 });
  });

  test("the longest text that fits is accepted whole", async () => {
    const { connection, post, group } = await opened();
    const property = fc.asyncProperty(hostile.filter(Boolean), async (unit) => {
      let count = 0;
      for (let step = 2 ** 14; step >= 1; step /= 2) if (slack.fits(card(unit.repeat(count + step)))) count += step;
      const message = card(unit.repeat(count));
      const { ref, seen } = await post(group, message);
      expect(seen.text).toBe(plainText(message));
      await connection.update(ref, message);
    });
    await fc.assert(property, { seed: 3, numRuns: 25 });
  });

  test.each(["x", "&", "漢"])("2,900 of %s fit on one card", (character) => {
    expect(slack.fits(card(character.repeat(2900)))).toBe(true);
  });

  test("the notification starts with the command, and shows where it is cut", async () => {
    const { post, group } = await opened();
    const { seen } = await post(group, card(`echo <!here> ${"🙂".repeat(300)}`));
    expect(seen.notification).toMatch(/^Run this command\?\necho <!here> (🙂)+…$/);
  });

  test("a card that someone has deleted counts as closed", async () => {
    const { fake, connection, post, group } = await opened();
    const { ref } = await post(group);
    await connection.remove(ref);
    await connection.remove(ref);
    await connection.update(ref, closed(card()));
    expect(fake.messages(group)).toEqual([]);
  });

  test("Slack's echo identifies a card whose reply was lost", async () => {
    const { fake, host, deeds, place, post, group } = await connected();
    const thread = fake.addThread(group);
    fake.fail("lost-reply", 1);
    await expect(post(thread)).rejects.toMatchObject({ fault: { kind: "transient" } });
    const message = { conversation: await place(thread), id: fake.messages(thread)[0].id };
    await expect.poll(() => host.events).toEqual([{ type: "posted", key: "key-1", message }]);
    expect(deeds).toEqual([]);
  });
});

describe.each(["socket", "http"])("answers in %s mode", (mode) => {
  test("a refusal reaches only the person who pressed, in the card's thread", async () => {
    const { fake, deeds, post, person, group } = await connected({ mode, respond: (e) => e.reply(words("No.")) });
    const thread = fake.addThread(group);
    const { ref, seen } = await post(thread);
    await fake.press(person, seen, "allow-always");
    const sender = { ...person, human: true };
    expect(deeds).toMatchObject([{ type: "button", token: "always", sender, message: ref }]);
    await expect.poll(() => fake.whispers(person)).toMatchObject([{ text: "No.", ...thread }]);
    expect(fake.messages(thread)).toHaveLength(1);
  });

  test("a press that counted gets no reply, and a typed answer does", async () => {
    const { fake, bot, post, person, group } = await connected({ mode, respond: (e) => e.reply(words(e.type, true)) });
    await fake.press(person, (await post(group)).seen, "deny");
    await fake.type(person, bot, group, "/approve ABCD2345 deny");
    await expect.poll(() => fake.privateReplies(person)).toEqual(["text"]);
  });

  test("the reason from the modal comes with the deny token", async () => {
    const { fake, deeds, post, person, group } = await connected({ mode });
    const { ref, seen } = await post(fake.addThread(group));
    await fake.pressLabel(person, seen, "Deny with reason…");
    expect(deeds).toEqual([]);
    await fake.submitModal(person, "use <staging> & retry");
    await fake.replay();
    const event = { type: "button", id: deeds[0].id, token: "deny", reason: "use <staging> & retry", message: ref };
    expect(deeds).toMatchObject([event, event]);
  });

  test("a slash command is answered even where the bot is not a member", async () => {
    const { fake, bot, deeds, person } = await connected({ mode, respond: (e) => e.reply(words("Done.")) });
    const text = "/approve ABCD2345 deny a < b && see https://example.com/?a=1&b=2";
    await fake.type(person, bot, fake.addGroup({ members: [person] }), text);
    expect(deeds).toMatchObject([{ type: "text", text, sender: { id: person.id, human: true } }]);
    await expect.poll(() => fake.privateReplies(person)).toEqual(["Done."]);
  });

  test("the acknowledgement waits for a store that answers soon", async () => {
    let stored = false;
    const respond = () => new Promise((resolve) => setTimeout(resolve, 100)).then(() => (stored = true));
    const { fake, post, person, group } = await connected({ mode, respond });
    await fake.press(person, (await post(group)).seen, "deny");
    expect(stored).toBe(true);
  });

  test("a stalled store does not hold up the acknowledgement, and the person hears when it fails", async () => {
    const store = Promise.withResolvers();
    const { fake, post, person, group } = await connected({ mode, respond: () => store.promise });
    expect(await fake.press(person, (await post(group)).seen, "allow-once")).toBe(true);
    store.reject(new Error("the store is away"));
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
    const { fake, bot, deeds, place, person, group } = await connected();
    const thread = fake.addThread(group);
    await fake.say(person, thread, markup.replace("BOT", bot.id));
    expect(deeds).toMatchObject([{ text, mentioned, conversation: await place(thread) }]);
  });

  test("talk, quotes, edits and the bot's own words are not reported", async () => {
    const app = { scopes: [...SCOPES, "app_mentions:read"], events: ["message.channels", "app_mention"] };
    const { fake, bot, deeds, person, group } = await connected({ app });
    await fake.say(person, group, "type !approve ID once");
    await fake.say(person, group, "&gt; !approve ID once");
    await fake.say(person, group, `<@${person.id}> !approve ID once`);
    await fake.say(person, group, "!approve ID once", { subtype: "message_changed" });
    await fake.say(person, group, `<@${bot.id}> approve ID once`, { edited: { user: person.id } });
    await fake.say(bot, group, "!approve ID once");
    await fake.say(person, group, `<@${bot.id}> pending`);
    // The last arrives as both `message` and `app_mention`.
    const mention = { text: "pending", id: deeds[0].id };
    expect(deeds).toMatchObject([mention, mention]);
  });

  test("another bot, or an app that posts as a person, is not human", async () => {
    const { fake, deeds, person, group } = await connected();
    await fake.say(fake.addPerson({ human: false }), group, "!approve ID once");
    await fake.say(person, group, "!approve ID once", { bot_id: "B0OTHER", app_id: "A0OTHER" });
    await fake.say(person, group, "!approve ID once", { user: "USLACKBOT" });
    expect(deeds.map(({ sender }) => sender.human)).toEqual([false, false, false]);
  });

  test("a card that has replies is still in its channel", async () => {
    const { fake, deeds, post, person, group } = await connected();
    const { ref, seen } = await post(group);
    await fake.say(person, { ...group, threadId: ref.id }, "is this safe?");
    await fake.press(person, seen, "deny");
    expect(deeds[0].message).toEqual(ref);
  });

  test("an answer that can be neither stored nor replied to is left for Slack to send again", async () => {
    const respond = () => (deeds.length === 1 ? Promise.reject(new Error("the store is away")) : undefined);
    const { fake, deeds, person } = await connected({ mode: "http", respond });
    await fake.say(person, fake.addGroup({ archived: true }), "!approve ID deny");
    await expect.poll(() => deeds.length).toBe(2);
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
    const { bot, deeds, connection } = await opened({ mode: "http" });
    expect(await connection.webhook(spoil(bot.config.signingSecret))).toMatchObject({ status: 401 });
    expect(deeds).toEqual([]);
    expect(await connection.webhook(signed(bot.config.signingSecret))).toEqual({ status: 200 });
    expect(deeds).toHaveLength(1);
  });

  test("answers url_verification only when it is signed", async () => {
    const { bot, connection } = await opened({ mode: "http" });
    const verify = (secret) =>
      connection.webhook(signedRequest(secret, "events_api", { type: "url_verification", challenge: "abc" }));
    expect(await verify(bot.config.signingSecret)).toEqual({ status: 200, body: { challenge: "abc" } });
    expect(await verify("another")).toMatchObject({ status: 401 });
  });

  test("is not served in socket mode", async () => {
    expect((await opened({ keys: { signingSecret: "left-over" } })).connection.webhook).toBeUndefined();
  });
});

describe("the socket", () => {
  test("is replaced when Slack asks, while the old one still takes presses", async () => {
    const { fake, bot, deeds, post, person, group, session } = await connected();
    const { seen } = await post(group);
    fake.warnSockets(bot, "warning");
    await expect.poll(() => fake.openSockets(bot)).toBe(2);
    await fake.press(person, seen, "deny");
    await fake.press(person, seen, "deny");
    expect(deeds).toHaveLength(2);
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

describe("causes and mends", () => {
  test.each([
    ["a wrong botToken", { keys: { botToken: "xoxb-wrong" } }, "bad-token", "botToken"],
    ["a wrong appToken", { keys: { appToken: "xapp-wrong" } }, "bad-token", "appToken"],
  ])("identify names %s", async (_, options, code, mend) => {
    await expect((await opened(options)).connection.identify()).rejects.toMatchObject(permanent(code, mend));
  });

  test("each usual refusal of a post has a mend", async () => {
    const { fake, post, person } = await opened({ app: { messagesTab: false } });
    for (const [chat, code, mend] of [
      [fake.addGroup({ members: [person] }), "not-in-channel", "/invite"],
      [fake.addGroup({ archived: true }), "archived", "unarchive"],
      [{ to: person.id }, "dm-closed", "Messages Tab"],
      [{ to: "U0NOBODY" }, "unknown-user", "member ID"],
    ]) {
      await expect(post(chat)).rejects.toMatchObject(permanent(code, mend));
    }
  });

  test("reach finds a channel that the bot is not in, and posts nothing", async () => {
    const { fake, connection, person, group } = await opened();
    await connection.reach(slack.parseAddress(group.to));
    const outside = slack.parseAddress(fake.addGroup({ type: "group", members: [person] }).to);
    await expect(connection.reach(outside)).rejects.toMatchObject(permanent("not-in-channel", "/invite"));
    expect(fake.messages(group)).toEqual([]);
  });
});

describe("the manifest", () => {
  /** Uses every feature in every kind of conversation. Gives how many answers and slash commands were heard. */
  async function useEverything(scopes) {
    const { fake, bot, deeds, connection, post, person } = await connected({
      app: { scopes },
      respond: (event) => event.reply(words("No.")),
    });
    await connection.reach(slack.parseAddress(person.id));
    const groups = ["channel", "group", "mpim"].map((type) => fake.addGroup({ type }));
    for (const chat of [...groups, fake.directChat(bot, person)]) {
      await connection.reach(slack.parseAddress(chat.to));
      const { ref, seen } = await post(chat);
      await fake.pressLabel(person, seen, "Deny with reason…");
      await fake.submitModal(person, "no");
      await fake.say(person, fake.addThread(chat), `<@${bot.id}> pending`);
      for (const name of ["/approve", "/pending", "/whoami"]) await fake.type(person, bot, chat, name);
      await connection.update(ref, closed(card()));
      await connection.remove(ref);
    }
    await expect.poll(() => fake.privateReplies(person).length).toBe(deeds.length);
    return { heard: deeds.length, slashes: deeds.filter(({ text }) => text?.startsWith("/")).length };
  }

  const without = (scope) => SCOPES.filter((other) => other !== scope);

  test("has every scope that the adapter needs, and that doctor looks for", async () => {
    expect(await useEverything(SCOPES)).toEqual({ heard: 20, slashes: 12 });
    expect(await (await opened()).connection.identify()).toBe("@countersign in Example");
    const { connection } = await opened({ app: { scopes: ["users:read"] } });
    await expect(connection.identify()).rejects.toMatchObject(permanent("missing-scope", SCOPES.join(", ")));
  });

  test.each(without("commands"))("could not do without %s", async (scope) => {
    await expect(useEverything(without(scope))).rejects.toMatchObject(permanent("missing-scope", `add ${scope} on`));
  });
});
