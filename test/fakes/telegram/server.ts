import { once } from "node:events";
import { createServer } from "node:http";
import { readBody } from "../multipart.ts";
import { botApi } from "./methods.ts";
import { Refusal } from "./refusal.ts";

const WRITES = new Set(["sendMessage", "sendDocument", "editMessageText", "editMessageReplyMarkup", "deleteMessage"]);

/** In a form, an object is given as JSON, and a file as `attach://` with the name of its part. */
function formParams(parts = {}) {
  const read = ({ text }) =>
    text.startsWith("attach://") ? parts[text.slice(9)] : /^[{[]|^(true|false)$/.test(text) ? JSON.parse(text) : text;
  return Object.fromEntries(Object.entries(parts).map(([key, part]) => [key, part.name ? part : read(part)]));
}

/** Serves the Bot API on loopback, with the faults that a test has asked for. */
export async function serveBotApi(world) {
  const methods = botApi(world);
  const violations = [];
  let failing = { fault: undefined, times: 0 };
  const stalls = new Map();

  async function call(token, method, params, response) {
    if (!/^\d+:[\w-]+$/.test(token)) throw new Refusal(404, "Not Found");
    const bot = world.bots.get(token.split(":")[0]);
    if (bot?.token !== token) throw new Refusal(401, "Unauthorized");
    if (!Object.hasOwn(methods, method)) throw new Refusal(404, "Not Found: method not found", { violation: true });
    await stalls.get(method);
    if (!WRITES.has(method)) return methods[method](bot, params, response);

    const chatId = world.findChat(bot, params.chat_id)?.info.id;
    bot.floodControl.admit(chatId);
    const fault = failing.times-- > 0 && failing.fault;
    if (fault === "rate-limit") throw bot.floodControl.hold(chatId, 1);
    if (fault === "server-error") throw new Refusal(502, "Bad Gateway");
    if (fault === "refusal") throw new Refusal(403, "Forbidden: bot was kicked from the supergroup chat");
    try {
      return methods[method](bot, params);
    } finally {
      if (fault === "lost-reply") response.destroy();
    }
  }

  const server = createServer({ keepAliveTimeout: 0 }, async (request, response) => {
    const url = new URL(request.url, "http://127.0.0.1");
    const [, token = "", method] = /^\/bot([^/]+)\/(\w+)$/.exec(url.pathname) ?? [];
    const send = (status, body) =>
      response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(body));
    try {
      const { json, parts } = await readBody(request);
      const params = { ...Object.fromEntries(url.searchParams), ...json, ...formParams(parts) };
      send(200, { ok: true, result: (await call(token, method, params, response)) ?? true });
    } catch (error) {
      if (!request.complete) return;
      const { status = 400, message, parameters, violation = true } = error;
      if (violation) violations.push(`${method}: ${message}`);
      send(status, { ok: false, error_code: status, description: message, parameters });
    }
  });
  await once(server.listen(0, "127.0.0.1"), "listening");

  return {
    url: `http://127.0.0.1:${server.address().port}`,
    violations: () => [...violations],
    fail(fault, times) {
      failing = { fault, times };
    },
    /** Holds every call of a method until the returned function is called. */
    stall(method) {
      const { promise, resolve } = Promise.withResolvers();
      stalls.set(method, promise);
      return resolve;
    },
    dropConnections: () => server.closeAllConnections(),
    async close() {
      const closed = new Promise((resolve) => server.close(resolve));
      server.closeAllConnections();
      await closed;
    },
  };
}
