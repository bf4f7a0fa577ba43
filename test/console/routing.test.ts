import { expect, test } from "vitest";
import { startRig, TOKENS } from "../rig.ts";
import { telegramScene } from "../scene.ts";
import { signIn } from "./visitor.ts";

async function start() {
  const scene = await telegramScene();
  const { lead, oncall } = scene;
  const rig = await startRig({
    channels: scene.channels([lead, oncall]),
    approvals: { exec: { enabled: true, mode: "session", agentFilter: ["main"] } },
    people: { lead: { ids: [`telegram:${lead.id}`] }, oncall: { ids: ["token:ops"] } },
    rules: [{ name: "production", match: { command: "prod" }, approvers: ["lead", "oncall"], quorum: 2 }],
  });
  return { ...scene, rig, visitor: await signIn(rig, TOKENS.ops) };
}

test("a described request gets the destinations that a real one does, and nothing is raised", async () => {
  const { rig, visitor, group, lead, oncall } = await start();
  const request = { kind: "exec", command: "kubectl delete ns prod", agentId: "main" };
  const { json } = await visitor.call("POST", "/console/route", {
    ...request,
    account: "telegram/default",
    to: group.to,
  });
  expect((await rig.ops.list()).items).toEqual([]);
  expect(json.rule).toMatchObject({ name: "production", quorum: 2 });
  expect(json.approvers.map(({ id, may }) => [id, may])).toEqual([
    [`telegram:${lead.id}`, "answer"],
    [`telegram:${oncall.id}`, "not answer"],
    ["token:ops", "answer"],
    ["token:admin", "not answer"],
  ]);

  const { deliveries } = await rig.raise({ ...request, origin: { channel: "telegram", to: group.to } });
  const places = (list) => list.map(({ to }) => to).sort();
  expect(places(json.destinations)).toEqual([group.to, lead.id, oncall.id].sort());
  expect(places(deliveries)).toEqual(places(json.destinations));
});

test("a request names the key that kept its card from a route", async () => {
  const { rig, visitor } = await start();
  const { id } = await rig.raise({ agentId: "builder" });
  expect(await visitor.get(`/console/approvals/${id}/excluded`)).toEqual([
    { key: "approvals.exec.agentFilter", why: "the request does not pass it" },
  ]);
});

test("the rules are listed with what they match", async () => {
  const { visitor } = await start();
  expect(await visitor.get("/console/rules")).toMatchObject([
    { name: "production", quorum: 2, approvers: ["lead", "oncall"], match: [["command", ["prod"]]] },
  ]);
});
