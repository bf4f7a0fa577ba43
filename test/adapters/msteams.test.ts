import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { buffer } from "node:stream/consumers";
import * as fc from "fast-check";
import { afterEach, beforeEach, describe, expect, onTestFinished, test, vi } from "vitest";
import { msteams } from "../../adapters/msteams/index.ts";
import { visible } from "../../src/base/visible.ts";
import type { Connection } from "../../src/channel/index.ts";
import type { FakeBot, FakePerson } from "../../src/testing/platform.ts";
import { showRuns } from "../fakes/msteams/clients.ts";
import { startFakeTeams } from "../fakes/msteams.ts";
import { listening, recordingHost } from "./host.ts";

const actions = [
  { decision: "allow-once", label: "Allow once", token: "token-once" },
  { decision: "deny", label: "Deny", token: "token-deny" },
];
const code = (text) => ({ blocks: [{ type: "code", text }], actions: [] });
const card = { blocks: [{ type: "heading", text: "Run this?" }, ...code("make deploy").blocks], actions };
const key = { key: "k" };

let fake: Awaited<ReturnType<typeof startFakeTeams>>;
let bot: FakeBot;
let approver: FakePerson;
let host: ReturnType<typeof recordingHost>;
let connection: Connection;

const open = (overrides = {}) => msteams.open(msteams.config.parse({ ...bot.config, ...overrides }), host);
const resolve = (chat) => connection.resolve(msteams.parseAddress(chat.to, chat.threadId));
const post = async (chat, message = card, options = key) => connection.post(await resolve(chat), message, options);
const command = (chat = fake.directChat(bot, approver), text = "/pending") => fake.typed(approver, bot, chat, text);

function send(activity, authorization = `Bearer ${fake.token(bot)}`) {
  return connection.webhook({ headers: { authorization }, body: Buffer.from(JSON.stringify(activity)) });
}

async function press(decision, reason) {
  const ref = await post(fake.directChat(bot, approver));
  return send(fake.pressed(approver, ref, decision, reason));
}

/** A loopback server that stands where a misbehaving Microsoft would. */
async function serving(handler) {
  const server = createServer(handler).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  return `http://127.0.0.1:${server.address().port}/${randomUUID()}`;
}

beforeEach(async () => {
  fake = await startFakeTeams();
  bot = fake.addBot();
  approver = fake.addPerson();
  host = recordingHost();
  connection = await open();
});

afterEach(async () => {
  await fake.close();
  expect(fake.violations()).toEqual([]);
});

describe("config and addresses", () => {
  const id = "6f1c2a9e-3b7d-4c58-9a10-d2e4f6a8b0c1";
  const channel = "19:4a95f7d8@thread.tacv2";
  const manifest = JSON.parse(
    readFileSync(new URL("../../docs/channels/msteams-manifest.json", import.meta.url), "utf8"),
  );

  test.each([
    { appId: "" },
    { appId: " " },
    { appId: undefined },
    { appPassword: "" },
    { tenantId: "common" },
    { tenantId: undefined },
    { cloud: { issuer: "https://api.botframework.us" } },
  ])("%o cannot be configured", (wrong) => {
    expect(msteams.config.safeParse({ ...bot.config, ...wrong }).error.issues[0].path[0]).toBe(Object.keys(wrong)[0]);
  });

  test("ids compare without regard to case, in the config and in activities", async () => {
    connection = await open({ appId: bot.id.toUpperCase(), tenantId: bot.config.tenantId.toUpperCase() });
    const activity = command();
    activity.from.aadObjectId = approver.id.toUpperCase();
    await send(activity);
    expect(host.events[0].sender.id).toBe(approver.id);
    expect(msteams.parseUserId(`user:${approver.id.toUpperCase()}`)).toBe(approver.id);
  });

  test.each(["*", "oncall@example.org", "29:1abc", `conversation:${channel}`])("%s names no approver", (entry) => {
    expect(msteams.parseUserId(entry)).toBeUndefined();
  });

  test.each([
    [`user:${id}`, undefined, { type: "user", id }],
    [`conversation:${channel}`, "17", { type: "conversation", id: channel, threadId: "17" }],
    [`conversation:${channel};messageid=17`, undefined, { type: "conversation", id: channel, threadId: "17" }],
    [encodeURIComponent(channel), undefined, { type: "conversation", id: channel }],
    ["conversation:19:ab@thread.v2", "17", { type: "conversation", id: "19:ab@thread.v2" }],
    [`conversation:${channel};messageid=17`, "18", undefined],
    [`conversation:${channel}`, "general", undefined],
    ["conversation:a:1/../../x", undefined, undefined],
    ["conversation:19%3", undefined, undefined],
    ["user:oncall@example.org", undefined, undefined],
  ])("%s with thread %s is read as %o", (to, threadId, address) => {
    expect(msteams.parseAddress(to, threadId)).toEqual(address);
  });

  test("the manifest declares private channels, in the first version whose schema has the key", () => {
    expect(manifest).toMatchObject({ supportsChannelFeatures: "tier1", manifestVersion: "1.25" });
    expect(manifest.$schema).toContain(`/v${manifest.manifestVersion}/`);
  });

  test("the manifest installs in all three kinds of conversation, and asks to read nothing", () => {
    expect(manifest.bots).toMatchObject([{ botId: manifest.id, scopes: ["personal", "groupChat", "team"] }]);
    expect(manifest.authorization).toBeUndefined();
  });
});

