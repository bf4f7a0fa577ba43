import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { ntfy } from "../../adapters/ntfy/index.ts";
import { Signer } from "../../adapters/ntfy/presses.ts";
import { render } from "../../adapters/ntfy/render.ts";
import { subscribe } from "../../adapters/ntfy/subscription.ts";
import { configFromObject } from "../../src/config/file.ts";
import { standInFor } from "../../src/config/secret-ids.ts";
import { encodeToken } from "../../src/core/cards/token.ts";
import { configure } from "../../src/platforms.ts";
import { storeLocation } from "../../src/store/open.ts";
import { ACCESS, fakeNtfyServer } from "../fakes/ntfy/server.ts";
import { startFakeNtfy } from "../fakes/ntfy.ts";
import { runCli } from "../process.ts";
import { scratchFolder, startRig, UNPACED, withServer } from "../rig.ts";
import { desk, flagsFor, started } from "../setup/desk.ts";

const TOPIC = "countersign-0123456789abcdef";
const URL = "http://127.0.0.1:1";

/** Alice and Bob are approvers. */
async function scene(more = (_people) => ({})) {
  const fake = await started(startFakeNtfy);
  const [alice, bob, carol] = [fake.addPerson(), fake.addPerson(), fake.addPerson()];
  const account = { ...fake.addBot().config, ...UNPACED, execApprovals: { approvers: [alice.id, `ntfy:${bob.id}`] } };
  const config = { channels: { ntfy: account }, ...more({ alice, bob, carol }) };
  const rig = await startRig(config);
  async function show(request?) {
    const approval = await rig.delivered(await rig.raise(request));
    const cardOf = ({ id }) => fake.messages({ to: id }).find(({ text }) => text.includes(approval.shortId));
    const actionsOf = ({ id }) =>
      fake.events({ to: id }).find(({ message }) => message.includes(approval.shortId)).actions;
    return { approval, cardOf, actionsOf };
  }
  return { fake, rig, config, show, alice, bob, carol };
}

test("a topic's name is nowhere in the store, the log, the API, the console or a command's output", async () => {
  const { fake, rig, config, show, alice, bob, carol } = await scene(({ alice, bob, carol }) => {
    const targets = [{ channel: "ntfy", to: carol.id }];
    return {
      people: { alice: { ids: [`ntfy:${alice.id}`] }, bob: { ids: [`NTFY:${bob.id}`] } },
      commands: { ownerAllowFrom: [`ntfy:${alice.id}`] },
      approvals: { exec: { enabled: true, mode: "both", targets }, plugin: { enabled: true } },
      rules: [{ name: "two", match: { kind: "exec" }, quorum: 2, escalate: [{ after: "1m", targets }] }],
    };
  });
  const unlisted = fake.addPerson();
  fake.fail("server-error", 1);
  const { approval, cardOf } = await show({ origin: { channel: "ntfy", to: bob.id } });
  await fake.press(carol, cardOf(carol), "allow-once");
  for (const person of [alice, bob]) await fake.press(person, cardOf(person), "allow-once");
  await expect.poll(() => cardOf(alice).text).toMatch(/Allowed once.*alice.*bob/s);
  const stray = await show({ title: "Send", origin: { channel: "ntfy", to: unlisted.id } });
  expect(stray.approval.deliveries[0].error.cause).toContain("does not give this account that topic");

  const gets = ["/v1/approvals", `/v1/approvals/${approval.id}/audit`, "/v1/grants", "/metrics", "/readyz"];
  const sample = { kind: "exec", command: "ls", account: "ntfy/default", to: alice.id };
  const responses = await Promise.all([
    ...[...gets, "/console/channels", "/console/rules"].map((path) => rig.call("GET", path)),
    rig.call("POST", "/console/route", { body: sample }),
    rig.call("POST", "/console/test-card", { body: { account: "ntfy/default", to: alice.id } }),
  ]);
  expect(responses.flatMap(({ ok, url }) => (ok ? [] : url))).toEqual([]);
  const events = (await rig.call("GET", "/v1/events", { headers: { "last-event-id": "0" } })).body;
  let stream = "";
  for await (const text of events.pipeThrough(new TextDecoderStream())) {
    stream += text;
    if (stream.includes("A test card")) break;
  }
  const path = desk().write("config.json5", withServer(config));
  const commands = [["route", "--json", "--origin", `ntfy:${alice.id}`, "--", "ls"], ["doctor"]].map((args) =>
    runCli(["--config", path, ...args], { stateDir: scratchFolder(), env: { PATH: "" } }),
  );
  const places = {
    "the API": (await Promise.all(responses.map((response) => response.text()))).join(),
    "the events": stream,
    ...Object.fromEntries((await Promise.all(commands)).map((run, index) => [`command ${index}`, JSON.stringify(run)])),
    "the log": rig.logged.join(),
    "the store": readdirSync(rig.stateDir, { withFileTypes: true })
      .flatMap((file) => (file.isFile() ? readFileSync(join(rig.stateDir, file.name), "latin1") : []))
      .join(),
    "the notifications": fake
      .events({ to: alice.id })
      .map(({ topic: _, ...shown }) => JSON.stringify(shown))
      .join(),
  };
  for (const [place, text] of Object.entries(places)) {
    expect(text, place).toContain(standInFor(ntfy, bob.id));
    for (const { id } of [alice, bob, carol, unlisted]) expect(text.includes(id), place).toBe(false);
    // Nor was one redacted, which would mean that the core had known it.
    expect(text, place).not.toContain("[secret]");
  }
  expect(fake.topics()).not.toContain(unlisted.id);
});

