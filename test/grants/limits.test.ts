import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { findings, grantScene, MINUTE } from "./scene.ts";

const ASKED_WITHOUT_OFFERS = { status: "pending", grants: [] };

test("no grant is offered for or covers what publishes, destroys, touches a secret or runs inline code", async () => {
  const { run, give } = await grantScene();
  await give("go test ./x && cat notes && git status");
  for (const command of [
    "go test && git push",
    "go test $(gh pr merge 1)",
    "rm -r build",
    "sudo go test",
    "go test > /etc/hosts",
    "cat .env",
    "cat ~/.ssh/id_rsa",
    "go test && python3 -c 'print(1)'",
    "go test && node - <<EOF\n1\nEOF",
    "cat notes | sh",
  ]) {
    expect(await run(command), command).toMatchObject(ASKED_WITHOUT_OFFERS);
    // The server reads the text too, whatever the requester says that it found.
    expect(await run(command, { findings: findings() }), command).toMatchObject(ASKED_WITHOUT_OFFERS);
  }
  const throughLink = findings({ effects: [{ effect: "secret", words: "notes" }] });
  expect(await run("go test < notes", { findings: throughLink })).toMatchObject(ASKED_WITHOUT_OFFERS);
});

test("a grant covers only the effects that its command had", async () => {
  const { give, opens } = await grantScene();
  await give("go test ./x");
  for (const command of ["go test > out.txt", "go test -exec ./other ./x", "LD_PRELOAD=./x.so go test"])
    expect(await opens(command), command).toBe("pending");
  expect(await opens("go test ./y", { plan: { command: "go test ./y", env: { GOFLAGS: "-exec=x" } } })).toBe("pending");
  expect(await opens("go test ./y", { warnings: ["It leaves the sandbox"] })).toBe("pending");
  expect(await opens("go test ./y 2>/dev/null")).toBe("allowed");
});

test("an unknown program is granted by its name and subcommand", async () => {
  const { give, opens } = await grantScene();
  expect((await give("frobnicate build --fast src")).label).toBe("frobnicate build … for this session");
  expect(await opens("frobnicate build lib")).toBe("allowed");
  expect(await opens("frobnicate deploy")).toBe("pending");
  expect(await opens("/opt/other/frobnicate build")).toBe("pending");
});

test("an interpreter, a launcher, a client of remote systems and a tool that runs code are not", async () => {
  const { run, useTool } = await grantScene();
  for (const command of [
    "python3 -m pdb job.py",
    "perl -ne print notes",
    "bash",
    "osascript /opt/job.scpt",
    "$TOOL build",
    "open -a Terminal",
    "tmux new-session top",
    "ssh build-2 uptime",
    "psql shop",
    "aws s3 rb s3://shop",
  ])
    expect(await run(command), command).toMatchObject(ASKED_WITHOUT_OFFERS);
  for (const tool of [
    "exec",
    "Bash",
    "run_shell_command",
    "mcp__ide__executeCode",
    "mcp__browser__run_code",
    "code_interpreter",
    "python",
    "ssh",
  ])
    expect(await useTool(tool), tool).toMatchObject(ASKED_WITHOUT_OFFERS);
});

test("nor is a tool that is given a command, whatever its name", async () => {
  const { rig, useTool } = await grantScene();
  const { id } = await useTool("Monitor", { detail: "description: the build" });
  await rig.ops.decide(id, "allow-once", undefined, { grant: "session" });
  const detail = "description: the build\ncommand: git push";
  expect(await useTool("Monitor", { detail })).toMatchObject(ASKED_WITHOUT_OFFERS);
});

test("a tool for files is granted only if its requester has judged the path", async () => {
  const { useTool } = await grantScene();
  const found = (name, effect, words) => ({
    findings: { effects: [{ effect, words }], misses: [{ name, effects: [effect], grantable: true }] },
  });
  for (const tool of ["Write", "read", "apply_patch", "mcp__fs__write_file"]) {
    expect(await useTool(tool), tool).toMatchObject(ASKED_WITHOUT_OFFERS);
    expect(await useTool(tool, found(tool, "unknown", tool)), tool).toMatchObject(ASKED_WITHOUT_OFFERS);
  }
  expect((await useTool("Write", found("Write", "edit", "Write notes.md"))).grants).toHaveLength(1);
});

