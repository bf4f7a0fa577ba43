import { readdirSync } from "node:fs";
import { expect, onTestFinished, test, vi } from "vitest";
import { fingerprintOf, isEntryOf } from "../../src/policy/remote/always.ts";
import { startFakeGateway } from "../fakes/gateway.ts";
import { runCli } from "../process.ts";
import { scratchFolder, startRig, TOKENS } from "../rig.ts";
import { hostDocuments } from "./host-documents.ts";

async function start(source = {}) {
  const gateway = await startFakeGateway();
  onTestFinished(gateway.close);
  const hosts = hostDocuments(gateway);
  const rig = await startRig({ sources: { openclaw: { main: { ...gateway.config, ...source } } } });
  const call = async (method, path, body?, token?) => (await rig.call(method, path, { body, token })).json();
  return {
    gateway,
    hosts,
    rig,
    call,
    edit: (edit, query = "") => call("POST", `/v1/hosts/policy/edits${query}`, { edits: [{ agent: "*", ...edit }] }),
    audited: () => rig.logged.flatMap((line) => /^policy by token:admin.*? gateway main: (.*)/.exec(line)?.[1] ?? []),
  };
}

const RG = { add: [{ pattern: "/bin/rg" }] };

test.each([
  ["gateway", ""],
  ["n1", "?node=Build-Box"],
])("an edit of %s starts again from a fresh copy, keeps the rest, and is applied once", async (id, query) => {
  const { hosts, edit, audited } = await start();
  const socket = { path: "/run/a.sock", token: "socket-secret" };
  const main = {
    allowlist: [{ pattern: "ls", lastUsedAt: 1 }],
    mcpTools: [{ server: "docs", tool: "publish", source: "allow-always", addedAt: 1 }],
  };
  hosts.beforeWrite.push(() => Object.assign(hosts.files[id], { socket, agents: { main } }));

  const reply = await edit(RG, query);
  expect(reply.changes).toEqual(["agents.*: added /bin/rg"]);
  expect(JSON.stringify(reply)).not.toContain(socket.token);
  const added = { allowlist: [{ id: expect.any(String), pattern: "/bin/rg" }] };
  expect(hosts.files[id]).toEqual({ version: 1, socket, agents: { main, "*": added } });

  expect((await edit(RG, query)).changes).toEqual([]);
  expect(hosts.writes()).toBe(2);
  expect(audited()).toEqual(["sending: agents.*: added /bin/rg", "agents.*: added /bin/rg"]);
});

test("a write whose reply is lost is never sent again, and the audit log says what is known", async () => {
  const { gateway, hosts, edit, audited } = await start();
  gateway.loseReply("exec.approvals.set");
  expect((await edit(RG)).changes).toEqual(["agents.*: added /bin/rg"]);

  gateway.loseReply("exec.approvals.set");
  hosts.beforeWrite.push(() => Object.assign(hosts.files.gateway, { defaults: { ask: "always" } }));
  expect(await edit({ add: [{ pattern: "jq" }] })).toMatchObject({ status: 504, code: "unconfirmed" });
  expect(hosts.writes()).toBe(2);
  expect(audited()).toEqual([
    "sending: agents.*: added /bin/rg",
    "agents.*: added /bin/rg",
    "sending: agents.*: added jq",
    "sent, but not confirmed: agents.*: added jq",
  ]);
});

test("a change is in the audit log before the host has it, and one that the host refuses is marked so", async () => {
  const { gateway, edit, audited } = await start();
  let onArrival = [];
  gateway.serve({
    "exec.approvals.set": () => {
      onArrival = audited();
      return { refused: { code: "INVALID_REQUEST", message: "the file is read-only" } };
    },
  });
  expect(await edit(RG)).toMatchObject({ code: "refused" });
  expect(onArrival).toEqual(["sending: agents.*: added /bin/rg"]);
  expect(audited()).toEqual([...onArrival, "not saved: agents.*: added /bin/rg"]);
});

test("a refusal that quotes the gateway's config is not passed on", async () => {
  const { gateway, call } = await start();
  gateway.serve({
    "config.get": () => ({ refused: { code: "UNAVAILABLE", message: 'bad JSON at "apiKey": hunter2' } }),
  });
  const { detail } = await call("GET", "/v1/hosts/policy");
  expect(detail).toContain("refused config.get (UNAVAILABLE)");
  expect(detail).not.toContain("hunter2");
});

