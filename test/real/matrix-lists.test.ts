import { expect, onTestFinished, test } from "vitest";
import { CHOICE_REACTIONS } from "../../src/channel/index.ts";
import { startRig } from "../rig.ts";
import { startSynapse } from "./synapse.ts";

const SLOWLY = { timeout: 90_000, interval: 250 };

test("under Synapse's default rate limit, a burst gets a list whose numbers work", { timeout: 240_000 }, async () => {
  const synapse = await startSynapse({ rateLimits: true });
  onTestFinished(() => synapse.stop());
  const [bot, approver] = [await synapse.createUser("bot"), await synapse.createUser("approver")];
  const rig = await startRig({ channels: { matrix: { ...bot.config, dm: { allowFrom: [approver.id] } } } });
  await rig.delivered(await rig.raise());
  const [dm] = await approver.acceptInvitations();
  const records = await Promise.all(Array.from({ length: 30 }, () => rig.raise({ agentId: "busy" })));
  const find = async (holds) => (await approver.messages(dm, { from: bot })).find(holds);
  const isList = ({ text }) => text.includes("📋");
  await expect.poll(() => find(isList), SLOWLY).toBeDefined();

  const list = await find(isList);
  const [, shortId] = /Show (\w{8})/.exec(list.text.slice(list.text.indexOf(CHOICE_REACTIONS[8])));
  await approver.react(dm, list.id, CHOICE_REACTIONS[8]);
  await expect.poll(() => find((each) => !isList(each) && each.text.includes(shortId)), SLOWLY).toBeDefined();
  await approver.react(dm, list.id, CHOICE_REACTIONS[9]);
  await expect.poll(async () => new Set(await Promise.all(records.map(rig.status)))).toEqual(new Set(["denied"]));
});
