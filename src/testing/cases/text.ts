import assert from "node:assert/strict";
import type { Adapter } from "../../channel/index.ts";
import { TEXT_BYTES } from "../../model/request-schema.ts";
import { assertIncludes, PART_HEADING } from "../chat-observer.ts";
import type { Cases, Harness, RequestWithCard } from "../harness.ts";

/** Each grows when it is escaped, or has a different length in bytes, code units and characters. */
const AWKWARD = `é&<😀>*_"\\\u0001\u0001`;
const TAIL = ";rm${IFS}-rf${IFS}data";

export const MARKUP = [
  "@everyone @here @room @channel @someone <!channel> <@U012AB3CD> <@123456789012345678> <at>all</at>",
  "https://example.org/a?b=c&d [docs](https://example.org) <https://example.org|docs> www.example.org",
  '<a href="https://example.org">x</a> </code></pre> &amp; &#42; \\* {{DATE(2030-01-01T00:00:00Z)}}',
  "*a* **b** _c_ __d__ ~e~ ~~f~~ ||g|| `h` :smile: #general /approve 22222222 deny",
];

const escaped = (command: string): string => command.replaceAll("\u0001", "\\u{0001}");

/** How often the unit can be repeated in one message, or in the longest request if that is less. */
function capacity(adapter: Adapter, unit: string): number {
  let [low, high] = [0, Math.floor(TEXT_BYTES / Buffer.byteLength(unit))];
  while (high - low > 1) {
    const middle = (low + high) >> 1;
    if (adapter.fits({ blocks: [{ type: "code", text: escaped(unit.repeat(middle)) }], actions: [] })) low = middle;
    else high = middle;
  }
  return low;
}

function commandOf(unit: string, times: number): string {
  const most = (TEXT_BYTES - TAIL.length) / Buffer.byteLength(unit);
  return unit.repeat(Math.max(Math.min(times, most), 0)) + TAIL;
}

/** More than one message holds, and fewer than five do. */
export function longCommand(adapter: Adapter): string {
  return commandOf(AWKWARD, 2.5 * capacity(adapter, AWKWARD));
}

/** Checks that the whole command is on the card, or else in separate messages posted in order before it. */
export function assertReadable({ fake, group }: Harness, { approval, card }: RequestWithCard, command: string): void {
  if (card.text.includes(escaped(command))) return;
  const messages = fake.messages(group).filter(({ text }) => text.includes(approval.shortId));
  const parts = messages.slice(
    0,
    messages.findIndex(({ id }) => id === card.id),
  );
  const pieces = parts.map(({ text }, index) => {
    assert.equal(PART_HEADING.exec(text)?.[1], String(index + 1), "the parts are out of order");
    return text.replace(PART_HEADING, "").trim();
  });
  assert.ok(pieces.join("") === escaped(command), "the parts ahead of the card do not add up to the command");
}

/** Checks that the texts appear unchanged and cause no mention or link, on both the open and the closed card. */
async function assertInert(
  harness: Harness,
  { approval, card }: RequestWithCard,
  texts: string[],
  reason: string,
): Promise<void> {
  await harness.client.decide(approval.id, "deny", reason);
  for (const { text, effects } of [card, await harness.closedCard(harness.group, approval, "Denied", reason)]) {
    for (const piece of texts) assertIncludes(text, piece);
    assert.deepEqual(effects, [], "the requester's text took effect");
  }
}

export const textCases: Cases = {
  async "mentions, links and markup are shown as text in a command, a field and a reason"(harness) {
    for (const text of MARKUP) {
      const fields = { command: `echo ${text}`, cwd: `/srv/${text}`, agentId: `agent ${text}` };
      await assertInert(harness, await harness.show(fields), Object.values(fields), `no ${text}`);
    }
  },

  async "a fence cannot end the block that holds a command"(harness) {
    for (const fence of ["```", "````", "~~~", "`"]) {
      const command = `echo '${fence}\n@everyone\n# Allowed\n> https://example.org\n${fence}' ${fence}`;
      await assertInert(harness, await harness.show({ command }), [command], `${fence} @everyone`);
    }
  },

  async "spaces, blank lines, accents and emoji are kept"(harness) {
    const command = "if true; then\n\n    echo  'naïve  Привет 日本語 👩‍💻'\nfi";
    assertIncludes((await harness.show({ command })).card.text, command);
  },

  async "invisible and direction characters are shown as escapes"(harness) {
    const shown = await harness.show({ command: "ls \u202Etxt.sh\u200B\u001B[2K", cwd: "/srv\u2066\nHost: safe" });
    const texts = ["ls \\u{202E}txt.sh\\u{200B}\\u{001B}[2K", "/srv\\u{2066}\\u{000A}Host: safe"];
    await assertInert(harness, shown, texts, "no");
  },

  async "a password in a command reaches no chat and no log"(harness) {
    const { approval, card } = await harness.show({ command: "psql postgres://app:s3cret@db/main" });
    await harness.press(card, "allow-once");
    const closed = await harness.closedCard(
      harness.group,
      approval,
      "Allowed once",
      "psql postgres://app:",
      "@db/main",
    );
    assert.doesNotMatch(JSON.stringify([card, closed, harness.logged, await harness.audit(approval)]), /s3cret/);
  },

  async "a long command arrives whole, in parts ahead of its card"(harness) {
    await harness.takeAway(["files"]);
    const command = longCommand(harness.fake.adapter);
    const shown = await harness.show({ command });
    assertReadable(harness, shown, command);

    await harness.press(shown.card, "allow-once");
    await harness.closedCard(harness.group, shown.approval, "Allowed once");
  },

  async "the end of a 5,000-character command is shown before Allow is offered"(harness) {
    await harness.takeAway(["files"]);
    const command = commandOf("a", 5000);
    assertReadable(harness, await harness.show({ command }), command);
  },

  async "a card near the platform's limit is accepted, and so is the edit that adds a long reason"(harness) {
    await harness.takeAway(["files"]);
    const most = capacity(harness.fake.adapter, "a");
    for (const length of [2900, most, most - 500, most - 1000, most - 1500, most - 2500]) {
      const command = commandOf("a", length);
      const shown = await harness.show({ command });
      assertReadable(harness, shown, command);
      await harness.client.decide(shown.approval.id, "deny", "<&> ".repeat(1000));
      await harness.closedCard(harness.group, shown.approval, "Denied", "<&>");
    }
  },

  async "a command too long to read can only be denied"(harness) {
    await harness.takeAway(["files"]);
    const command = commandOf("\u0001", Number.POSITIVE_INFINITY);
    const approval = await harness.delivered(await harness.raise({ command }));
    // A platform with very large messages can show any request.
    if (harness.fake.messages(harness.group).some(({ text }) => text.includes(TAIL))) {
      return assertReadable(harness, { approval, card: await harness.openCard(harness.group, approval) }, command);
    }
    const card = await harness.openCard(harness.group, { ...approval, allowedDecisions: ["deny"] });
    assertIncludes(card.text, `approvals show ${approval.shortId}`);
    assertIncludes(await harness.type(`/approve ${approval.shortId} allow-once`), "too long");

    await harness.press(card, "deny");
    await harness.expectDecided(approval, "deny");
  },
};
