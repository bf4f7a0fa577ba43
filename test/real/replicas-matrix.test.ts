import { afterAll, beforeAll, expect, test } from "vitest";
import { startPostgres } from "./postgres.ts";
import { startReplicas } from "./replicas.ts";
import { startSynapse } from "./synapse.ts";

let postgres = null;
let synapse = null;
beforeAll(async () => {
  postgres = await startPostgres();
  synapse = await startSynapse();
});
afterAll(() => Promise.all([postgres?.close(), synapse?.stop()]));

test("a killed replica's encrypted room carries on from the other, and back again", async () => {
  const [bot, approver] = [await synapse.createUser("bot"), await synapse.createUser("approver")];
  await approver.enableEncryption();
  const matrix = { ...bot.config, encryption: true, dm: { allowFrom: [approver.id] } };
  const { holder, standby } = await startReplicas(postgres, { channels: { matrix } });
  await standby.delivered(await standby.raise());
  const [room] = await approver.acceptInvitations();
  const expectCard = ({ shortId }, words) =>
    expect
      .poll(async () =>
        (await approver.messages(room, { from: bot })).filter(
          ({ text }) => text?.includes(shortId) && text.includes("make deploy"),
        ),
      )
      .toMatchObject([{ encrypted: true, text: expect.stringContaining(words) }]);

  for (const [killed, survivor] of [
    [holder, standby],
    [standby, holder],
  ]) {
    const before = await survivor.raise();
    await expectCard(before, "Or type");
    await killed.kill();

    // A new room key, which the bot can open only with the sessions that the killed replica stored.
    await approver.client.getCrypto().forceDiscardSession(room);
    await approver.sendText(room, `!approve ${before.shortId} allow-once`);
    const after = await survivor.raise();
    await expectCard(before, "Allowed once");
    await expectCard(after, "Or type");
    expect(await survivor.status(before)).toBe("allowed");
    await killed.start();
  }

  const unread = async () => (await approver.messages(room)).filter(({ encrypted, text }) => !encrypted || !text);
  await expect.poll(unread).toEqual([]);
});
