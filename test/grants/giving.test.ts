import { expect, test } from "vitest";
import { telegram } from "../../adapters/telegram/index.ts";
import { TOKENS } from "../rig.ts";
import { findings, grantScene } from "./scene.ts";

test("a record and its card offer the session and then the project, and a button takes one", async () => {
  const { rig, run, fake, card, closed, dm, lead, inForce } = await grantScene();
  const record = await run("go test ./x");
  expect(record.grants).toEqual([
    { id: "session", label: "go test … for this session" },
    { id: "project", label: "go test … in this project" },
  ]);
  const shown = await card(dm(lead), record);
  expect(shown.choices).toEqual(record.grants.map(({ label }) => label));
  expect(shown.text).toContain("Grant for 8h: go test … for this session");
  expect(shown.text).toContain("Grant for 30d: go test … in this project (/srv/shop)");

  await fake.choose(lead, shown, 1);
  expect(await closed(dm(lead), shown)).toContain("Granted: go test … in this project");
  const [grant] = await inForce();
  expect(grant).toMatchObject({ scope: "project", project: "/srv/shop", givenBy: { id: lead.id, via: "button" } });
  expect(await rig.ops.get(record.id)).toMatchObject({
    decision: "allow-once",
    grant: { id: grant.id },
    coveredBy: [],
  });
  expect(fake.violations()).toEqual([]);
});

test("a covered request is allowed at once with no card, and its record and audit rows name the grant and its giver", async () => {
  const { rig, run, tell, seen, card, dm, lead, inForce } = await grantScene();
  const reply = await tell(lead, `/approve ${(await run("go test ./x")).shortId} session`);
  const [{ id, label }] = await inForce();
  expect(reply).toContain(`grant ${id}`);

  const plan = { command: "go test -race ./y" };
  const covered = await run(plan.command, { plan, findings: findings() });
  const named = { id, label, givenBy: { channel: "telegram", id: lead.id } };
  expect(covered).toMatchObject({ status: "allowed", grant: named, coveredBy: [named], grants: [], deliveries: [] });
  expect(await rig.timeline(covered)).toMatchObject([
    { type: "requested" },
    { type: "grant-used", detail: { grant: id, label, givenBy: `telegram:${lead.id}` } },
    { type: "resolved", actor: `telegram:${lead.id}`, place: "grant", detail: { status: "allowed", grant: id } },
  ]);
  expect(await inForce()).toMatchObject([{ uses: 1, lastUsedAt: covered.createdAt }]);
  expect(await rig.agent.redeem(covered.id, plan)).toMatchObject({ redeemedAt: expect.any(String) });
  expect(await (await fetch(`${rig.url}/metrics`)).text()).toContain('countersign_covered_total{status="allowed"} 1');

  await card(dm(lead), await run("go build"));
  expect(seen(dm(lead), covered)).toEqual([]);
});

test("an adapter without choices gets a command to type, which works as printed", async () => {
  const { run, card, tell, dm, lead, opens } = await grantScene(undefined, {
    adapters: [{ ...telegram, capabilities: undefined }],
  });
  const shown = await card(dm(lead), await run("go test ./x"));
  expect(shown).toMatchObject({ choices: [], offers: ["allow-once", "allow-always", "deny"] });
  expect(await tell(lead, /\/approve \w+ project/.exec(shown.text)[0])).toContain("Granted");
  expect(await opens("go test ./y", { sessionKey: "s2" })).toBe("allowed");
});

test("a grant that is not on offer, or goes with another decision or comes too late, is refused and gives nothing", async () => {
  const { rig, run, tell, lead, stranger, inForce } = await grantScene();
  const record = await run("go test ./x", { sessionKey: undefined });
  const answer = async (body, token?) =>
    (await rig.call("POST", `/v1/approvals/${record.id}/decision`, { body, token })).status;
  expect(record.grants.map(({ id }) => id)).toEqual(["project"]);
  expect(await answer({ decision: "allow-once", grant: "session" })).toBe(422);
  expect(await answer({ decision: "allow-once", grant: "everywhere" })).toBe(400);
  expect(await answer({ decision: "allow-always", grant: "project" })).toBe(400);
  expect(await answer({ decision: "deny", grant: "project" })).toBe(400);
  expect(await answer({ decision: "allow-once", grant: "project" }, TOKENS.agent)).toBe(403);
  expect(await tell(lead, `/approve ${record.shortId} session`)).toContain("not on offer");
  expect(await tell(stranger, `/approve ${record.shortId} project`)).toContain("not an approver");
  expect(await rig.status(record)).toBe("pending");

  expect(await answer({ decision: "allow-once" })).toBe(200);
  expect(await answer({ decision: "allow-once", grant: "project" })).toBe(409);
  expect(await inForce()).toEqual([]);
});

