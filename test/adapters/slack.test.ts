import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { slack } from "../../adapters/slack/index.ts";
import { plainText } from "../../src/channel/index.ts";
import { card, closed, connected, opened, permanent, SCOPES, words } from "../fakes/slack/connection-rig.ts";

describe("config and addresses", () => {
  test.each([
    [{}, "appToken"],
    [{ mode: "http", appToken: "xapp-1" }, "signingSecret"],
    [{ mode: "http", signingSecret: "" }, "signingSecret"],
  ])("%o is refused because it lacks %s", (keys, key) => {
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

  test("when Slack no longer finds a person's D channel, waiting cards and doctor use their new one", async () => {
    const { fake, bot, person, connection, place } = await opened();
    const lost = await place({ to: `user:${person.id}` });
    fake.loseChannel(lost.id);
    for (const key of ["first", "second"]) await connection.post(lost, card("ls"), { key });
    expect(fake.messages(fake.directChat(bot, person))).toHaveLength(2);

    fake.loseChannel((await place({ to: `user:${person.id}` })).id);
    await expect(connection.reach({ type: "user", id: person.id })).resolves.toBeUndefined();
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

  test("Slack's echo identifies a card whose post got no response", async () => {
    const { fake, host, userEvents, place, post, group } = await connected();
    const thread = fake.addThread(group);
    fake.fail("lost-reply", 1);
    await expect(post(thread)).rejects.toMatchObject({ fault: { kind: "transient" } });
    const message = { conversation: await place(thread), id: fake.messages(thread)[0].id };
    await expect.poll(() => host.events).toEqual([{ type: "posted", key: "key-1", message }]);
    expect(userEvents).toEqual([]);
  });
});

describe("errors and their fixes", () => {
  test.each([
    ["a wrong botToken", { keys: { botToken: "xoxb-wrong" } }, "bad-token", "botToken"],
    ["a wrong appToken", { keys: { appToken: "xapp-wrong" } }, "bad-token", "appToken"],
  ])("identify names %s", async (_, options, code, mend) => {
    await expect((await opened(options)).connection.identify()).rejects.toMatchObject(permanent(code, mend));
  });

  test("each usual refusal of a post says how to fix it", async () => {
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

  test("someone from another organization gets a direct message only once they share a channel with the bot", async () => {
    const { fake, bot, place } = await opened();
    const guest = fake.addPerson({ external: true });
    await expect(place({ to: guest.id })).rejects.toMatchObject(permanent("external-user", "Slack Connect"));
    fake.addGroup({ members: [bot, guest] });
    expect(await place({ to: guest.id })).toMatchObject({ direct: true });
  });

  test.each([
    ["restricted_action_non_threadable_channel", "bad-thread"],
    ["slack_connect_file_link_sharing_blocked", "restricted"],
    ["two_factor_setup_required", "restricted"],
    ["team_not_found", "not-in-channel"],
    ["method_deprecated", "unsupported"],
    ["org_login_required", "unavailable"],
    ["fatal_error", "unavailable"],
  ])("%s fails a post as %s", async (refusal, code) => {
    const { fake, post } = await opened();
    await expect(post(fake.addGroup({ refusal }))).rejects.toMatchObject({ code });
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
    const { fake, bot, userEvents, connection, post, person } = await connected({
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
      await connection.remove(await connection.upload(ref.conversation, { name: "a.txt", text: "a" }, { key: "k" }));
    }
    await expect.poll(() => fake.privateReplies(person).length).toBe(userEvents.length);
    return { heard: userEvents.length, slashes: userEvents.filter(({ text }) => text?.startsWith("/")).length };
  }

  const without = (scope) => SCOPES.filter((other) => other !== scope);

  test("has every scope that the adapter needs, and that doctor looks for", async () => {
    expect(await useEverything(SCOPES)).toEqual({ heard: 20, slashes: 12 });
    expect(await (await opened()).connection.identify()).toBe("@countersign in Example");
    const { connection } = await opened({ app: { scopes: ["users:read"] } });
    const essential = without("files:write").join(", ");
    await expect(connection.identify()).rejects.toMatchObject(permanent("missing-scope", essential));
  });

  test("an app without files:write passes doctor with a warning", async () => {
    expect(await (await opened()).connection.warnings()).toEqual([]);
    const { connection } = await opened({ app: { scopes: without("files:write") } });
    expect(await connection.identify()).toBe("@countersign in Example");
    expect(await connection.warnings()).toMatchObject([permanent("missing-scope", "add files:write on")]);
  });

  test.each(without("commands"))("could not do without %s", async (scope) => {
    await expect(useEverything(without(scope))).rejects.toMatchObject(permanent("missing-scope", `add ${scope} on`));
  });
});