describe("authentication", () => {
  const now = Math.floor(Date.now() / 1000);

  test.each([
    ["another issuer", { claims: { iss: "https://issuer.test" } }],
    ["the Emulator's issuer", { claims: { iss: "https://sts.windows.net/d6d49420-f39b-4df7-a1dc-d59a935871db/" } }],
    ["no issuer", { claims: { iss: undefined } }],
    ["another audience", { claims: { aud: randomUUID() } }],
    ["no audience", { claims: { aud: undefined } }],
    ["a past expiry", { claims: { nbf: now - 7200, exp: now - 600 } }],
    ["no expiry", { claims: { exp: undefined } }],
    ["a future start", { claims: { nbf: now + 1800 } }],
    ["another service URL", { claims: { serviceurl: "http://127.0.0.1/other/" } }],
    ["no service URL", { claims: { serviceurl: undefined } }],
    ["an unknown key", { key: "unpublished" }],
    ["another key under a known key's id", { key: "unpublished", kid: "teams" }],
    ["a key endorsed for another channel", { key: "webchat" }],
    ["a key endorsed for nothing", { key: "unendorsed" }],
    ["no signature", { alg: "none" }],
    ["the public key as an HMAC secret", { alg: "HS256" }],
    ["an algorithm that Teams does not use", { alg: "RS512" }],
  ])("a token with %s gets 401, and leaves no trace", async (_, wrong) => {
    const token = fake.token(bot, wrong);
    expect(await send(command(), `Bearer ${token}`)).toEqual({ status: 401 });
    expect([...host.events, ...host.stored]).toEqual([]);
    expect(host.logged.join()).not.toContain(token);
  });

  test.each([undefined, "", "Bearer", "Bearer a.b.c", "Bearer bnVsbA.e30.", "Basic YTpi"])(
    "the Authorization header %j gets 401",
    async (authorization) => {
      const body = Buffer.from(JSON.stringify(command()));
      expect(await connection.webhook({ headers: { authorization }, body })).toEqual({ status: 401 });
    },
  );

  test("a clock that is a minute off does no harm", async () => {
    const token = fake.token(bot, { claims: { nbf: Math.floor(Date.now() / 1000) + 60 } });
    expect(await send(command(), `Bearer ${token}`)).toEqual({ status: 200 });
  });

  const other = randomUUID();
  test.each([
    ["another tenant in its conversation", 403, (a) => ({ conversation: { ...a.conversation, tenantId: other } })],
    ["another tenant in its channel data", 403, () => ({ channelData: { tenant: { id: other } } })],
    ["no tenant", 403, (a) => ({ conversation: { id: a.conversation.id }, channelData: {} })],
    ["another channelId", 403, () => ({ channelId: "skype" })],
    ["an empty channelId", 403, () => ({ channelId: "" })],
    ["a service URL that its token does not name", 401, () => ({ serviceUrl: `${fake.origin}/elsewhere/` })],
    ["an empty service URL", 401, () => ({ serviceUrl: "" })],
    ["no sender", 400, () => ({ from: null })],
  ])("a signed activity with %s gets %i, and leaves no trace", async (_, status, change) => {
    const activity = command();
    expect(await send({ ...activity, ...change(activity) })).toEqual({ status });
    expect([...host.events, ...host.stored]).toEqual([]);
  });

  test.each([
    ["fail", (_, response) => response.writeHead(500).end()],
    ["never come", () => {}],
  ])("when the signing keys %s, nothing gets in and Teams is told to try again", async (_, handler) => {
    connection = await open({ cloud: { ...bot.config.cloud, metadataUrl: await serving(handler) } });
    expect(await send(command())).toEqual({ status: 503 });
    expect(host.events).toEqual([]);
    await expect(connection.identify()).rejects.toThrow("cannot load Teams' signing keys");
  });

  test("the keys are loaded once a day, and for an unknown key at most once in five minutes", async () => {
    vi.useFakeTimers({ toFake: ["Date"] });
    onTestFinished(() => void vi.useRealTimers());
    const calls = fake.recordCalls();
    async function downloadsAfter(minutes, key) {
      vi.advanceTimersByTime(minutes * 60_000);
      await send(command(), `Bearer ${fake.token(bot, { key })}`);
      return calls.filter((call) => call === "GET /keys").length;
    }
    expect(await downloadsAfter(0, "teams")).toBe(1);
    expect(await downloadsAfter(4, "unpublished")).toBe(1);
    expect(await downloadsAfter(2, "unpublished")).toBe(2);
    expect(await downloadsAfter(23 * 60, "teams")).toBe(2);
    expect(await downloadsAfter(61, "teams")).toBe(3);
  });

  describe("in an outage of the key endpoint", () => {
    const HOUR = 3_600_000;
    let calls: string[];
    const downloads = () => calls.filter((call) => call === "GET /keys").length;
    async function statusAfter(ms, options) {
      vi.advanceTimersByTime(ms);
      return (await send(command(), `Bearer ${fake.token(bot, options)}`)).status;
    }

    beforeEach(async () => {
      vi.useFakeTimers({ toFake: ["Date"] });
      await send(command());
      fake.setKeysOutage("error");
      calls = fake.recordCalls();
    });
    afterEach(() => void vi.useRealTimers());

    test("the last good keys are used, and a download is tried once in five minutes", async () => {
      expect([await statusAfter(25 * HOUR), await statusAfter(4 * 60_000), downloads()]).toEqual([200, 200, 1]);
      expect([await statusAfter(60_000), downloads()]).toEqual([200, 2]);
      expect(host.logged.join()).toContain("using the last good signing keys");
    });

    test("a forged token is still refused, and one with an unknown key causes no extra download", async () => {
      expect(await statusAfter(25 * HOUR, { key: "unpublished", kid: "teams" })).toBe(401);
      expect(await statusAfter(0, { key: "unpublished" })).toBe(503);
      expect(await statusAfter(0, { key: "webchat" })).toBe(503);
      expect([host.events.length, downloads()]).toEqual([1, 1]);
    });

    test("keys that are five days old are not used, and new ones are loaded soon after the outage", async () => {
      expect([await statusAfter(119 * HOUR), await statusAfter(HOUR), downloads()]).toEqual([200, 503, 2]);
      fake.setKeysOutage(undefined);
      expect([await statusAfter(9_000), downloads()]).toEqual([503, 2]);
      expect([await statusAfter(1_000), downloads()]).toEqual([200, 3]);
    });

    test("a download that hangs does not stop a press", async () => {
      fake.setKeysOutage("silence");
      vi.advanceTimersByTime(25 * HOUR);
      expect((await press("deny")).body.value).toContain("The card changes once an answer counts");
    });

    test("doctor reports it", async () => {
      await expect(connection.identify()).rejects.toThrow("cannot load Teams' signing keys");
    });
  });

  test("the SDK's environment variables change nothing", async () => {
    onTestFinished(() => void vi.unstubAllEnvs());
    const elsewhere = { CLIENT_ID: randomUUID(), CLIENT_SECRET: "other", TENANT_ID: randomUUID(), CLOUD: "none" };
    for (const [name, value] of Object.entries(elsewhere)) vi.stubEnv(name, value);
    vi.stubEnv("SERVICE_URL", `${fake.origin}/not/here`).stubEnv("DANGEROUSLY_ALLOW_UNAUTHENTICATED_REQUESTS", "true");
    connection = await open();
    const chat = fake.addGroup();
    await post(chat);
    expect(fake.messages(chat)).toHaveLength(1);
    expect(await send(command(), "")).toEqual({ status: 401 });
  });

  test("a redirect takes neither the token nor the secret elsewhere", async () => {
    const calls = fake.recordCalls();
    const url = await serving((_, response) => response.writeHead(307, { location: `${fake.origin}/moved` }).end());
    for (const redirected of [{ serviceUrl: url }, { cloud: { ...bot.config.cloud, loginUrl: url } }]) {
      connection = await open(redirected);
      await expect(post(fake.addGroup())).rejects.toThrow("307");
    }
    expect(calls.join()).not.toContain("/moved");
  });
});

