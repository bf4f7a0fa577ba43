import { randomUUID } from "node:crypto";
import { text } from "node:stream/consumers";
import { demand, post, Refusal, recall } from "./messages.ts";

// From "接口调用与鉴权" and "消息按钮" in Tencent's docs.

const TOKEN_LASTS_MS = 7_200_000;
const RENEWS_WITHIN_MS = 60_000;

/** A wrong secret is refused with status 200. */
function issueToken(world, { appId, clientSecret }) {
  demand(typeof appId === "string", 100007, "appId is not a string");
  const bot = world.bots.find((each) => each.appId === appId && each.secret === clientSecret && !each.isRevoked);
  if (!bot) return { code: 100016, message: "invalid appid or secret" };
  if (!(bot.tokens.at(-1)?.until - world.now() > RENEWS_WITHIN_MS))
    bot.tokens.push({ value: randomUUID(), until: world.now() + TOKEN_LASTS_MS });
  const { value, until } = bot.tokens.at(-1);
  return { access_token: value, expires_in: String(Math.floor((until - world.now()) / 1000)) };
}

/** Gives whether the reply is to be lost. */
function applyFault(world): boolean {
  const { fault } = world;
  if (fault.times <= 0) return false;
  fault.times -= 1;
  if (fault.kind === "rate-limit") throw new Refusal(429, 0, "频率限制");
  if (fault.kind === "server-error") throw new Refusal(500, 50055001, "消息发送异常，请稍后重试");
  if (fault.kind === "refusal") throw new Refusal(400, 40054002, "机器人被禁言");
  return true;
}

function route(world, request, body): { reply?: unknown; isLost?: boolean } {
  const call = `${request.method} ${request.url}`;
  if (call === "POST /app/getAppAccessToken") return { reply: issueToken(world, body) };
  const bot = world.botWith(request.headers.authorization);
  if (!bot) throw new Refusal(401, 11243, `校验 token 未通过: ${request.headers.authorization}`);
  if (call === "GET /gateway") return { reply: { url: `ws://${request.headers.host}/websocket` } };
  if (call === "GET /users/@me") return { reply: { id: bot.id, username: bot.name } };

  const [, pressId] = /^PUT \/interactions\/(.+)$/.exec(call) ?? [];
  if (pressId) {
    demand(world.presses.has(pressId) && [0, 1, 2, 3, 4, 5].includes(body.code), 40061001, "a wrong acknowledgement");
    world.presses.get(pressId).resolve(body.code);
    return {};
  }

  const [, kind, openId, messageId] = /^\/v2\/(users|groups)\/(\w+)\/messages(?:\/(.+))?$/.exec(request.url) ?? [];
  if (!kind || request.method !== (messageId ? "DELETE" : "POST")) throw new Refusal(404, 0, `no ${call}`, true);
  const chat = kind === "users" ? world.directChat(bot, openId) : world.groups.get(openId);
  if (!chat) throw new Refusal(400, kind === "users" ? 40054004 : 40034101, "无好友关系，或机器人非群成员");
  const isLost = applyFault(world);
  if (messageId) recall(chat, bot, decodeURIComponent(messageId), world.now());
  return { reply: messageId ? undefined : post(chat, bot, body, world.now()), isLost };
}

export async function answer(world, request, response): Promise<void> {
  const sent = await text(request).catch(() => undefined);
  if (sent === undefined) return;
  try {
    demand(!sent || request.headers["content-type"] === "application/json", 40061001, "the body is not JSON");
    const { reply, isLost } = route(world, request, JSON.parse(sent || "{}"));
    if (isLost) request.socket.destroy();
    else response.writeHead(200, { "content-type": "application/json" }).end(JSON.stringify(reply));
  } catch (error) {
    const { status = 400, code = 0, message, isViolation = true } = error;
    if (isViolation) world.violations.push(message);
    // QQ's docs promise no Retry-After. The contract suite asks for one.
    const headers = { "content-type": "application/json", ...(status === 429 && { "retry-after": "1" }) };
    response.writeHead(status, headers).end(JSON.stringify({ code, message }));
  }
}