test("what OpenClaw would refuse or ignore is refused with the cause, and nothing is written", async () => {
  const { hosts, edit, call } = await start();
  const entry = (pattern, argPattern?) => ({ add: [{ pattern: "rg" }, { pattern, argPattern }] });
  for (const [change, cause] of [
    [{ list: "denylist", ...RG }, "no deny list"],
    [{ list: "asklist", ...RG }, "no ask list"],
    [{ knobs: { preset: "coding" } }, "no presets"],
    [{ knobs: { mode: "auto" } }, "tools.exec.mode"],
    [{ knobs: { strictInlineEval: true } }, "only from its config"],
    [{ knobs: { autoAllowSkills: true } }, "Only a node"],
    [{ agent: "Main", ...RG }, "only small letters"],
    [entry("npm test *"), "the program npm with the argument pattern ^test( |$)"],
    [entry("/usr/bin/cat /etc/hosts"), "no command patterns"],
    [entry("Bash(git diff:*)"), "the program git with the argument pattern ^diff( |$)"],
    [entry("mcp__github__get_*"), "no tools"],
    [entry("./run"), "whole path"],
    [entry("/bin/{ls,cat}"), "only *, ** and ?"],
    [entry("git", "("), "not a regular expression"],
    [entry("git", "^git status"), "sees only the arguments"],
  ]) {
    expect(await edit(change)).toMatchObject({ code: "unsupported", detail: expect.stringContaining(cause) });
  }
  for (const [main, cause] of [
    [{ denylist: ["rm"] }, "no deny list"],
    [{ allowlist: [{ pattern: "git status", kind: "command" }] }, "no command patterns"],
  ]) {
    const file = { version: 1, agents: { main } };
    expect((await call("PUT", "/v1/hosts/policy", { file })).detail).toContain(cause);
  }
  expect((await edit({ add: [{ pattern: "rg" }] }, "?node=n1")).detail).toContain("such as /usr/bin/rg");
  expect(hosts.writes()).toBe(0);
  expect((await edit(entry("/Applications/My App/run"))).changes).toHaveLength(2);
});

test("only an admin reads or edits, only where editing is on, and a host that cannot be used says why", async () => {
  const { gateway, hosts, edit, call } = await start({ editPolicy: false });
  for (const [method, path] of [
    ["GET", "/v1/hosts"],
    ["GET", "/v1/hosts/policy"],
    ["PUT", "/v1/hosts/policy"],
    ["POST", "/v1/hosts/policy/edits"],
    ["DELETE", "/v1/hosts/always/a"],
    ["GET", "/console/policy?gateway=main"],
    ["PUT", "/console/policy?gateway=main"],
  ]) {
    expect(await call(method, path, undefined, TOKENS.ops), path).toMatchObject({ code: "forbidden" });
  }
  expect(await call("GET", "/v1/hosts/policy")).toMatchObject({ editable: false });
  expect((await edit(RG)).detail).toContain("sources.openclaw.main.editPolicy");
  expect(hosts.writes()).toBe(0);

  const codeFor = async (query) => (await call("GET", `/v1/hosts/policy?${query}`)).code;
  const queries = ["node=phone", "node=laptop", "node=twin", "node=none", "gateway=constructor"];
  expect(await Promise.all(queries.map(codeFor))).toEqual([
    "not-offered",
    "node-offline",
    "ambiguous",
    "unknown",
    "unknown",
  ]);
  gateway.refuse();
  expect(await codeFor("")).toBe("gateway-failed");
});

test("the CLI changes the host that it is given, and never this machine in its place", async () => {
  const { hosts, rig } = await start();
  hosts.files.n1.agents = { main: { allowlist: [{ id: "e1", pattern: "/bin/rg" }] } };
  const stateDir = scratchFolder();
  const env = { COUNTERSIGN_URL: rig.url, COUNTERSIGN_TOKEN: TOKENS.admin };
  const cli = (line) => runCli(line.split(" "), { stateDir, env });
  const refusals = Object.entries({
    "approvals allowlist remove e1 --node build-box": "Try --agent 'main'",
    "approvals allowlist add --gateway main": "missing required argument 'pattern'",
    "approvals denylist add rm --gateway": "OpenClaw has no deny list",
    "exec-policy preset deny-all --gateway": "exec-policy is only for this machine",
  });
  expect(await Promise.all(refusals.map(([line]) => cli(line)))).toMatchObject(
    refusals.map(([, cause]) => ({ code: 2, stderr: expect.stringContaining(cause) })),
  );
  expect((await cli("approvals allowlist remove e1 --agent main --node n1")).stdout).toBe(
    "Changed node build-box of gateway main\n  agents.main: removed /bin/rg\n",
  );
  expect([hosts.writes(), readdirSync(stateDir)]).toEqual([1, []]);
});

test("an Always is credited only to the answer that made it, though another program has the same hash", async () => {
  const { gateway, hosts, rig, call } = await start();
  gateway.raiseExec({ command: "ls", cwd: "/srv", agentId: "main" });
  const record = await vi.waitUntil(async () => (await rig.ops.list()).items[0], 20_000);
  await rig.ops.decide(record.id, "allow-always");
  await expect.poll(() => rig.status(record)).toBe("allowed");
  const [argPattern] = fingerprintOf("ls", "/srv").calls.keys();
  const [ls, id] = ["ls", "id"].map((name) => ({ pattern: `/usr/bin/${name}`, argPattern, source: "allow-always" }));
  for (const host of ["gateway", "n1"]) hosts.files[host].agents = { main: { allowlist: [ls, id] } };

  expect((await call("GET", "/v1/hosts/policy")).always).toMatchObject([
    { subject: "ls", approval: { id: record.id } },
    { subject: "/usr/bin/id, with arguments kept as a hash", approval: null },
  ]);
  expect((await call("GET", "/v1/hosts/policy?node=n1")).always).toMatchObject([
    { approval: null },
    { approval: null },
  ]);
  await call("DELETE", `/v1/hosts/always/${record.shortId}`);
  expect(hosts.files.gateway.agents.main.allowlist).toEqual([id]);
  expect(isEntryOf(ls, fingerprintOf('/bin/sh -lc "env ls"', "/srv"))).toBe(true);
  expect(isEntryOf(ls, fingerprintOf("ls", "/tmp"))).toBe(false);
});