describe("cards", () => {
  const awkward = ["{{", "}}", "{{DATE(2030-01-02T03:04:05Z, SHORT)}}", "{{TIME(2030-01-02T03:04:05Z)}}", "**", "_"];
  const more = ["`", "[a](https://example.org)", "<at>all</at>", "&amp;", "\n", " ", "  ", "\\", '"', "$&", "- "];
  const markdown = ["*", "[", "]", "(", ")", "](", "-", "+ ", "* ", "1", ". ", "a", "\t", "&", "lt;", "&nbsp;"];
  const printable = fc.string({ unit: "grapheme", maxLength: 3 }).map(visible);
  const piece = fc.oneof({ arbitrary: fc.constantFrom(...awkward, ...more, ...markdown), weight: 4 }, printable);
  const anyText = fc
    .array(piece, { minLength: 1, maxLength: 20, size: "max" })
    .map((pieces) => pieces.join(""))
    .filter((text) => text !== "");
  const everywhere = (text) => ({ desktop: text, ios: text, android: text });

  test.each([
    ["rm -rf /srv/*/cache/*", "ios", "rm -rf /srv//cache/"],
    ['echo "[ok]($(id))"', "ios", 'echo "ok"'],
    ["cat __init__.py", "ios", "cat init.py"],
    ["find . -name \\*.log", "ios", "find . -name *.log"],
    ["cat <<E\n- a\nE", "ios", "cat <<E\n• a\nE"],
    ["echo $(id)- a", "ios", "echo $(id)• a"],
    ["echo &amp;lt;", "ios", "echo <"],
    ["echo &amp;", "android", "echo &"],
    ["if a:\n\tb  c \n", "desktop", "if a:\nb c\n"],
  ])("%j is shown exactly, though in one run %s would show %j", async (text, client, garbled) => {
    expect(showRuns(client, [text])).toBe(garbled);
    expect(fake.screens(await post(fake.addGroup(), code(text)))).toEqual(everywhere(text));
  });

  test("any text is shown exactly on every client, with no link, mention or date function taking effect", async () => {
    const chat = fake.addGroupChat();
    await fc.assert(
      fc.asyncProperty(anyText, async (text) => {
        const blocks = [...code(text).blocks, { type: "field", label: "Agent", text }];
        expect(fake.screens(await post(chat, { blocks, actions }))).toEqual(everywhere(`${text}\nAgent: ${text}`));
        expect(fake.messages(chat).at(-1).effects).toEqual([]);
      }),
      { seed: 423, numRuns: 400 },
    );
  });

  test("text with no markup, underscores inside words included, takes no extra room", () => {
    expect(msteams.fits({ ...code("run_all --dry-run && ".repeat(1_850)), actions })).toBe(true);
  });

  test("the longest message that fits is taken, as a post and as an edit", async () => {
    const chat = fake.addGroup();
    await fc.assert(
      fc.asyncProperty(anyText, async (unit) => {
        const message = (times) => ({ ...code(unit.repeat(times)), actions });
        let times = 0;
        for (let step = 2 ** 16; step >= 1; step /= 2) if (msteams.fits(message(times + step))) times += step;
        await connection.update(await post(chat, message(times)), message(times));
        expect(fake.messages(chat).at(-1).text).toBe(unit.repeat(times));
      }),
      { seed: 423, numRuns: 15 },
    );
  });

  test("a deadline is left for the client to show in the reader's zone", async () => {
    const chat = fake.addGroup();
    const at = Date.parse("2030-01-02T03:04:05.678Z");
    await post(chat, { blocks: [{ type: "field", label: "Expires", text: "soon", at }], actions });
    expect(fake.messages(chat)[0].text).toBe("Expires: 2030-01-02 03:04");
  });

  test.each([
    ["personal chat", () => fake.directChat(bot, approver)],
    ["group chat", () => fake.addGroupChat()],
    ["channel", () => fake.addGroup()],
    ["thread", () => fake.addThread(fake.addGroup())],
  ])("in a %s a press names its card, which is then changed in place and deleted", async (_, where) => {
    const chat = where();
    const ref = await post(chat);
    await send(fake.pressed(approver, ref, "allow-once"));
    expect(host.events).toMatchObject([{ type: "button", token: "token-once", sender: { ...approver, human: true } }]);
    expect(host.events[0].message).toEqual(ref);

    await connection.update(ref, code("Allowed"));
    expect(fake.messages(chat)).toMatchObject([{ id: ref.id, text: "Allowed", offers: [] }]);
    await connection.remove(ref);
    await connection.remove(ref);
    await connection.update(ref, card);
    expect(fake.messages(chat)).toEqual([]);
  });

  test("a reply to a channel's post goes beneath it", async () => {
    const channel = fake.addGroup();
    const thread = fake.addThread(channel);
    await post(channel, code("Noted"), { ...key, replyTo: thread.threadId });
    expect(fake.messages(thread)).toMatchObject([{ text: "Noted" }]);
  });
});

