import { randomUUID } from "node:crypto";
import { WebSocketServer } from "ws";

// From "事件订阅与通知" and the WebSocket error codes in Tencent's docs.

const INTENTS = { INTERACTION_CREATE: 1 << 26, other: 1 << 25 };

/** Each bot has one session, which keeps its events for a resume. With no session, an event is lost. */
export function serveGateway(server, { botWith, violations, heartbeatMs }) {
  const sockets = new WebSocketServer({ server, path: "/websocket" });
  const send = (socket, frame) => socket?.send(JSON.stringify(frame));

  function dispatch(session, t: string, d, id?: string): void {
    const frame = { op: 0, s: ++session.seq, t, d, id };
    if (id) session.events.push(frame);
    send(session.socket, frame);
  }

  function logIn(socket, op: number, d) {
    const bot = botWith(d?.token);
    if (!bot) return socket.close(4004);
    if (bot.closesWith) {
      send(socket, { op: 9, d: false });
      return socket.close(bot.closesWith);
    }
    if (op === 2) {
      if (`${d.shard}` !== "0,1") return refuse(socket, 4010, "the shard is not [0, 1]");
      if (d.intents & ~(INTENTS.INTERACTION_CREATE | INTENTS.other)) return refuse(socket, 4014, "too many intents");
      bot.logins += 1;
      bot.session = { id: randomUUID(), intents: d.intents, seq: 0, events: [], socket };
      const user = { id: bot.id, username: bot.name, bot: true };
      dispatch(bot.session, "READY", { version: 1, session_id: bot.session.id, user, shard: [0, 0] });
    } else if (bot.session?.id !== d.session_id) {
      send(socket, { op: 9, d: false });
      socket.close(4006);
    } else if (!(d.seq <= bot.session.seq)) refuse(socket, 4007, "a resume from an event that was never sent");
    else {
      bot.session.socket = socket;
      for (const frame of bot.session.events) if (frame.s > d.seq) send(socket, frame);
      dispatch(bot.session, "RESUMED", "");
    }
  }

  function refuse(socket, code: number, why: string): void {
    violations.push(why);
    socket.close(code);
  }

  const gateway = {
    answersHeartbeats: true,
    emit({ session }, t: string, d, id: string): void {
      if (session?.intents & (INTENTS[t] ?? INTENTS.other)) dispatch(session, t, d, id);
    },
    drop(): void {
      for (const socket of sockets.clients) socket.terminate();
    },
  };

  sockets.on("connection", (socket) => {
    socket.on("error", () => {});
    socket.on("message", (data) => {
      const { op, d } = JSON.parse(String(data));
      if (op === 2 || op === 6) logIn(socket, op, d);
      else if (op !== 1) refuse(socket, 4001, `opcode ${op}`);
      else if (d !== null && !Number.isInteger(d)) refuse(socket, 4002, "a heartbeat with no sequence number");
      else if (gateway.answersHeartbeats) send(socket, { op: 11 });
    });
    send(socket, { op: 10, d: { heartbeat_interval: heartbeatMs } });
  });
  return gateway;
}
