import { Refusal, served } from "./homeserver.ts";

const token = (position) => `s${position}`;

function position(text) {
  if (!/^s\d+$/.test(text)) throw new Refusal(400, "M_UNKNOWN", `Invalid stream token ${text}`);
  return Number(text.slice(1));
}

const passing =
  (filter) =>
  ({ event }) =>
    !filter?.types || filter.types.includes(event.type);

/** Holds the call until there is something to tell, the time-out passes, or the client hangs up. */
export async function sync({ server, user, query, response }) {
  const deadline = Date.now() + Number(query.timeout ?? 0);
  const since = query.since && position(query.since);
  const filter = JSON.parse(query.filter ?? "{}").room?.timeline;
  let seen = since;
  while (since !== undefined && Date.now() < deadline && !response.closed && !user.revoked) {
    if (server.stream.slice(seen).some((entry) => concerns(server, user, entry))) break;
    seen = server.stream.length;
    await new Promise((resolve) => {
      const wake = () => {
        clearTimeout(timer);
        server.waiting.delete(wake);
        response.off("close", wake);
        resolve();
      };
      const timer = setTimeout(wake, deadline - Date.now());
      server.waiting.add(wake);
      response.on("close", wake);
    });
  }
  return batch(server, user, since, filter);
}

function concerns(server, user, { room, event, to }) {
  return room ? server.membership(room, user.id) === "join" || event.state_key === user.id : to === user.id;
}

function batch(server, user, since, filter) {
  const news = server.stream.slice(since).filter((entry) => concerns(server, user, entry));
  const rooms = { join: {}, invite: {}, leave: {} };
  for (const [room, entries] of Map.groupBy(news, (entry) => entry.room)) {
    if (!room) continue;
    const membership = server.membership(room, user.id);
    if (membership === "invite") {
      rooms.invite[room.id] = { invite_state: { events: [room.state.get(`m.room.member/${user.id}`)] } };
      continue;
    }
    // A room that was just joined comes with its history.
    const arrived = membership === "join" && entries.some(({ event }) => event.state_key === user.id);
    const all = (arrived ? room.timeline : entries).filter(passing(filter));
    const latest = all.slice(-(filter?.limit ?? 10));
    rooms[membership === "join" ? "join" : "leave"][room.id] = {
      timeline: {
        events: latest.map((entry) => served(entry, user)),
        limited: arrived || latest.length < all.length,
        prev_batch: token(latest[0]?.position ?? server.stream.length),
      },
    };
  }
  return {
    next_batch: token(server.stream.length),
    rooms,
    to_device: { events: news.filter((entry) => entry.to).map((entry) => entry.event) },
    device_one_time_keys_count: { signed_curve25519: user.oneTimeKeys?.length ?? 0 },
  };
}

/** Pages backwards, which is the only way that the adapter asks for. */
export function messages({ server, user, query, params: [roomId] }) {
  if (query.dir !== "b") throw new Refusal(400, "M_INVALID_PARAM", "dir must be b");
  const [from, to] = [position(query.from), position(query.to ?? "s0")];
  const page = server
    .joined(roomId, user)
    .timeline.filter((entry) => entry.position < from && entry.position >= to)
    .filter(passing(JSON.parse(query.filter ?? "{}")))
    .slice(-Math.min(Number(query.limit ?? 10), 100));
  const end = page[0] && token(page[0].position);
  return { start: query.from, end, chunk: page.reverse().map((entry) => served(entry, user)) };
}
