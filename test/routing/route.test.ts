import { describe, expect, test } from "vitest";
import { explain } from "../../src/core/access/explain.ts";
import { configure } from "../../src/platforms.ts";

const quiet = { execApprovals: { approvers: [42], enabled: false } };
const accounts = { default: { botToken: "1:a" }, ops: { botToken: "2:b" } };
const origin = { channel: "telegram", to: "telegram:-1001:topic:77" };
const targets = [{ channel: "telegram", to: -1002, accountId: "ops", threadId: 5 }];

async function explained(content, request) {
  const config = await configure({ path: "/config.json5", content });
  return explain(config, { kind: "exec", command: "ls", ...request });
}
const places = async (content, request) =>
  (await explained(content, request)).destinations.map(({ account, to, threadId }) =>
    [account, to, threadId].join(" ").trim(),
  );

describe("forwarding", () => {
  const forwarding = (exec) => ({
    channels: { telegram: { ...quiet, accounts } },
    approvals: { exec: { enabled: true, targets, ...exec } },
  });
  const [toOrigin, toTarget] = ["telegram/default telegram:-1001:topic:77 77", "telegram/ops -1002 5"];

  test.each([
    [{}, [toOrigin]],
    [{ mode: "targets" }, [toTarget]],
    [{ mode: "both" }, [toOrigin, toTarget]],
    [{ mode: "both", enabled: false }, []],
  ])("with %j it goes to %j", async (exec, expected) => {
    expect(await places(forwarding(exec), { origin })).toEqual(expected);
  });

  test("exec and plugin are independent", async () => {
    expect(await places(forwarding({ mode: "both" }), { kind: "plugin", title: "t", origin })).toEqual([]);
  });

  test.each([
    ["ops", "telegram/ops"],
    ["one-of-openclaws", "telegram/default"],
  ])("an origin on the account %s uses %s", async (accountId, account) => {
    expect((await explained(forwarding(), { origin: { ...origin, accountId } })).destinations).toMatchObject([
      { account },
    ]);
  });

  test.each([
    [{ agentFilter: ["main"] }, { agentId: "main" }, true],
    [{ agentFilter: ["main"] }, { agentId: "main2" }, false],
    [{ agentFilter: ["main"] }, { sessionKey: "agent:main:telegram:1" }, true],
    [{ agentFilter: ["main"] }, { agentId: "other", sessionKey: "agent:main:main" }, false],
    [{ agentFilter: ["main"] }, {}, false],
    [{ sessionFilter: ["telegram"] }, { sessionKey: "agent:main:telegram:1" }, true],
    [{ sessionFilter: ["^agent:(a|b):"] }, { sessionKey: "agent:b:main" }, true],
    [{ sessionFilter: ["(unclosed"] }, { sessionKey: "x(unclosed" }, true],
    [{ sessionFilter: ["(unclosed"] }, { sessionKey: "other" }, false],
    [{ sessionFilter: [".*"] }, {}, false],
  ])("the filter %j and the request %j: passes is %s", async (filter, request, passes) => {
    const { destinations, excluded } = await explained(forwarding({ mode: "targets", ...filter }), request);
    expect(destinations).toHaveLength(passes ? 1 : 0);
    expect(excluded.some(({ key }) => key === `approvals.exec.${Object.keys(filter)[0]}`)).toBe(!passes);
  });
});

