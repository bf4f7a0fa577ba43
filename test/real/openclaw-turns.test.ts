import { appendFileSync, existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, onTestFinished, test, vi } from "vitest";
import { startFakeTelegram } from "../fakes/telegram.ts";
import { telegramApprover } from "../openclaw/approver.ts";
import { scratchFolder, startRig } from "../rig.ts";
import { startAgentGateway } from "./agent-gateway.ts";

/** For OpenClaw's own Telegram channel. */
const theirs = await startFakeTelegram();
const [theirBot, sender] = [theirs.addBot(), theirs.addPerson()];

let gateway: Awaited<ReturnType<typeof startAgentGateway>>;
let node: Awaited<ReturnType<typeof gateway.startNode>>;
beforeAll(async () => {
  gateway = await startAgentGateway({
    plugins: { enabled: true, allow: ["telegram"], slots: { memory: "none" } },
    channels: {
      telegram: {
        ...theirBot.config,
        dmPolicy: "allowlist",
        allowFrom: [sender.id],
        execApprovals: { enabled: true, approvers: ["1"], agentFilter: ["nobody"] },
      },
    },
  });
  node = await gateway.startNode("build-box");
});
afterAll(async () => {
  await gateway?.stop();
  await theirs.close();
});

/** A server on the gateway. `lead` answers on Telegram, and `oncall` with the token `ops`. */
async function served(rules = []) {
  const lead = await telegramApprover();
  const rig = await startRig({
    sources: { openclaw: { main: gateway.config } },
    channels: { telegram: lead.account },
    people: { lead: { ids: [`telegram:${lead.id}`] }, oncall: { ids: ["token:ops"] } },
    rules,
  });
  const records = async ({ sessionKey }) =>
    (await rig.ops.list()).items.filter(({ request }) => request.sessionKey === sessionKey);
  /** Waits for the latest request of a turn to be like this. */
  async function recordOf(turn, like = {}) {
    await expect
      .poll(async () => (await records(turn))[0] ?? "none")
      .toMatchObject({ id: expect.any(String), ...like });
    return (await records(turn))[0];
  }
  const allow = async (turn) => rig.ops.decide((await recordOf(turn, { status: "pending" })).id, "allow-once");
  return { lead, rig, records, recordOf, allow };
}

function scratchFile(name, text = "") {
  const path = join(scratchFolder(), name);
  writeFileSync(path, text);
  return path;
}

async function answerInOpenClaw({ source }, decision) {
  const surface = await gateway.surface("Dana's laptop");
  onTestFinished(() => surface.stopAndWait());
  await surface.request("approval.resolve", { id: source.id, kind: "exec", decision });
}

test.each([
  ["name", () => ({ host: "build-box" })],
  ["id", () => ({ host: node.id })],
  ["kind", () => ({ host: "node" })],
  ["inner command", () => ({ command: "^rm " })],
])("a quorum rule on a node's %s holds back one person's allow", async (_, match) => {
  const { lead, rig, recordOf } = await served([{ name: "two", match: match(), quorum: 2 }]);
  const file = scratchFile("ledger.txt");
  const turn = await gateway.exec(`rm ${file}`, { node: "build-box" });
  const card = await lead.card(file);
  expect(card.text).toContain(`node build-box (${node.id.slice(0, 8)})`);

  await lead.press(card, "allow-once");
  const record = await recordOf(turn, { rule: { name: "two" }, votes: [{ person: "lead" }] });
  expect((await gateway.outcome(record.source.id)).status).toBe("pending");
  expect(existsSync(file)).toBe(true);

  await rig.ops.decide(record.id, "allow-once");
  await lead.closed(file, "finished with exit code 0");
  expect(existsSync(file)).toBe(false);
  await turn.results();
});

