import { afterAll, beforeAll, expect, test } from "vitest";
import { telegramApprover } from "../openclaw/approver.ts";
import { startRig, UNPACED } from "../rig.ts";
import { startGateway } from "./gateway.ts";
import { startSynapse } from "./synapse.ts";

let gateway: Awaited<ReturnType<typeof startGateway>>;
let synapse: Awaited<ReturnType<typeof startSynapse>>;
beforeAll(async () => {
  synapse = await startSynapse();
  gateway = await startGateway();
});
afterAll(() => Promise.all([gateway?.stop(), synapse?.stop()]));

async function servedToTelegram() {
  const approver = await telegramApprover();
  const rig = await startRig({
    sources: { openclaw: { main: gateway.config } },
    channels: { telegram: approver.account },
  });
  return { approver, rig };
}

test("an approver's ✅ in a Matrix room allows the request, a stranger's does nothing, and both cards say who", async () => {
  const [bot, lead, stranger] = await Promise.all(["bot", "lead", "stranger"].map(synapse.createUser));
  const room = await lead.createRoom({ members: [bot, stranger] });
  const onTelegram = await telegramApprover();
  const rig = await startRig({
    sources: { openclaw: { main: gateway.config } },
    approvals: { exec: { enabled: true, mode: "targets", targets: [{ channel: "matrix", to: room }] } },
    channels: {
      telegram: onTelegram.account,
      matrix: { ...bot.config, ...UNPACED, execApprovals: { enabled: false, approvers: [lead.id] } },
    },
  });
  const inRoom = async () =>
    (await lead.messages(room, { from: bot })).find(({ text }) => text.includes("make deploy"));

  const { id, decision } = await gateway.raiseExec({ command: "make deploy", agentId: "main" });
  await onTelegram.card("make deploy");
  await expect.poll(inRoom).toMatchObject({ offers: ["✅", "♾️", "❌"] });
  const card = await inRoom();
  const [record] = (await rig.ops.list()).items;

  await stranger.react(room, card.id, "✅");
  await expect.poll(async () => JSON.stringify(await rig.timeline(record))).toContain(stranger.id);
  expect(await rig.ops.get(record.id)).toMatchObject({ status: "pending", votes: [] });
  expect((await gateway.outcome(id)).status).toBe("pending");

  await lead.react(room, card.id, "✅");
  expect(await decision()).toBe("allow-once");
  expect(await onTelegram.closed("make deploy", "Allowed once")).toContain(lead.id);
  await expect.poll(inRoom).toMatchObject({ text: expect.stringContaining("Allowed once"), offers: [] });
  expect((await inRoom()).text).toContain(lead.id);
});

test("a plugin request raised while the server was down is denied from Telegram, with a reason", async () => {
  const { approver, rig } = await servedToTelegram();
  const surface = await gateway.surface();
  await rig.stop();
  const { id, decision } = await gateway.raisePlugin({ title: "Pay the invoice", description: "Number 1042" });
  surface.stop();
  await rig.start();

  await approver.card("Pay the invoice");
  await approver.type(`/approve ${id} deny already paid`);
  expect(await decision()).toBe("deny");
  expect(await approver.closed("Pay the invoice", "Denied")).toMatch(new RegExp(`${approver.id}.*already paid`, "s"));
});

test("cards close as expired at the deadline, and as withdrawn after a crash even if allowed meanwhile", async () => {
  const { approver, rig } = await servedToTelegram();
  await gateway.raiseExec({ command: "make check", timeoutMs: 5000 });
  await gateway.raiseExec({ command: "make deploy" });
  const card = await approver.card("make deploy");
  await approver.closed("make check", "Expired");

  await gateway.kill();
  await approver.press(card, "allow-once");
  await approver.closed("make deploy", "not yet confirmed");
  await gateway.restart();
  await rig.ready();
  expect(await approver.closed("make deploy", "Withdrawn")).toContain("the gateway restarted");
});