describe("presses", () => {
  test("the reason goes with Deny alone, and may be left empty", async () => {
    await press("deny", " not on a Friday ");
    await press("deny", "");
    await press("allow-once", "typed, then thought better of");
    expect(host.events.map((event) => event.reason)).toEqual(["not on a Friday", undefined, undefined]);
  });

  test("the private reply is the invoke's message", async () => {
    host.receive = (event) => event.reply({ ...code("You may not answer this."), accepted: false });
    expect(await press("deny")).toEqual({
      status: 200,
      body: { statusCode: 200, type: "application/vnd.microsoft.activity.message", value: "You may not answer this." },
    });
  });

  test("a store that hangs does not keep an invoke waiting, and still gets the answer", async () => {
    const ref = await post(fake.addGroup());
    const never = () => new Promise(() => {});
    Object.assign(host.state, { get: never, set: never });
    host.receive = vi.fn(never);
    const { body } = await send(fake.pressed(approver, ref, "deny"));
    expect(body.value).toContain("Not confirmed yet");
    expect(host.receive).toHaveBeenCalledOnce();
  });

  test("when the store is away, a press is told to try again and a command is not confirmed", async () => {
    host.receive = () => Promise.reject(new Error("store away"));
    expect((await press("deny")).body.value).toContain("could not be stored");
    expect(await send(command())).toEqual({ status: 503 });
  });

  test("an invoke of another kind decides nothing", async () => {
    const invoke = fake.pressed(approver, await post(fake.addGroup()), "deny");
    expect(await send({ ...invoke, name: "task/fetch" })).toEqual({ status: 501 });
    expect(await send({ ...invoke, value: { action: { verb: "deny" } } })).toEqual({ status: 501 });
    expect(host.events).toEqual([]);
  });
});

