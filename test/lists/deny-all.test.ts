import { expect, test } from "vitest";
import { startRig } from "../rig.ts";
import { telegramScene } from "../scene.ts";

test("the API denies all that one agent has waiting, and nothing else", async () => {
  const { channels, lead } = await telegramScene();
  const rig = await startRig({
    channels: channels(),
    people: { lead: { ids: [`telegram:${lead.id}`] } },
    rules: [{ name: "prod", match: { command: "prod" }, approvers: ["lead"] }],
  });
  const theirs = await Promise.all(Array.from({ length: 30 }, () => rig.raise({ agentId: "busy" })));
  const bySession = await rig.raise({ sessionKey: "agent:busy:main" });
  const [other, nameless] = [await rig.raise({ agentId: "calm" }), await rig.raise()];
  const guarded = await rig.raise({ agentId: "busy", command: "prod" });

  await expect(rig.agent.denyAll("busy")).rejects.toMatchObject({ problem: { status: 403 } });
  expect(await rig.ops.denyAll("busy", "it is looping")).toEqual({ denied: 31 });
  for (const { id } of [theirs[0], theirs[29], bySession])
    expect(await rig.ops.get(id)).toMatchObject({ status: "denied", reason: "it is looping" });
  expect(await Promise.all([other, nameless, guarded].map(rig.status))).toEqual(["pending", "pending", "pending"]);
  expect(await rig.ops.denyAll(null)).toEqual({ denied: 1 });
  expect(await rig.status(nameless)).toBe("denied");
});
