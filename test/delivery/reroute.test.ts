import { expect, onTestFinished, test } from "vitest";
import { startFakeGateway } from "../fakes/gateway.ts";
import { startRig } from "../rig.ts";
import { telegramScene } from "../scene.ts";

const NOWHERE = { terminal: { enabled: false } };

/** A request that waits on the account `default`, whose posts all fail. */
async function waiting(more = () => ({})) {
  const scene = await telegramScene();
  const rig = await startRig({ channels: scene.channels(), ...more(scene) });
  scene.fake.fail("server-error", Number.POSITIVE_INFINITY);
  const record = await rig.raise();
  return { ...scene, rig, record };
}

const renamed = ({ telegram }) => ({ telegram: { accounts: { renamed: telegram } } });

test("a request that waits on a renamed account gets its card from the new one", async () => {
  const { fake, lead, dm, channels, card, rig, record } = await waiting();
  await rig.reload({ channels: renamed(channels()) });
  fake.fail("server-error", 0);
  await fake.press(lead, await card(dm(lead), record), "allow-once");
  expect(await rig.agent.outcome(record)).toMatchObject({
    status: "allowed",
    deliveries: [{ accountId: "default", state: "failed" }, { accountId: "renamed" }],
  });
});

test("a request whose only account was removed while the server was down ends as undeliverable", async () => {
  const { rig, record } = await waiting();
  await rig.stop();
  const next = await startRig({ channels: NOWHERE }, { stateDir: rig.stateDir });
  expect(await next.agent.outcome(record)).toMatchObject({
    status: "undeliverable",
    reason: "telegram/default: this account is no longer in the config",
  });
});

test("a card that nobody can answer any more escalates, past a step whose account has gone too", async () => {
  const { fake, lead, group, dm, channels, card } = await telegramScene();
  const { telegram } = channels();
  const backup = { ...telegram, ...fake.addBot().config, execApprovals: { ...telegram.execApprovals, enabled: false } };
  const step = (after, accountId) => ({ after, targets: [{ channel: "telegram", to: group.to, accountId }] });
  const rig = await startRig({
    channels: { telegram: { accounts: { main: telegram, backup } } },
    rules: [{ name: "all", match: {}, escalate: [step("10m", "main"), step("20m", "backup")] }],
  });
  const record = await rig.raise();
  await card(dm(lead), record);
  await rig.reload({ channels: { telegram: { accounts: { backup } } } });
  await card(group, record);
  expect((await rig.delivered(record)).deliveries).toMatchObject([
    { accountId: "main", state: "failed", mayHaveArrived: true },
    { accountId: "backup", state: "posted" },
  ]);
});

test("a gateway's request is withdrawn when the gateway leaves the config, and raised again when it returns", async () => {
  const { channels } = await telegramScene();
  const gateway = await startFakeGateway();
  onTestFinished(() => gateway.close());
  const config = { channels: channels(), sources: { openclaw: { main: gateway.config } } };
  const rig = await startRig(config);
  const statuses = async () => (await rig.ops.list()).items.map(({ status }) => status);
  const id = gateway.raiseExec({ command: "make deploy" });
  await expect.poll(statuses).toEqual(["pending"]);

  await rig.reload({ channels: channels() });
  await expect.poll(statuses).toEqual(["withdrawn"]);
  await rig.reload(config);
  await expect.poll(statuses).toEqual(["pending", "withdrawn"]);
  await rig.ops.decide(id, "deny");
  expect(gateway.outcome(id)).toMatchObject({ decision: "deny" });
});