test.each(["signin/tokenExchange", "signin/verifyState", "signin/failure"])(
  "a %s invoke does not reach the SDK's sign-in routes",
  async (name) => {
    expect(await send({ ...command(), type: "invoke", name, value: { state: "1" } })).toEqual({ status: 501 });
  },
);

describe("choices", () => {
  const { count, labelLength } = msteams.capabilities.choices;
  test.each([
    ["short", "[a](b) &amp;"],
    ["long", "*_[&lt;".repeat(labelLength).slice(0, labelLength - 2)],
  ])("the most, with %s labels, are read whole after the decisions, and a press gives the token", async (_, label) => {
    const choices = Array.from({ length: count }, (_, index) => ({ label: label + index, token: `token-${index}` }));
    const chat = fake.addGroup();
    expect(msteams.fits({ ...card, choices })).toBe(true);
    const ref = await post(chat, { ...card, choices });
    const [seen] = fake.messages(chat);
    expect(seen).toMatchObject({
      offers: ["allow-once", "deny"],
      choices: choices.map(({ label }) => label),
      effects: [],
    });
    fake.setWebhook(
      bot,
      await serving(async (request, response) => {
        const { status, body } = await connection.webhook({ headers: request.headers, body: await buffer(request) });
        response.writeHead(status).end(JSON.stringify(body));
      }),
    );
    await fake.choose(approver, seen, count - 1);
    expect(host.events).toMatchObject([{ type: "button", token: `token-${count - 1}`, message: ref }]);
  });
});

