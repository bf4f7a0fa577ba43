import { randomUUID } from "node:crypto";
import type { Server } from "node:http";
import { type WebSocket, WebSocketServer } from "ws";
import type { Bot, World } from "./world.ts";

const OP = { dispatch: 0, heartbeat: 1, identify: 2, resume: 6, reconnect: 7, invalid: 9, hello: 10, ack: 11 };
const PRIVILEGED_INTENTS = (1 << 1) | (1 << 8) | (1 << 15);
const GUILD_MESSAGES = 1 << 9;
const DIRECT_MESSAGES = 1 << 12;

interface Session {
  id: string;
  intents: number;
  socket?: WebSocket;
  /** Every dispatch so far; a sequence number is an index plus one. */
  log: string[];
}

const send = (socket: WebSocket, op: number, d?: unknown) => socket.send(JSON.stringify({ op, d }));

/** The WebSocket side. A session outlives its socket, and keeps what it missed for a resume. */
export function fakeGateway(world: World, server: Server, url: string) {
  const sessions = new Map<Bot, Session[]>();
  const settings = { heartbeatMs: 41_250, acks: true, loginCloseCode: 0, resumeUrl: `${url}/resume` };
  const sockets = new WebSocketServer({ server, maxPayload: 4096 });

  function dispatch(session: Session, t: string, d: unknown) {
    session.log.push(JSON.stringify({ op: OP.dispatch, t, s: session.log.length + 1, d }));
    session.socket?.send(session.log.at(-1));
  }

  function attach(bot: Bot, session: Session, socket: WebSocket) {
    session.socket = socket;
    socket.on("close", (code) => {
      if (session.socket !== socket) return;
      session.socket = undefined;
      if (code === 1000 || code === 1001) forget(bot, (other) => other === session);
    });
  }

  function forget(bot: Bot, which: (session: Session) => boolean) {
    sessions.set(bot, sessions.get(bot)?.filter((session) => !which(session)) ?? []);
  }

  function identify(bot: Bot, socket: WebSocket, { intents }) {
    bot.logins.push(Date.now());
    if (--bot.loginLimit.remaining <= 0) {
      world.violations.push("the day's logins were used up, which resets the token");
      bot.revoked = true;
      return socket.close(4004);
    }
    if (!Number.isInteger(intents)) return socket.close(4013);
    if (intents & PRIVILEGED_INTENTS) return socket.close(4014);
    if (settings.loginCloseCode) return socket.close(settings.loginCloseCode);
    const session = { id: randomUUID(), intents, log: [] };
    forget(bot, (other) => !other.socket);
    sessions.get(bot).push(session);
    attach(bot, session, socket);
    dispatch(session, "READY", {
      v: 10,
      user: { id: bot.id, username: bot.name, bot: true },
      guilds: [{ id: world.guildId, unavailable: true }],
      session_id: session.id,
      resume_gateway_url: settings.resumeUrl,
      application: { id: bot.applicationId, flags: 0 },
    });
  }

  function resume(bot: Bot, socket: WebSocket, { session_id, seq }) {
    const session = sessions.get(bot)?.find(({ id }) => id === session_id);
    if (!session) return send(socket, OP.invalid, false);
    if (seq > session.log.length) return socket.close(4007);
    session.socket?.terminate();
    attach(bot, session, socket);
    for (const missed of session.log.slice(seq)) socket.send(missed);
    dispatch(session, "RESUMED", {});
  }

  sockets.on("connection", (socket, request) => {
    socket.on("error", () => {});
    if (new URL(request.url, url).searchParams.get("v") !== "10") return socket.close(4012);
    socket.on("message", (data) => {
      const { op, d } = JSON.parse(String(data));
      if (op === OP.heartbeat) return settings.acks && send(socket, OP.ack);
      if (op !== OP.identify && op !== OP.resume) return socket.close(4001);
      const bot = world.botWithToken(d.token);
      if (!bot) return socket.close(4004);
      return (op === OP.identify ? identify : resume)(bot, socket, d);
    });
    send(socket, OP.hello, { heartbeat_interval: settings.heartbeatMs });
  });

  const each = (act: (socket: WebSocket) => void) => {
    for (const socket of sockets.clients) act(socket);
  };

  return {
    settings,
    /** Gives a socket that carried it, if the bot has one. */
    deliver(bot: Bot, interaction: unknown): WebSocket | undefined {
      const all = sessions.get(bot) ?? [];
      for (const session of all) dispatch(session, "INTERACTION_CREATE", interaction);
      return all.find(({ socket }) => socket)?.socket;
    },
    /** Without the privileged intent, a server's message has its text only if it mentions the bot. */
    deliverMessage(bot: Bot, message) {
      const readable = !message.guild_id || message.mentions.some(({ id }) => id === bot.id);
      const intent = message.guild_id ? GUILD_MESSAGES : DIRECT_MESSAGES;
      for (const session of sessions.get(bot) ?? []) {
        if (session.intents & intent)
          dispatch(session, "MESSAGE_CREATE", { ...message, ...(!readable && { content: "" }) });
      }
    },
    drop: () => each((socket) => socket.terminate()),
    closeWith: (code: number) => each((socket) => socket.close(code)),
    askToReconnect: () => each((socket) => send(socket, OP.reconnect)),
    expireSessions: () => sessions.clear(),
    expel(bot: Bot) {
      for (const { socket } of sessions.get(bot) ?? []) socket?.close(4004);
      sessions.delete(bot);
    },
  };
}
