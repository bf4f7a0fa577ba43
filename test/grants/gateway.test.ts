import { expect, test } from "vitest";
import { fakeGateway } from "../openclaw/linked.ts";
import { CONTEXT, grantScene } from "./scene.ts";

async function served(more = () => ({})) {
  const [main, other] = [await fakeGateway("main"), await fakeGateway("other")];
  const scene = await grantScene((chat) => ({
    sources: { openclaw: { main: main.config, other: other.config } },
    ...more(chat),
  }));
  async function raiseAt(gateway, command, more = {}) {
    const id = gateway.raiseExec({ ...CONTEXT, command, ...more });
    await expect.poll(() => scene.rig.ops.get(id)).toBeDefined();
    return scene.rig.ops.get(id);
  }
  return { ...scene, main, other, raiseAt };
}

test("a grant covers a gateway's requests by their text alone, and only that gateway's", async () => {
  const { rig, main, other, raiseAt, opens } = await served();
  const first = await raiseAt(main, "go test ./x");
  expect(first.effects).toEqual([{ effect: "run", words: "go test" }]);
  const { grant } = await rig.ops.decide(first.id, "allow-once", undefined, { grant: "session" });

  const covered = await raiseAt(main, "go test ./y");
  await expect.poll(() => rig.ops.get(covered.id)).toMatchObject({ status: "allowed", grant, deliveries: [] });
  expect(main.outcome(covered.source.id)).toMatchObject({ status: "allowed", decision: "allow-once" });

  const asked = [
    await raiseAt(other, "go test ./y"),
    await raiseAt(main, "go test ./y && git push"),
    await raiseAt(main, "go test ./y", { nodeId: "laptop" }),
    await raiseAt(main, "go test ./y", { envKeys: ["GOFLAGS"] }),
    await raiseAt(main, "go test ./y", { ask: "always", allowedDecisions: ["allow-once", "deny"] }),
  ];
  expect(asked.map(({ deliveries }) => deliveries.length)).toEqual([2, 2, 2, 2, 2]);
  expect(await opens("go test ./y")).toBe("pending");
  expect([main.resolves().length, other.resolves().length]).toEqual([2, 0]);
});

test("no grant is made if the gateway ends the request in another way", async () => {
  const { rig, main, raiseAt, inForce } = await served();
  const record = await raiseAt(main, "go test ./x");
  main.dropEvents(1);
  main.resolveElsewhere(record.source.id, "deny");
  await expect(rig.ops.decide(record.id, "allow-once", undefined, { grant: "session" })).rejects.toMatchObject({
    problem: { code: "already-ended" },
  });
  expect(await inForce()).toEqual([]);
});

test("a denied session's requests are denied at the gateway", async () => {
  const { main, raiseAt, tell, lead } = await served();
  await tell(lead, `/exec ${(await raiseAt(main, "go test ./x")).shortId} security=deny`);
  const { source, deliveries } = await raiseAt(main, "ls");
  await expect.poll(() => main.outcome(source.id).status).toBe("denied");
  expect(deliveries).toEqual([]);
});

test("a command that the gateway has escaped, masked or cut could do anything, so it takes a person", async () => {
  const { rig, main, raiseAt, tell, lead } = await served(() => ({
    grants: { trustSessions: true },
    rules: [{ name: "releases", match: { effect: "publish" } }],
  }));
  const first = await raiseAt(main, "go test ./x");
  await rig.ops.decide(first.id, "allow-once", undefined, { grant: "session" });
  await tell(lead, `/elevated ${first.shortId} full`);
  for (const command of [
    "go test ./x\\u{A}git push",
    'go test ./x -args --password "a***"',
    "go test ./x -args --token=abcdef…push",
    "[exec approval command exceeds display size limit; full text suppressed]",
  ]) {
    const { deliveries, grants, rule } = await raiseAt(main, command);
    expect([deliveries.length, grants, rule?.name], command).toEqual([2, [], "releases"]);
  }
  for (const command of [String.raw`/bin/sh -lc "go test \\; git push"`, "go test # -exec ./other"]) {
    const { grants, rule } = await raiseAt(main, command, { host: "node", nodeId: "mac" });
    expect([grants, rule?.name], command).toEqual([[], "releases"]);
  }
  const plain = await raiseAt(main, `/bin/sh -lc "go test -run 'A#1'"`, { host: "node", nodeId: "mac" });
  expect(plain.request.findings).toBeUndefined();
});
