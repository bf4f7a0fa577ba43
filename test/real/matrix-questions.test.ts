import { afterAll, beforeAll, expect, test } from "vitest";
import { asking, CHECKS, chose, DATABASE, MIGRATE } from "../questions/samples.ts";
import { startRig, UNPACED } from "../rig.ts";
import { startSynapse } from "./synapse.ts";

let synapse = null;
beforeAll(async () => {
  synapse = await startSynapse();
});
afterAll(() => synapse?.stop());

test.each([false, true])("questions are answered by reaction and by reply (encrypted: %s)", async (encrypted) => {
  const [bot, approver] = await Promise.all([synapse.createUser("bot"), synapse.createUser("approver")]);
  if (encrypted) await approver.enableEncryption();
  const to = await approver.createRoom({ members: [bot], encrypted });
  const rig = await startRig({
    channels: { matrix: { ...bot.config, ...UNPACED, encryption: encrypted, dm: { allowFrom: [approver.id] } } },
    approvals: { plugin: { enabled: true, mode: "targets", targets: [{ channel: "matrix", to }] } },
  });
  const messages = () => approver.messages(to, { from: bot });

  async function ask(reactions, ...questions) {
    const record = await rig.raise(asking(...questions));
    const card = async () =>
      (await messages()).find(({ content }) => content?.["com.openclaw.approval"]?.id === record.id);
    await expect.poll(card).toMatchObject({ encrypted, offers: ["❌", ...reactions] });
    return { id: (await card()).id, card, outcome: () => rig.agent.outcome(record) };
  }

  const lone = await ask(["1️⃣", "2️⃣", "3️⃣"], DATABASE);
  await approver.react(to, lone.id, "2️⃣");
  expect(await lone.outcome()).toMatchObject({ answers: [chose("SQLite")], decidedBy: { id: approver.id } });
  await expect.poll(lone.card).toMatchObject({ text: expect.stringContaining("Answer: SQLite"), offers: [] });

  const drafted = await ask(["1️⃣", "2️⃣", "3️⃣", "4️⃣"], CHECKS);
  for (const emoji of ["✅", "3️⃣", "1️⃣"]) await approver.react(to, drafted.id, emoji);
  await expect.poll(async () => (await messages()).at(-1).text).toContain("Chosen: Lint, Tests");
  await rig.restart();
  await approver.react(to, drafted.id, "4️⃣");
  expect((await drafted.outcome()).answers).toEqual([chose("Lint", "Tests")]);

  const typed = await ask(["1️⃣", "2️⃣", "3️⃣", "4️⃣", "5️⃣", "6️⃣"], MIGRATE, { ...DATABASE, freeText: true });
  await approver.sendText(to, `> <${bot.id}> main asks\n\nNo\nMariaDB`, { replyTo: typed.id });
  expect((await typed.outcome()).answers).toEqual([chose("No"), { selected: [], text: "MariaDB" }]);
});
