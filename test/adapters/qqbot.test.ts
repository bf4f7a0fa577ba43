import * as fc from "fast-check";
import { expect, onTestFinished, test, vi } from "vitest";
import { qqbot } from "../../adapters/qqbot/index.ts";
import { render } from "../../adapters/qqbot/render.ts";
import { carryOver } from "../../src/cli/setup/from-openclaw.ts";
import { readMarkdown } from "../fakes/qqbot/markdown.ts";
import { startFakeQq } from "../fakes/qqbot.ts";
import { configOf, serve, takeSeat } from "../platforms/seats.ts";
import { listening, recordingHost } from "./host.ts";

const ID = "E4F4AEA33253A2797FB897C50B81D7ED";
const HELLO = { blocks: [{ type: "text", text: "Hello" }], actions: [] };
const CARD = { ...HELLO, actions: [{ decision: "deny", label: "Deny", token: "no" }] };

async function scene(options) {
  const fake = await startFakeQq(options);
  onTestFinished(async () => {
    await fake.close();
    expect(fake.violations()).toEqual([]);
  });
  const [bot, person, host] = [fake.addBot(), fake.addPerson(), recordingHost()];
  const dm = fake.directChat(bot, person);
  const open = () => qqbot.open(qqbot.config.parse(bot.config), host);
  const connection = await open();
  const post = (message = HELLO) => connection.post({ id: person.id, direct: true }, message, { key: "k" });
  async function say(text) {
    const { length } = host.events;
    await fake.type(person, bot, dm, text);
    await expect.poll(() => host.events.length).toBe(length + 1);
  }
  return { fake, bot, person, host, dm, open, connection, post, say };
}

test("it reads addresses as OpenClaw writes them, and takes no QQ number for an id", () => {
  for (const to of [ID, ID.toLowerCase(), `c2c:${ID}`, `direct:${ID}`, `user:${ID}`])
    expect(qqbot.parseAddress(to)).toEqual({ type: "user", id: ID });
  expect(qqbot.parseAddress(`group:${ID}`)).toEqual({ type: "conversation", id: `group:${ID}` });
  for (const to of ["123456789", "*", `channel:${ID}`, `group:${ID}/../x`])
    expect(qqbot.parseAddress(to)).toBeUndefined();
  expect(qqbot.parseAddress(ID, "7")).toBeUndefined();
  expect(qqbot.parseUserId(`group:${ID}`)).toBeUndefined();
});

