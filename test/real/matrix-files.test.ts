import { afterAll, beforeAll, expect, test } from "vitest";
import { decryptFile } from "../fakes/matrix/media.ts";
import { startRig, UNPACED } from "../rig.ts";
import { startSynapse } from "./synapse.ts";

let synapse = null;
beforeAll(async () => {
  synapse = await startSynapse();
});
afterAll(() => synapse?.stop());

/** Nearly 1 MiB. */
const LINES = Array.from({ length: 25_000 }, (_, index) => `+\tline ${index} of a long file, naïve 語`).join("\n");
const WRITE = {
  title: "Use Write",
  toolName: "Write",
  changes: [{ path: "src/long.txt", type: "create", diff: `${LINES}\n+API_KEY=s3cret-value\n+last\u202E\n` }],
};

test.each([false, true])("a long change is attached, and then answered (encrypted: %s)", async (encrypted) => {
  const [bot, approver] = await Promise.all([synapse.createUser("bot"), synapse.createUser("approver")]);
  if (encrypted) await approver.enableEncryption();
  const to = await approver.createRoom({ members: [bot], encrypted });
  const rig = await startRig({
    channels: { matrix: { ...bot.config, ...UNPACED, encryption: encrypted, dm: { allowFrom: [approver.id] } } },
    approvals: { plugin: { enabled: true, mode: "targets", targets: [{ channel: "matrix", to }] } },
  });
  const messages = () => approver.messages(to, { from: bot });

  async function ask() {
    const { length } = await messages();
    const record = await rig.raise(WRITE);
    const sent = async () => (await messages()).slice(length);
    await expect.poll(sent).toMatchObject([
      { encrypted, content: { msgtype: "m.file", body: `request-${record.shortId}.diff` } },
      { encrypted, offers: ["✅", "♾️", "❌"], text: expect.stringMatching(/\+25002 −0.*line 0 .*is attached/s) },
    ]);
    const [file, card] = await sent();
    return { file, card, sent, outcome: () => rig.agent.outcome(record) };
  }

  const { file, card, sent, outcome } = await ask();
  const stored = await approver.download(file.content.url ?? file.content.file.url);
  expect(stored.includes("of a long file")).toBe(!encrypted);
  const text = encrypted ? decryptFile(file.content.file, stored) : stored.toString();
  const header = "New file (+25002 −0): src/long.txt\n--- /dev/null\n+++ src/long.txt";
  expect(text === `${header}\n${LINES}\n+API_KEY=‹secret›\n+last\\u{202E}`).toBe(true);

  await rig.restart();
  await approver.react(to, card.id, "✅");
  expect(await outcome()).toMatchObject({ status: "allowed", decidedBy: { id: approver.id } });
  await expect
    .poll(sent)
    .toMatchObject([{ id: file.id }, { text: expect.stringContaining("Allowed once"), offers: [] }]);

  const second = await ask();
  await approver.sendText(to, "No, too much at once", { replyTo: second.file.id });
  expect(await second.outcome()).toMatchObject({ status: "denied", reason: "too much at once" });
});
