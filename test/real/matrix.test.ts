import { afterAll, beforeAll, expect, test } from "vitest";
import { startServe } from "../process.ts";
import { startRig } from "../rig.ts";
import { startSynapse } from "./synapse.ts";

let synapse = null;
beforeAll(async () => {
  synapse = await startSynapse();
});
afterAll(() => synapse?.stop());

const cast = (...roles) => Promise.all(roles.map((role) => synapse.createUser(role)));
const account = (bot, approver, keys = {}) => ({ ...bot.config, dm: { allowFrom: [approver.id] }, ...keys });

/** Waits until this reader sees the request's card in the given state. */
async function cardOf(reader, roomId, { id }, state) {
  const find = async () =>
    (await reader.messages(roomId)).filter(({ content }) => content?.["com.openclaw.approval"]?.id === id);
  await expect.poll(find).toMatchObject([state]);
  return (await find())[0];
}

const OPEN = { text: expect.stringContaining("make deploy"), offers: ["✅", "♾️", "❌"] };
const closed = (heading, by) => ({ text: expect.stringMatching(`${heading}[^]*By: .*${by.id}`), offers: [] });

test("an approver with their own keys reads encrypted cards and answers, across a restart and kill -9", async () => {
  const [bot, approver] = await cast("bot", "approver");
  await approver.enableEncryption();
  const server = await startServe({ channels: { matrix: account(bot, approver, { encryption: true }) } });
  await server.delivered(await server.raise());
  const [dm] = await approver.acceptInvitations();

  async function raiseTwo() {
    const [tapped, typed] = [await server.raise(), await server.raise()];
    const card = await cardOf(approver, dm, tapped, { ...OPEN, encrypted: true });
    await cardOf(approver, dm, typed, { ...OPEN, encrypted: true });
    return {
      async answer() {
        await approver.react(dm, card.id, "✅");
        await approver.sendText(dm, `!approve ${typed.shortId} deny not today`);
      },
      async check() {
        await cardOf(approver, dm, tapped, closed("Allowed once", approver));
        await cardOf(approver, dm, typed, closed("Denied", approver));
        expect(await server.status(tapped)).toBe("allowed");
        expect(await server.ops.get(typed.id)).toMatchObject({ status: "denied", reason: "not today" });
      },
    };
  }
  async function answerWhileUp() {
    const round = await raiseTwo();
    await round.answer();
    await round.check();
  }

  await answerWhileUp();
  for (const signal of ["SIGTERM", "SIGKILL"]) {
    const round = await raiseTwo();
    const { code, stdout, stderr } = await server.kill(signal);
    expect(code).toBe(signal === "SIGTERM" ? 0 : null);
    expect(stdout + stderr).not.toMatch(/matrix_sdk|could not decrypt|not cross-signed|syt_/);
    // A new room key, which reaches the bot only through the queue for its device.
    await approver.client.getCrypto().forceDiscardSession(dm);
    await round.answer();
    await server.start();
    await round.check();
    await answerWhileUp();
  }

  expect(await approver.acceptInvitations()).toEqual([dm]);
  const unread = async () => (await approver.messages(dm)).filter(({ encrypted, text }) => !encrypted || !text);
  await expect.poll(unread).toEqual([]);
});

test("kill -9 in the middle of an encrypted backlog leaves one readable card for each request", async () => {
  const [bot, approver] = await cast("bot", "approver");
  await approver.enableEncryption();
  const server = await startServe({ channels: { matrix: account(bot, approver, { encryption: true }) } });
  const dm = await approver.createRoom({ invite: [bot], encrypted: true, direct: true });
  await approver.sendText(dm, "!whoami");
  await expect
    .poll(() => approver.messages(dm, { from: bot }))
    .toMatchObject([{ text: expect.stringContaining(approver.id) }]);

  const requests = await Promise.all(Array.from({ length: 12 }, () => server.raise()));
  for (const seen of [3, 7]) {
    await expect.poll(async () => (await approver.messages(dm, { from: bot })).length).toBeGreaterThan(seen);
    await server.kill();
    await server.start();
  }
  for (const request of requests) await cardOf(approver, dm, request, { text: OPEN.text });
});

test("a plain room, thread and DM each get a card; a stranger's reaction does nothing and the approver's closes all", async () => {
  const [bot, approver, stranger] = await cast("bot", "approver", "stranger");
  const alias = `ops-${bot.name}`;
  const ops = await stranger.createRoom({ members: [approver], invite: [bot], alias });
  const work = await approver.createRoom({ members: [stranger], invite: [bot] });
  const threadId = await approver.sendText(work, "Deploy it");
  const rig = await startRig({
    approvals: {
      exec: {
        enabled: true,
        mode: "both",
        targets: [{ channel: "matrix", to: bot.id.replace(/^[^:]+/, `#${alias}`) }],
      },
    },
    channels: { matrix: account(bot, approver) },
  });

  const request = await rig.raise({ origin: { channel: "matrix", to: `room:${work}`, threadId } });
  await rig.delivered(request);
  const dm = (await approver.acceptInvitations()).find((id) => id !== ops && id !== work);
  const card = await cardOf(approver, work, request, { ...OPEN, threadId, encrypted: false });

  await stranger.react(work, card.id, "✅");
  await expect
    .poll(async () => (await stranger.messages(work, { from: bot })).at(-1))
    .toMatchObject({ threadId, text: expect.stringContaining("not an approver") });
  expect(await rig.status(request)).toBe("pending");

  await approver.react(work, card.id, "♾️");
  for (const roomId of [ops, work, dm]) await cardOf(approver, roomId, request, closed("Allowed always", approver));
});

test("under Synapse's default rate limit, every card arrives and gets its reactions", async () => {
  const limited = await startSynapse({ rateLimits: true });
  try {
    const [bot, approver] = [await limited.createUser("bot"), await limited.createUser("approver")];
    const rig = await startRig({ channels: { matrix: account(bot, approver) } });
    const requests = await Promise.all([rig.raise(), rig.raise(), rig.raise(), rig.raise()]);
    for (const request of requests) await rig.delivered(request);
    const [dm] = await approver.acceptInvitations();
    for (const request of requests) await cardOf(approver, dm, request, OPEN);
    await rig.stop();
  } finally {
    await limited.stop();
  }
});
