import { describe, expect, test } from "vitest";
import { strictSlack } from "../fakes/slack/connection-rig.ts";
import { signedRequest } from "../fakes/slack/dispatcher.ts";
import { manifest } from "../fakes/slack/workspace.ts";
import { startRig, UNPACED } from "../rig.ts";

/** A server that forwards both kinds to their origin and to one channel. `lists` gives the account's approver keys. */
async function serving({ mode, app, lists = ({ lead }) => ({ execApprovals: { approvers: [lead.id] } }) } = {}) {
  const fake = await strictSlack(mode);
  const bot = fake.addBot(app);
  const people = { lead: fake.addPerson(), member: fake.addPerson() };
  const channel = fake.addGroup();
  const forward = { enabled: true, mode: "both", targets: [{ channel: "slack", ...channel }] };
  const rig = await startRig({
    approvals: { exec: forward, plugin: forward },
    channels: { slack: { ...bot.config, ...UNPACED, ...lists(people) } },
  });
  const webhook = `${rig.url}/slack/default/events`;
  fake.setWebhook?.(bot, webhook);
  const newest = (chat = channel) => fake.messages(chat).at(-1);
  const raise = async (request) => rig.delivered(await rig.raise(request));
  return { fake, bot, rig, channel, webhook, newest, raise, ...people };
}

describe.each(["socket", "http"])("in %s mode", (mode) => {
  test("a 2,900-character command is whole on the card, before and after the decision", async () => {
    const { fake, channel, newest, raise, lead } = await serving({ mode });
    const command = `echo ${"<a&b> ".repeat(482)}end`;
    expect(command).toHaveLength(2900);
    await raise({ command });
    expect(fake.messages(channel)).toMatchObject([{ text: expect.stringContaining(command) }]);
    await fake.press(lead, newest(), "allow-once");
    await expect
      .poll(() => newest())
      .toMatchObject({ text: expect.stringContaining(command), offers: [], effects: [] });
  });

  test("a reason from the modal reaches the agent, the card and the audit log, from an approver only", async () => {
    const { fake, rig, newest, raise, lead, member } = await serving({ mode });
    const approval = await raise();
    const reason = "not on <!channel> day";
    for (const person of [member, lead]) await fake.pressLabel(person, newest(), "Deny with reason…");
    await fake.submitModal(member, "mine");
    await expect.poll(() => fake.privateReplies(member)).toHaveLength(1);
    await fake.submitModal(lead, reason);
    await expect.poll(() => rig.agent.get(approval.id)).toMatchObject({ status: "denied", reason });
    await expect.poll(() => newest()).toMatchObject({ text: expect.stringContaining(reason), effects: [] });
    expect(JSON.stringify(await rig.timeline(approval))).toContain(reason);
  });

  test("the slash commands answer in private", async () => {
    const { fake, bot, rig, channel, raise, lead } = await serving({ mode });
    const approval = await raise();
    for (const text of ["/whoami", "/pending", `/approve ${approval.shortId} deny`]) {
      const before = fake.privateReplies(lead).length;
      await fake.type(lead, bot, channel, text);
      await expect.poll(() => fake.privateReplies(lead)).toHaveLength(before + 1);
    }
    const [whoami, pending] = fake.privateReplies(lead);
    expect(whoami).toContain(lead.id);
    expect(pending).toContain(approval.shortId);
    expect(await rig.status(approval)).toBe("denied");
    expect(fake.messages(channel)).toHaveLength(1);
  });
});

test("a 429 on chat.update delays no new card", async () => {
  const { fake, rig, channel, raise } = await serving({ mode: "http" });
  const { id } = await raise();
  fake.fail("rate-limit", 1, 600);
  await rig.ops.decide(id, "deny");
  await expect.poll(fake.faultsLeft).toBe(0);
  await raise({ command: "make next" });
  expect(fake.messages(channel)).toMatchObject([{}, { text: expect.stringContaining("make next") }]);
});

test("the server refuses a request that is unsigned or wrongly signed, and takes the same one signed", async () => {
  const { bot, rig, channel, webhook, raise, lead } = await serving({ mode: "http" });
  const approval = await raise();
  const text = `!approve ${approval.shortId} allow-once`;
  const event = { type: "message", channel: channel.to.slice("channel:".length), ts: "1.000001", user: lead.id, text };
  const signed = (secret) => signedRequest(secret, "events_api", { type: "event_callback", event });
  const send = async (request) => (await fetch(webhook, { method: "POST", ...request })).status;

  expect(await send({ body: signed("").body, headers: { "content-type": "application/json" } })).toBe(401);
  expect(await send(signed("another"))).toBe(401);
  expect(await rig.status(approval)).toBe("pending");
  expect(await send(signed(bot.config.signingSecret))).toBe(200);
  await expect.poll(() => rig.status(approval)).toBe("allowed");
});

test("a mention in the origin thread that arrives twice is answered once, in that thread", async () => {
  const scopes = [...manifest.oauth_config.scopes.bot, "app_mentions:read"];
  const { fake, bot, rig, newest, raise, lead } = await serving({
    app: { scopes, events: ["message.channels", "app_mention"] },
  });
  const thread = fake.addThread(fake.addGroup());
  const approval = await raise({ origin: { channel: "slack", ...thread } });
  expect(newest(thread).text).toContain(`!approve ${approval.shortId}`);
  await fake.say(lead, thread, `<@${bot.id}> approve \`${approval.shortId}\` once`);
  await expect.poll(() => newest(thread).offers).toEqual([]);
  expect(await rig.status(approval)).toBe("allowed");
  await expect.poll(() => fake.ephemerals(lead)).toMatchObject([thread]);
});

test("an origin that is the approver's DM, named by its D id, gets one card", async () => {
  const { fake, bot, raise, lead } = await serving({
    lists: ({ lead }) => ({ execApprovals: { enabled: true, approvers: [lead.id] } }),
  });
  const direct = fake.directChat(bot, lead);
  await raise({ origin: { channel: "slack", ...direct } });
  expect(fake.messages(direct)).toHaveLength(1);
});

const named = ({ lead, member }) => ({ execApprovals: { approvers: [lead.id] }, allowFrom: [member.id] });
const allowFrom = ({ member }) => ({ allowFrom: [member.id] });
const defaultTo = ({ member }) => ({ defaultTo: `user:${member.id}` });
const LISTS = { named, allowFrom, defaultTo };

test.each([
  ["named", "lead", "exec", "target", true],
  ["named", "lead", "plugin", "target", false],
  ["named", "member", "plugin", "target", true],
  ["named", "member", "exec", "origin", false],
  ["allowFrom", "member", "exec", "origin", true],
  ["allowFrom", "member", "exec", "target", false],
  ["defaultTo", "member", "plugin", "target", true],
  ["defaultTo", "member", "exec", "origin", false],
])(
  "with the %s lists, the %s's press on the %s card in the %s chat counts: %s",
  async (lists, who, kind, where, counts) => {
    const { fake, rig, channel, newest, raise, [who]: person } = await serving({ lists: LISTS[lists] });
    const origin = fake.addGroup();
    const approval = await raise({
      origin: { channel: "slack", ...origin },
      ...(kind === "plugin" && { title: "Pay" }),
    });
    await fake.press(person, newest(where === "origin" ? origin : channel), "allow-once");
    await expect
      .poll(async () => [await rig.status(approval), fake.privateReplies(person).length])
      .toEqual(counts ? ["allowed", 0] : ["pending", 1]);
  },
);