describe("replies", () => {
  const quoting = (id, text, more = "") => ({
    ...command(undefined, `<quoted messageId="${id}"/>\r\n${text}`),
    entities: [{ type: "quotedReply", quotedReply: { messageId: id, preview: "/approve AB allow" } }],
    attachments: [{ contentType: "text/html", content: `<blockquote itemid="${id}">Card</blockquote>${more}` }],
  });

  test("one in a chat names the quoted message, and holds none of it", async () => {
    await send(quoting("17", "no, not today"));
    expect(host.events).toMatchObject([{ text: "no, not today", replyTo: "17", mentioned: false }]);
  });

  test("one that also holds someone else's words is ignored", async () => {
    await send(quoting("17", "/approve AB allow", "<blockquote>/approve AB allow</blockquote>"));
    expect(host.events).toEqual([]);
  });

  test("one in a channel names the thread's first post, and a new post names none", async () => {
    const channel = fake.addGroup();
    const { id } = await post(channel);
    await send(command({ ...channel, threadId: id }, "no"));
    await send(command(channel, "no"));
    expect(host.events.map(({ replyTo }) => replyTo)).toEqual([id, undefined]);
  });
});

describe("typed commands", () => {
  test("null fields and unknown entities do not stop a command", async () => {
    const activity = command();
    const odd = { entities: [null, { type: "mention" }], attachments: [null], channelData: null, replyToId: null };
    expect(await send({ ...activity, ...odd, from: { ...activity.from, name: null } })).toEqual({ status: 200 });
    expect(await send({ ...command(), text: null, entities: null, attachments: null })).toEqual({ status: 200 });
    expect(host.events).toMatchObject([{ text: "/pending", sender: { id: approver.id, name: undefined } }]);
  });

  test.each([
    ["<at>Countersign</at>&nbsp;approve AB deny\n", { text: "approve AB deny", mentioned: true }],
    ["/approve AB deny <at>Countersign</at> ", { text: "/approve AB deny", mentioned: false }],
  ])("%j in a thread is read without the mention", async (text, expected) => {
    const thread = fake.addThread(fake.addGroup());
    await send({ ...command(thread), text });
    expect(host.events).toMatchObject([{ ...expected, conversation: await resolve(thread) }]);
  });

  const quote = { contentType: "text/html", content: "<blockquote><p>/approve AB allow</p></blockquote>" };
  test.each([
    ["chatter", () => ({ text: "approve AB allow" })],
    ["a mention of someone else", () => ({ text: "<at>Lead</at> /approve AB allow" })],
    ["an edit", () => ({ type: "messageUpdate" })],
    ["a quote or a forward", () => ({ attachments: [quote] })],
    ["the bot's own message", (activity) => ({ from: activity.recipient })],
  ])("%s is no command", async (_, change) => {
    const activity = command(undefined, "/approve AB allow");
    expect(await send({ ...activity, ...change(activity) })).toEqual({ status: 200 });
    expect(host.events).toEqual([]);
  });

  test("other bots and anonymous guests are not human", async () => {
    const group = fake.addGroupChat();
    await send(fake.typed(fake.addPerson({ human: false }), bot, group, "/whoami"));
    await send({ ...command(group), from: { id: "29:guest" } });
    expect(host.events.map((event) => event.sender.human)).toEqual([false, false]);
  });
});

