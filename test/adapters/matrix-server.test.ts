import { expect, test } from "vitest";
import { scene } from "../fakes/matrix/connected.ts";
import { startRig, UNPACED } from "../rig.ts";

const account = (bot, person) => ({ ...bot.config, ...UNPACED, dm: { allowFrom: [person.id] } });

async function openCardIn(fake, chat) {
  await expect.poll(() => fake.messages(chat).at(-1)?.offers).toContain("deny");
  return fake.messages(chat).at(-1);
}

test("a request from the approver's own DM gets one card, and the command that it prints works", async () => {
  const { fake, bot, person } = await scene();
  const dm = fake.directChat(bot, person);
  const rig = await startRig({ approvals: { exec: { enabled: true } }, channels: { matrix: account(bot, person) } });
  const request = await rig.delivered(await rig.raise({ origin: { channel: "matrix", ...dm } }));
  expect(request.deliveries.map(({ state }) => state).sort()).toEqual(["duplicate", "posted"]);

  await fake.type(person, bot, dm, /!approve .*/.exec((await openCardIn(fake, dm)).text)[0]);
  await expect.poll(() => rig.status(request)).toBe("allowed");
});

test("a reaction made while the server was down counts", async () => {
  const { fake, bot, person } = await scene();
  const dm = fake.directChat(bot, person);
  const rig = await startRig({ channels: { matrix: account(bot, person) } });
  const request = await rig.raise();
  const card = await openCardIn(fake, dm);

  await rig.stop();
  await fake.press(person, card, "deny");
  await rig.start();
  await expect.poll(() => fake.messages(dm)).toMatchObject([{ offers: [], text: expect.stringContaining("Denied") }]);
  expect(await rig.status(request)).toBe("denied");
});

test("a command too long for one event is shown to its end before the card", async () => {
  const { fake, bot, person } = await scene();
  const dm = fake.directChat(bot, person);
  const rig = await startRig({ channels: { matrix: account(bot, person) } });
  const command = `echo ${"harmless ".repeat(6000)}; rm -rf data`;
  await rig.delivered(await rig.raise({ command }));

  expect((await openCardIn(fake, dm)).offers).toContain("allow-once");
  expect(fake.messages(dm).map(({ file }) => file?.text)).toEqual([command, undefined]);
});

test("with encryption off, a request for an encrypted DM is undeliverable, with the fix", async () => {
  const { fake, server, bot, person } = await scene();
  const dm = fake.directChat(bot, person);
  server.setState(server.rooms.get(dm.to), person.id, "m.room.encryption", "", { algorithm: "m.megolm.v1.aes-sha2" });
  const rig = await startRig({ channels: { matrix: account(bot, person) } });

  expect(await rig.delivered(await rig.raise())).toMatchObject({
    status: "undeliverable",
    deliveries: [{ error: { mend: expect.stringContaining("encryption: true") } }],
  });
  expect(fake.messages(dm)).toEqual([]);
});