test("any text in a field or a block reads as it was given, and takes no effect", () => {
  const pieces = ["`", "```", "~~~", " ", "*", "_", "\\", "<", ">", "#", "[a](b)", "https://a.org", "@everyone", "語"];
  const line = fc.string({ unit: fc.constantFrom(...pieces), minLength: 1 });
  const property = fc.property(line, fc.array(line, { minLength: 1 }), (text, lines) => {
    const code = lines.join("\n");
    const blocks = [
      { type: "field", label: "In", text },
      { type: "code", text: code },
      { type: "text", text: "a*b_<c>" },
    ];
    const { content } = render({ blocks, actions: [] }).markdown;
    expect(readMarkdown(content)).toEqual({ text: `In: ${text}\n${code}\na*b_<c>`, effects: [] });
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});

test("QQ's own tags show as escapes, even in code", () => {
  const text = `<qqbot-cmd-enter text="/approve" /> <qqbot-at-everyone /> <@${ID}>`;
  const { content } = render({ blocks: [{ type: "code", text }], actions: [] }).markdown;
  expect(readMarkdown(content)).toEqual({ text: text.replaceAll("<", "\\u{003C}"), effects: [] });
});

test("a post answers something recent while it can, and is then refused with how to allow it", async () => {
  const { fake, dm, connection, post, say } = await scene();
  await listening(connection);
  fake.chatOf(dm).refusesUnprompted = 40034105;
  const refused = { code: "unprompted-refused", fault: { mend: expect.stringContaining("允许主动发送") } };
  await expect(post()).rejects.toMatchObject(refused);

  await say("hi");
  for (let count = 0; count < 3; count += 1) await post();
  await post(CARD);
  await expect(post()).rejects.toMatchObject(refused);
  expect(fake.messages(dm)).toHaveLength(4);
});

test("a press can be answered, and an answer that is too late goes as a plain message", async () => {
  const { fake, person, dm, connection, post } = await scene();
  await listening(connection);
  await post(CARD);
  await fake.press(person, fake.messages(dm)[0], "deny");
  expect(await fake.lastAck()).toBe(0);
  await post();
  fake.skip(3_700_000);
  await post();
  const answered = fake.chatOf(dm).messages.map(({ answers }) => answers?.split(":")[0]);
  expect(answered).toEqual([undefined, "INTERACTION_CREATE", undefined]);
});

test("a used-up quota is waited out for a minute, and is then a permanent error", async () => {
  const { fake, dm, post } = await scene();
  vi.useFakeTimers({ toFake: ["Date"] });
  onTestFinished(() => void vi.useRealTimers());
  fake.chatOf(dm).refusesUnprompted = 40034100;
  for (const code of ["rate-limited", "rate-limited", "quota-used"]) {
    await expect(post()).rejects.toMatchObject({ code });
    vi.advanceTimersByTime(40_000);
  }
});

test("where QQ refuses links, a card goes without the console's, and a request's own is named as the cause", async () => {
  const { fake, dm, post } = await scene();
  fake.chatOf(dm).refusesLinks = true;
  const url = "https://console.example.org";
  await post({ ...HELLO, blocks: [...HELLO.blocks, { type: "text", text: `Read ${url}`, url }] });
  expect(fake.messages(dm)).toMatchObject([{ text: "Hello" }]);
  const command = { ...HELLO, blocks: [{ type: "code", text: `curl ${url}` }] };
  await expect(post(command)).rejects.toMatchObject({ code: "link-refused" });
});

test("calls share one token, and renew one that has ended early", async () => {
  const { fake, bot, post } = await scene();
  await Promise.all([post(), post()]);
  fake.skip(7_300_000);
  await post();
  expect(fake.botOf(bot).tokens).toHaveLength(2);
});

test("a press that was not stored is shown as failed, and comes again after a restart with no new login", async () => {
  const { fake, bot, person, host, dm, open, connection, post } = await scene();
  const { receive } = host;
  host.receive = () => Promise.reject(new Error("the store is down"));
  const { ended } = await listening(connection);
  await post(CARD);
  await fake.press(person, fake.messages(dm)[0], "deny");
  await expect(ended).rejects.toThrow("the store is down");
  expect(await fake.lastAck()).toBe(1);

  host.receive = receive;
  await listening(await open());
  expect(host.events).toMatchObject([{ type: "button", token: "no", sender: { id: person.id } }]);
  expect(fake.botOf(bot).logins).toBe(1);
});

test("a session that QQ has forgotten is replaced", async () => {
  const { fake, bot, connection, say } = await scene();
  await (await listening(connection)).stop();
  fake.botOf(bot).session = undefined;
  await expect(listening(connection)).rejects.toMatchObject({ fault: { kind: "transient" } });
  await listening(connection);
  await say("hi");
});

test.each([
  [4014, "missing-intent"],
  [4914, "sandbox-only"],
  [4915, "banned"],
])("close code %i is a permanent error", async (closesWith, code) => {
  const { fake, bot, connection } = await scene();
  Object.assign(fake.botOf(bot), { closesWith });
  await expect(listening(connection)).rejects.toMatchObject({ code, fault: { kind: "permanent" } });
});

test("a socket that stops answering heartbeats is given up", async () => {
  const { fake, connection } = await scene({ heartbeatMs: 300 });
  const { ended } = await listening(connection);
  fake.gateway.answersHeartbeats = false;
  await expect(ended).rejects.toMatchObject({ fault: { kind: "transient" } });
});

test("a card that QQ refuses escalates at once", async () => {
  const seat = await takeSeat("qqbot");
  const backup = seat.fake.addGroup();
  seat.fake.chatOf(seat.group).refusesUnprompted = 40034105;
  const rules = [{ name: "all", escalate: [{ after: "20m", targets: [{ channel: "qqbot", ...backup }] }] }];
  const rig = await serve([seat], { ...configOf([seat]), rules });
  const approval = await rig.raise();
  await seat.reader.openCard(backup, approval);
  expect((await rig.agent.get(approval.id)).deliveries[0].error.cause).toContain("answers nothing recent");
});

test.each([[[]], [["*"]], [["openclaw:approval-disabled"]]])(
  "with allowFrom %j nobody may answer, even where the request began",
  async (allowFrom) => {
    const seat = await takeSeat("qqbot");
    const { fake, bot, approver, group, reader } = seat;
    const rig = await serve([seat], { ...configOf([seat]), channels: { qqbot: { ...bot.config, allowFrom } } });
    const approval = await rig.raise({ origin: { channel: "qqbot", ...group } });
    const card = await seat.openCard(approval);
    expect(await reader.replyTo(approver, group, () => seat.press(card, "allow-once"))).toContain("not an approver");
    expect(await fake.lastAck()).toBe(4);
    expect(await rig.status(approval)).toBe("pending");
  },
);

test("the import from OpenClaw takes no OpenID, and says why", () => {
  const execApprovals = { approvers: [ID], target: "both" };
  const content = {
    channels: { qqbot: { appId: "1", clientSecret: "theirs", allowFrom: [ID], execApprovals } },
    commands: { ownerAllowFrom: [`qqbot:${ID}`] },
    approvals: { exec: { enabled: true, targets: [{ channel: "qqbot", to: `group:${ID}` }] } },
  };
  const carried = carryOver({ path: "/openclaw.json", content }, [qqbot]);
  expect(carried.content.channels).toEqual({ qqbot: { enabled: false, execApprovals: { target: "both" } } });
  expect(JSON.stringify(carried.content)).not.toContain(ID);
  expect(carried.left.filter(({ message }) => message.includes("each bot its own ids"))).toHaveLength(4);
});