test("an allow in OpenClaw past a rule is named in the audit log and on the card, and the approvers are told", async () => {
  const { lead, rig, recordOf } = await served([{ name: "two", match: { command: "^rm " }, quorum: 2 }]);
  const file = scratchFile("ledger.txt");
  const turn = await gateway.exec(`rm ${file}`);
  await lead.card(file);
  await answerInOpenClaw(await recordOf(turn), "allow-once");

  const record = await recordOf(turn, { status: "allowed", rulePassedOver: true });
  const { detail } = (await rig.timeline(record)).find(({ type }) => type === "resolved");
  expect(detail).toMatchObject({ name: "Dana's laptop", rulePassedOver: "two" });
  expect(await lead.closed(file, "without the approvals that its rule needs")).toContain("Dana's laptop");
  await expect.poll(() => lead.messages()[1]?.text).toMatch(/its rule needs.*rm .*two.*Dana's laptop/s);
  await turn.results();
});

test("a deny in OpenClaw is named, and passes over no rule", async () => {
  const { lead, rig, recordOf } = await served([{ name: "two", quorum: 2 }]);
  const turn = await gateway.exec("rm -f denied.txt");
  await lead.card("denied.txt");
  await answerInOpenClaw(await recordOf(turn), "deny");
  await turn.results();

  expect(await lead.closed("denied.txt", "Denied")).toContain("Dana's laptop");
  const record = await recordOf(turn, { run: null, deliveries: [{ role: "card" }] });
  const { detail } = (await rig.timeline(record)).find(({ type }) => type === "resolved");
  expect([detail.name, detail.rulePassedOver]).toEqual(["Dana's laptop", undefined]);
});

test("a change to OpenClaw's config gets a card under the plugin rules, also if asked while the server was down", async () => {
  const { lead, rig, recordOf, allow } = await served([{ name: "tools", match: { kind: "plugin" }, quorum: 2 }]);
  const level = () => JSON.parse(readFileSync(join(gateway.stateDir, "openclaw.json"), "utf8")).logging.level;
  const change = (to) => gateway.turn({ name: "openclaw", input: { message: `config set logging.level ${to}` } });
  const turn = await change("warn");
  await lead.press(await lead.card("logging.level to warn"), "allow-once");
  await recordOf(turn, { kind: "plugin", rule: { name: "tools" }, votes: [{ person: "lead" }] });
  expect(level()).toBeUndefined();
  await allow(turn);
  await recordOf(turn, { status: "allowed", run: { state: "finished" } });
  expect(level()).toBe("warn");

  await rig.stop();
  const second = await change("error");
  await expect.poll(() => gateway.call("openclaw.approval.list")).toHaveLength(1);
  await rig.start();
  await lead.press(await lead.card("logging.level to error"), "deny");
  await second.results();
  await recordOf(second, { status: "denied" });
  expect(level()).toBe("warn");
});

test.each([undefined, "build-box"])(
  "exit code 2 reaches the card, the record and the events, and no output is stored (node: %s)",
  async (on) => {
    const { lead, rig, recordOf, allow } = await served();
    const events = await rig.call("GET", "/v1/events");
    const file = scratchFile("notes.txt", "the-output-itself\n");
    const turn = await gateway.exec(`grep output ${file} /no/such/file`, { node: on });
    await lead.card(file);
    await allow(turn);

    expect((await turn.results())[0]).toContain("the-output-itself");
    await lead.closed(file, "finished with exit code 2");
    await recordOf(turn, { run: { state: "finished", exitCode: 2 } });
    let stream = "";
    for await (const chunk of events.body.pipeThrough(new TextDecoderStream())) {
      stream += chunk;
      if (stream.includes("run.finished")) break;
    }
    expect(stream).toMatch(/exec\.approval\.resolved.*exec\.run\.running.*exec\.run\.finished/s);

    await rig.stop();
    const files = readdirSync(rig.stateDir, { recursive: true, withFileTypes: true }).filter((each) => each.isFile());
    const kept =
      files.map(({ parentPath, name }) => readFileSync(join(parentPath, name), "latin1")).join() + rig.logged;
    expect(kept).toContain("/no/such/file");
    expect(kept).not.toContain("the-output-itself");
  },
);

test("a script that changed after the request is reported as refused", async () => {
  const { lead, recordOf, allow } = await served();
  const script = scratchFile("deploy.sh", "echo one\n");
  const turn = await gateway.exec(`sh ${script}`);
  await lead.card(script);
  appendFileSync(script, "echo two\n");
  await allow(turn);
  await lead.closed(script, "did not run: approval script operand changed before execution");
  await recordOf(turn, { status: "allowed", run: { state: "refused" } });
});

test.each([
  [false, false],
  [false, true],
  [true, false],
  [true, true],
])(
  "a command is running until it ends (in the background: %s, server down meanwhile: %s)",
  async (background, isDown) => {
    const { rig, recordOf, allow } = await served();
    const script = scratchFile("wait.sh", 'until [ -e "$0.go" ]; do sleep 0.1; done; exit 3\n');
    const turn = await gateway.turn({ name: "exec", input: { command: `sh ${script}`, background, yieldMs: 120_000 } });
    await allow(turn);
    if (background) await turn.results();
    await recordOf(turn, { run: { state: "running" } });

    if (isDown) await rig.stop();
    writeFileSync(`${script}.go`, "");
    await turn.results();
    if (isDown) await rig.start();
    await recordOf(turn, { run: { state: "finished", exitCode: 3 } });
  },
);

test.each([undefined, "build-box"])("line breaks read as lines, and typed imitations do not (node: %s)", async (on) => {
  const { lead, rig, recordOf } = await served([{ name: "two", match: { command: "^rm " }, quorum: 2 }]);
  for (const [command, shown] of [
    ["ls one.txt\nrm two.txt", "ls one.txt\nrm two.txt"],
    ["rm 'three\\u{A}four.txt'", "rm 'three\\u{A}four.txt'"],
    ["ls sk-0123456789abcdefghijklmnopqrstuvwxyz .\nrm five.txt", "rm five.txt"],
    ["ls sk-0123456789abcdefghijklmnopqrstuvwxyz\nrm six.txt", "\\u{A}*** six.txt"],
  ]) {
    const turn = await gateway.exec(command, { node: on });
    await lead.card(shown);
    const record = await recordOf(turn, { rule: { name: "two" } });
    expect(JSON.stringify(record)).not.toContain("0123456789abcdefghijklmnopqrstuvwxyz");
    await rig.ops.decide(record.id, "deny");
    await turn.results();
  }
});

const question = (id, text, more = {}) => ({
  id,
  header: id,
  question: text,
  options: [{ label: "Staging", description: "Safe to break" }, { label: "Production" }],
  ...more,
});
const ask = (...questions) => gateway.turn({ name: "ask_user", input: { questions } });
const heard = async (turn) => JSON.parse(/\{.*/s.exec((await turn.results())[0])[0]);

test("ask_user is a question card, and the answer reaches the agent", async () => {
  const { lead, recordOf } = await served();
  const turn = await ask(question("target", "Where to deploy?"));
  expect((await lead.card("Where to deploy?")).text).toContain("Safe to break");
  await lead.type(`/answer ${(await recordOf(turn)).shortId} 2`);
  expect(await heard(turn)).toEqual({ status: "answered", answers: { answers: { target: ["Production"] } } });
  expect(await lead.closed("Where to deploy?", "Answered")).toContain(lead.id);
});

test("several questions take options and free text across a restart, and a deny skips", async () => {
  const { rig, recordOf } = await served();
  const turn = await ask(question("first", "Which first?"), question("all", "Which at all?", { multiSelect: true }));
  const { id } = await recordOf(turn);
  await rig.restart();
  const answers = [{ selected: ["Staging"], text: "after lunch" }, { selected: ["Staging", "Production"] }];
  await rig.ops.decide(id, "allow-once", undefined, { answers });
  expect((await heard(turn)).answers.answers).toEqual({
    first: ["Staging: after lunch"],
    all: ["Staging", "Production"],
  });
  await recordOf(turn, { status: "allowed", answers, decidedBy: { id: "ops" } });

  const skipped = await ask(question("target", "Where?"));
  await rig.ops.decide((await recordOf(skipped)).id, "deny");
  expect(await heard(skipped)).toMatchObject({ status: "no_answer" });
  await recordOf(skipped, { status: "denied", decidedBy: { id: "ops" } });
});

test("a question that is answered in OpenClaw closes with that answer, and one whose turn is stopped is withdrawn", async () => {
  const { lead, recordOf } = await served();
  const turn = await ask(question("target", "Where to deploy?"));
  await lead.card("Where to deploy?");
  const [{ id }] = (await gateway.call("question.list")).questions;
  await gateway.call("question.resolve", { id, answers: { answers: { target: ["Nowhere"] } }, resolvedBy: "Dana" });
  expect(await lead.closed("Where to deploy?", "Nowhere")).toContain("Dana");
  await turn.results();

  const stopped = await ask(question("target", "Where?"));
  await recordOf(stopped);
  await gateway.call("chat.abort", { sessionKey: stopped.sessionKey });
  await recordOf(stopped, { status: "withdrawn", reason: "the agent stopped waiting" });
});

test.each([undefined, "build-box"])(
  "a grant given in chat covers the agent's next matching command (node: %s)",
  async (on) => {
    const { lead, rig, records, recordOf } = await served();
    const exec = (command) => ({ name: "exec", input: { command, ...(on && { host: "node", node: on }) } });
    const turn = await gateway.turn([exec("mkdir -p first"), exec("mkdir -p second"), exec("rmdir second")]);
    await lead.card("mkdir -p first");
    const first = await recordOf(turn, {
      grants: expect.arrayContaining([expect.objectContaining({ id: "session" })]),
    });
    await lead.type(`/approve ${first.shortId} session`);

    await lead.card("rmdir second");
    const [third, second] = await records(turn);
    expect(second).toMatchObject({ status: "allowed", coveredBy: [{ givenBy: { id: lead.id } }], deliveries: [] });
    expect(second.run).toEqual({ state: "finished", exitCode: 0 });
    await rig.ops.decide(third.id, "deny");
    await turn.results();
  },
);

test("a turn in OpenClaw's own Telegram channel reports its exit code and its lines", async () => {
  const { lead, rig } = await served();
  await vi.waitUntil(() => theirs.polling(theirBot), { timeout: 150_000 });
  const script = gateway.model.script({ name: "exec", input: { command: "mkdir -p from-chat\nmkdir -p again" } });
  await theirs.type(sender, theirBot, theirs.directChat(theirBot, sender), script.prompt);
  await lead.press(await lead.card("mkdir -p from-chat\nmkdir -p again"), "allow-once");
  // The transcript has no exit code for a success, so this one came from the session's events.
  await lead.closed("from-chat", "finished with exit code 0");
  expect((await rig.ops.list()).items[0].request.origin.channel).toBe("telegram");
});

test("a subagent cannot ask", async () => {
  const { rig } = await served();
  const child = gateway.model.script({ name: "exec", input: { command: "mkdir from-subagent" } });
  await gateway.turn({ name: "sessions_spawn", input: { task: child.prompt } });
  await expect.poll(() => child.heard[0], { timeout: 150_000 }).toContain("missing scope: operator.approvals");
  expect(JSON.stringify(await rig.ops.list())).not.toContain("from-subagent");
});

test("a gateway offers Always for its own host unless it runs as root", async () => {
  const { rig, recordOf } = await served();
  const turn = await gateway.exec("/usr/bin/mkdir -p always");
  const { id, allowedDecisions } = await recordOf(turn);
  expect(allowedDecisions.includes("allow-always")).toBe(process.getuid() !== 0);
  await rig.ops.decide(id, "deny");
  await turn.results();
});

test("the gateway passes an Always to the plugin, and does not remember it", async () => {
  const { lead } = await served();
  const request = { title: "Send the report", description: "To finance", pluginId: "mail", toolName: "send" };
  const first = await gateway.raisePlugin(request);
  await lead.press(await lead.card("Send the report"), "allow-always");
  expect(await first.decision()).toBe("allow-always");

  const second = await gateway.raisePlugin(request);
  await expect.poll(() => lead.messages()[1]?.offers).toContain("deny");
  await lead.press(lead.messages()[1], "deny");
  expect(await second.decision()).toBe("deny");
});

test("a command that was running when the gateway crashed does not stay running", async () => {
  const { recordOf, allow } = await served();
  const turn = await gateway.turn({ name: "exec", input: { command: "sleep 30", yieldMs: 120_000 } });
  await allow(turn);
  await recordOf(turn, { run: { state: "running" } });
  await gateway.restart();
  await recordOf(turn, { run: { state: "finished", noExitCode: true } });
});
