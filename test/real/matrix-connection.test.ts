import { afterAll, beforeAll, expect, test } from "vitest";
import { matrix } from "../../adapters/matrix/index.ts";
import { recordingHost } from "../adapters/host.ts";
import { connect } from "../fakes/matrix/connected.ts";
import { closedCard, longestCommand, openCard } from "../fakes/matrix/samples.ts";
import { startSynapse } from "./synapse.ts";

let synapse = null;
beforeAll(async () => {
  synapse = await startSynapse();
});
afterAll(() => synapse?.stop());

const cast = () => Promise.all([synapse.createUser("bot"), synapse.createUser("approver")]);

test.each([false, true])(
  "the longest card is posted once, read, closed and removed (encrypted: %s)",
  async (encrypted) => {
    const [bot, approver] = await cast();
    if (encrypted) await approver.enableEncryption();
    const to = await approver.createRoom({ invite: [bot], encrypted });
    const threadId = await approver.sendText(to, "A thread");
    const { connection, host, post } = await connect({ ...bot.config, encryption: encrypted });
    const cards = () => approver.messages(to, { from: bot });
    const command = longestCommand(matrix, "é");

    const ref = await post({ to, threadId }, openCard(command), "key-1");
    expect(await post({ to, threadId }, openCard(command), "key-1")).toEqual(ref);
    await connection.update(ref, openCard(command));
    await expect
      .poll(cards)
      .toMatchObject([{ threadId, encrypted, text: expect.stringContaining(command), offers: ["✅", "♾️", "❌"] }]);
    await expect.poll(() => host.events).toEqual([{ type: "posted", key: "key-1", message: ref }]);

    await connection.update(ref, closedCard("ls"));
    await expect.poll(cards).toMatchObject([{ text: "Allowed once\nls", offers: [] }]);
    await connection.remove(ref);
    await connection.remove(ref);
    await connection.update(ref, closedCard("ls"));
    expect(await cards()).toEqual([]);
  },
);

test("history is not replayed, and a gap longer than one sync is filled in order", async () => {
  const [bot, approver] = await cast();
  const to = await approver.createRoom({ members: [bot] });
  await approver.sendText(to, "!before");
  const first = await connect(bot.config);
  await first.stop();

  const missed = Array.from({ length: 70 }, (_, index) => `!missed ${index}`);
  for (const text of missed) await approver.sendText(to, text);
  const { deeds } = await connect(bot.config, first.host);
  await expect.poll(() => deeds().map((deed) => deed.text)).toEqual(missed);
});

test("in a room just joined, only what was said after the invitation counts", async () => {
  const [bot, approver] = await cast();
  const first = await connect(bot.config);
  await first.stop();
  const to = await approver.createRoom();
  await approver.sendText(to, "!earlier");
  await approver.call("POST", `/rooms/${to}/invite`, { user_id: bot.id });
  await approver.sendText(to, "!whoami");

  const { deeds } = await connect(bot.config, first.host);
  await expect.poll(deeds).toMatchObject([{ text: "!whoami", sender: { id: approver.id, name: approver.name } }]);
});

test("someone on no list reaches the bot in an encrypted DM, with a message sent before it joined", async () => {
  const [bot, admin] = await cast();
  await admin.enableEncryption();
  const first = await connect({ ...bot.config, encryption: true }, recordingHost({ knows: () => false }));
  await first.stop();
  const id = await admin.createRoom({ invite: [bot], encrypted: true, direct: true });
  await admin.sendText(id, "!whoami");

  const { deeds, resolve } = await connect({ ...bot.config, encryption: true }, first.host);
  await expect.poll(deeds).toMatchObject([{ text: "!whoami", conversation: { id, direct: true } }]);
  expect(await resolve({ to: admin.id })).toEqual({ id, direct: true });
});

test("a client that trusts only cross-signed devices and the bot can read each other", async () => {
  const [bot, approver] = await cast();
  const { OnlySignedDevicesIsolationMode } = await import("matrix-js-sdk/lib/crypto-api/index.js");
  await approver.enableEncryption();
  approver.client.getCrypto().setDeviceIsolationMode(new OnlySignedDevicesIsolationMode());
  const { deeds, post } = await connect({ ...bot.config, encryption: true });
  const to = await approver.createRoom({ members: [bot], encrypted: true });

  await approver.sendText(to, "!pending");
  await expect.poll(deeds).toMatchObject([{ text: "!pending" }]);
  await post({ to }, closedCard("ls"));
  await expect.poll(() => approver.messages(to, { from: bot })).toMatchObject([{ text: "Allowed once\nls" }]);
});

test("a DM is reused while its invitation is open, and replaced once the approver has left", async () => {
  const [bot, approver] = await cast();
  const { resolve } = await connect(bot.config);
  const dm = await resolve({ to: approver.id });
  expect(await resolve({ to: approver.id })).toEqual(dm);
  expect(await approver.acceptInvitations()).toEqual([dm.id]);

  await approver.leave(dm.id);
  const fresh = await resolve({ to: approver.id });
  expect(fresh.id).not.toBe(dm.id);
  expect(await approver.acceptInvitations()).toEqual([fresh.id]);
});

test("the homeserver's usual refusals each get their own cause", async () => {
  const [bot, approver] = await cast();
  const { post } = await connect(bot.config);
  const server = bot.id.slice(bot.id.indexOf(":"));
  const codeFor = (to, threadId) => post({ to, threadId }, openCard()).catch((error) => error.code);
  const identify = async (keys) => (await matrix.open({ ...bot.config, ...keys }, recordingHost())).identify();

  expect(await codeFor(`@nobody${server}`)).toBe("no-such-user");
  expect(await codeFor(`#nowhere${server}`)).toBe("no-such-room");
  expect(await codeFor(await approver.createRoom())).toBe("not-in-room");
  expect(await codeFor(await approver.createRoom({ members: [bot], encrypted: true }))).toBe("encryption-off");
  expect(await codeFor(await approver.createRoom({ members: [bot] }), "$unknown")).toBe("refused");
  await expect(identify({ accessToken: "syt_wrong" })).rejects.toMatchObject({ code: "bad-token" });
  await expect(identify({ homeserver: `${synapse.url}/element` })).rejects.toMatchObject({ code: "not-a-homeserver" });

  await approver.enableEncryption();
  await expect(connect({ ...approver.config, encryption: true })).rejects.toMatchObject({ code: "device-in-use" });
});