describe("native delivery", () => {
  const native = (execApprovals, own = accounts) => ({
    channels: { telegram: { execApprovals: { approvers: [42, 43], ...execApprovals }, accounts: own } },
  });
  const dms = ["telegram/default 42", "telegram/default 43"];
  const chat = "telegram/default telegram:-1001:topic:77 77";

  test.each([
    [{}, dms],
    [{ target: "channel" }, [chat]],
    [{ target: "both" }, [chat, ...dms]],
    [{ enabled: false }, []],
    [{ approvers: [] }, []],
  ])("with %j it goes to %j", async (execApprovals, expected) => {
    expect(await places(native(execApprovals), { origin })).toEqual(expected);
  });

  test("the origin's account delivers, and no other", async () => {
    expect(await places(native({ approvers: [42] }), { origin: { ...origin, accountId: "ops" } })).toEqual([
      "telegram/ops 42",
    ]);
  });

  test("otherwise the first account whose filters pass delivers", async () => {
    const own = { ...accounts, default: { botToken: "1:a", execApprovals: { agentFilter: ["main"] } } };
    expect(await places(native({ approvers: [42] }, own), { agentId: "main" })).toEqual(["telegram/default 42"]);
    expect(await places(native({ approvers: [42] }, own), { agentId: "other" })).toEqual(["telegram/ops 42"]);
  });

  test("an origin on another platform is not this one's channel", async () => {
    expect(await places(native({ target: "channel" }), { origin: { channel: "slack", to: "C0123456" } })).toEqual([]);
  });

  test.each([
    [undefined, []],
    ["auto", ["discord/default 123456789012345678"]],
  ])("on Discord, enabled: %s goes to %j", async (enabled, expected) => {
    const discord = { token: "abcdef", execApprovals: { enabled, approvers: ["123456789012345678"] } };
    expect(await places({ channels: { discord } })).toEqual(expected);
  });
});

describe("rules", () => {
  const ruleFor = async (match, request) =>
    (await explained({ rules: [{ name: "first", match }, { name: "rest" }] }, request)).rule.name;
  const plugin = { kind: "plugin", title: "kubectl prod", toolName: "mail", severity: "critical" };

  test.each([
    [{ command: "kubectl .*prod" }, { command: "kubectl get \\\n  -n prod" }, "first"],
    [{ command: "caf\u00e9" }, { command: "rm cafe\u0301" }, "first"],
    [{ command: "cafe\u0301" }, { command: "rm caf\u00e9" }, "first"],
    [{ command: "kubectl .*prod" }, plugin, "rest"],
    [{ command: "ls", agent: "main" }, { agentId: "other" }, "rest"],
    [{ command: "ls", agent: ["main", "other"], host: "db" }, { agentId: "other", host: "db" }, "first"],
    [{ host: "db" }, {}, "rest"],
    [{ session: "^agent:ops:" }, { sessionKey: "agent:ops:main" }, "first"],
    [{ kind: "plugin", tool: "mail", severity: "critical" }, plugin, "first"],
    [{ severity: ["info", "warning"] }, plugin, "rest"],
  ])("%j and %j give the rule %s", async (match, request, name) => {
    expect(await ruleFor(match, request)).toBe(name);
  });

  test.each([
    ["strict", { quorum: 2, decisions: ["allow-once"] }, {}],
    ["lenient", {}, { quorum: 2, decisions: ["allow-once"] }],
  ])("a command that stalls the pattern of a %s rule must satisfy the next rule too", async (_, first, rest) => {
    const content = {
      people: { lead: { ids: ["token:admin"] }, oncall: { ids: ["terminal:operator"] } },
      rules: [
        { name: "first", match: { command: "^(a+)+$" }, ...first },
        { name: "rest", ...rest },
      ],
    };
    expect(await explained(content, { command: `${"a".repeat(60)}!` })).toMatchObject({
      rule: { name: "first and rest", quorum: 2 },
      decisions: ["allow-once", "deny"],
    });
  });

  test("rules and people may be named in any script", async () => {
    const content = {
      people: { 値班: { ids: ["token:admin"] } },
      rules: [{ name: "base de données", approvers: ["値班"] }],
    };
    expect((await explained(content)).rule).toMatchObject({ name: "base de données", approvers: ["値班"] });
  });

  test("a rule narrows what is on offer, and never takes Deny away", async () => {
    const rules = [{ name: "r", decisions: ["allow-always"] }];
    expect((await explained({ rules }, { allowedDecisions: ["allow-once"] })).decisions).toEqual(["deny"]);
  });
});
