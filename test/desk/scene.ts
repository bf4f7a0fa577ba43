import { expect } from "vitest";
import { startRig } from "../rig.ts";
import { telegramScene } from "../scene.ts";

export const DELAY_MS = 300_000;

/** Two approvers, whose direct chats get each card after five minutes. `keys` gives further config. */
export async function startDelayed(keys = () => ({})) {
  const scene = await telegramScene();
  const { telegram } = scene.channels([scene.lead, scene.oncall]);
  const config = { channels: { telegram: { ...telegram, delay: "5m" } }, ...keys(scene) };
  const rig = await startRig(config);
  return {
    ...scene,
    rig,
    config,
    /** The chats whose cards a delay still holds back. */
    delayed: async ({ id }) =>
      (await rig.ops.get(id)).deliveries.flatMap(({ to, delayedUntil }) => (delayedUntil ? to : [])),
    /** Brings a later card to the chat, so that the worker has had its turn. Gives that card's id. */
    async flush(chat) {
      const { shortId, id } = await rig.raise({ timeoutMs: 3_600_000 });
      await scene.fake.type(scene.lead, scene.bot, chat, `/show ${shortId}`);
      await expect.poll(() => scene.seen(chat, { shortId }).some(({ offers }) => offers.length > 0)).toBe(true);
      await rig.agent.withdraw(id);
      return shortId;
    },
  };
}
