import { expect, test } from "vitest";
import { explain } from "../../src/core/access/explain.ts";
import { configure } from "../../src/platforms.ts";
import { startRig } from "../rig.ts";
import { telegramScene } from "../scene.ts";

const people = { ann: { ids: ["telegram:1"] }, bo: { ids: ["telegram:2"] }, cy: { ids: ["telegram:3"] } };
const channels = { telegram: { botToken: "1:unused", execApprovals: { approvers: [1, 2, 3] } } };
const PUBLISH = { name: "publish", match: { effect: "publish" }, quorum: 2 };

async function ruleOf(rules, request, more = {}) {
  const config = await configure({ path: "test", content: { people, channels, rules, ...more } }, {});
  return explain(config, typeof request === "string" ? { kind: "exec", command: request, cwd: "/srv/shop" } : request)
    .rule;
}

test.each([
  "git push",
  "git -C api push origin main",
  "go test && env A=1 /usr/bin/git push",
  "echo $(npm publish)",
  "sh -c 'gh pr merge 1'",
  "frobnicate",
  "g=git; $g push",
  "python3 -c 'import os'",
  "echo 'never closed",
])("%s publishes, or might, so it needs two people", async (command) => {
  expect(await ruleOf([PUBLISH], command)).toMatchObject({ name: "publish", quorum: 2 });
});

test.each(["git log", "go test ./x", "echo git push", "rm -r build"])("%s does not", async (command) => {
  expect(await ruleOf([PUBLISH], command)).toBeNull();
});

test("a tool whose effects nobody gave is unknown too", async () => {
  const tool = { kind: "plugin", title: "Send mail", toolName: "send_mail" };
  expect(await ruleOf([PUBLISH], tool)).toMatchObject({ quorum: 2 });
  expect(await ruleOf([{ ...PUBLISH, match: { kind: "exec", effect: "publish" } }], tool)).toBeNull();
});

test("a lenient rule for one effect does not hide the rule for another", async () => {
  const rules = [{ name: "reads", match: { effect: "read" } }, PUBLISH];
  expect(await ruleOf(rules, "ls")).toMatchObject({ name: "reads", quorum: 1 });
  expect(await ruleOf(rules, "ls && git push")).toMatchObject({ quorum: 2 });
  expect(await ruleOf(rules, "frobnicate")).toMatchObject({ quorum: 2 });
});

test("unknown must satisfy every rule about effects, even if they share no people", async () => {
  const rules = (approvers) => [
    { name: "publish", match: { effect: "publish" }, approvers: ["ann", "bo"] },
    { name: "destroy", match: { effect: "destroy" }, approvers },
  ];
  expect(await ruleOf(rules(["bo", "cy"]), "frobnicate")).toMatchObject({ approvers: ["bo"], quorum: 1 });
  expect(await ruleOf(rules(["cy"]), "frobnicate")).toMatchObject({ approvers: ["ann", "bo", "cy"], quorum: 3 });
  expect(await ruleOf(rules(["cy"]), "git push")).toMatchObject({ approvers: ["ann", "bo"], quorum: 1 });
});

test("a row in the config makes a program known", async () => {
  expect(await ruleOf([PUBLISH], "frobnicate", { tools: { exec: { programs: { frobnicate: "run" } } } })).toBeNull();
});

test("a requester's findings add effects to those of the text, and take none away", async () => {
  const { channels, lead } = await telegramScene();
  const people = { lead: { ids: [`telegram:${lead.id}`] }, ops: { ids: ["token:ops"] } };
  const rig = await startRig({ channels: channels(), people, rules: [PUBLISH] });
  const found = (effect) => ({ effects: [{ effect, words: "it" }], misses: [] });
  expect((await rig.raise({ command: "ls", findings: found("publish") })).rule).toMatchObject({ quorum: 2 });
  const push = await rig.raise({ command: "git push", findings: found("read") });
  expect(await rig.ops.decide(push.id, "allow-once")).toMatchObject({ status: "pending" });
});
