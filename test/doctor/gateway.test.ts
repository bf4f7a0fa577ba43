import { expect, test } from "vitest";
import { checkGateway, checkRuleHosts } from "../../src/cli/doctor/gateway.ts";
import { attempt } from "../../src/cli/doctor/probe.ts";
import { BUILT_IN, configure, sourcesOf } from "../../src/platforms.ts";
import { sourceHost } from "../openclaw/host.ts";
import { fakeGateway } from "../openclaw/linked.ts";

const QUIET = { enabled: true, approvers: ["1"], agentFilter: ["nobody"] };
const ONCE_ONLY = { name: "once", decisions: ["allow-once", "deny"] };
const RUNS = ["system.run", "system.execApprovals.get"];
const withConfig = (config) => ({ "config.get": () => ({ path: "openclaw.json", valid: true, config }) });
const refused = (message) => ({ refused: { code: "UNAVAILABLE", message } });

/** What `doctor` finds on a gateway that gives these replies. */
async function examine(replies, rules = [ONCE_ONLY]) {
  const gateway = await fakeGateway();
  gateway.serve(replies);
  const config = await configure({
    path: "config",
    content: { sources: { openclaw: { main: gateway.config } }, rules },
  });
  const survey = await sourcesOf(config)[0].survey(sourceHost().state, (call) =>
    attempt(call, { secrets: [], timeoutMs: 20_000 }),
  );
  const findings = [...checkGateway(config, "main", survey, BUILT_IN), ...checkRuleHosts(config, [survey])];
  const lines = (status) =>
    findings
      .filter((each) => each.status === status)
      .map(({ subject, message, mend }) => `${subject}: ${message} → ${mend}`);
  return { warnings: lines("warning"), fine: lines("ok") };
}
const matching = (patterns) => patterns.map((pattern) => expect.stringMatching(pattern));

const owners = { commands: { ownerAllowFrom: ["telegram:42", "tg:43", "signal:+15550100"] } };
const forwardTo = (to) => ({
  approvals: { exec: { enabled: true, mode: "both", targets: [{ channel: "telegram", to }] } },
});

test.each([
  [
    "nobody under the advised setting",
    { ...owners, channels: { telegram: { execApprovals: QUIET }, discord: { execApprovals: QUIET } } },
    [],
  ],
  [
    "the owners where there is no approver",
    { ...owners, channels: { telegram: {} } },
    [/: 42, 43 \(commands.ownerAllowFrom\) can answer in OpenClaw, past the rule once/],
  ],
  [
    "a real id beside nobody's",
    { channels: { telegram: { execApprovals: { ...QUIET, approvers: [1, 7] } } } },
    [/: 7 \(execApprovals.approvers\)/],
  ],
  [
    "someone who is forwarded requests",
    { ...forwardTo("7"), channels: { telegram: { execApprovals: QUIET } } },
    [/: 7 \(approvals.exec.targets\)/],
  ],
  [
    "no group that is forwarded requests",
    { ...forwardTo("-1007"), channels: { telegram: { execApprovals: QUIET } } },
    [],
  ],
  [
    "Slack's plugin approvers",
    { channels: { slack: { allowFrom: ["U12345678"], execApprovals: { ...QUIET, approvers: ["U00000000"] } } } },
    [/: U12345678 \(allowFrom\)/],
  ],
  [
    "every sender on a channel with no list",
    { ...owners, channels: { signal: {}, irc: { enabled: false } } },
    [/signal: whoever may send it commands, such as signal:\+15550100/],
  ],
])("it names %s", async (_, config, expected) => {
  expect((await examine(withConfig(config))).warnings).toEqual(matching(expected));
});

test("with no rule to pass over, an approver in OpenClaw is named and is no warning", async () => {
  const { warnings, fine } = await examine(withConfig({ ...owners, channels: { telegram: {} } }), []);
  expect(warnings).toEqual([]);
  expect(fine).toContainEqual(expect.stringContaining("42, 43 (commands.ownerAllowFrom) can answer in OpenClaw too"));
});

test("it names the paired devices that may answer", async () => {
  const device = (displayName, scopes) => ({ deviceId: displayName, displayName, scopes });
  const paired = [device("Phone", ["operator.approvals"]), device("Wallboard", ["operator.read"])];
  const { fine } = await examine({ "device.pair.list": () => ({ paired }) });
  expect(fine).toContainEqual(expect.stringMatching(/past the rule once.*paired devices: Phone →/));
});

test.each([
  [{}, [/agent main, .*\/exec security=full ask=off/, /agent ci, every command runs unasked/]],
  [{ defaults: { ask: "on-miss" }, agents: { ci: { security: "deny" } } }, [/agent main, .*\/exec/]],
  [{ agents: { "*": { ask: "always" } } }, []],
  [
    { defaults: { security: "allowlist" }, agents: { ci: { security: "full" } } },
    [/agent ci, .* → .*remove security: "full"/],
  ],
])("it judges each agent under the host approvals %j", async (file, expected) => {
  const agents = { entries: { main: {}, ci: { tools: { exec: { mode: "full" } } } } };
  const replies = {
    ...withConfig({ tools: { exec: { mode: "ask" } }, agents }),
    "exec.approvals.get": () => ({ file }),
  };
  expect((await examine(replies)).warnings).toEqual(matching(expected));
});

test("a node that cannot be read is said to be unchecked, and still counts as a host", async () => {
  const nodes = [
    { nodeId: "a", displayName: "away", connected: false },
    { nodeId: "b", displayName: "old", connected: true, commands: ["system.run"] },
    { nodeId: "c", displayName: "camera", connected: true, commands: ["camera.snap"] },
    { nodeId: "d", displayName: "busy", connected: true, commands: RUNS },
  ];
  const replies = { "node.list": () => ({ nodes }), "exec.approvals.node.get": () => refused("timed out") };
  const { warnings } = await examine(replies, [{ name: "hosts", match: { host: ["away", "b", "sandbox", "awai"] } }]);
  expect(warnings).toEqual(
    matching([/away: .*offline/, /old: .*does not offer/, /busy: .*refused/, /host "awai".*did you mean "away"/]),
  );
});

test("sessions are read to the last page, and a key cannot break out of the command to paste", async () => {
  const pages = [
    { sessions: [{ key: "agent:main:a", permissionMode: "guarded" }], nextOffset: 1 },
    { sessions: [{ key: "agent:main:it's", permissionMode: "full" }], nextOffset: null },
  ];
  const { warnings } = await examine({ "sessions.list": ({ offset }) => pages[offset] });
  expect(warnings).toHaveLength(1);
  expect(JSON.parse(/--params '([^']+)'$/.exec(warnings[0])[1]).key).toBe("agent:main:it's");
});

test("nothing of the gateway's config is shown but ids, even when a refusal quotes it", async () => {
  const telegram = { botToken: "1:sesame", execApprovals: { ...QUIET, approvers: ["7", "sesame"] } };
  const read = await examine(withConfig({ env: { KEY: "sesame" }, channels: { telegram } }));
  const unread = await examine({ "config.get": () => refused('bad value "sesame"') });
  expect([...read.warnings, ...unread.warnings]).toEqual(matching([/: 7 /, /its config could not be checked/]));
  expect(JSON.stringify([read, unread])).not.toContain("sesame");
});
