import { readFileSync, writeFileSync } from "node:fs";
import { hostname } from "node:os";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { expect, onTestFinished, test, vi } from "vitest";
import { editsOf } from "../../src/console/pages/policy/draft.ts";
import { runCli, startServe } from "../process.ts";
import { startRig } from "../rig.ts";
import { signIn } from "./visitor.ts";

const GIT = {
  id: "1",
  pattern: "/usr/bin/git",
  lastUsedAt: 1_700_000_000_000,
  lastUsedCommand: "git status",
  note: "x",
};
const FILE = {
  version: 1,
  socket: { token: "socket-secret" },
  defaults: { ask: "on-miss" },
  agents: { main: { allowlist: [GIT, { pattern: "rg" }] } },
};

async function start(server) {
  server ??= await startRig({});
  const path = join(server.stateDir, "exec-approvals.json");
  const write = (content) => writeFileSync(path, JSON.stringify(content));
  write(FILE);
  const visitor = await signIn(server);
  const view = await visitor.get("/console/policy");
  const save = (edit) =>
    visitor.call("PUT", "/console/policy", { hash: view.hash, edits: [{ agent: "main", ...edit }] });
  return { server, path, visitor, view, save, write, read: () => JSON.parse(readFileSync(path, "utf8")) };
}

test("the view has each scope, last use and what the config makes stricter, and no secret of the file", async () => {
  const { view } = await start(await startServe({ tools: { exec: { ask: "always" } } }));
  expect(view.scopes).toMatchObject([
    { agent: null, knobs: { ask: "on-miss" }, effective: { ask: { value: "always", from: "config: tools.exec.ask" } } },
    { agent: "*", allowlist: [] },
    { agent: "main", allowlist: [{ pattern: GIT.pattern, lastUsedCommand: "git status" }, { pattern: "rg" }] },
  ]);
  expect(JSON.stringify(view)).not.toContain("socket-secret");
});

test("a save changes what check allows, keeps what the page does not show, and is audited", async () => {
  const { server, path, save, read } = await start();
  const cli = async (...args) => (await runCli(args, { stateDir: server.stateDir })).stdout;
  const verdict = async () => JSON.parse(await cli("check", "--json", "--", "ls")).verdict;
  expect(await verdict()).toBe("ask");

  await save({ knobs: { strictInlineEval: true }, add: [{ pattern: " ls " }], remove: [{ pattern: "rg" }] });
  expect(await verdict()).toBe("allow");
  expect(read()).toMatchObject({ ...FILE, agents: { main: { allowlist: [GIT, { pattern: "ls" }] } } });
  const rows = (await cli("audit", "--json")).trim().split("\n").map(JSON.parse);
  // The server's own reading of the file adds rows too, whenever it next looks.
  expect(rows.filter(({ type, place }) => type === "policy" && place !== `${hostname()}:${path}`)).toMatchObject(
    ["set strictInlineEval to true", "added ls", "removed rg"].map((change) => ({
      actor: "token:admin",
      place: "console",
      detail: { change: `agents.main: ${change}` },
    })),
  );
});

test("a change to the deny list is audited with its list and reason, and leaves the other lists alone", async () => {
  const { server, save, read } = await start();
  await save({ list: "denylist", add: [{ pattern: "git push*", reason: "Not today" }], remove: [{ pattern: "rg" }] });
  expect(read().agents.main).toMatchObject({ ...FILE.agents.main, denylist: [{ pattern: "git push*" }] });
  expect((await runCli(["audit", "--json"], { stateDir: server.stateDir })).stdout).toContain(
    "agents.main: added the denylist entry git push* (Not today)",
  );
});

test("a save keeps the lists and keys that it does not know, even on an entry whose reason it changes", async () => {
  const { visitor, write, read } = await start();
  const push = { id: "2", pattern: "git push*", reason: "Not today", ticket: "OPS-7" };
  const rest = { asklist: [{ pattern: "rm *", until: 1 }], watchlist: ["curl *"], colour: "red" };
  const file = (entry) => ({
    ...FILE,
    defaults: { future: true },
    agents: { main: { ...rest, denylist: [entry] }, ops: rest },
  });
  write(file(push));
  for (const reason of ["Open a pull request", undefined]) {
    const { hash } = await visitor.get("/console/policy");
    const draft = { knobs: {}, add: [{ list: "denylist", pattern: push.pattern, reason }], remove: [] };
    await visitor.call("PUT", "/console/policy", { hash, edits: editsOf("main", draft) });
    expect(read()).toEqual(file({ ...push, reason }));
  }
});

