import { expect, test } from "vitest";
import { runCli } from "../process.ts";
import { TOKENS } from "../rig.ts";
import { DAY, grantScene, HOUR, MINUTE } from "./scene.ts";

test("a session's grant lasts 8 hours and a project's 30 days, over a restart and however much they are used", async () => {
  const { rig, give, opens, inForce, endings } = await grantScene();
  await give("go test ./x", "session");
  await give("go vet ./x", "project");
  const { approvalId } = (await inForce()).find(({ scope }) => scope === "session");
  await rig.restart();
  const statuses = async () => [await opens("go test"), await opens("go vet")];

  await rig.skip(8 * HOUR - MINUTE);
  expect(await statuses()).toEqual(["allowed", "allowed"]);
  await rig.skip(MINUTE);
  expect(await statuses()).toEqual(["pending", "allowed"]);
  await expect.poll(() => endings({ id: approvalId })).toMatchObject([{ why: "expired", uses: 1 }]);
  await rig.skip(30 * DAY - 8 * HOUR - MINUTE);
  expect(await statuses()).toEqual(["pending", "allowed"]);
  await rig.skip(MINUTE);
  expect(await statuses()).toEqual(["pending", "pending"]);
  expect(await inForce()).toEqual([]);
});

test("the config sets those times, and turning grants off ends them", async () => {
  const { rig, config, run, give, inForce } = await grantScene(() => ({ grants: { session: "20m" } }));
  await give("go test ./x");
  const [{ createdAt, expiresAt }] = await inForce();
  expect(Date.parse(expiresAt) - Date.parse(createdAt)).toBe(20 * MINUTE);
  await expect(rig.reload({ ...config, grants: { project: 30 } })).rejects.toThrow(/grants\.project.*"30d"/s);

  await rig.reload({ ...config, grants: { enabled: false } });
  expect(await run("go test ./x")).toMatchObject({ status: "pending", grants: [] });
  expect(await inForce()).toEqual([]);
});

test("a grant ends when its giver stops being an approver, and does not return with them", async () => {
  const { rig, config, channels, run, tell, give, lead, oncall, opens, endings } = await grantScene();
  const record = await run("go test ./x");
  await tell(oncall, `/approve ${record.shortId} session`);
  await give("go vet ./x");
  const statuses = async () => [await opens("go test"), await opens("go vet")];

  await rig.reload({ ...config, channels: channels([lead]) });
  expect(await statuses()).toEqual(["pending", "allowed"]);
  expect(await endings(record)).toMatchObject([{ why: "its giver is no longer an approver" }]);

  const tokens = [
    { name: "agent", token: TOKENS.agent, scopes: ["request"] },
    { name: "ops", token: TOKENS.ops, scopes: ["read"] },
  ];
  await rig.reload({ ...config, server: { tokens } });
  await rig.reload(config);
  expect(await statuses()).toEqual(["pending", "pending"]);
});

test("/grants lists them with their use, and /revoke ends one or all", async () => {
  const { give, tell, opens, lead, oncall, stranger, inForce, rig } = await grantScene();
  expect(await tell(lead, "/grants")).toBe("No grants are in force.");
  const [tests, vet] = [await give("go test ./x"), await give("go vet ./x", "project"), await give("go build")];
  await opens("go test ./y");
  expect(await tell(lead, "/grants")).toMatch(
    new RegExp(`${tests.id}, 8h left\\s+Grant: go test … for this session[^]*Given by: ops[^]*Uses: 1, last`),
  );

  for (const text of ["/grants", `/revoke ${vet.id}`, "/revoke all"])
    expect(await tell(stranger, text)).toBe("You are not an approver for that.");
  expect(await tell(lead, "/revoke")).toContain("Nothing was changed");
  expect(await tell(lead, "/revoke zzzzzz")).toContain("No grant in force has that id");
  expect(await inForce()).toHaveLength(3);

  const { approvalId } = (await inForce()).find(({ id }) => id === vet.id);
  expect(await tell(oncall, `/revoke ${vet.id.toUpperCase()}`)).toContain(`Revoked ${vet.id}`);
  expect([await opens("go vet"), await opens("go test")]).toEqual(["pending", "allowed"]);
  expect(await rig.timeline({ id: approvalId })).toContainEqual(
    expect.objectContaining({ type: "grant-ended", actor: `telegram:${oncall.id}` }),
  );
  expect(await tell(lead, "/revoke all")).toBe("Revoked 2 grants.");
  expect(await opens("go test")).toBe("pending");
});

test("in a chat, people see and end only the grants on requests that they may answer", async () => {
  const { give, tell, lead, oncall, inForce } = await grantScene(({ lead }) => ({
    people: { lead: { ids: [`telegram:${lead.id}`, "token:ops"] } },
    rules: [{ name: "lead only", approvers: ["lead"] }],
  }));
  const { id } = await give("go test ./x");
  expect(await tell(oncall, "/grants")).toBe("No grants are in force.");
  expect(await tell(oncall, `/revoke ${id}`)).toContain("No grant in force has that id");
  expect(await tell(oncall, "/revoke all")).toBe("Revoked 0 grants.");
  expect(await inForce()).toHaveLength(1);
  expect(await tell(lead, "/grants")).toContain(id);
});

test("the API lists and ends them, but not for a requester's token", async () => {
  const { rig, give, opens } = await grantScene();
  const [tests, vet] = [await give("go test ./x"), await give("go vet ./x")];
  for (const call of [rig.agent.grants, rig.agent.revokeAllGrants, () => rig.agent.revokeGrant(vet.id)])
    await expect(call()).rejects.toMatchObject({ problem: { status: 403 } });

  expect(await rig.ops.revokeGrant(vet.id)).toMatchObject({ id: vet.id, requester: "token:agent", sessionKey: "s1" });
  await expect(rig.ops.revokeGrant(vet.id)).rejects.toMatchObject({ problem: { status: 404 } });
  expect(await rig.ops.revokeAllGrants()).toMatchObject({ items: [{ id: tests.id }] });
  expect(await opens("go test")).toBe("pending");
});

test("the same grant from two open cards is one grant, so that one revoke ends it", async () => {
  const { rig, run, opens, inForce } = await grantScene();
  for (const { id } of [await run("go test ./x"), await run("go test ./y")])
    await rig.ops.decide(id, "allow-once", undefined, { grant: "session" });
  await rig.ops.revokeGrant((await inForce())[0].id);
  expect(await opens("go test")).toBe("pending");
});

test("an offer that is taken after grants were turned off allows once, and says that it made no grant", async () => {
  const { rig, config, run, tell, lead } = await grantScene();
  const [typed, resolved] = [await run("go test ./x"), await run("go vet")];
  await rig.reload({ ...config, grants: { enabled: false } });
  expect(await tell(lead, `/approve ${typed.shortId} session`)).toMatch(/Allowed once.*No grant was made/s);
  const env = { COUNTERSIGN_URL: rig.url, COUNTERSIGN_TOKEN: TOKENS.ops };
  const args = ["approvals", "resolve", resolved.id, "allow-once", "--grant", "session"];
  expect((await runCli(args, { stateDir: rig.stateDir, env })).stderr).toContain("No grant was made");
});