test.for([
  ["is switched off", { ntfy: { enabled: false } }, "ntfy"],
  ["is not configured", {}, "ntfy"],
  ["is written in capitals", {}, "NTFY"],
])("an origin's topic is not kept when ntfy %s", async ([, channels, channel]) => {
  const rig = await startRig({ channels: { ...channels, terminal: { enabled: false } } });
  const approval = await rig.raise({ origin: { channel, to: TOPIC } });
  expect(approval.request.origin.to).toBe(standInFor(ntfy, TOPIC));
  expect(JSON.stringify([approval, await rig.timeline(approval), rig.logged])).not.toContain(TOPIC);
});

test.for([
  ["lets anyone read gets no card, though a token is set", undefined, { state: "failed" }, []],
  ["keeps private gets its card", [...ACCESS, "bot:alice:read-write"], { state: "posted" }, ["alice"]],
])("a short topic that the server %s", async ([, access, delivery, topics]) => {
  const fake = await started(() => startFakeNtfy({ server: fakeNtfyServer({ access }) }));
  const rig = await startRig({
    channels: { ntfy: { ...fake.addBot().config, execApprovals: { approvers: ["alice"] } } },
  });
  expect((await rig.delivered(await rig.raise())).deliveries).toMatchObject([delivery]);
  expect(fake.topics()).toEqual(topics);
});

test("a button's secret holds for its own request, decision and topic, and nothing else counts", async () => {
  const { fake, rig, show, alice, bob } = await scene();
  const [{ approval, actionsOf }, other] = [await show(), await show()];
  const parts = (action) => JSON.parse(action.body);
  const [allow, deny] = [actionsOf(alice).at(0), actionsOf(alice).at(-1)];
  const bodies = [
    ...[
      parts(deny).with(2, parts(allow)[2]),
      parts(allow).with(3, parts(other.actionsOf(alice)[0])[3]),
      parts(allow).with(0, standInFor(ntfy, bob.id)),
      parts(allow).with(1, "another"),
      parts(allow).with(3, "é".repeat(22)),
      parts(allow).slice(0, 3),
      null,
    ].map((body) => JSON.stringify(body)),
    parts(allow)[2],
    `/approve ${approval.shortId} allow-once`,
  ];
  for (const body of bodies) await fake.publish({ url: allow.url, body });
  await fake.publish(deny);
  await expect.poll(() => rig.ops.get(approval.id)).toMatchObject({ status: "denied", votes: [{ decision: "deny" }] });
  expect((await rig.timeline(approval)).filter(({ type }) => type.includes("refused"))).toEqual([]);
  expect(await rig.status(other.approval)).toBe("pending");
});

test("what does not fit offers Deny and the console", async () => {
  const { rig, show, alice } = await scene(() => ({ server: { publicUrl: "https://approvals.example.org" } }));
  const { approval, actionsOf } = await show({ command: `ls${"\n".repeat(12)}rm data` });
  expect(actionsOf(alice)).toMatchObject([
    { action: "http", label: "Deny" },
    { action: "view", url: `https://approvals.example.org/#/history/${approval.id}` },
  ]);
  expect((await show()).actionsOf(alice).map(({ label }) => label)).toEqual(["Allow once", "Always allow", "Deny"]);
  expect(await rig.status(approval)).toBe("pending");
});