test("a save that would overwrite another's change is refused", async () => {
  const { save, read } = await start();
  expect((await save({ agent: null, knobs: { security: "deny" } })).status).toBe(200);
  const theirs = read();
  expect(await save({ add: [{ pattern: "ls" }] })).toMatchObject({ status: 409, json: { code: "stale" } });
  expect(read()).toEqual(theirs);
});

test("a command that ran meanwhile is no conflict, and its last use is kept", async () => {
  const { save, read, write } = await start();
  const used = { ...GIT, lastUsedAt: GIT.lastUsedAt + 1, lastUsedCommand: "git log" };
  write({ ...FILE, agents: { main: { allowlist: [used, { pattern: "rg" }] } } });
  await save({ remove: [{ pattern: "rg" }] });
  expect(read().agents.main.allowlist).toEqual([used]);
});

test.each([
  [{ pattern: "git status && ls" }, "an entry allows one command"],
  [{ pattern: "git status", argPattern: "^-s$" }, "goes only with a program alone"],
  [{ pattern: "bin/tool" }, "write the whole path, starting with / or ~/"],
  [{ pattern: "/opt/tools/" }, "it names a folder"],
  [{ pattern: "^ls$" }, "not a regular expression"],
  [{ pattern: " " }, "not empty"],
  [{ pattern: "git", argPattern: "(status" }, "Unterminated group"],
])("the entry %j, which could never match, is refused with the cause", async (entry, cause) => {
  const { visitor, save, read } = await start();
  const refusal = { status: 400, text: expect.stringContaining(cause) };
  expect(await visitor.call("POST", "/console/policy/check", { agent: "main", add: [entry] })).toMatchObject(refusal);
  expect(await save({ add: [entry] })).toMatchObject(refusal);
  expect(read()).toEqual(FILE);
});

test("one bad edit refuses the whole save", async () => {
  const { visitor, view, read } = await start();
  const edits = [
    { agent: null, knobs: { security: "full" } },
    { agent: "main", add: [{ pattern: "git status && ls" }] },
  ];
  expect((await visitor.call("PUT", "/console/policy", { hash: view.hash, edits })).status).toBe(400);
  expect(read()).toEqual(FILE);
});

test("a damaged file is named, and is not written over", async () => {
  const { path, visitor, save } = await start();
  writeFileSync(path, "{ version");
  expect((await visitor.get("/console/policy")).detail).toContain("exec-approvals.json is not a usable approvals file");
  expect((await save({})).status).toBe(422);
  expect(readFileSync(path, "utf8")).toBe("{ version");
});

test("a save that is reported as refused has changed nothing", async () => {
  const { server, save, read } = await start(await startServe({}));
  writeFileSync(join(server.stateDir, "config.json5"), "{ tools");
  expect((await save({ knobs: { security: "full" } })).status).toBe(422);
  expect(read()).toEqual(FILE);
});

test("while another process holds the policy lock, a save waits and the server goes on answering", async () => {
  const { server, visitor, save, read } = await start(await startServe({}));
  const lock = new DatabaseSync(join(server.stateDir, "policy.lock"));
  onTestFinished(() => lock.isOpen && lock.close());
  lock.exec("BEGIN IMMEDIATE");

  const saving = save({ add: [{ pattern: "ls" }] });
  for (let call = 0; call < 20; call += 1) await visitor.get("/console/policy");
  expect(read()).toEqual(FILE);

  lock.close();
  expect((await saving).status).toBe(200);
  expect(read().agents.main.allowlist).toMatchObject([GIT, { pattern: "rg" }, { pattern: "ls" }]);
});

test("a save that never gets the policy lock is refused as busy, and can be repeated", async () => {
  const { server, save, read } = await start();
  using lock = new DatabaseSync(join(server.stateDir, "policy.lock"));
  lock.exec("BEGIN IMMEDIATE");

  // The server runs in this process, so its wait passes on this clock.
  let now = performance.now();
  const clock = vi.spyOn(performance, "now").mockImplementation(() => now);
  onTestFinished(() => clock.mockRestore());
  const ticking = setInterval(() => (now += 5000), 20);
  const refused = await save({}).finally(() => clearInterval(ticking));
  expect(refused.status).toBe(503);
  expect(refused.json).toMatchObject({ code: "busy", detail: expect.stringContaining("Try again") });
  expect(read()).toEqual(FILE);

  lock.exec("ROLLBACK");
  expect((await save({})).status).toBe(200);
});