describe("conversation references", () => {
  test("a person's chat is opened once, and is the conversation that its own id names", async () => {
    const calls = fake.recordCalls();
    const opened = await resolve({ to: `user:${approver.id}` });
    connection = await open();
    expect(await resolve({ to: `user:${approver.id}` })).toEqual(opened);
    expect(await resolve(fake.directChat(bot, approver))).toEqual({ id: opened.id, direct: true });
    expect(calls.filter((call) => call.includes("/v3/"))).toEqual(["POST /teams/v3/conversations"]);
  });

  test("after a restart, posts go to the service URL that the conversation last came with", async () => {
    await send(command());
    connection = await open();
    const calls = fake.recordCalls();
    const ref = await post({ to: `user:${approver.id}` });
    expect(calls.slice(1)).toEqual([`POST /emea/v3/conversations/${ref.conversation.id}/activities`]);
  });

  test("neither a group nor a chat where someone installed the app becomes that person's own", async () => {
    await send(command(fake.addGroupChat()));
    await send({ ...command(fake.directChat(bot, fake.addPerson())), type: "installationUpdate" });
    expect(await resolve({ to: `user:${approver.id}` })).toEqual(await resolve(fake.directChat(bot, approver)));
  });

  test("references stored by version 0.1.0 are used, and replaced once Teams cannot find the chat", async () => {
    const user = { to: `user:${approver.id}` };
    const old = fake.directChat(bot, approver);
    const { id } = await resolve(old);
    host.stored.set(`${bot.id}/chat/${approver.id}`, id).set(`${bot.id}/service/${id}`, `${fake.origin}/emea/`);
    const calls = fake.recordCalls();
    await post(user);
    expect(calls.slice(1)).toEqual([`POST /emea/v3/conversations/${id}/activities`]);

    fake.loseChat(old);
    const ref = await post(user);
    const current = fake.directChat(bot, approver);
    expect(fake.messages(current)).toMatchObject([{ id: ref.id }]);
    expect([ref.conversation, await resolve(user)]).toEqual([await resolve(current), await resolve(current)]);
  });

  test("every card that was queued for a lost chat goes to the new one, which is opened once", async () => {
    const lost = await resolve({ to: `user:${approver.id}` });
    fake.loseChat(fake.directChat(bot, approver));
    const calls = fake.recordCalls();
    await connection.post(lost, card, key);
    await connection.post(lost, card, key);
    expect(fake.messages(fake.directChat(bot, approver))).toHaveLength(2);
    expect(calls.filter((call) => call.endsWith("/conversations"))).toHaveLength(1);
  });

  test("doctor reaches a person whose stored chat is lost, and names a group that is", async () => {
    const group = fake.addGroupChat();
    await send(command());
    for (const chat of [group, fake.directChat(bot, approver)]) fake.loseChat(chat);
    await connection.reach({ type: "user", id: approver.id });
    await expect(connection.reach(msteams.parseAddress(group.to))).rejects.toMatchObject({ code: "not-found" });
  });

  test.each(["update", "remove"])("after ConversationNotFound, %s is to be tried again", async (change) => {
    const ref = await post({ to: `user:${approver.id}` });
    fake.loseChat(fake.directChat(bot, approver));
    await expect(connection[change](ref, code("Denied"))).rejects.toMatchObject({ fault: { kind: "transient" } });
    expect(await resolve({ to: `user:${approver.id}` })).not.toEqual(ref.conversation);
  });

  test("an account that is given another bot does not use the old one's chats", async () => {
    await send(command());
    bot = fake.addBot();
    connection = await open();
    await post({ to: `user:${approver.id}` });
    expect(fake.messages(fake.directChat(bot, approver))).toHaveLength(1);
  });
});

