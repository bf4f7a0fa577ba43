import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { testContract } from "../contract/suite.ts";
import { ACCESS, USERS } from "../fakes/ntfy/server.ts";
import { startFakeNtfy } from "../fakes/ntfy.ts";
import { runCli } from "../process.ts";
import { startRig } from "../rig.ts";
import { desk } from "../setup/desk.ts";
import { startNtfy } from "./ntfy.ts";

const TOPIC = "countersign-0123456789abcdef";
const [{ token }] = USERS;

describe.each([
  ["on", ACCESS],
  ["off", undefined],
])("with access control %s", (_, access) => {
  let ntfy = null;
  beforeAll(async () => {
    ntfy = await startNtfy({ access });
  });
  afterAll(() => ntfy.stop());

  testContract(() => startFakeNtfy({ server: ntfy.call, accessControl: Boolean(access) }), { notifications: true });
});

async function serving(options?) {
  const ntfy = await startNtfy(options);
  onTestFinished(ntfy.stop);
  return ntfy;
}

test("a button needs no token, and its topic cannot be read without one", async () => {
  const { url, call } = await serving({ access: ACCESS });
  const rig = await startRig({ channels: { ntfy: { url, token, execApprovals: { approvers: [TOPIC] } } } });
  const approval = await rig.delivered(await rig.raise());
  const published = await (
    await call(`/${TOPIC}/json?poll=1`, { headers: { authorization: `Bearer ${token}` } })
  ).text();
  expect(published).not.toContain(token);

  const [allow] = JSON.parse(published).actions;
  expect((await fetch(allow.url, { method: "POST", body: allow.body })).status).toBe(200);
  await expect.poll(() => rig.status(approval)).toBe("allowed");
  for (const topic of [`/${TOPIC}`, new URL(allow.url).pathname])
    expect((await call(`${topic}/json?poll=1`)).status).toBe(403);
});

test.for([
  ["open", undefined, "failed"],
  ["private", [...ACCESS, "bot:alice:read-write"], "posted"],
])("a short topic gets a card only if the server keeps it private (%s)", async ([, access, state]) => {
  const { url } = await serving({ access });
  const rig = await startRig({ channels: { ntfy: { url, token, execApprovals: { approvers: ["alice"] } } } });
  expect((await rig.delivered(await rig.raise())).deliveries).toMatchObject([{ state }]);
});

test("the server's own rate limit delays a card, and loses none", async () => {
  const settings = { "visitor-request-limit-exempt-hosts": "", "visitor-request-limit-burst": 4 };
  const { url } = await serving({ settings });
  const rig = await startRig({ channels: { ntfy: { url, execApprovals: { approvers: [TOPIC] } } } });
  const raised = [await rig.raise(), await rig.raise(), await rig.raise()];
  for (const approval of raised)
    expect((await rig.delivered(approval)).deliveries).toMatchObject([{ state: "posted" }]);
  expect(await (await rig.call("GET", "/metrics")).text()).toMatch(/rate-limited.* [1-9]/);
});

test.for([
  ["all is well", { access: ACCESS }, { token }, TOPIC, /^ok: signed in as bot at .*\nok: can be reached$/],
  ["no token", { access: ACCESS }, {}, TOPIC, /^failure: .*no token is set.*ntfy token add/],
  ["a wrong token", { access: ACCESS }, { token: "tk_wrong0" }, TOPIC, /^failure: .*refused the token/],
  [
    "buttons that cannot publish",
    { access: ACCESS.slice(0, -1) },
    { token },
    TOPIC,
    /^failure: .*everyone.*write-only/,
  ],
  ["a topic that is not ours", { access: ACCESS }, { token }, "alices-phone", /failure: .*may not use this topic/],
  ["a short topic that anyone may read", {}, { token }, "alices-phone", /failure: .*whoever guesses it/],
  ["no cache", { settings: { "cache-duration": "0" } }, {}, TOPIC, /warning: .*keeps no messages/],
])("doctor reports on %s, and publishes nothing", async ([, server, keys, topic, expected]) => {
  const { url, call } = await serving(server);
  const { write, stateDir } = desk();
  write("config.json5", { channels: { ntfy: { url, ...keys, execApprovals: { approvers: [topic] } } } });
  const { stdout } = await runCli(["doctor", "--json"], { stateDir, env: { PATH: "" } });
  const findings = JSON.parse(stdout).findings.filter(({ subject }) => subject.startsWith("ntfy/"));
  expect(
    findings.map(({ status, message, mend }) => `${status}: ${message}${mend ? `. ${mend}` : ""}`).join("\n"),
  ).toMatch(expected);
  expect(stdout).not.toContain(topic);
  expect(
    (await (await call("/v1/account", { headers: { authorization: `Bearer ${token}` } })).json()).stats.messages,
  ).toBe(0);
});
