import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { matrix } from "../../adapters/matrix/index.ts";
import { recordingHost } from "../adapters/host.ts";
import { connect } from "../fakes/matrix/connected.ts";
import { openCard } from "../fakes/matrix/samples.ts";
import { startSynapse } from "./synapse.ts";

let synapse = null;
beforeAll(async () => {
  synapse = await startSynapse();
});
afterAll(() => synapse?.stop());

const cast = () => Promise.all([synapse.createUser("bot"), synapse.createUser("approver")]);
const reach = async (bot, to, threadId?) =>
  (await matrix.open(bot.config, recordingHost())).reach(matrix.parseAddress(to, threadId));

test("cards follow a room through two upgrades, and leave its thread behind", async () => {
  const [bot, approver] = await cast();
  const { room_id: to } = await approver.call("POST", "/createRoom", { preset: "public_chat", room_version: "10" });
  const threadId = await approver.sendText(to, "A thread");
  const { post } = await connect(bot.config);
  await post({ to, threadId }, openCard("before"));

  const newest = await approver.upgrade(await approver.upgrade(to));
  await reach(bot, to, threadId);
  expect((await post({ to, threadId }, openCard("after"))).conversation).toEqual({ id: newest, direct: false });
  expect(await approver.messages(newest)).toMatchObject([{ text: expect.stringContaining("after") }]);
  expect(await approver.messages(to, { from: bot })).toHaveLength(1);
});

test("an upgraded private room gets no cards, and the error asks for an invitation to the new one", async () => {
  const [bot, approver] = await cast();
  const to = await approver.createRoom({ members: [bot] });
  // Otherwise the upgrade itself silences the bot in the old room.
  const levels = `/rooms/${to}/state/m.room.power_levels/`;
  const current = await approver.call("GET", levels);
  await approver.call("PUT", levels, { ...current, users: { ...current.users, [bot.id]: 50 } });
  const { connection, post, resolve } = await connect(bot.config);
  const resolvedEarlier = await resolve({ to });
  const replacement = await approver.upgrade(to);

  const error = { code: "room-upgraded", message: expect.stringContaining(replacement) };
  await expect(post({ to }, openCard())).rejects.toMatchObject(error);
  await expect(reach(bot, to)).rejects.toMatchObject(error);
  await expect(connection.post(resolvedEarlier, openCard(), { key: "waited" })).rejects.toMatchObject(error);
  expect(await approver.messages(to)).toEqual([]);

  await approver.call("POST", `/rooms/${replacement}/invite`, { user_id: bot.id });
  await post({ to }, openCard());
  expect(await approver.messages(replacement)).toHaveLength(1);
});

test("an upgraded DM is not used again", async () => {
  const [bot, approver] = await cast();
  const { resolve } = await connect(bot.config);
  const old = await resolve({ to: approver.id });
  await approver.acceptInvitations();
  await approver.upgrade(old.id);

  const fresh = await resolve({ to: approver.id });
  expect(fresh.id).not.toBe(old.id);
  expect(await approver.acceptInvitations()).toContain(fresh.id);
});

test("an approver with an empty profile gets a DM", async () => {
  const [bot, approver] = await cast();
  await approver.call("PUT", `/profile/${approver.id}/displayname`, { displayname: "" });
  await expect(bot.call("GET", `/profile/${approver.id}`)).rejects.toThrow("404");

  await reach(bot, approver.id);
  const { conversation } = await (await connect(bot.config)).post({ to: approver.id }, openCard());
  expect(await approver.acceptInvitations()).toEqual([conversation.id]);
});

test("each creator of a version 12 room may post there, and a demoted creator of an older room may not", async () => {
  const [bot, approver] = await cast();
  const announcements = async (creator, keys) => {
    const body = { preset: "public_chat", power_level_content_override: { events_default: 50 }, ...keys };
    return (await creator.call("POST", "/createRoom", body)).room_id;
  };
  const forbidden = { code: "forbidden" };

  await reach(bot, await announcements(bot, { room_version: "12" }));
  const shared = { room_version: "12", creation_content: { additional_creators: [bot.id] } };
  await reach(bot, await announcements(approver, shared));
  await expect(reach(bot, await announcements(approver, { room_version: "12" }))).rejects.toMatchObject(forbidden);

  const older = await announcements(bot, { room_version: "11" });
  await bot.call("PUT", `/rooms/${older}/state/m.room.power_levels/`, { events_default: 50, users: {} });
  await expect(reach(bot, older)).rejects.toMatchObject(forbidden);
});

test("a homeserver at its limit of users is named as the cause, and the sync token is kept", async () => {
  const full = await startSynapse({ maxUsers: 1 });
  onTestFinished(() => full.stop());
  const [bot, other] = [await full.createUser("bot"), await full.createUser()];
  const { next_batch: token } = await other.call("GET", "/sync");
  const host = recordingHost();
  host.stored.set(`sync:${bot.id}`, token);

  await expect(connect(bot.config, host)).rejects.toMatchObject({ code: "homeserver-limit" });
  expect(host.stored.get(`sync:${bot.id}`)).toBe(token);
});
