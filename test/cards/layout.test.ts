import { randomUUID } from "node:crypto";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { plainText } from "../../src/channel/index.ts";
import { renderCard, renderNotice } from "../../src/core/cards/card.ts";
import { contentOf } from "../../src/core/cards/content.ts";
import { layOut } from "../../src/core/cards/layout.ts";
import { BUILT_IN } from "../../src/platforms.ts";

const actor = { channel: "chat", id: "9".repeat(40), name: "<&>".repeat(50), via: "button" };
const approvalOf = (request) => ({
  id: randomUUID(),
  shortId: "abcd2345",
  kind: request.kind,
  request,
  offered: ["allow-once", "allow-always", "deny"],
  expiresAt: 0,
  rule: { name: "two", quorum: 2, approvers: ["lead", "oncall"] },
  effects: [],
  votes: [],
  submitting: null,
  outcome: null,
  run: null,
});
const ended = (approval) => ({
  ...approval,
  votes: ["lead", "oncall"].map((person) => ({ person, actor, decision: "allow-always" })),
  outcome: { status: "allowed", decision: "allow-always", actor, reason: "<&>".repeat(1300) },
  run: { state: "refused", reason: "*_`".repeat(1300) },
});
const code = (messages) =>
  messages.flatMap(({ blocks }) => blocks.filter(({ type }) => type === "code").map(({ text }) => text));

const run = fc.tuple(fc.constantFrom("a", "<&>", "```", "😀", "\u200B", "é\n", " ", "@all "), fc.nat(1500));
const text = fc
  .array(run, { minLength: 1, maxLength: 5 })
  .map((runs) => `x${runs.map(([unit, count]) => unit.repeat(count)).join("")}`);

