import { expect, test } from "vitest";
import { checkRunning } from "../../src/cli/doctor/server.ts";
import { relayFor } from "../platforms/relay.ts";
import { startRig } from "../rig.ts";
import { telegramScene } from "../scene.ts";

test.each([
  ["hanging", "warning", "connecting"],
  ["refusing", "failure", "failing"],
])("a platform that is %s gives a %s, whatever its account is called", async (mode, status, state) => {
  const { bot } = await telegramScene();
  (await relayFor(bot)).become(mode);
  const rig = await startRig({ channels: { telegram: { accounts: { store: bot.config } } } }, { ready: false });
  await expect
    .poll(() => checkRunning(rig.stateDir, 10_000))
    .toMatchObject({ status, message: expect.stringContaining(`telegram/store is ${state}`) });
});
