import { randomUUID } from "node:crypto";
import { expect, onTestFinished, test } from "vitest";
import { startFakeTeams } from "../fakes/msteams.ts";
import { startServe } from "../process.ts";
import { startRig, UNPACED } from "../rig.ts";

/** A server that forwards each request to its origin, or else to the approver's personal chat. */
async function startTeams({ start = startRig, approvers = (id) => ({ allowFrom: [id.toUpperCase()] }) } = {}) {
  const fake = await startFakeTeams();
  onTestFinished(async () => {
    await fake.close();
    expect(fake.violations()).toEqual([]);
  });
  const bot = fake.addBot();
  const approver = fake.addPerson();
  const server = await start({
    channels: { msteams: { ...bot.config, ...UNPACED, ...approvers(approver.id) } },
    approvals: { exec: { enabled: true, mode: "both", targets: [{ channel: "msteams", to: `user:${approver.id}` }] } },
  });
  const endpoint = () => `${server.url}/msteams/default/messages`;
  fake.setWebhook(bot, endpoint());
  const personal = fake.directChat(bot, approver);

  async function raise(chat = personal) {
    const approval = await server.delivered(await server.raise({ origin: { channel: "msteams", ...chat } }));
    return { approval, card: fake.messages(chat).at(-1) };
  }
  const closed = (chat) => expect.poll(() => fake.messages(chat)[0].offers).toEqual([]);
  return { fake, bot, approver, server, endpoint, personal, raise, closed };
}

test("an origin that is also the approver's personal chat gets one card", async () => {
  const { fake, personal, raise } = await startTeams();
  await raise();
  expect(fake.messages(personal)).toHaveLength(1);
});

test("a reason typed on a channel's card reaches the agent, and both cards change in place", async () => {
  const { fake, bot, approver, server, personal, raise, closed } = await startTeams();
  const channel = fake.addGroup();
  const { approval, card } = await raise(channel);
  await fake.deliver(bot, fake.pressed(approver, card, "deny", "**not** on a Friday"));

  expect(await server.agent.get(approval.id)).toMatchObject({ status: "denied", reason: "**not** on a Friday" });
  expect(fake.privateReplies(approver)).toEqual([expect.stringContaining(approval.shortId)]);
  for (const chat of [channel, personal]) {
    await closed(chat);
    expect(fake.messages(chat)).toMatchObject([{ text: expect.stringContaining("**not** on a Friday") }]);
  }
});

test.each([
  [600, ["allow-once", "allow-always", "deny"]],
  [3_000, ["allow-once", "allow-always", "deny"]],
  [20_000, ["deny"]],
])("a command of %i brackets is taken by Teams, and so is its card once denied with more", async (count, offers) => {
  const { fake, bot, approver, server, personal } = await startTeams();
  await server.delivered(await server.raise({ command: "[".repeat(count) }));
  const card = () => fake.messages(personal).at(-1);
  expect(card().offers).toEqual(offers);

  await fake.deliver(bot, fake.pressed(approver, card(), "deny", "*_".repeat(250)));
  await expect.poll(() => card().offers).toEqual([]);
  expect(card().text).toContain("Reason: *_*_");
});

test("a command that mentions the bot in a thread counts once, and its reply stays there", async () => {
  const { fake, bot, approver, server, raise, closed } = await startTeams();
  const channel = fake.addGroup();
  const thread = fake.addThread(channel);
  const { approval } = await raise(thread);
  await fake.type(approver, bot, thread, `approve ${approval.shortId} once`);
  await fake.replay();

  expect(await server.status(approval)).toBe("allowed");
  await closed(thread);
  await expect.poll(() => fake.messages(thread)).toHaveLength(2);
  expect(fake.messages(channel)).toEqual([]);
});

test("with no allowFrom the user in defaultTo may answer, and a member is refused in private", async () => {
  const { fake, approver, server, raise } = await startTeams({ approvers: (id) => ({ defaultTo: `user:${id}` }) });
  const member = fake.addPerson();
  const group = fake.addGroupChat();
  const { approval, card } = await raise(group);

  await fake.press(member, card, "allow-once");
  expect(fake.privateReplies(member)).toEqual([expect.stringContaining("not an approver")]);
  expect(fake.messages(group)).toEqual([card]);
  await fake.press(approver, card, "allow-once");
  expect(await server.status(approval)).toBe("allowed");
});

