import { createHmac, randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { WebSocketServer } from "ws";
import { READING } from "./workspace.ts";

const ACK_MS = 3000;
const RETRIES = 3;
const WAIT_FOR_APP_MS = 20_000;

/** The HTTP request that Slack makes for a payload. `type` is that of its Socket Mode envelope. */
export function signedRequest(signingSecret, type, payload, timestamp = Math.floor(Date.now() / 1000)) {
  const json = type === "events_api";
  const form = type === "interactive" ? { payload: JSON.stringify(payload) } : payload;
  const body = Buffer.from(json ? JSON.stringify(payload) : new URLSearchParams(form).toString());
  const digest = createHmac("sha256", signingSecret).update(`v0:${timestamp}:${body}`).digest("hex");
  const headers = {
    "content-type": json ? "application/json" : "application/x-www-form-urlencoded",
    "x-slack-request-timestamp": String(timestamp),
    "x-slack-signature": `v0=${digest}`,
  };
  return { headers, body };
}

/** Slack's test of a slash command's certificate. It has no signature. */
export function certificateCheck(fields = {}) {
  const body = Buffer.from(new URLSearchParams({ ssl_check: "1", token: randomUUID(), ...fields }).toString());
  return { headers: { "content-type": "application/x-www-form-urlencoded" }, body };
}

/** Sends payloads to apps, over their sockets or to their webhooks, and waits for acknowledgements. */
export class Dispatcher {
  #workspace;
  #mode;
  #origin;
  #tickets = new Map();
  #closed = false;
  #sockets = new WebSocketServer({ noServer: true });
  #timer = setInterval(() => this.#tick(), 1000).unref();

  constructor(workspace, mode, server) {
    this.#workspace = workspace;
    this.#mode = mode;
    this.#origin = `ws://127.0.0.1:${server.address().port}`;
    server.on("upgrade", (request, stream, head) => {
      const bot = this.#tickets.get(request.url);
      if (!this.#tickets.delete(request.url)) return void stream.destroy();
      this.#sockets.handleUpgrade(request, stream, head, (socket) => this.#greet(bot, socket));
    });
  }

  /** Good for one connection. */
  socketUrl(bot) {
    const path = `/link/?ticket=${randomUUID()}`;
    this.#tickets.set(path, bot);
    return this.#origin + path;
  }

  /** Tells each app in the channel of a message, as far as its scopes and subscriptions go. */
  async announce({ channel, ts, threadTs }, fields) {
    const parent = channel.byTs.get(threadTs);
    const thread = { thread_ts: threadTs, parent_user_id: parent?.bot?.id ?? parent?.userId };
    const event = { channel: channel.id, ts, event_ts: ts, ...thread, ...fields };
    const reading = READING[channel.type];
    const sent = [];
    for (const bot of this.#workspace.bots.values()) {
      if (!this.#workspace.isMember(channel, bot.id)) continue;
      const hears = (name, scope) => bot.events.includes(name) && bot.scopes.includes(scope);
      const mentioned = channel.type !== "im" && fields.text?.includes(`<@${bot.id}>`);
      const kinds = [
        hears(reading.event, reading.scope) && { type: "message", channel_type: channel.type },
        hears("app_mention", "app_mentions:read") && mentioned && { type: "app_mention" },
      ];
      for (const kind of kinds.filter(Boolean)) {
        const wrapper = { type: "event_callback", event_id: this.#workspace.id("Ev"), api_app_id: bot.appId };
        sent.push({ bot, type: "events_api", payload: { ...wrapper, team_id: "T0", event: { ...event, ...kind } } });
      }
    }
    await Promise.all(sent.map((envelope) => this.send(envelope)));
    return sent;
  }

  /**
   * Whether the app acknowledged. Slack tries an event again, and holds it here while the app is away.
   * It never repeats a press or a slash command, so those wait for the app as a person would.
   */
  async send(envelope, attempt = 0) {
    const { bot, type } = envelope;
    if (type === "events_api" && !this.#reachable(bot)) {
      bot.backlog.push([envelope, attempt]);
      return false;
    }
    await this.awaitApp(bot);
    const outcome = await (this.#mode === "socket" ? this.#overSocket(envelope, attempt) : this.#overHttp(envelope));
    if (outcome === "late") this.#workspace.violations.push(`${type}: not acknowledged in 3 s`);
    if (outcome !== "acknowledged" && type === "events_api") {
      const tries = outcome === "away" ? attempt : attempt + 1;
      if (tries <= RETRIES) bot.backlog.push([envelope, tries]);
    }
    return outcome === "acknowledged";
  }

  async awaitApp(bot) {
    for (const until = Date.now() + WAIT_FOR_APP_MS; !this.#reachable(bot); await sleep(20)) {
      if (this.#closed || Date.now() > until) throw new Error("Slack shows an error: the app is not connected");
    }
  }

  /** Sends a `disconnect` frame, as Slack does some seconds before it closes a socket. */
  warn(bot, reason) {
    for (const socket of bot.sockets) socket.send(JSON.stringify({ type: "disconnect", reason }));
  }

  drop() {
    for (const bot of this.#workspace.bots.values()) {
      for (const socket of bot.sockets) socket.terminate();
      bot.sockets.clear();
    }
  }

  close() {
    this.#closed = true;
    clearInterval(this.#timer);
    this.drop();
  }

  #reachable(bot) {
    return this.#mode === "socket" ? bot.sockets.size > 0 : bot.webhook !== undefined;
  }

  #greet(bot, socket) {
    socket.waiting = new Map();
    socket.on("error", () => socket.terminate());
    socket.on("message", (data) => socket.waiting.get(JSON.parse(data).envelope_id)?.("acknowledged"));
    socket.on("close", () => {
      bot.sockets.delete(socket);
      for (const settle of socket.waiting.values()) settle("away");
    });
    bot.sockets.add(socket);
    const hello = { type: "hello", num_connections: bot.sockets.size, connection_info: { app_id: bot.appId } };
    socket.send(JSON.stringify(hello));
    this.#retry(bot);
  }

  #tick() {
    for (const bot of this.#workspace.bots.values()) {
      for (const socket of bot.sockets) socket.ping();
      this.#retry(bot);
    }
  }

  #retry(bot) {
    if (!this.#reachable(bot)) return;
    for (const [envelope, attempt] of bot.backlog.splice(0)) this.send(envelope, attempt).catch(() => {});
  }

  async #overSocket({ bot, type, payload }, attempt) {
    // Any one of the app's sockets gets it. They take turns here.
    const [socket] = bot.sockets;
    if (!socket) return "away";
    bot.sockets.delete(socket);
    bot.sockets.add(socket);
    const id = randomUUID();
    const { promise, resolve } = Promise.withResolvers();
    const timer = setTimeout(resolve, ACK_MS, "late");
    socket.waiting.set(id, resolve);
    socket.send(JSON.stringify({ envelope_id: id, type, payload, retry_attempt: attempt }));
    const outcome = await promise;
    clearTimeout(timer);
    socket.waiting.delete(id);
    return outcome;
  }

  async #overHttp({ bot, type, payload }) {
    try {
      const request = signedRequest(bot.signingSecret, type, payload);
      const response = await fetch(bot.webhook, { method: "POST", ...request, signal: AbortSignal.timeout(ACK_MS) });
      const body = await response.text();
      // Slack shows a slash command's response body, and takes a modal's for an instruction.
      if (response.ok && body !== "") this.#workspace.violations.push(`${type}: acknowledged with the body ${body}`);
      return response.ok ? "acknowledged" : "refused";
    } catch (error) {
      return error.name === "TimeoutError" ? "late" : "away";
    }
  }
}
