import { expect, test } from "vitest";
import { matrix } from "../../adapters/matrix/index.ts";
import { connect, scene } from "../fakes/matrix/connected.ts";
import { openCard } from "../fakes/matrix/samples.ts";
import { recordingHost } from "./host.ts";

const MEGOLM = { algorithm: "m.megolm.v1.aes-sha2" };
const V12 = `!${"a-_".repeat(14)}b`;
const permanent = (code) => ({ code, fault: { kind: "permanent", mend: expect.any(String) } });

function invitation(server, from, bot, extra) {
  const room = server.addRoom();
  server.setMembership(room, from, "join");
  server.setMembership(room, bot.id, "invite", { by: from, ...extra });
  return room;
}

test.each([
  ["room:!a:example.org", { type: "conversation", id: "!a:example.org" }],
  [V12, { type: "conversation", id: V12 }],
  ["#ops:example.org:8448", { type: "conversation", id: "#ops:example.org:8448" }],
  ["user:@lead:[::1]", { type: "user", id: "@lead:[::1]" }],
  ["@lead", undefined],
  ["#ops", undefined],
  ["!short", undefined],
  ["user:!a:example.org", undefined],
])("the address %s is %o", (to, address) => {
  expect(matrix.parseAddress(to)).toEqual(address);
  expect(matrix.parseUserId(to)).toBe(address?.type === "user" ? address.id : undefined);
});

test("a thread is named by an event id", () => {
  expect(matrix.parseAddress(V12, "$root")).toMatchObject({ threadId: "$root" });
  expect(matrix.parseAddress(V12, "77")).toBeUndefined();
});

test("an approver has one DM, across racing cards and a lost store, and by either address", async () => {
  const { bot, person } = await scene();
  const first = await connect(bot.config);
  const [dm, ...others] = await Promise.all([1, 2, 3].map(() => first.resolve({ to: person.id })));
  await first.stop();

  const { resolve } = await connect(bot.config);
  others.push(await resolve({ to: person.id }), await resolve({ to: dm.id }));
  expect(others).toEqual(Array(4).fill({ id: dm.id, direct: true }));
});

test.each([
  ["the approver left", (person) => [person.id, "leave"]],
  ["someone else was invited", () => ["@guest:localhost", "invite"]],
])("a DM is replaced when %s", async (_, change) => {
  const { server, bot, person } = await scene();
  const { resolve } = await connect(bot.config);
  const old = await resolve({ to: person.id });
  server.setMembership(server.rooms.get(old.id), ...change(person));

  const fresh = await resolve({ to: person.id });
  expect(fresh.id).not.toBe(old.id);
  expect(await resolve({ to: person.id })).toEqual(fresh);
  expect(await resolve({ to: old.id })).toEqual({ id: old.id, direct: false });
});

test("invitations are accepted from approvers, and for a DM from the bot's own homeserver", async () => {
  const { server, bot } = await scene();
  const known = new Set(["@lead:example.org"]);
  const first = await connect(bot.config, recordingHost({ knows: (id) => known.has(id) }));
  const rooms = [
    invitation(server, "@oncall:example.org", bot, { is_direct: true }),
    invitation(server, "@admin:localhost", bot),
    invitation(server, "@admin:localhost", bot, { is_direct: true }),
    invitation(server, "@lead:example.org", bot),
  ];
  const memberships = () => rooms.map((room) => server.membership(room, bot.id));
  await expect.poll(memberships).toEqual(["invite", "invite", "join", "join"]);
  await first.stop();

  known.add("@oncall:example.org");
  const { resolve } = await connect(bot.config, first.host);
  await expect.poll(memberships).toEqual(["join", "invite", "join", "join"]);
  expect(await resolve({ to: "@oncall:example.org" })).toEqual({ id: rooms[0].id, direct: true });
});

test("a target room is joined by its alias, whoever invited the bot", async () => {
  const { fake, server, bot } = await scene();
  const room = invitation(server, "@admin:example.org", bot);
  server.aliases.set("#ops:localhost", room.id);
  const { post } = await connect(bot.config, recordingHost({ knows: () => false }));

  await post({ to: "#ops:localhost" }, openCard());
  expect(fake.messages({ to: room.id })).toHaveLength(1);
});

test("with encryption off, a room that has turned encrypted gets nothing, and the error says why", async () => {
  const { fake, server, bot, person, group, room } = await scene();
  const { connection, post } = await connect(bot.config);
  const ref = await post(group, openCard());
  server.setState(room, person.id, "m.room.encryption", "", MEGOLM);

  await expect(post(group, openCard())).rejects.toMatchObject(permanent("encryption-off"));
  await expect(connection.update(ref, openCard())).rejects.toMatchObject(permanent("encryption-off"));
  expect(fake.messages(group)).toHaveLength(1);
});

test("with encryption off, a plain DM is preferred to an encrypted one", async () => {
  const { server, bot, person } = await scene();
  const encrypted = invitation(server, person.id, bot, { is_direct: true });
  server.setState(encrypted, person.id, "m.room.encryption", "", MEGOLM);
  const { resolve } = await connect(bot.config);
  const plain = invitation(server, person.id, bot, { is_direct: true });
  await expect.poll(async () => (await resolve({ to: person.id })).id).toBe(plain.id);
});

