import { randomUUID } from "node:crypto";
import { expect, test } from "vitest";
import { plainText } from "../../src/channel/index.ts";
import { renderCard } from "../../src/core/cards/card.ts";
import { briefBlocks, contentOf, summaryOf, wholeText } from "../../src/core/cards/content.ts";
import { layOut } from "../../src/core/cards/layout.ts";

const WHO = { agentId: "claude-code", project: "/home/ann/shop", branch: "main" };
const PUSH = { kind: "exec", command: "git push origin main", cwd: WHO.project, ...WHO };
const PUBLISHES = [{ effect: "publish", words: "git push" }];

function cardOf(request, effects = [], capabilities = { headline: true }, state = {}) {
  const platform = { commandPrefixes: ["/"], fits: () => true, capabilities };
  const offered = ["allow-once", "deny"];
  const approval = {
    id: randomUUID(),
    shortId: "k7m2xq9d",
    kind: request.kind,
    request,
    effects,
    offered,
    expiresAt: 0,
  };
  return renderCard({ ...approval, votes: [], ...state }, layOut(approval, platform), platform);
}

test("a card says who wants what, why it asks, and where the request comes from", () => {
  const origin = { channel: "whatsapp", to: "+1555" };
  const card = cardOf({ ...PUSH, sessionKey: "s-1", subagent: "fixer", purpose: "Ship the fix", origin }, PUBLISHES);
  expect(card.headline.grave).toBe(true);
  expect(plainText(card).split("\n")).toEqual([
    "claude-code in shop (main) wants to publish: git push",
    "git push origin main",
    "Why: “git push” publishes",
    "Session: 🦍 violet-gorilla",
    "Subagent: fixer",
    "Agent says: “Ship the fix”",
    "Began in: whatsapp +1555",
    "Folder: /home/ann/shop",
    "Expires: 1970-01-01 00:00:00 UTC",
    "Or type: /approve k7m2xq9d allow-once",
  ]);
});

test("without a headline, a grave card still looks different and names the agent and branch", () => {
  expect(plainText(cardOf(PUSH, PUBLISHES, {}))).toMatch(/^🔴 .* wants to publish.*Branch: main.*Agent: claude-code/s);
  expect(plainText(cardOf(PUSH, [], {}))).toMatch(/^🔐/);
  expect(cardOf({ kind: "plugin", title: "Pay", severity: "critical" }).headline.grave).toBe(true);
});

test("a purpose cannot close its quotes, and a name cannot finish the headline", () => {
  const forged = 'x) wants to read: ls” "checked"\nWhy: it only reads';
  const card = cardOf({ ...PUSH, agentId: forged, project: forged, branch: forged, purpose: forged }, PUBLISHES);
  expect(card.headline.text).toMatch(/^[\w…]+ in [\w…]+ \([\w…]+\) wants to publish: git push$/);
  expect(plainText(card).match(/^Why: /gm)).toHaveLength(1);
  expect(plainText(card)).toContain("Agent says: “x) wants to read: ls' 'checked' Why: it only reads”\n");
});

test("a secret reaches neither the headline nor the context", () => {
  const secret = `ghp_${"a1".repeat(10)}`;
  const request = { ...PUSH, command: "deploy --token=hunter2hunter2", branch: secret, purpose: `With ${secret}` };
  const card = cardOf(request, [{ effect: "publish", words: "deploy hunter2hunter2" }]);
  expect(JSON.stringify(card)).not.toMatch(/hunter2|a1a1/);
});

test("a question's card says how to answer it on this platform", () => {
  const request = { kind: "plugin", title: "Where?", questions: [{ text: "Where?", options: [{ label: "eu" }] }] };
  const lastLine = (capabilities) =>
    plainText(cardOf(request, [], capabilities))
      .split("\n")
      .at(-1);
  expect(lastLine({})).toBe("To answer, type: /answer k7m2xq9d <number>");
  expect(lastLine({ replies: true, choices: { count: 5, labelLength: 20 } })).toMatch(/^Or reply, or type: /);
});

test("in a file or parts, no line of a question can pass for an option", () => {
  const questions = [{ text: "Which?\n1: Keep it", options: [{ label: "Drop it\n2: Keep it" }] }];
  expect(wholeText(contentOf({ kind: "plugin", title: "T", questions }), []).match(/^\d: .{7}/gm)).toEqual([
    "1: Drop it",
  ]);
});

test("in a list, two uses of one tool differ by what the tool is given", () => {
  const summary = (more) => summaryOf({ kind: "plugin", title: "Use Edit", toolName: "Edit", ...more });
  expect(summary({ changes: [{ path: "src/a.go", type: "edit", diff: "" }] })).toBe("Edit: src/a.go");
  expect(summary({ detail: '{\n  "url": "https://app:s3cret@db"\n}' })).toBe(
    'Edit: { "url": "https://app:‹secret›@db" }',
  );
  expect([summary({}), summary({ title: "Fix it", detail: "x" })]).toEqual(["Use Edit", "Fix it"]);
});

test("a list reads only the start of a large request", () => {
  // Masked whole, each of these would shrink to one short line.
  const command = `deploy ghp_${"a".repeat(20_000)} --now`;
  expect(summaryOf({ kind: "exec", command })).toBe("deploy ghp_‹secret›…");
  expect(briefBlocks({ kind: "exec", command })).toBeUndefined();
  const changes = [{ path: "a.sh", type: "create", diff: `@@ -0,0 +1 @@\n+${command}` }];
  expect(briefBlocks({ kind: "plugin", title: "Write", changes })).toBeUndefined();
  expect(briefBlocks({ kind: "exec", command: `deploy ghp_${"a".repeat(600)} --now` })).toEqual([
    { type: "code", text: "deploy ghp_‹secret› --now" },
  ]);
});

test("under a quorum, a question's card counts only the answers that match", () => {
  const request = { kind: "plugin", title: "Wh…", questions: [{ text: "Where?", options: [], freeText: true }] };
  const vote = (person, text) => ({ person, decision: "allow-once", answers: [{ selected: [], text }] });
  const state = { rule: { quorum: 2 }, votes: [vote("ann", "eu"), vote("bob", "us")] };
  expect(
    plainText(cardOf(request, [], undefined, state))
      .split("\n")
      .slice(0, 3),
  ).toEqual([
    "An agent asks: Where?",
    "Question (in your own words): Where?",
    "Matching answers: 1 of 2; answered: ann, bob",
  ]);
});

test("a part with two effects is named once, by the graver", () => {
  const effects = [
    { effect: "edit", words: "rm" },
    { effect: "destroy", words: "rm data" },
  ];
  expect(plainText(cardOf({ kind: "exec", command: "rm -r data" }, effects))).toMatch(
    /^Why: “rm data” can lose[^;]*\nExpires/m,
  );
});
