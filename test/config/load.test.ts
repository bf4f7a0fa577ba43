import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { describeFinding } from "../../src/base/finding.ts";
import { parseConfigFile } from "../../src/config/file.ts";
import { createForwarder } from "../../src/index.ts";
import { configure } from "../../src/platforms.ts";
import { scratchFolder } from "../rig.ts";

const EXAMPLE = join(import.meta.dirname, "../../config.example.json5");
const exampleEnv = Object.fromEntries(
  Array.from(readFileSync(EXAMPLE, "utf8").matchAll(/(?:\$\{|env:)(\w+)/g), ([, name]) => [
    name,
    `value-of-${name}-0123456789`,
  ]),
);

const load = (content, env = {}, folder = "/etc/countersign") =>
  configure({ path: join(folder, "config.json5"), content }, { env });
const errors = (content, env) =>
  load(content, env).then(
    () => [],
    (error) => error.findings.map(describeFinding),
  );
const telegram = (keys = {}) => ({ channels: { telegram: { botToken: "1:secret-token", ...keys } } });

function saved(bytes) {
  const path = join(scratchFolder(), "config.json5");
  writeFileSync(path, bytes);
  return path;
}

test("the example loads with no warning", async () => {
  const config = await configure(parseConfigFile(EXAMPLE), { env: exampleEnv });
  expect(config.warnings).toEqual([]);
  expect(config.accounts.map(({ key }) => key)).toEqual([
    "telegram/default",
    "telegram/ops-bot",
    "matrix/default",
    "slack/default",
    "discord/default",
    "msteams/default",
    "qqbot/default",
    "ntfy/default",
  ]);
  expect(config.rules).toMatchObject([{ name: "production", quorum: 2, remindAfter: { ms: 300_000 } }]);
});

test("with no channel, the terminal is on", async () => {
  expect((await load({})).accounts.map(({ key }) => key)).toEqual(["terminal/default"]);
  expect((await load(telegram({ enabled: false }))).accounts.map(({ key }) => key)).toEqual(["terminal/default"]);
});

describe("a file as people save it", () => {
  const clean = '{"channels":{"telegram":{"botToken":"1:a","execApprovals":{"approvers":["42"]}}}}';

  test.each([
    ["a byte-order mark", `\uFEFF${clean}`],
    ["CRLF and comments", `// mine\r\n/* all */${clean.replaceAll(",", ",\r\n")}\r\n`],
    ["trailing commas and bare keys", "{channels:{telegram:{botToken:'1:a',execApprovals:{approvers:['42',],},},},}"],
    ["an id as a number", clean.replace('"42"', "42")],
    ["an id with its platform and spaces", clean.replace('"42"', '" telegram:42 "')],
    ["no-break spaces", clean.replaceAll(":{", ":\u00A0{")],
  ])("gives the same result with %s", async (_, text) => {
    const accounts = async (content) => (await configure(parseConfigFile(saved(content)))).accounts;
    expect(await accounts(text)).toEqual(await accounts(clean));
  });

  test.each([
    ["curly quotes", "{\n  server: { host: “localhost” } }", /line 2.*straight quotes/],
    ["UTF-16", Buffer.from(`\uFEFF${clean}`, "utf16le"), /save the file as UTF-8/],
    ["a missing comma", "{\n  a: 1\n  b: 2 }", /line 3.*missing comma/],
    ["a code fence", "```json5\n{}\n```", /line 1.*code fence/],
    ["nothing in it", "", /empty/],
  ])("names the cause with %s", (_, bytes, cause) => {
    expect(() => parseConfigFile(saved(bytes))).toThrow(cause);
  });
});

describe("secrets", () => {
  test.each(["${TG}", "env:TG", { source: "env", id: "TG" }, "1:${REST}", "file:token.txt", "1:from-somewhere"])(
    "%j resolves",
    async (botToken) => {
      const folder = scratchFolder();
      writeFileSync(join(folder, "token.txt"), "\uFEFF1:from-somewhere\r\n");
      const config = await load(telegram({ botToken }), { TG: "1:from-somewhere\r", REST: "from-somewhere" }, folder);
      expect(config.accounts[0].settings.botToken).toBe("1:from-somewhere");
      expect(config.secrets).toEqual(["1:from-somewhere"]);
    },
  );

  test("a secret written where its variable's name belongs is not quoted back", async () => {
    const [error] = await errors(telegram({ botToken: "env:1:AA-secret" }));
    expect(error).toBe("channels.telegram.botToken: expected the name of an environment variable, not its value");
  });
});

describe("accounts", () => {
  test("inherit their channel's keys, and the default one comes first", async () => {
    const accounts = { a: { botToken: "1:a" }, b: { botToken: "2:b", execApprovals: { target: "both" } } };
    const config = await load({
      channels: { telegram: { execApprovals: { approvers: [7] }, defaultAccount: "b", accounts } },
    });
    expect(config.accounts).toMatchObject([
      { id: "b", native: { target: "both" }, approvers: { exec: { ids: ["7"] } } },
      { id: "a", native: { target: "dm" }, approvers: { exec: { ids: ["7"] } } },
    ]);
  });

  test("do not inherit credentials", async () => {
    expect(await errors(telegram({ accounts: { ops: {} } }))).toEqual([
      "channels.telegram.accounts.ops.botToken: this key is required; add it",
    ]);
  });
});

test("every mistake is listed at once, with its key and its fix", async () => {
  const found = await errors({
    aprovals: {},
    server: { port: "8737" },
    approvals: {
      exec: { enabled: true, mode: "targets", targets: [{ channel: "telegram", to: 1, accountId: "opps" }] },
    },
    channels: {
      telegram: { accounts: { ops: { botToken: "${MISSING}", execApproval: {} } } },
      discord: { token: "abcdef", execApprovals: { approvers: [Number("123456789012345678")] } },
      slak: {},
    },
  });
  expect(found).toEqual([
    'aprovals: unknown key; did you mean "approvals"?',
    "server.port: expected a number; write it without quotes",
    "channels.telegram.accounts.ops.botToken: the environment variable MISSING is not set, or is empty; export it",
    'channels.telegram.accounts.ops.execApproval: unknown key; did you mean "execApprovals"?',
    expect.stringMatching(/^channels.discord.execApprovals.approvers\[0\]: .*put it in quotes/),
    'channels.slak: unknown channel; did you mean "slack"?',
    'approvals.exec.targets[0].accountId: unknown account; did you mean "ops"?',
  ]);
});

const people = { lead: { ids: ["telegram:1"] }, oncall: { ids: ["telegram:2"] } };
const withRule = (rule, approvers = [1, 2]) => ({
  ...telegram({ execApprovals: { approvers } }),
  people,
  rules: [{ name: "r", ...rule }],
});

test.each([
  [
    "a name in place of an id",
    telegram({ execApprovals: { approvers: ["@lead"] } }),
    /approvers\[0\]: .*stable Telegram id.*whoami/,
  ],
  ["an owner with no platform", { commands: { ownerAllowFrom: [42] } }, /name the platform too/],
  ["a variable without braces", telegram({ botToken: "$TG_TOKEN" }), /add braces/],
  [
    "two accounts on one bot",
    { channels: { telegram: { accounts: { a: { botToken: "1:a" }, b: { botToken: "1:a" } } } } },
    /a bot of its own/,
  ],
  [
    "a bad address",
    { ...telegram(), approvals: { exec: { targets: [{ channel: "telegram", to: "general" }] } } },
    /to: this is not a Telegram address/,
  ],
  ["a store that is not PostgreSQL", { store: { url: "mysql://db/main" } }, /store.url: .*postgres/],
  ["a quorum above the people", withRule({ quorum: 3 }), /quorum: 3 can never be reached/],
  ["a quorum of people who cannot answer", withRule({ quorum: 2 }, [1]), /only lead may answer/],
  ["a rule's unknown person", withRule({ approvers: ["lead", "oncal"] }), /did you mean "oncall"/],
  [
    "an id under two people",
    { people: { a: { ids: ["telegram:1"] }, b: { ids: ["telegram:1"] } } },
    /also under people.a/,
  ],
  ["a time with no unit", withRule({ remindAfter: "300" }), /remindAfter: expected a duration/],
  ["a broken pattern", withRule({ match: { command: "rm (" } }), /match.command: Invalid regular expression/],
  ["a match that nothing meets", withRule({ match: { command: "rm", tool: "mail" } }), /nothing can match/],
  ["a list in place of the config", [], /expected object/],
])("%s is an error", async (_, content, message) => {
  expect(await errors(content)).toEqual([expect.stringMatching(message)]);
});

test("a target where nobody could answer is a warning", async () => {
  const approvals = { exec: { enabled: true, mode: "targets", targets: [{ channel: "telegram", to: "-1001" }] } };
  const { warnings } = await load({ ...telegram({ execApprovals: { approvers: ["*"] } }), approvals });
  expect(warnings.map(describeFinding)).toEqual([
    expect.stringContaining('"*" makes nobody an approver'),
    "approvals.exec.targets[0]: nobody could answer there; add approvers to channels.telegram.execApprovals.approvers",
  ]);
});

describe("two accounts", () => {
  const both = (channel, keys, a, b) => errors({ channels: { [channel]: { ...keys, accounts: { a, b } } } });

  test.for([
    ["matrix", { homeserver: "https://example.org" }, { accessToken: "same" }, "recoveryKey"],
    ["slack", {}, { botToken: "xoxb-same" }, "appToken"],
  ])("of %s with one token are one bot, whatever else differs", async ([channel, keys, token, other]) => {
    expect(await both(channel, keys, { ...token, [other]: "xapp-1" }, { ...token, [other]: "xapp-2" })).toEqual([
      expect.stringMatching(/accounts\.b: .*a bot of its own/),
    ]);
  });

  test("may be one Slack app in two workspaces", async () => {
    const [a, b] = ["xoxb-1", "xoxb-2"].map((botToken) => ({ botToken, signingSecret: "same" }));
    expect(await both("slack", { mode: "http" }, a, b)).toEqual([]);
  });
});

test("a config object has the depth limit of a file, also if it contains itself", async () => {
  const nested = (depth) => Array.from({ length: depth - 1 }).reduce((inner) => ({ inner }), {});
  const circle = {};
  circle.inner = circle;
  const refusal = (channels) =>
    createForwarder({ config: { channels }, stateDir: scratchFolder() }).catch(({ findings }) => findings);
  const tooDeep = [{ key: "channels", message: expect.stringContaining("nested more than 64 deep") }];

  for (const channels of [nested(64), nested(50_000), circle]) expect(await refusal(channels)).toEqual(tooDeep);
  expect(await refusal(nested(63))).toMatchObject([{ message: expect.stringContaining("unknown channel") }]);
});