test("an answer that is sent twice gives one grant", async () => {
  const { rig, run, inForce } = await grantScene();
  const { id } = await run("go test ./x");
  const [first, second] = await Promise.all(
    [1, 2].map(() => rig.ops.decide(id, "allow-once", undefined, { grant: "session" })),
  );
  expect(second.grant).toEqual(first.grant);
  expect(await inForce()).toHaveLength(1);
});

test("a compound command's grant names and covers each part that missed, and several grants may cover one command", async () => {
  const { run, give, opens } = await grantScene();
  const both = await give("go build ./... && go test ./x; go test ./y");
  expect(both.label).toBe("go build …, go test … for this session");
  expect(await opens("go test ./z")).toBe("allowed");
  expect(await opens("go build")).toBe("allowed");
  expect(await opens("go test ./z && go vet")).toBe("pending");
  expect(await opens("go test $(frobnicate list)")).toBe("pending");

  const vet = await give("go vet ./x");
  expect((await run("go test ./z && go vet")).coveredBy.map(({ id }) => id)).toEqual([both.id, vet.id]);
});

test("the parts that the requester's policy passed are neither named nor needed", async () => {
  const { give, opens } = await grantScene();
  expect((await give("go test ./x | tail -5", "session", { findings: findings() })).label).toBe(
    "go test … for this session",
  );
  expect(await opens("ls && go test ./y 2>&1", { findings: findings() })).toBe("allowed");
  expect(await opens("ls && go test ./y")).toBe("pending");
});

test("a session's grant holds only for its token, agent, host and session", async () => {
  const { rig, give, opens, useTool } = await grantScene();
  await give("go test ./x");
  for (const other of [{ sessionKey: "s2" }, { sessionKey: undefined }, { agentId: "other" }, { host: "build-2" }])
    expect(await opens("go test ./x", other), JSON.stringify(other)).toBe("pending");
  const request = { kind: "exec", command: "go test ./x", agentId: "main", sessionKey: "s1", cwd: "/srv/shop" };
  expect(await rig.admin.raise(request)).toMatchObject({ status: "pending" });
  expect(await useTool("go test")).toMatchObject({ status: "pending" });
  expect(await rig.agent.raise(request)).toMatchObject({ status: "allowed" });
});

test("a project's grant holds in every session, for what runs inside that folder", async () => {
  const { run, give, opens } = await grantScene();
  await give("go test ./x", "project");
  expect(await opens("go test", { sessionKey: "s2", cwd: "/srv/shop/api/" })).toBe("allowed");
  for (const command of [
    "cd api && go test",
    "cd api\ngo test",
    "cd api && go test ../lib/...",
    "go test /srv/shop/api -args /tmp/input",
  ])
    expect(await opens(command), command).toBe("allowed");
  for (const cwd of ["/srv/shop-old", "/srv", "/srv/shop/../bank", "shop", undefined])
    expect(await opens("go test", { cwd }), cwd).toBe("pending");
  for (const command of [
    "cd ../bank && go test",
    'cd "$DIR" && go test',
    "cd /tmp/x; go test",
    "go test ../bank/...",
    "go test /srv/bank",
    "go test ~/bank",
  ])
    expect(await opens(command), command).toBe("pending");

  for (const cwd of ["/", "/home/kim", "/Users/kim/", "/root"])
    expect((await run("go vet", { cwd })).grants, cwd).toMatchObject([{ id: "session" }]);
});

test("a tool's card offers the same for that tool, of that plugin", async () => {
  const { rig, useTool } = await grantScene();
  const tool = { pluginId: "crm", project: "/srv/shop" };
  const record = await useTool("find_contact", tool);
  expect(record.grants.map(({ label }) => label)).toEqual([
    "find_contact for this session",
    "find_contact in this project",
  ]);
  await rig.ops.decide(record.id, "allow-once", undefined, { grant: "session" });
  expect(await useTool("find_contact", tool)).toMatchObject({ status: "allowed" });
  expect(await useTool("delete_contact", tool)).toMatchObject({ status: "pending" });
  expect(await useTool("find_contact", { pluginId: "other" })).toMatchObject({ status: "pending" });
  expect(await useTool("find_contact", { ...tool, severity: "critical" })).toMatchObject({ status: "pending" });
});