describe("failures", () => {
  const permanent = (code, mend) => ({ code, fault: { kind: "permanent", mend: expect.stringContaining(mend) } });

  test.each([
    ["ForbiddenOperationException", "not-installed", "Add the Countersign app"],
    ["BotNotInConversationRoster", "not-installed", "Add the Countersign app"],
    ["ConversationBlockedByUser", "blocked", "Unblock"],
    ["MessageWritesBlocked", "blocked", "Unblock"],
    ["BotDisabledByAdmin", "app-blocked", "admin center"],
    ["InvalidBotApiHost", "wrong-cloud", "serviceUrl"],
    ["SomethingNew", "refused", "installed"],
  ])("%s comes with a fix, for a card and for doctor", async (refusal, code, mend) => {
    const chat = fake.directChat(bot, approver);
    await connection.reach(msteams.parseAddress(chat.to));
    fake.refuseIn(chat, refusal);
    await expect(post({ to: `user:${approver.id}` })).rejects.toMatchObject(permanent(code, mend));
    await expect(connection.reach(msteams.parseAddress(chat.to))).rejects.toMatchObject(permanent(code, mend));
  });

  test.each([
    [{ appPassword: "the-secret-id" }, "not the Secret ID"],
    [{ appId: randomUUID() }, "Copy appId"],
    [{ tenantId: randomUUID() }, "Copy tenantId"],
  ])("the wrong credentials %# are named at start and by doctor", async (wrong, mend) => {
    connection = await open(wrong);
    await expect(listening(connection)).rejects.toMatchObject(permanent("bad-token", mend));
    await expect(connection.identify()).rejects.toMatchObject(permanent("bad-token", mend));
  });

  test.each([
    ["rate-limit", { kind: "rate-limited", retryAfterMs: 1000 }],
    ["server-error", { kind: "transient" }],
    ["lost-reply", { kind: "transient" }],
  ])("after a %s the SDK does not try again", async (kind, fault) => {
    await listening(connection);
    const calls = fake.recordCalls();
    fake.fail(kind, 1);
    await expect(post(fake.addGroup())).rejects.toMatchObject({ fault });
    expect(calls).toHaveLength(1);
  });

  test("calls share one token, and one that lapses early is replaced", async () => {
    const chat = fake.addGroup();
    const calls = fake.recordCalls();
    await Promise.all([post(chat), post(chat)]);
    fake.expireTokens();
    await post(chat);
    expect(fake.messages(chat)).toHaveLength(3);
    expect(calls.filter((call) => call.endsWith("/token"))).toHaveLength(2);
  });

  test.each([
    [JSON.stringify({ errorCode: 209, message: '{ "subCode": "MessageWritesBlocked" }' }), "blocked"],
    ["<html>Forbidden</html>", "refused"],
    ["", "refused"],
  ])("a 403 with the body %j is %s", async (body, code) => {
    connection = await open({ serviceUrl: await serving((_, response) => response.writeHead(403).end(body)) });
    await expect(post(fake.addGroup())).rejects.toMatchObject({ code });
  });

  test("a token that Teams keeps refusing points at the bot's registration", async () => {
    connection = await open({ serviceUrl: await serving((_, response) => response.writeHead(401).end()) });
    await expect(post(fake.addGroup())).rejects.toMatchObject(permanent("bad-token", "Teams channel"));
  });

  test("a call that Teams never answers times out", async () => {
    const timeout = AbortSignal.timeout.bind(AbortSignal);
    connection = await open({ serviceUrl: await serving(() => {}) });
    await connection.identify();
    const hurried = vi.spyOn(AbortSignal, "timeout").mockImplementation(() => timeout(50));
    onTestFinished(() => hurried.mockRestore());
    await expect(post(fake.addGroup())).rejects.toThrow("no answer from Teams (timed out)");
  });

  test("listening ends on abort while the login hangs", async () => {
    connection = await open({ cloud: { ...bot.config.cloud, loginUrl: await serving(() => abort.abort()) } });
    const abort = new AbortController();
    const ready = vi.fn();
    await connection.listen({ signal: abort.signal, ready, interrupted() {} });
    expect(ready).not.toHaveBeenCalled();
  });
});
