import { expect, test } from "vitest";
import { startRig } from "../rig.ts";
import { fakeGateway } from "./linked.ts";

const CALL = { command: "make deploy", sessionKey: "agent:main:main", runId: "r1", toolCallId: "c1" };

async function served() {
  const gateway = await fakeGateway();
  const rig = await startRig({ sources: { openclaw: { main: gateway.config } } });
  const run = async () => (await rig.ops.list()).items[0]?.run;
  return { gateway, rig, run };
}

test("a run does not stay running once its gateway has left the config", async () => {
  const { gateway, rig, run } = await served();
  gateway.resolveElsewhere(gateway.raiseExec(CALL), "allow-once");
  await expect.poll(run).toEqual({ state: "running" });
  await rig.reload({});
  await expect.poll(run).toMatchObject({ state: "finished", noExitCode: true });
});
