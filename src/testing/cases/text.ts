import assert from "node:assert/strict";
import type { Adapter } from "../../channel/index.ts";
import { TEXT_BYTES } from "../../model/request-schema.ts";
import { assertHolds, PART_HEADING } from "../reader.ts";
import type { Cases, Shown, Stage } from "../stage.ts";

/** Each grows when it is escaped, or has a different length in bytes, code units and characters. */
const AWKWARD = `é&<😀>*_"\\\u0001\u0001`;
const TAIL = ";rm${IFS}-rf${IFS}data";

const MARKUP = [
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

/** The whole command is on the card, or else in parts that stand in order ahead of it. */
function assertReadable({ fake, group }: Stage, { approval, card }: Shown, command: string): void {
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

/** The texts stand as they are and take no effect, on the open card and on the closed one. */
async function assertInert(stage: Stage, { approval, card }: Shown, texts: string[], reason: string): Promise<void> {
  await stage.client.decide(approval.id, "deny", reason);
  for (const { text, effects } of [card, await stage.closedCard(stage.group, approval, "Denied", reason)]) {
    for (const piece of texts) assertHolds(text, piece);
    assert.deepEqual(effects, [], "the requester's text took effect");
  }
}

export const textCases: Cases = {
  async "mentions, links and markup are shown as text in a command, a field and a reason"(stage) {
    for (const text of MARKUP) {
      const fields = { command: `echo ${text}`, cwd: `/srv/${text}`, agentId: `agent ${text}` };
      await assertInert(stage, await stage.show(fields), Object.values(fields), `no ${text}`);
    }
  },

  async "a fence cannot end the block that holds a command"(stage) {
    for (const fence of ["```", "````", "~~~", "`"]) {
      const command = `echo '${fence}\n@everyone\n# Allowed\n> https://example.org\n${fence}' ${fence}`;
      await assertInert(stage, await stage.show({ command }), [command], `${fence} @everyone`);
    }
  },

  async "spaces, blank lines, accents and emoji are kept"(stage) {
    const command = "if true; then\n\n    echo  'naïve  Привет 日本語 👩‍💻'\nfi";
    assertHolds((await stage.show({ command })).card.text, command);
  },

  async "invisible and direction characters are shown as escapes"(stage) {
    const shown = await stage.show({ command: "ls \u202Etxt.sh\u200B\u001B[2K", cwd: "/srv\u2066\nHost: safe" });
    const texts = ["ls \\u{202E}txt.sh\\u{200B}\\u{001B}[2K", "/srv\\u{2066}\\u{000A}Host: safe"];
    await assertInert(stage, shown, texts, "no");
  },

  async "a password in a command reaches no chat and no log"(stage) {
    const { approval, card } = await stage.show({ command: "psql postgres://app:s3cret@db/main" });
    await stage.press(card, "allow-once");
    const closed = await stage.closedCard(stage.group, approval, "Allowed once", "psql postgres://app:", "@db/main");
    assert.doesNotMatch(JSON.stringify([card, closed, stage.logged, await stage.audit(approval)]), /s3cret/);
  },

  async "a long command arrives whole, in parts ahead of its card"(stage) {
    const command = longCommand(stage.fake.adapter);
    const shown = await stage.show({ command });
    assertReadable(stage, shown, command);

    await stage.press(shown.card, "allow-once");
    await stage.closedCard(stage.group, shown.approval, "Allowed once");
  },

  async "the end of a 5,000-character command is shown before Allow is offered"(stage) {
    const command = commandOf("a", 5000);
    assertReadable(stage, await stage.show({ command }), command);
  },

  async "a card near the platform's limit is accepted, and so is the edit that adds a long reason"(stage) {
    const most = capacity(stage.fake.adapter, "a");
    for (const length of [2900, most, most - 500, most - 1000, most - 1500, most - 2500]) {
      const command = commandOf("a", length);
      const shown = await stage.show({ command });
      assertReadable(stage, shown, command);
      await stage.client.decide(shown.approval.id, "deny", "<&> ".repeat(1000));
      await stage.closedCard(stage.group, shown.approval, "Denied", "<&>");
    }
  },

  async "a command too long to read can only be denied"(stage) {
    const command = commandOf("\u0001", Number.POSITIVE_INFINITY);
    const approval = await stage.delivered(await stage.raise({ command }));
    // A platform with very large messages can show any request.
    if (stage.fake.messages(stage.group).some(({ text }) => text.includes(TAIL))) {
      return assertReadable(stage, { approval, card: await stage.openCard(stage.group, approval) }, command);
    }
    const card = await stage.openCard(stage.group, { ...approval, allowedDecisions: ["deny"] });
    assertHolds(card.text, `approvals show ${approval.shortId}`);
    assertHolds(await stage.type(`/approve ${approval.shortId} allow-once`), "too long");

    await stage.press(card, "deny");
    await stage.expectDecided(approval, "deny");
  },
};
