import { Refusal, served, Violation } from "./homeserver.ts";
import { keyRoutes } from "./keys.ts";
import { mediaRoutes, upload } from "./media.ts";
import { readHtml } from "./reader.ts";
import { messages, sync } from "./sync.ts";

function found(value, what) {
  if (value) return value;
  throw new Refusal(404, "M_NOT_FOUND", `${what} not found`);
}

/** A transaction id makes a repeat of the same call give the same event. */
function once({ user, path }, make) {
  if (!user.sent.has(path)) user.sent.set(path, make().event.event_id);
  return { event_id: user.sent.get(path) };
}

function send(call) {
  const { server, user, body, params } = call;
  const [roomId, type, transactionId] = params;
  const room = server.joined(roomId, user);
  const levels = room.state.get("m.room.power_levels/")?.content;
  if ((levels?.events?.[type] ?? levels?.events_default) > 0) {
    throw new Refusal(403, "M_FORBIDDEN", "You don't have permission to post that to the room");
  }
  if (type === "m.room.message") {
    if (room.state.has("m.room.encryption/")) throw new Violation(400, "M_UNKNOWN", "plain text in an encrypted room");
    if (body.msgtype === "m.file" && !server.media.has(body.url)) throw new Violation(400, "M_UNKNOWN", "no such file");
    readHtml((body["m.new_content"] ?? body).formatted_body ?? "");
  }
  return once(call, () => server.send(room, user.id, type, body, transactionId));
}

function redact(call) {
  const { server, user, params } = call;
  return once(call, () => server.redact(server.joined(params[0], user), user.id, params[1]));
}

function join({ server, user, searchParams, params: [name] }) {
  const room = found(server.rooms.get(server.aliases.get(name) ?? name), "room");
  // `remote` is the only server that is in the room.
  if (room.remote && !searchParams.getAll("via").includes(room.remote)) {
    throw new Refusal(404, "M_UNKNOWN", "Can't join remote room because no servers that are in the room were given");
  }
  const membership = server.membership(room, user.id);
  if (!room.public && membership !== "invite" && membership !== "join") {
    throw new Refusal(403, "M_FORBIDDEN", "You are not invited to this room.");
  }
  if (membership !== "join") server.setMembership(room, user.id, "join");
  return { room_id: room.id };
}

function createRoom({ server, user, body }) {
  const guest = server.users.get(body.invite[0]);
  if (guest?.refusesInvitations) throw new Refusal(403, "M_INVITE_BLOCKED", "You may not invite this user.");
  // A test may have asked for this DM just after the bot looked for one.
  const promised = user.dms.get(guest?.id);
  const room = promised?.unclaimed && server.membership(promised, guest.id) === "join" ? promised : server.addRoom();
  room.unclaimed = false;
  user.dms.set(guest?.id, room);
  server.setMembership(room, user.id, "join");
  for (const { type, content } of body.initial_state ?? []) server.setState(room, user.id, type, "", content);
  if (room !== promised) {
    server.setMembership(room, body.invite[0], "invite", { by: user.id, is_direct: body.is_direct });
    if (guest) server.setMembership(room, guest.id, "join");
  }
  return { room_id: room.id };
}

function relations({ server, user, query, params: [roomId, eventId, type] }) {
  const { children } = found(server.joined(roomId, user).events.get(eventId), "event");
  const all = children.filter(({ event }) => event.content["m.relates_to"]?.rel_type === type).reverse();
  const start = Number(query.from ?? 0);
  const end = start + Number(query.limit ?? 5);
  const chunk = all.slice(start, end).map((entry) => served(entry, user));
  return { chunk, ...(end < all.length && { next_batch: String(end) }) };
}

function members({ server, user, query, params: [roomId] }) {
  const listed = ({ type, content }) => type === "m.room.member" && content.membership !== query.not_membership;
  return { chunk: [...server.joined(roomId, user).state.values()].filter(listed) };
}

/** As the spec allows, an unset name looks like an unknown user. */
function profile({ server, params: [id] }) {
  return { displayname: found(server.users.get(id)?.name, "profile") };
}

const routes = Object.entries({
  "GET /v3/account/whoami": ({ user }) => ({ user_id: user.id, device_id: user.deviceId }),
  "GET /v3/sync": sync,
  "PUT /v3/rooms/*/send/*/*": send,
  "PUT /v3/rooms/*/redact/*/*": redact,
  "GET /v3/rooms/*/messages": messages,
  "GET /v3/rooms/*/members": members,
  "GET /v1/rooms/*/relations/*/*": relations,
  "GET /v3/rooms/*/state": ({ server, user, params: [roomId] }) => [...server.joined(roomId, user).state.values()],
  "GET /v3/rooms/*/state/*/*": ({ server, user, params: [roomId, type, key] }) =>
    found(server.joined(roomId, user).state.get(`${type}/${key}`), "state").content,
  "GET /v3/rooms/*/event/*": ({ server, user, params: [roomId, eventId] }) =>
    served(found(server.joined(roomId, user).events.get(eventId), "event"), user),
  "POST /v3/join/*": join,
  "POST /v3/createRoom": createRoom,
  "GET /v3/directory/room/*": ({ server, params: [alias] }) => ({ room_id: found(server.aliases.get(alias), "alias") }),
  "GET /v3/profile/*": profile,
  "GET /v3/profile/*/displayname": profile,
  "GET /v3/user/*/account_data/*": ({ user, params: [, type] }) => found(user.accountData[type], "account data"),
  "PUT /v3/user/*/account_data/*": ({ user, body, params: [, type] }) => {
    user.accountData[type] = body;
    return {};
  },
  ...keyRoutes,
  ...mediaRoutes,
}).map(([route, handle]) => ({
  pattern: new RegExp(`^${route.replace(" ", " /_matrix/client").replaceAll("*", "([^/]*)")}$`),
  handle,
}));

export function route(method, path) {
  if (`${method} ${path}` === "POST /_matrix/media/v3/upload") return { handle: upload, params: [] };
  for (const { pattern, handle } of routes) {
    const match = pattern.exec(`${method} ${path}`);
    if (match) return { handle, params: match.slice(1).map(decodeURIComponent) };
  }
  throw new Violation(404, "M_UNRECOGNIZED", "Unrecognized request");
}
