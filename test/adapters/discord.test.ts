import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { discord } from "../../adapters/discord/index.ts";
import { card, code, connected, note, permanent, scene } from "../fakes/discord/scene.ts";
import { listening } from "./host.ts";

const ID = "123456789012345678";
const OTHER_ID = "876543210987654321";

describe("ids and addresses", () => {
  test.each([
    [`channel:${ID}`, undefined, { type: "conversation", id: ID }],
    [`<#${ID}>`, OTHER_ID, { type: "conversation", id: ID, threadId: OTHER_ID }],
    [`user:${ID}`, undefined, { type: "user", id: ID }],
    [`<@!${ID}>`, undefined, { type: "user", id: ID }],
    [ID, undefined, undefined],
    [`user:${ID}`, OTHER_ID, undefined],
    [`channel:${ID}`, "../1", undefined],
    ["channel:general", undefined, undefined],
  ])("%s with thread %s parses to %o", (to, threadId, address) => {
    expect(discord.parseAddress(to, threadId)).toEqual(address);
  });

  test("an approver is a user id, never a name, a role or a channel", () => {
    expect([ID, `user:${ID}`, `<@${ID}>`].map(discord.parseUserId)).toEqual([ID, ID, ID]);
    expect(["*", "@lead", `<@&${ID}>`, `channel:${ID}`, "42"].filter(discord.parseUserId)).toEqual([]);
  });

  test("a thread is one conversation by either address, and the one that a press names", async () => {
    const { fake, connection, host, group, person, post } = await connected();
    const thread = fake.addThread(group);
    const { ref, seen } = await post(card, thread);
    await fake.press(person, seen, "deny");

    expect(await connection.resolve(discord.parseAddress(`channel:${thread.threadId}`))).toEqual(ref.conversation);
    await expect.poll(() => host.events).toMatchObject([{ conversation: ref.conversation, message: ref }]);
    expect(fake.messages(group)).toHaveLength(1);
  });

  test("a person and their DM channel are one direct conversation", async () => {
    const { fake, bot, connection, host, person, post } = await connected();
    const { ref, seen } = await post(card, fake.directChat(bot, person));
    await fake.press(person, seen, "allow-once");

    expect(ref.conversation.direct).toBe(true);
    expect(await connection.resolve({ type: "user", id: person.id })).toEqual(ref.conversation);
    await expect.poll(() => host.events).toMatchObject([{ sender: { id: person.id, human: true }, message: ref }]);
  });

  test("a thread of another channel is refused", async () => {
    const { fake, group, post } = await scene();
    const { threadId } = fake.addThread(fake.addGroup());
    await expect(post(card, { ...group, threadId })).rejects.toMatchObject(permanent("wrong-thread"));
  });
});

describe("cards", () => {
  test("a card shows its blocks and offers its decisions, and a closed one offers none", async () => {
    const { fake, connection, group, post } = await scene();
    const { ref, seen } = await post(card);
    expect(seen.text).toMatch(/^Approval needed\nmake deploy\nAgent: main\nExpires: 2027-01-15T08:00:00/);
    expect(seen.offers).toEqual(["allow-once", "allow-always", "deny"]);

    await connection.update(ref, code("@everyone <@123>"));
    expect(fake.messages(group)).toMatchObject([{ text: "@everyone <@123>", offers: [], effects: [] }]);
  });

  const markup = fc.constantFrom(
    ...["```", "```sh\n", "`", "``", "\\", "\n", " ", "*", "**", "_", "~~", "||", "> ", ">>> ", "# ", "-# ", "- "],
    ...[
      "1. ",
      "@everyone",
      `<@${ID}>`,
      "<t:1>",
      ":smile:",
      "https://a.example/b",
      "[a](https://b.example)",
      "é😀",
      "rm",
    ],
  );
  const hostile = fc.array(fc.oneof(markup, fc.string({ maxLength: 3 })), { maxLength: 25 }).map((a) => a.join(""));

  test("any text is read exactly as it was given, and nothing in it takes effect", async () => {
    const { post, connection } = await scene();
    const property = fc.asyncProperty(hostile, hostile, async (command, field) => {
      const folder = `/${field.replaceAll("\n", "")}`;
      const blocks = [{ type: "field", label: "Folder", text: folder }, ...code(command).blocks];
      const { ref, seen } = await post({ blocks, actions: [] });
      await connection.remove(ref);

      const shown = (text) =>
        text.includes("```")
          ? `${text}\nQuoted, because it holds a code fence`
          : text
              .split("\n")
              .map((line, i, all) => (line === "" && (i === 0 || i === all.length - 1) ? " " : line))
              .join("\n");
      const value = folder.includes("`") ? `\n${shown(folder)}` : ` ${folder}`;
      expect(seen).toMatchObject({ text: `Folder:${value}\n${shown(command)}`, effects: [] });
    });
    await fc.assert(property, { seed: 14, numRuns: 300 });
  });

  test("the longest text that fits is taken as a post and as an edit", async () => {
    const { post, connection, fake } = await scene();
    const property = fc.asyncProperty(hostile, async (unit) => {
      let text = "";
      for (const character of `${unit}x`.repeat(2000)) {
        if (!discord.fits(code(text + character))) break;
        text += character;
      }
      const { ref } = await post(code(text));
      await connection.update(ref, code(text));
      expect(fake.world.messages.get(ref.id).content.length).toBeGreaterThan(900);
    });
    await fc.assert(property, { seed: 14, numRuns: 20 });
    expect([1992, 1993].map((length) => discord.fits(code("x".repeat(length))))).toEqual([true, false]);
  });

  test("a post whose reply was lost leaves one card when it is tried again", async () => {
    const { fake, group, post } = await scene();
    fake.fail("lost-reply", 1);
    await expect(post(card, group, { key: "same" })).rejects.toMatchObject({ fault: { kind: "transient" } });
    const { ref } = await post(card, group, { key: "same" });
    expect(fake.messages(group)).toMatchObject([{ id: ref.id }]);
  });

  test("a reply to a deleted card is still posted", async () => {
    const { fake, connection, group, post } = await scene();
    const { ref } = await post(card);
    await connection.remove(ref);
    const reminder = await post(note("Still waiting"), group, { replyTo: ref.id });
    expect(fake.world.messages.get(reminder.ref.id).replyTo).toBe(ref.id);
  });

  test("a card in an archived thread is closed, unless the thread is locked", async () => {
    const { fake, connection, group, post } = await scene();
    const thread = fake.addThread(group);
    const { ref } = await post(card, thread);
    fake.channel(thread).archived = true;
    await connection.update(ref, note("Expired"));
    expect(fake.messages(thread)).toMatchObject([{ text: "Expired" }]);

    Object.assign(fake.channel(thread), { archived: true, locked: true });
    await expect(connection.update(ref, card)).rejects.toMatchObject(permanent("thread-locked"));
  });

  test("a card that is gone, or whose channel is, needs no edit or deletion", async () => {
    const { fake, connection, post } = await scene();
    const { ref } = await post(card);
    await connection.remove(ref);
    await expect(connection.update(ref, card)).resolves.toBeUndefined();
    fake.world.channels.clear();
    await expect(connection.remove(ref)).resolves.toBeUndefined();
  });
});