test.each(BUILT_IN)(
  "on $name, a command is shown whole or cannot be allowed, and every state of its card fits",
  (adapter) => {
    fc.assert(
      fc.property(text, fc.nat(4000), fc.boolean(), (command, folderLength, files) => {
        const context = { purpose: command, branch: command, subagent: command, sessionKey: command };
        const approval = approvalOf({ kind: "exec", command, cwd: "/".repeat(folderLength), ...context });
        const layout = layOut(approval, adapter, { files });
        const card = renderCard(approval, layout, adapter);
        for (const message of [...layout.parts, card, renderCard(ended(approval), layout, adapter)]) {
          expect(adapter.fits(message)).toBe(true);
        }
        expect(card.actions.length).toBe(layout.readable ? 3 : 1);
        if (!layout.readable) return;

        const shown = (layout.file?.text ?? code(layout.parts).join("")) + plainText(card);
        const { texts, fields } = contentOf(approval.request);
        for (const section of [...texts, ...fields]) expect(shown).toContain(section.text);
        for (const piece of code(layout.parts))
          expect(piece.isWellFormed() && !/\\(u(\{\w*)?)?$/.test(piece)).toBe(true);
      }),
      { seed: 4, numRuns: 60 },
    );
  },
);

const small = { commandPrefixes: ["/"], fits: (message) => plainText(message).length <= 1000 };

test("five parts are read, and six are too many", () => {
  const room = 1000 - "Part 5 of 5 for abcd2345\n".length;
  const layoutOf = (length) => layOut(approvalOf({ kind: "exec", command: "a".repeat(length) }), small);
  expect(layoutOf(5 * room).parts.map(({ blocks }) => blocks[0].text)).toEqual(
    [1, 2, 3, 4, 5].map((n) => `Part ${n} of 5 for abcd2345`),
  );
  expect(layoutOf(5 * room + 1)).toMatchObject({ parts: [], readable: false });
});

test("a card shows all that an allow would bring about", () => {
  const plan = { command: "make", env: { LD_PRELOAD: "/tmp/x.so" } };
  const approval = approvalOf({
    kind: "exec",
    command: "make",
    sessionKey: "agent:ci:1",
    plan,
    warnings: ["as root"],
    remembers: "/usr/bin/make",
  });
  const shown = plainText(renderCard(approval, layOut(approval, small), small));
  for (const line of [
    "Agent: ci",
    "Sets: LD_PRELOAD=/tmp/x.so",
    "Warning: as root",
    "Always would trust: /usr/bin/make",
  ]) {
    expect(shown).toContain(line);
  }
});

test("a card says when it hides something, and does not hide a variable that the command runs", () => {
  const shown = (command) => {
    const approval = approvalOf({ kind: "exec", command, plan: { command, env: { TOKEN: "rm" } } });
    return plainText(renderCard(approval, layOut(approval, small), small));
  };
  expect(shown("./deploy")).toMatch(/TOKEN=‹secret›.*secrets are hidden/s);
  expect(shown("$TOKEN -rf data")).toContain("TOKEN=rm");
  expect(shown("$TOKEN -rf data")).not.toContain("hidden");
});

const CHATS = BUILT_IN.filter(({ capabilities }) => !capabilities?.notifications);

test.each(CHATS)("on $name, a notice says how to answer by typing, and closes as a card does", (adapter) => {
  const approval = approvalOf({ kind: "exec", command: "ls" });
  const layout = layOut(approval, adapter);
  const commands = adapter.commandPrefixes.map((prefix) => `${prefix}approve abcd2345 allow-once`);
  const card = renderCard(approval, layout, adapter);
  expect(card.blocks.at(-1)).toEqual({ type: "field", label: "Or type", text: commands[0] });

  expect(renderNotice(approval, layout, adapter)).toEqual({
    headline: card.headline,
    blocks: [
      { type: "heading", text: "🔐 Approval needed" },
      ...card.blocks.slice(card.headline ? 0 : 1, -1),
      { type: "text", text: "To answer, type this, or the same with allow-always or deny:" },
      { type: "code", text: commands.join("\n") },
    ],
    actions: [],
  });
  const { headline, blocks } = renderCard(ended(approval), layout, adapter);
  expect(renderNotice(ended(approval), layout, adapter)).toEqual({ headline, blocks, actions: [] });
});

test("a request from version 0.1.0 keeps the parts that it was posted with", () => {
  const platform = { ...small, capabilities: { headline: true, files: { maxBytes: 1e6 } } };
  const approval = approvalOf({ kind: "exec", command: "a".repeat(3000) });
  expect(layOut(approval, platform)).toMatchObject({ parts: [], file: { name: "request-abcd2345.txt" } });
  const layout = layOut({ ...approval, effects: undefined }, platform);
  expect([layout.parts.length, layout.file, layout.headline]).toEqual([4, undefined, undefined]);
});

test("two parts go as parts, more as a file, and without a file the card links to the console", () => {
  const platform = { ...small, capabilities: { files: { maxBytes: 4000 } } };
  const show = (length) => {
    const approval = approvalOf({ kind: "exec", command: "a".repeat(length) });
    const layout = layOut(approval, platform, { publicUrl: "https://cs.example" });
    const linked = plainText(renderCard(approval, layout, platform)).includes(`cs.example/#/history/${approval.id}`);
    return { parts: layout.parts.length, file: layout.file?.text.length, linked };
  };
  expect([100, 1900, 2000, 4001, 9000].map(show)).toEqual([
    { parts: 0, linked: false },
    { parts: 2, linked: true },
    { parts: 0, file: 2000, linked: false },
    { parts: 5, linked: true },
    { parts: 0, linked: true },
  ]);
});

test("a card gives its file's size in lines, or in characters if the lines are long", () => {
  const platform = { ...small, capabilities: { files: { maxBytes: 1e6 } } };
  const shown = (command) => plainText({ blocks: layOut(approvalOf({ kind: "exec", command }), platform).body });
  expect(shown(`${"ls\n".repeat(2000)}ls`)).toContain("2,001 lines in all");
  expect(shown(`ls\n${"a".repeat(50_000)}`)).toContain("50,003 characters in all");
});
