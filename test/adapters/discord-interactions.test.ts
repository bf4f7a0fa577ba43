import { expect, test } from "vitest";
import { connected, note, scene } from "../fakes/discord/scene.ts";
import { listening } from "./host.ts";

test("commands arrive as text, and the application's other commands stay", async () => {
  const { fake, bot, account, connection, host, group, person } = await scene();
  account.commands.set("status", { name: "status" });
  await listening(connection);
  const typed = [
    "/approve K7M2 deny not on a Friday",
    "/approve K7M2 allow-once",
    "/pending",
    "/whoami",
    "/whoami 4821",
  ];
  for (const text of typed) await fake.type(person, bot, group, text);

  await expect.poll(() => host.events.map((event) => event.text)).toEqual(typed);
  expect(account.commands.has("status")).toBe(true);
});

test("a decision pasted into the id does not override the one picked", async () => {
  const { fake, bot, host, group, person } = await connected();
  fake.command(person, bot, group, "approve", { id: " K7M2 allow-always", decision: "deny" });
  await expect.poll(() => host.events).toMatchObject([{ text: "/approve K7M2 deny" }]);
});

test("a command's reply is private, and survives a replay", async () => {
  const ids = [];
  const receive = async (event) => ids.push(event.id) === 1 && event.reply({ ...note("Yours"), accepted: true });
  const { fake, bot, host, group, person } = await connected({ receive });
  await fake.type(person, bot, group, "/whoami");
  await expect.poll(async () => fake.replay().then(() => host.logged.length)).toBeGreaterThan(0);

  expect(new Set(ids).size).toBe(1);
  expect(fake.privateReplies(person)).toEqual(["Yours"]);
  expect(fake.messages(group)).toHaveLength(1);
});

test("a command that gets no reply stops thinking", async () => {
  const store = Promise.withResolvers();
  const { fake, bot, group, person } = await connected({ receive: () => store.promise });
  const shown = fake.world.people.get(person.id).privateReplies;
  await fake.type(person, bot, group, "/pending");
  await expect.poll(() => shown.size).toBe(1);
  store.resolve();
  await expect.poll(() => shown.size).toBe(0);
});

test("a press is answered in private only when it did not count", async () => {
  const receive = (event) => event.reply({ ...note(event.token), accepted: event.token === "once-token" });
  const { fake, person, seen } = await connected({ receive });
  await fake.press(person, seen, "allow-once");
  await fake.press(person, seen, "deny");
  await expect.poll(() => fake.privateReplies(person)).toEqual(["deny-token"]);
});

test("a press is acknowledged while the store stalls, and the reply follows", async () => {
  const store = Promise.withResolvers();
  const receive = (event) => store.promise.then(() => event.reply({ ...note("Too late"), accepted: false }));
  const { fake, person, seen } = await connected({ receive });
  await fake.press(person, seen, "deny");
  expect(await fake.lastResponse()).toEqual({ type: 6 });
  store.resolve();
  await expect.poll(() => fake.privateReplies(person)).toEqual(["Too late"]);
});

test("a press is acknowledged before the store is touched, which may block the process", async () => {
  const { fake, host, person, seen } = await connected();
  const order = [];
  host.receive = async () => void order.push("store");
  await fake.press(person, seen, "deny");
  await fake.lastResponse();
  order.push("acknowledgement");
  await expect.poll(() => order).toEqual(["acknowledgement", "store"]);
});

test("the person is told when their answer could not be stored", async () => {
  const { fake, bot, group, person, seen } = await connected({ receive: () => Promise.reject(new Error("away")) });
  await fake.press(person, seen, "deny");
  await fake.type(person, bot, group, "/approve K7M2 deny");
  const told = expect.stringContaining("could not store");
  await expect.poll(() => fake.privateReplies(person)).toEqual([told, told]);
});

test("the reason form decides nothing until it is submitted, and then denies", async () => {
  const { fake, host, person, ref, seen } = await connected();
  const submit = await fake.openReasonForm(person, seen);
  expect(host.events).toEqual([]);
  submit(" wrong cluster\n");
  submit("");
  const denial = { type: "button", token: "deny-token", message: ref };
  await expect.poll(() => host.events).toMatchObject([denial, denial]);
  expect(host.events.map((event) => event.reason)).toEqual(["wrong cluster", undefined]);
});

test("another bot's press is marked as not human", async () => {
  const { fake, host, seen } = await connected();
  await fake.press(fake.addPerson({ human: false }), seen, "allow-once");
  await expect.poll(() => host.events).toMatchObject([{ sender: { human: false } }]);
});

test("ids are suggested to those who may answer, within Discord's limits", async () => {
  const requests = Array.from({ length: 40 }, (_, i) => ({ shortId: `K7M2-${i}`, summary: "😀".repeat(200) }));
  const pending = async ({ name }) => (name === "person1" ? requests : []);
  const { fake, bot, group, person } = await connected({ pending });
  expect(await fake.suggestions(person, bot, group, "")).toHaveLength(25);
  expect(await fake.suggestions(person, bot, group, "k7m2-39")).toEqual([
    { name: expect.stringMatching(/^K7M2-39 · (😀)+…$/u), value: "K7M2-39" },
  ]);
  expect(await fake.suggestions(fake.addPerson(), bot, group, "")).toEqual([]);
});

test.each([
  ["stalls", () => new Promise(() => {})],
  ["fails", () => Promise.reject(new Error("away"))],
])("nothing is suggested, in time, when the store %s", async (_, pending) => {
  const { fake, bot, group, person } = await connected({ pending });
  expect(await fake.suggestions(person, bot, group, "")).toEqual([]);
});