describe("failures", () => {
  test.each([
    [50001, "not-in-channel"],
    [50013, "missing-permission"],
    [50007, "dm-closed"],
    [50278, "dm-closed"],
    [50008, "not-text-channel"],
    [40058, "not-text-channel"],
    [200000, "filtered"],
    [50035, "refused"],
  ])("error %i is %s, to a post and to the doctor", async (refusal, errorCode) => {
    const { fake, connection, group, post } = await scene();
    fake.channel(group).refusal = refusal;
    await expect(post(card)).rejects.toMatchObject(permanent(errorCode));
    await expect(connection.reach(discord.parseAddress(group.to))).rejects.toMatchObject(permanent(errorCode));
  });

  test.each([20016, 20028, 30046, 40003, 40004, 40006, 130000])("error %i is worth another try", async (refusal) => {
    const { fake, group, post } = await scene();
    fake.channel(group).refusal = refusal;
    const message = expect.stringContaining(`code ${refusal}`);
    await expect(post(card)).rejects.toMatchObject({ message, fault: { kind: "transient" } });
  });

  test("the doctor's checks post nothing and use no login", async () => {
    const { fake, bot, account, connection, person } = await scene();
    expect(await connection.identify()).toBe(account.name);
    await connection.reach({ type: "user", id: person.id });
    await expect(connection.reach({ type: "user", id: ID })).rejects.toMatchObject(permanent("unknown-user"));
    expect([fake.messages(fake.directChat(bot, person)), account.logins]).toEqual([[], []]);
  });

  test.each([
    [false, "conversation"],
    [true, "account"],
  ])("a 429 with global %s holds up the %s", async (global, scope) => {
    const { fake, post } = await scene();
    fake.fail("rate-limit", 1);
    fake.faults.global = global;
    const { fault } = await post(card).catch((error) => error);
    expect(fault).toMatchObject({ kind: "rate-limited", scope });
    expect(fault.retryAfterMs).toBeGreaterThanOrEqual(1000);
  });

  test("a revoked token is named as the cause on every call", async () => {
    const { fake, bot, connection, link, post } = await connected();
    fake.revoke(bot);
    await expect(link.ended).rejects.toMatchObject(permanent("bad-token"));
    await expect(post(card)).rejects.toMatchObject(permanent("bad-token"));
    await expect(connection.identify()).rejects.toMatchObject(permanent("bad-token"));
  });

  test("a token pasted with its scheme and a line break works", async () => {
    const { account, open } = await scene();
    expect(await (await open({ token: `Bot ${account.token}\n` })).identify()).toBe(account.name);
  });

  test("a bot whose interactions go to a web address is refused", async () => {
    const { account, connection } = await scene();
    account.interactionsUrl = "https://bot.example/interactions";
    await expect(listening(connection)).rejects.toMatchObject(permanent("interactions-elsewhere"));
  });
});
