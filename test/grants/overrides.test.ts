import { expect, test } from "vitest";
import { findings, grantScene, MINUTE } from "./scene.ts";

const TRUSTING = { grants: { trustSessions: true } };

test.for([
  ["/exec ID security=full ask=off", 30],
  ["/exec ID security=full ask=off 5m", 5],
  ["/elevated ID full", 30],
])("%s trusts all of that session, and no other, for %i minutes", async ([command, minutes]) => {
  const { rig, run, tell, lead, opens, useTool } = await grantScene(() => TRUSTING);
  const asked = await run("go test ./x");
  expect(await tell(lead, command.replace("ID", asked.shortId))).toContain("still needs an answer");
  expect(await rig.status(asked)).toBe("pending");
  expect(await run("git push")).toMatchObject({
    status: "allowed",
    grant: { givenBy: { id: lead.id } },
    deliveries: [],
  });
  expect(await useTool("send_mail")).toMatchObject({ status: "allowed" });
  expect(await opens("git push", { sessionKey: "s2" })).toBe("pending");
  expect(await rig.admin.raise(asked.request)).toMatchObject({ status: "pending" });

  await rig.skip((minutes - 1) * MINUTE);
  expect(await opens("git push")).toBe("allowed");
  await rig.skip(MINUTE);
  expect(await opens("git push")).toBe("pending");
});

test("only an owner may set or end one, and may loosen only if the config says so", async () => {
  const { rig, config, run, tell, lead, oncall, stranger, inForce } = await grantScene();
  const { shortId } = await run("go test ./x");
  const trust = `/exec ${shortId} security=full ask=off`;
  for (const text of [trust, `/elevated ${shortId} full`])
    expect(await tell(lead, text)).toContain("grants.trustSessions");

  await rig.reload({ ...config, ...TRUSTING });
  for (const text of [trust, `/exec ${shortId} security=deny`, `/exec ${shortId} off`])
    expect(await tell(oncall, text)).toContain("Only an owner");
  expect(await tell(stranger, trust)).toContain("not an approver");
  expect(await tell(lead, `${trust} 9h`)).toContain("at most 8h");
  expect(await tell(lead, `${trust} 30`)).toContain("Nothing was changed");
  const sessionless = await run("go test ./x", { sessionKey: undefined });
  expect(await tell(lead, `/elevated ${sessionless.shortId} full`)).toContain("names no session");
  expect(await inForce()).toEqual([]);

  for (const without of [config, { ...config, ...TRUSTING, commands: {} }]) {
    await rig.reload({ ...config, ...TRUSTING });
    await tell(lead, trust);
    expect(await inForce()).toMatchObject([{ type: "allow-all" }]);
    await rig.reload(without);
    expect(await inForce()).toEqual([]);
  }
});

test("a stricter host file, the two lists and a quorum win over a trusted session", async () => {
  const { run, tell, lead, opens, setLists } = await grantScene(({ lead }) => ({
    ...TRUSTING,
    people: { lead: { ids: [`telegram:${lead.id}`] }, ops: { ids: ["token:ops"] } },
    rules: [{ name: "two", match: { command: "prod" }, quorum: 2 }],
  }));
  setLists({ denylist: [{ pattern: "git push --force*" }], asklist: [{ pattern: "npm publish" }] });
  await tell(lead, `/elevated ${(await run("go test ./x")).shortId} full`);
  for (const more of [{ strictHost: true }, { mustAsk: "asklist" }, { mustAsk: "ask-always" }])
    expect(await opens("go test", { findings: findings(more) }), JSON.stringify(more)).toBe("pending");
  // A hook of release 0.1.0 does not say whether its approvals file requires the question.
  expect(await opens("git push", { plan: { command: "git push" } })).toBe("pending");
  const tooLongToRead = `git push --force # ${"x".repeat(20_000)}`;
  for (const command of ["git -C api push --force", "npm publish", "go test ./prod", tooLongToRead])
    expect(await opens(command), command.slice(0, 30)).toBe("pending");
  expect(await opens("git push")).toBe("allowed");
});

test("security=deny refuses all that the session asks, beats its grants, and only an owner or an admin ends it", async () => {
  const { rig, run, give, tell, lead, oncall, opens, useTool, inForce } = await grantScene();
  const { shortId } = await run("go vet");
  await give("go test ./x");
  await tell(lead, `/exec ${shortId} security=deny`);
  const denied = await run("go test ./y");
  expect(denied).toMatchObject({ status: "denied", reason: expect.stringContaining("owner"), deliveries: [] });
  expect(await useTool("send_mail")).toMatchObject({ status: "denied" });
  expect(await opens("go test", { sessionKey: "s2" })).toBe("pending");

  const { id } = denied.grant;
  expect(await tell(oncall, `/revoke ${id}`)).toContain("Only an owner");
  await expect(rig.ops.revokeGrant(id)).rejects.toMatchObject({ problem: { status: 403 } });
  expect(await tell(lead, "/revoke all")).toBe("Revoked 1 grant. A session that is denied stays denied.");
  expect(await inForce()).toMatchObject([{ id, type: "deny-all" }]);
  await rig.admin.revokeGrant(id);
  expect(await opens("go test")).toBe("pending");
});

test("a session has one override, and off ends either kind and leaves its grants", async () => {
  const { run, give, tell, lead, opens } = await grantScene(() => TRUSTING);
  const { shortId } = await run("go vet");
  await give("go test ./x");
  for (const [settings, status] of [
    ["security=deny", "denied"],
    ["security=full ask=off", "allowed"],
    ["off", "pending"],
    ["security=deny", "denied"],
    ["off", "pending"],
  ]) {
    await tell(lead, `/exec ${shortId} ${settings}`);
    expect(await opens("git push"), settings).toBe(status);
  }
  expect(await opens("go test")).toBe("allowed");
});

test("the reply to an override gives the command that ends it", async () => {
  const { run, tell, lead, opens } = await grantScene(() => TRUSTING);
  const reply = await tell(lead, `/elevated ${(await run("go vet")).shortId} full`);
  await tell(lead, /\/revoke \w+/.exec(reply)[0]);
  expect(await opens("git push")).toBe("pending");
});