test("a card that is short of room keeps its button for the console", async () => {
  const approvers = ["alice-of-the-platform-team", "bob-of-the-security-team", "carol-of-the-database-team"];
  const { show, alice } = await scene((people) => ({
    server: { publicUrl: "https://approvals.example.org" },
    people: Object.fromEntries(Object.values(people).map(({ id }, at) => [approvers[at], { ids: [`ntfy:${id}`] }])),
    rules: [{ name: "all", approvers }],
  }));
  const { actionsOf } = await show({ command: "a".repeat(600), warnings: Array(6).fill("Take care") });
  expect(actionsOf(alice).map(({ label }) => label)).toEqual(["Deny", "Open the console"]);
});

test("an answer that takes two presses gets no buttons, since the first clears the notification", async () => {
  const { show, alice } = await scene();
  const questions = [{ text: "Which?", multiple: true, options: [{ label: "Tests" }] }];
  const { cardOf } = await show({ title: "Which?", questions });
  expect(cardOf(alice)).toMatchObject({ choices: [], text: expect.stringContaining("Answer it in the console") });
});

test("Always goes before Allow once does, and what a card does not offer is refused even if it is signed", async () => {
  const { fake, rig, show, alice } = await scene();
  const crowded = await show({ command: "make deploy", remembers: "a long path ".repeat(40) });
  const tooLong = await show({ command: "a".repeat(600) });
  expect(crowded.cardOf(alice)).toMatchObject({
    offers: ["allow-once", "deny"],
    text: expect.not.stringContaining("path"),
  });

  const store = new DatabaseSync(storeLocation(undefined, rig.stateDir), { readOnly: true });
  const { value } = store.prepare("select value from state where key = ?").get('"key"');
  store.close();
  const signer = await Signer.open({ get: async () => JSON.parse(value) });
  for (const [{ approval, actionsOf }, decision, reply] of [
    [crowded, "allow-always", "has no room"],
    [tooLong, "allow-once", "too long"],
  ]) {
    const [{ url, body }] = actionsOf(alice);
    const [person, messageId] = JSON.parse(body);
    const token = encodeToken(approval.shortId, { decision });
    await fake.publish({ url, body: signer.bodyOf({ person, messageId, token }, alice.id) });
    await expect.poll(() => fake.messages({ to: alice.id }).slice(2).at(-1)?.text).toContain(reply);
    expect(await rig.status(approval)).toBe("pending");
  }
});

test("a grant gets the button that the decisions leave, and the outcome replaces the card without a sound", async () => {
  const { fake, rig, show, alice } = await scene();
  const asked = {
    title: "Find",
    toolName: "find",
    pluginId: "crm",
    agentId: "builder",
    sessionKey: "one",
    project: "/srv",
  };
  const { approval, cardOf } = await show({ ...asked, allowedDecisions: ["allow-once", "deny"] });
  const card = cardOf(alice);
  expect([card.offers.length, card.choices.length, card.text.match(/Grant for/g).length]).toEqual([2, 1, 1]);

  await fake.choose(alice, card, 0);
  await expect.poll(() => cardOf(alice).text).toContain("Granted");
  expect(await rig.status(approval)).toBe("allowed");
  expect(fake.events({ to: alice.id }).map(({ priority }) => priority)).toEqual([4, 1]);
});

test("an encoded word in an option cannot rewrite the buttons", async () => {
  const { show, alice } = await scene();
  const options = [{ label: "=?UTF-8?B?Ig==?=" }, { label: "No" }];
  const { cardOf } = await show({ title: "Which?", questions: [{ text: "Which?", options }] });
  expect(cardOf(alice).choices).toEqual(["1. =?UTF-8?B?Ig==?=", "2. No"]);
});

test("no line of code can pass for a field", () => {
  const lines = fc.array(fc.constantFrom("Folder: /srv", "", " ", "│ x", "ls"), { minLength: 1 });
  const isSetOff = (code) =>
    render({ blocks: [{ type: "code", text: code.join("\n") }], actions: [] }).text === `│ ${code.join("\n│ ")}`;
  fc.assert(fc.property(lines, isSetOff), { seed: 1 });
});