test("doctor names each reason why a card could not arrive, and sends nothing", async () => {
  const { server, bot, person, group, room } = await scene();
  const connection = await matrix.open(bot.config, recordingHost());
  const reach = (to, threadId) => connection.reach(matrix.parseAddress(to, threadId));
  const events = server.stream.length;

  expect(await connection.identify()).toBe(bot.id);
  await reach(group.to);
  await reach(person.id);
  await expect(reach("@nobody:localhost")).rejects.toMatchObject(permanent("no-such-user"));
  await expect(reach("#nowhere:localhost")).rejects.toMatchObject(permanent("no-such-room"));
  await expect(reach(server.addRoom().id)).rejects.toMatchObject(permanent("not-in-room"));
  await expect(reach(group.to, "$gone")).rejects.toMatchObject(permanent("not-found"));
  expect(server.stream).toHaveLength(events);

  server.setState(room, person.id, "m.room.power_levels", "", { events_default: 50 });
  await expect(reach(group.to)).rejects.toMatchObject(permanent("forbidden"));
  server.setState(room, person.id, "m.room.encryption", "", MEGOLM);
  await expect(reach(group.to)).rejects.toMatchObject(permanent("encryption-off"));
});

test("a person who blocks invitations and a wrong token each get a cause and a fix", async () => {
  const { fake, server, bot, person } = await scene();
  const { ended, resolve } = await connect(bot.config);
  server.users.get(person.id).refusesInvitations = true;
  await expect(resolve({ to: person.id })).rejects.toMatchObject(permanent("dm-closed"));

  fake.revoke(bot);
  await expect(ended).rejects.toMatchObject(permanent("bad-token"));
});

test("a room on another server is joined through the server of its id, its inviter or its upgrader", async () => {
  const { server, bot, group, room } = await scene();
  const { resolve } = await connect(bot.config);
  const remoteRoom = (id?) => Object.assign(server.addRoom(id), { public: true, remote: "example.org" });

  const named = remoteRoom("!ops:example.org");
  expect(await resolve({ to: named.id })).toMatchObject({ id: named.id });

  const invited = remoteRoom();
  server.setMembership(invited, bot.id, "invite", { by: "@lead:example.org" });
  await expect.poll(() => server.membership(invited, bot.id)).toBe("join");

  const replacement = remoteRoom();
  server.setState(room, "@lead:example.org", "m.room.tombstone", "", { replacement_room: replacement.id });
  expect(await resolve(group)).toMatchObject({ id: replacement.id });
});

test("a tombstone that names no room is ignored, and a loop of them is an error", async () => {
  const { server, bot, person, group, room } = await scene();
  const { resolve } = await connect(bot.config);
  for (const replacement_room of [undefined, "", 7, "#ops:localhost"]) {
    server.setState(room, person.id, "m.room.tombstone", "", { replacement_room });
    expect(await resolve(group)).toMatchObject({ id: room.id });
  }
  server.setState(room, person.id, "m.room.tombstone", "", { replacement_room: room.id });
  await expect(resolve(group)).rejects.toMatchObject(permanent("room-upgraded"));
});

test("someone whose homeserver shows no profile is known by their devices", async () => {
  const { server, bot, person } = await scene();
  Object.assign(server.users.get(person.id), { name: undefined, deviceKeys: { keys: {} } });
  expect(await (await connect(bot.config)).resolve({ to: person.id })).toMatchObject({ direct: true });
});

test("power levels written as strings are compared as numbers", async () => {
  const { server, bot, person, group, room } = await scene();
  server.setState(room, person.id, "m.room.power_levels", "", { events_default: "50", users: { [bot.id]: "100" } });
  const connection = await matrix.open(bot.config, recordingHost());
  await expect(connection.reach(matrix.parseAddress(group.to))).resolves.toBeUndefined();
});

test("an invitation outlasts a limit on the homeserver", async () => {
  const { fake, server, bot, person, group } = await scene();
  const { host } = await connect(bot.config);
  server.users.get(bot.id).refusal = { paths: /\/join\//, errcode: "M_RESOURCE_LIMIT_EXCEEDED" };
  const room = invitation(server, person.id, bot);
  await expect.poll(() => host.logged.join()).toContain("could not join");

  server.users.get(bot.id).refusal = undefined;
  await fake.type(person, bot, group, "hello");
  await expect.poll(() => server.membership(room, bot.id)).toBe("join");
});

test.each([
  ["update", "M_FORBIDDEN", "forbidden"],
  ["update", "M_UNKNOWN", "refused"],
  ["remove", "M_FORBIDDEN", "forbidden"],
])("%s fails when the homeserver answers %s for a card that is still there", async (change, errcode, code) => {
  const { server, bot, group } = await scene();
  const { connection, post } = await connect(bot.config);
  const ref = await post(group, openCard());
  server.users.get(bot.id).refusal = { paths: /\/event\//, errcode };
  await expect(connection[change](ref, openCard("closed"))).rejects.toMatchObject(permanent(code));
});
