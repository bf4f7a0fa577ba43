import { mkdirSync, realpathSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { runCli, spawnCli, startServe } from "../process.ts";
import { scratchFolder, startRig, TOKENS } from "../rig.ts";
import { telegramScene } from "../scene.ts";

const GO_TEST = { command: "go test ./x", sessionKey: "s1", cwd: "/srv/shop" };

async function start() {
  const scene = await telegramScene();
  const rig = await startRig({
    channels: scene.channels(),
    commands: { ownerAllowFrom: [`telegram:${scene.lead.id}`] },
  });
  const as = (token) => ({ stateDir: rig.stateDir, env: { COUNTERSIGN_TOKEN: token } });
  return {
    ...scene,
    rig,
    cli: (...args) => runCli(args, as(TOKENS.ops)),
    ask: (cwd, ...args) => spawnCli(["ask", ...args], { ...as(TOKENS.agent), cwd }),
    give: async (request, grant = "session") =>
      (await rig.ops.decide((await rig.raise({ ...GO_TEST, ...request })).id, "allow-once", undefined, { grant }))
        .grant,
  };
}

test("show lists the effects and offers, resolve takes one, and a covered request names it", async () => {
  const { rig, cli } = await start();
  const { shortId } = await rig.raise(GO_TEST);
  const { stdout: shown } = await cli("approvals", "show", shortId);
  expect(shown).toContain("Effect: run (go test)\n");
  expect(shown).toContain("With --grant session: go test … for this session\n");
  expect(shown).toContain("With --grant project: go test … in this project (/srv/shop)\n");

  const { stdout } = await cli("approvals", "resolve", shortId, "allow-once", "--grant", "session");
  const [{ id }] = (await rig.ops.grants()).items;
  expect(stdout).toBe(`Allowed once by ops in the API\nGranted: go test … for this session (${id})\n`);

  const covered = await rig.raise({ ...GO_TEST, command: "go test ./y" });
  expect((await cli("approvals", "show", covered.shortId)).stdout).toContain(
    `Allowed by a grant\nCovered by: go test … for this session (${id}), given by ops in the API\n`,
  );
});

test.each([
  ["git push", "allow-once", "session", /grant/],
  ["go test", "deny", "session", /--grant goes only with allow-once/],
  ["go test", "allow-once", "forever", /session, project/],
])("%s is left pending by %s --grant %s", async (command, decision, grant, message) => {
  const { rig, cli } = await start();
  const record = await rig.raise({ ...GO_TEST, command });
  expect(await cli("approvals", "resolve", record.shortId, decision, "--grant", grant)).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(message),
  });
  expect(await rig.status(record)).toBe("pending");
});

test("grants lists each with its reach, giver, end and use, and escapes the requester's text", async () => {
  const { rig, cli, give } = await start();
  const sessionKey = "s\u001B[2J\n  Used: never";
  const { id } = await give({ sessionKey });
  for (const _ of [1, 2]) await rig.raise({ ...GO_TEST, sessionKey });

  expect((await cli("grants")).stdout.split("\n")).toEqual([
    `${id}  go test … for this session`,
    "  Scope:     session",
    "  Requester: token:agent",
    "  Session:   s\\u{001B}[2J\\u{000A}  Used: never",
    expect.stringMatching(/^ {2}Given: +by ops in the API at .* UTC$/),
    expect.stringMatching(/^ {2}Ends: .* UTC, in (8h|7h 59m)$/),
    expect.stringMatching(/^ {2}Used: +2 times, last at .* UTC$/),
    "",
  ]);
  expect(JSON.parse((await cli("grants", "--json")).stdout)).toMatchObject([{ id, sessionKey, uses: 2 }]);
});

test("revoke ends one grant or all that allow, and a blank or unknown id ends none", async () => {
  const { rig, cli, give, say, lead, dm } = await start();
  const [first, second] = [await give({}), await give({ sessionKey: "s2" })];
  await say(lead, dm(lead), `/exec ${(await rig.raise({ sessionKey: "s3" })).shortId} security=deny`);
  for (const id of ["", ".", "zzzzzz"]) expect((await cli("grants", "revoke", id)).code).toBe(2);

  expect((await cli("grants", "revoke", first.id)).stdout).toBe(`Revoked ${first.id}: go test … for this session\n`);
  expect((await rig.raise(GO_TEST)).status).toBe("pending");
  expect(JSON.parse((await cli("grants", "revoke", "all", "--json")).stdout)).toMatchObject([{ id: second.id }]);
  expect((await cli("grants")).stdout).toContain("session override, which denies all");
});

test("a script's later ask is covered by a project grant, however it writes the folder", async () => {
  const { rig, ask } = await start();
  const project = join(realpathSync(scratchFolder()), "shop");
  mkdirSync(join(project, "api"), { recursive: true });
  symlinkSync(project, `${project}-link`);
  const mail = ["--title", "Send the report", "--tool", "send_report", "--project"];

  const first = ask(project, ...mail, ".");
  await expect.poll(() => first.stderr).toContain("Pending");
  await rig.ops.decide(first.stderr.slice(0, 8), "allow-once", undefined, { grant: "project" });
  expect(await first.ended).toMatchObject({
    code: 0,
    stdout: expect.stringContaining("Granted: send_report in this project"),
  });

  expect(await ask(join(project, "api"), ...mail, `${project}-link/`).ended).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/^Allowed by a grant\nCovered by: send_report in this project .* given by ops/),
  });
  expect(await ask(project, ...mail, "nowhere").ended).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("no such folder"),
  });
});

test("a card in the terminal shows the line that takes a grant, and typing it gives one", async () => {
  const server = await startServe({});
  const { shortId } = await server.raise(GO_TEST);
  await expect.poll(() => server.run.stdout).toContain(`With a grant: /approve ${shortId} session\n`);
  server.run.child.stdin.write(`/approve ${shortId} session\n`);
  await expect.poll(() => server.run.stdout).toContain("Granted: go test … for this session");
  expect((await server.raise(GO_TEST)).status).toBe("allowed");
});
