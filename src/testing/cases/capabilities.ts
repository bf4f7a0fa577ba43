import assert from "node:assert/strict";
import type { CommandInfo, Message } from "../../channel/index.ts";
import { assertIncludes } from "../chat-observer.ts";
import { Driver } from "../driver.ts";
import type { Cases } from "../harness.ts";
import { FALLBACKS, needing } from "./fallbacks.ts";
import { MARKUP } from "./text.ts";

const BODY: Message = { blocks: [{ type: "code", text: "git push" }], actions: [] };

const HEADLINES = [
  "builder in shop (main) wants to publish: git push",
  "builder in example.org wants to run: echo ``` **x** \\",
  "builder wants to run: rm **/*.log @everyone https://example.org",
  ...MARKUP,
];

const MENU: readonly CommandInfo[] = [
  { name: "show", usage: "ID", description: "Bring a request's card" },
  { name: "answer", usage: "ID TEXT", description: "d".repeat(100) },
  { name: "help", description: "List the commands" },
];

/** A mark, such as an emoji, may come before it. */
function assertBeginsWith(text: string, headline: string): void {
  assertIncludes(text, headline);
  assert.doesNotMatch(text.slice(0, text.indexOf(headline)), /[\p{L}\p{N}]/u, "the headline is not first");
}

export const capabilityCases: Cases = {
  "a headline comes first, in the notification too, and is shown as text": needing(
    "headline",
    async (_harness, driver) => {
      for (const [index, text] of HEADLINES.entries()) {
        const grave = index % 2 === 0;
        const seen = (await driver.post({ ...BODY, headline: { text, grave } })).seen();
        assertBeginsWith(seen.text, text);
        assertBeginsWith(seen.notification ?? assert.fail("the fake shows no notification"), text);
        assertIncludes(seen.text.replace(text, ""), "git push");
        assert.deepEqual(seen.effects, [], "the headline took effect");
        if (seen.grave !== undefined) assert.equal(seen.grave, grave);
      }
    },
  ),

  "the longest message that fits with a headline is accepted, as a post and as an edit": needing(
    "headline",
    async ({ adapter, canEdit }, driver) => {
      const headline = { text: MARKUP.join(" ").slice(0, 150).trim(), grave: true };
      const sized = (length: number): Message => ({
        headline,
        blocks: [{ type: "code", text: "a".repeat(length) }],
        actions: [],
      });
      let length = 1;
      for (let step = 1 << 17; step > 0; step >>= 1) if (adapter.fits(sized(length + step))) length += step;

      const { ref, seen } = await driver.post(sized(length));
      if (canEdit) await driver.connection.update(ref, { ...sized(length), headline: { ...headline, grave: false } });
      assertBeginsWith(seen().text, headline.text);
    },
  ),

  async "a diff keeps its lines and its indentation"(harness) {
    const driver = await Driver.start(harness);
    const text = "@@ -1,2 +1,2 @@\n func main() {\n-\treturn @everyone\n+\t\treturn https://example.org";
    const seen = (await driver.post({ blocks: [{ type: "code", text, language: "diff" }], actions: [] })).seen();
    assertIncludes(seen.text.replace(/⇥ */g, "\t"), text);
    assert.deepEqual(seen.effects, [], "the diff took effect");
    if (seen.languages) assert.deepEqual(seen.languages, ["diff"]);
  },

  "a reply names the message that it answers, and holds none of its text": needing(
    "replies",
    async ({ fake, bot, approver, group }, driver) => {
      for (const chat of [group, fake.directChat(bot, approver)]) {
        const { ref, seen } = await driver.post(BODY, chat);
        const text = "no, use <main> & wait";
        const event = await driver.eventAfter(
          () => fake.reply?.(approver, seen(), text) ?? assert.fail("the fake has no reply"),
        );
        const conversation = { id: ref.conversation.id };
        assert.partialDeepStrictEqual(event, { text, replyTo: ref.id, sender: { id: approver.id }, conversation });
      }
    },
  ),

  async "the host's commands are in the platform's menu, if it has one, and arrive as text"(harness) {
    const { fake, bot, approver, group } = harness;
    if (!fake.menu) return FALLBACKS.choices(harness);
    const driver = await Driver.start(harness, MENU);
    await harness.eventually(() =>
      assert.deepEqual(
        MENU.filter(({ name }) => !fake.menu?.(bot).includes(name)),
        [],
      ),
    );
    for (const text of ["/show K7M2", "/answer K7M2 the blue one", "/help"]) {
      const event = await driver.eventAfter(() => fake.type(approver, bot, group, text));
      assert.partialDeepStrictEqual(event, { type: "text", text });
    }
  },

  async "with every capability taken away, requests are still read and answered"(harness) {
    await harness.takeAway();
    for (const fallback of Object.values(FALLBACKS)) await fallback(harness);
  },
};
