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

const result = { role: "toolResult", toolCallId: "c1", isError: true, __openclaw: { runId: "r1" } };
const exited = { messages: [{ ...result, content: [{ text: "oops\n(Command exited with code 2)" }] }] };

test("a run ends although its turn was over before the allow", async () => {
  const { gateway, run } = await served();
  gateway.serve({ "chat.history": () => ({ messages: [] }) });
  const id = gateway.raiseExec(CALL);
  gateway.emit("agent", { runId: "r1", stream: "lifecycle", data: { phase: "end" } });
  await expect.poll(() => gateway.calls.at(-1).method).toBe("sessions.messages.unsubscribe");
  gateway.resolveElsewhere(id, "allow-once");
  await expect.poll(run).toMatchObject({ state: "finished", noExitCode: true });
});

test("a run ends although the gateway refused to report on its session", async () => {
  const { gateway, rig, run } = await served();
  gateway.serve({ "chat.history": () => exited });
  gateway.failNext("sessions.messages.subscribe");
  const id = gateway.raiseExec(CALL);
  await expect.poll(() => rig.logged.join()).toContain("Could not subscribe");
  gateway.resolveElsewhere(id, "allow-once");
  await expect.poll(run).toEqual({ state: "finished", exitCode: 2 });
});
