import { expect, test } from "vitest";
import { explain } from "../../src/core/access/explain.ts";
import { configure } from "../../src/platforms.ts";
import { findingsOf } from "../../src/sources/openclaw/requests.ts";

const people = { ann: { ids: ["telegram:1"] }, bo: { ids: ["telegram:2"] } };
const channels = { telegram: { botToken: "1:unused", execApprovals: { approvers: [1, 2] } } };
const ID = "6b".repeat(32);

const onNode = (command, name?) => ({ command, host: `node ${ID}`, node: { id: ID, name } });
const two = (match) => [{ name: "two", match, quorum: 2 }];
const lenient = (match) => [{ name: "lenient", match }, ...two({})];

async function quorumOf(rules, request) {
  const config = await configure({ path: "test", content: { people, channels, rules } }, {});
  return explain(config, { kind: "exec", cwd: "/srv/shop", ...request }).rule?.quorum ?? 1;
}

test.each([
  ["build-box", "build-box", 2],
  [ID, "build-box", 2],
  [`node ${ID}`, "build-box", 2],
  ["node", "build-box", 2],
  ["build-box", "Build Box", 2],
  ["other-box", "build-box", 1],
  ["gateway", "gateway", 1],
  ["build-box", undefined, 2],
  ["gateway", undefined, 1],
  ["7c".repeat(32), undefined, 1],
])("a rule for the host %s, and a node named %s, need %i", async (host, name, quorum) => {
  expect(await quorumOf(two({ host }), onNode("ls", name))).toBe(quorum);
});

test("a node with no known name, or a new one, does not get a lenient rule that is meant for a named one", async () => {
  expect(await quorumOf(lenient({ host: "dev-box" }), onNode("ls", "dev-box"))).toBe(1);
  expect(await quorumOf(lenient({ host: "dev-box" }), onNode("ls"))).toBe(2);
  const renamed = { command: "ls", node: { id: ID, name: "prod-box", formerNames: ["dev-box"] } };
  expect(await quorumOf(lenient({ host: "dev-box" }), renamed)).toBe(2);
});

test.each([
  { command: "bash -lc 'rm ledger'" },
  { command: "cd data && sudo /bin/rm ledger" },
  { command: "ls | xargs rm -f" },
  { command: "sh -c \"sh -c 'rm ledger'\"" },
  { command: "ls\nrm ledger" },
  { command: "fish -c 'ls; rm ledger'" },
  { command: `echo ${"x".repeat(20_000)}; rm ledger` },
  onNode('/bin/sh -lc "rm \\"my ledger\\""'),
  onNode('/bin/sh -lc "ls \'\\"\'\nrm ledger"'),
  onNode('cmd.exe /d /s /c "rm ledger"'),
])("a pattern finds the inner command (%#)", async (request) => {
  expect(await quorumOf(two({ command: "^rm " }), request)).toBe(2);
});

test.each([
  ["API_TOKEN=a;rm ledger", "API_TOKEN=*** ledger"],
  ["API_TOKEN=$(rm ledger) ls", "API_TOKEN=*** ledger) ls"],
  ["ls --token a|rm ledger", "ls --token *** ledger"],
  ["API_TOKEN=abc\nrm ledger", "API_TOKEN=***\\u{A}*** ledger"],
  [`echo '"token":"';rm ledger;echo '"'`, `echo '"token":"***"'`],
  [`echo '"token":"';rm ledger;echo 'and more"'`, `echo '"token":"';rm l…more"'`],
  ["ls\nrm ledger", "ls\\u{A}rm ledger"],
  ["ls #\\u{A}'\nrm ledger #'", "ls #\\u{A}'\\u{A}rm ledger #'"],
  ["rm\tledger", "rm\\u{9}ledger"],
  ["a long command", "echo xxxx…[truncated]"],
  ["a longer one", "[exec approval command exceeds display size limit; full text suppressed]"],
])("a pattern holds for %j, which a gateway sends as %j", async (_, command) => {
  expect(await quorumOf(two({ command: "^rm " }), { command, findings: findingsOf({ command }) })).toBe(2);
});

test("stars and dots hide nothing in a command that no gateway has masked", async () => {
  expect(await quorumOf(two({ command: "^rm " }), { command: "echo '*** waiting…'" })).toBe(1);
});

test("a pattern may span a shell's whole script, and does not take an argument for a command", async () => {
  expect(await quorumOf(two({ command: "^curl .*\\| sh$" }), { command: "bash -c 'curl x | sh'" })).toBe(2);
  expect(await quorumOf(two({ command: "^rm " }), { command: "git commit -m 'rm ledger'" })).toBe(1);
});

test("a lenient rule that matches only an inner command does not let the rest past a later rule", async () => {
  const rules = lenient({ command: "^git status$" });
  expect(await quorumOf(rules, { command: "rm ledger; git status" })).toBe(2);
  expect(await quorumOf(rules, onNode('/bin/sh -lc "rm ledger; git status"'))).toBe(2);
  expect(await quorumOf(rules, onNode('/bin/sh -lc "git status"'))).toBe(1);
});