test("an approver's press decides nothing unsigned, signed for another bot, or from another tenant", async () => {
  const { fake, bot, approver, server, endpoint, raise } = await startTeams();
  const { approval, card } = await raise();
  const press = fake.pressed(approver, card, "allow-once");
  const statusOf = async (activity, token) => {
    const headers = { "content-type": "application/json", ...(token && { authorization: `Bearer ${token}` }) };
    return (await fetch(endpoint(), { method: "POST", headers, body: JSON.stringify(activity) })).status;
  };

  expect(await statusOf(press)).toBe(401);
  expect(await statusOf(press, fake.token(fake.addBot()))).toBe(401);
  expect(await statusOf({ ...press, channelData: { tenant: { id: randomUUID() } } }, fake.token(bot))).toBe(403);
  expect(await server.status(approval)).toBe("pending");
  expect(await statusOf(press, fake.token(bot))).toBe(200);
  expect(await server.status(approval)).toBe("allowed");
});

test("an app that is not installed makes the request undeliverable, with the fix", async () => {
  const { fake, server, personal } = await startTeams();
  fake.refuseIn(personal, "ForbiddenOperationException");
  const approval = await server.raise();
  await expect.poll(() => server.status(approval)).toBe("undeliverable");
  expect(JSON.stringify((await server.ops.get(approval.id)).deliveries)).toContain("Add the Countersign app");
});

test("a card is closed though Teams at first does not find its conversation", async () => {
  const { fake, approver, server, personal, raise, closed } = await startTeams();
  const { approval, card } = await raise();
  const restore = fake.loseChat(personal);
  await fake.press(approver, card, "deny");
  await expect.poll(async () => JSON.stringify((await server.ops.get(approval.id)).deliveries)).toContain("not find");
  restore();
  await closed(personal);
});

test("a card that went to a person's reopened chat is closed there", async () => {
  const { fake, bot, approver, server, personal, raise, closed } = await startTeams();
  await raise();
  fake.loseChat(personal);
  await server.delivered(await server.raise());
  const reopened = fake.directChat(bot, approver);
  await fake.press(approver, fake.messages(reopened)[0], "deny");
  await closed(reopened);
});

test.each([1, 2])(
  "when a chat is lost after part %i of 2, the new chat gets every part and one card",
  async (posts) => {
    const { fake, bot, approver, server, personal } = await startTeams();
    fake.loseChatAfter(personal, posts);
    await server.delivered(await server.raise({ command: `echo first ${"x".repeat(50_000)} last` }));
    expect(fake.messages(fake.directChat(bot, approver))).toMatchObject([
      { text: expect.stringContaining("echo first"), offers: [] },
      { text: expect.stringContaining("x last"), offers: [] },
      { text: expect.stringContaining("2 parts above"), offers: expect.arrayContaining(["allow-once"]) },
    ]);
  },
);

test("after a kill an old button works, its card closes through the stored reference, and SIGTERM ends it", async () => {
  const { fake, bot, approver, server, endpoint, personal, raise, closed } = await startTeams({ start: startServe });
  const { approval, card } = await raise();
  await fake.type(approver, bot, personal, "hello");
  await server.kill();
  await fake.press(approver, card, "allow-once");
  expect(fake.privateReplies(approver)).toEqual([expect.stringContaining("Unable to reach app")]);

  await server.start();
  fake.setWebhook(bot, endpoint());
  const calls = fake.recordCalls();
  await fake.press(approver, card, "allow-once");
  await closed(personal);
  expect(await server.status(approval)).toBe("allowed");
  expect(calls).toContainEqual(expect.stringMatching(/^PUT \/emea\//));

  const { code, stdout, stderr } = await server.kill("SIGTERM");
  expect(code).toBe(0);
  expect(stdout + stderr).not.toContain(bot.config.appPassword);
});