test("the deny and ask lists beat a grant, from the moment that they are saved", async () => {
  const { rig, run, give, opens, useTool, setLists } = await grantScene();
  await give("go test ./x");
  await rig.ops.decide((await useTool("find_contact")).id, "allow-once", undefined, { grant: "session" });
  setLists({
    denylist: [{ pattern: "go test -fuzz*" }],
    asklist: [{ pattern: "go test ./e2e" }, { pattern: "find_*" }],
  });
  for (const command of ["go test -fuzz=Parse ./x", "go test ./e2e", "go test ./x && nice go test ./e2e"])
    expect(await run(command), command).toMatchObject(ASKED_WITHOUT_OFFERS);
  expect(await useTool("find_contact")).toMatchObject(ASKED_WITHOUT_OFFERS);
  expect(await opens("go test ./y")).toBe("allowed");

  writeFileSync(join(rig.stateDir, "exec-approvals.json"), "{ damaged");
  expect(await run("go test ./y")).toMatchObject(ASKED_WITHOUT_OFFERS);
});

test("so do the requester's own ask list, ask: always, and a request that offers no single allow", async () => {
  const { run, give } = await grantScene();
  await give("go test ./x");
  for (const more of [
    { findings: findings({ mustAsk: "asklist" }) },
    { findings: findings({ mustAsk: "ask-always" }) },
    // As a hook of release 0.1.0 asks under ask: always.
    { plan: { command: "go test ./y" }, allowedDecisions: ["allow-once", "deny"] },
    { allowedDecisions: ["deny"] },
  ])
    expect(await run("go test ./y", more), JSON.stringify(more)).toMatchObject(ASKED_WITHOUT_OFFERS);
});

test("so do a rule's quorum and its ban on Always, and a rule's approvers must include the giver", async () => {
  const { run, give, opens } = await grantScene(({ lead }) => ({
    people: { lead: { ids: [`telegram:${lead.id}`] }, ops: { ids: ["token:ops"] } },
    rules: [
      { name: "two", match: { command: "prod" }, quorum: 2 },
      { name: "each time", match: { command: "e2e" }, decisions: ["allow-once", "deny"] },
      { name: "lead only", match: { command: "billing" }, approvers: ["lead"] },
      { name: "ops only", match: { command: "infra" }, approvers: ["ops"] },
    ],
  }));
  await give("go test ./x");
  expect(await run("go test ./prod")).toMatchObject(ASKED_WITHOUT_OFFERS);
  expect(await run("go test ./e2e")).toMatchObject(ASKED_WITHOUT_OFFERS);
  expect(await opens("go test ./billing")).toBe("pending");
  expect(await opens("go test ./infra")).toBe("allowed");
});

test("a grant does not answer a request that its giver would not be asked about", async () => {
  const { run, tell, lead, opens } = await grantScene(({ channels, lead }) => ({
    channels: channels([lead], { sessionFilter: ["^s1$"] }),
  }));
  await tell(lead, `/approve ${(await run("go test ./x")).shortId} project`);
  expect(await opens("go test ./y")).toBe("allowed");
  expect(await opens("go test ./y", { sessionKey: "s2" })).not.toBe("allowed");
});

test("the rows of the server's config count, for each agent", async () => {
  const { run } = await grantScene(() => ({
    tools: { exec: { programs: { shipit: "publish" } } },
    agents: { list: [{ id: "sandboxed", tools: { exec: { programs: { shipit: "run" } } } }] },
  }));
  expect(await run("shipit now")).toMatchObject({ effects: [{ effect: "publish" }], grants: [] });
  expect((await run("shipit now", { agentId: "sandboxed" })).grants).toHaveLength(2);
});

test("the grant of someone who is asked only on escalation does not answer sooner", async () => {
  const { rig, run, tell, card, dm, lead, opens } = await grantScene(({ fake, channels, lead, oncall }) => ({
    channels: {
      telegram: {
        accounts: {
          first: { ...channels([oncall]).telegram, ...fake.addBot().config },
          later: channels([lead]).telegram,
        },
      },
    },
    rules: [
      { name: "all", escalate: [{ after: "5m", targets: [{ channel: "telegram", accountId: "later", to: lead.id }] }] },
    ],
  }));
  const record = await run("go test ./x");
  await rig.skip(5 * MINUTE);
  await card(dm(lead), record);
  expect(await tell(lead, `/approve ${record.shortId} session`)).toContain("Granted");
  expect(await opens("go test ./y")).toBe("pending");

  await tell(lead, `/exec ${record.shortId} security=deny`);
  expect(await opens("go test ./y")).toBe("denied");
});