test("a new message that overtakes a cached one does not hide it from the next subscription", async () => {
  const stored = new Map();
  const state = { get: async (key) => stored.get(key), set: async (key, value) => void stored.set(key, value) };
  const [asked, handled] = [[], []];
  async function receive(...events) {
    const text = events.map(([event, id, time]) => `data: ${JSON.stringify({ event, id, time })}\n\n`).join("");
    const api = { open: async (_, path) => asked.push(path) && new Response(text) };
    const session = { signal: new AbortController().signal, ready() {} };
    const listening = subscribe({ api, state, topic: "t" }, session, async ({ id }) => handled.push(id) > 0);
    await expect(listening).rejects.toThrow("closed the subscription");
  }
  await receive(["message", "new", 1000]);
  await receive(["message", "cached", 100], ["message", "new", 1000], ["keepalive", "k", 1045]);
  await receive(["message", "new", 1000]);
  expect(handled).toEqual(["new", "cached"]);
  expect(asked).toEqual(["t/sse?since=all", "t/sse?since=all", "t/sse?since=985"]);
});

const load = (content, env = {}) => configure(configFromObject(content, "/"), { env });
const account = (approvers, keys?) => ({ url: URL, execApprovals: { approvers }, ...keys });

test.for([
  [{ channels: { ntfy: account(["my-phone"]) } }, "my-phone", /approvers\[0\]: whoever guesses this topic/],
  [{ channels: { ntfy: account([`https://ntfy.sh/${TOPIC}`]) } }, TOPIC, /approvers\[0\]: expected a topic's name/],
  [{ channels: { ntfy: account([], { url: `${URL}/${TOPIC}` }) } }, TOPIC, /url: give only the server/],
  [{ channels: { ntfy: account([TOPIC]) }, people: { al: { ids: [TOPIC] } } }, TOPIC, /name the platform too/],
  [
    { channels: { ntfy: account([TOPIC]) }, approvals: { exec: { targets: [{ channel: "ntfy", to: "my-phone" }] } } },
    "my-phone",
    /targets\[0\].to: whoever guesses/,
  ],
])("a wrong topic or server is refused, and not quoted (%#)", async ([content, secret, expected]) => {
  const { message } = await load(content).catch((error) => error);
  expect(message).toMatch(expected);
  expect(message).not.toContain(secret);
});

test("a topic may be a reference, or short with a token, and each account learns only its own", async () => {
  const accounts = { open: account(["env:TOPIC"]), own: account(["alice"], { token: "tk_1" }), spare: account([]) };
  const people = { alice: { ids: ["ntfy:${TOPIC}", `ntfy:${standInFor(ntfy, "alice")}`] } };
  const content = { channels: { ntfy: { accounts } }, people };
  const before = structuredClone(content);
  const config = await load(content, { TOPIC });
  expect(config.accounts.map(({ secretIds }) => [...secretIds.values()])).toEqual([[TOPIC], ["alice"], []]);
  expect([...config.people.keys()]).toEqual([TOPIC, "alice"].map((topic) => `ntfy:${standInFor(ntfy, topic)}`));
  expect(content).toEqual(before);
});

test("an account that is switched off needs no topic to resolve", async () => {
  const off = account(["env:UNSET"], { enabled: false });
  for (const keys of [off, { accounts: { off, on: account([TOPIC]) } }])
    await expect(load({ channels: { ntfy: keys } })).resolves.toMatchObject({ warnings: [] });
  await expect(load({ channels: { ntfy: { ...off, enabled: true } } })).rejects.toThrow("UNSET is not set");
});

test("init makes a topic, keeps it out of the config, and ends in an answered card. A second one is added", async () => {
  const fake = await started(startFakeNtfy);
  const home = desk();
  const run = home.start(flagsFor(fake, fake.addBot()));
  const id = await run.printed(/countersign-\w{24}/);
  await expect.poll(() => fake.messages({ to: id })).toHaveLength(1);
  await fake.press({ id }, fake.messages({ to: id })[0], "allow-once");
  expect(await run.ended).toMatchObject({ code: 0, stdout: expect.stringMatching(/[█▀▄]{7}.*It works/s) });

  expect((await home.init(["--add", "--channel", "ntfy", "--approver", TOPIC, "--no-test-card"])).code).toBe(0);
  const files = ["secrets/ntfy.approver", "secrets/ntfy.approver.2"];
  expect(home.config().channels.ntfy.execApprovals.approvers).toEqual(files.map((file) => `file:${file}`));
  expect(files.map(home.read)).toEqual([`${id}\n`, `${TOPIC}\n`]);
  expect(statSync(join(home.stateDir, files[0])).mode & 0o777).toBe(0o600);
});
