import type { IncomingMessage, RequestListener } from "node:http";
import { text } from "node:stream/consumers";
import { show } from "./cards.ts";
import { botToken, ISSUER, publishedKeys } from "./identity.ts";
import type { Bot, Chat, Tenant } from "./tenant.ts";

const MAX_MESSAGE_BYTES = 100_000;
// Microsoft's SDKs spell the last resource both ways.
const CONNECTOR_PATH = /^\/\w+\/v3\/conversations(?:\/([^/]+)\/(activities|paged[Mm]embers)(?:\/([^/]+))?)?$/;

interface Answer {
  status: number;
  body?: unknown;
  headers?: Record<string, string>;
}

function refusal(status: number, code: string, message = code): Answer {
  return { status, body: { error: { code, message } } };
}

/** Microsoft's side: the login service, the OpenID metadata, and the Bot Connector API under any region's path. */
export function service(tenant: Tenant): RequestListener {
  const throttledUntil = new Map<string, number>();

  function violation(what: string, status = 400, code = "BadArgument"): Answer {
    tenant.violations.push(what);
    return refusal(status, code, what);
  }

  function login(tenantId: string, form: URLSearchParams): Answer {
    const refuse = (status: number, code: number) => ({ status, body: { error: "invalid", error_codes: [code] } });
    const bot = tenant.bots.get(form.get("client_id"));
    if (form.get("grant_type") !== "client_credentials") return violation("a grant that bots do not have");
    if (form.get("scope") !== `${ISSUER}/.default`) return violation("a token for another audience");
    if (tenantId !== tenant.id) return refuse(400, 90002);
    if (!bot) return refuse(400, 700016);
    if (bot.revoked || form.get("client_secret") !== bot.secret) return refuse(401, 7000215);
    const token = botToken(bot.appId);
    tenant.tokens.set(token, bot);
    return { status: 200, body: { token_type: "Bearer", expires_in: 3599, access_token: token } };
  }

  function createConversation(bot: Bot, { members, channelData, isGroup }): Answer {
    if (channelData?.tenant?.id !== tenant.id) return violation("a new chat without its tenant");
    if (isGroup || members?.length !== 1) return violation("a bot can start only a personal chat");
    const personId = members[0].id.toLowerCase();
    if (!tenant.people.has(personId)) return refusal(400, "BadArgument", "Invalid user identity in provided tenant");
    const chat = tenant.personalChat(bot.appId, personId);
    return chat.refusal ? refusal(403, chat.refusal) : { status: 201, body: { id: chat.id } };
  }

  function write(bot: Bot, method: string, body: string, chat: Chat, threadId?: string, postId?: string): Answer {
    const post = tenant.posts.get(postId);
    if ((method === "POST") === Boolean(postId)) return violation(`${method} at the wrong path`, 405);
    if (postId && (post?.chat !== chat || post.deleted)) return refusal(404, "ActivityNotFoundInConversation");
    if (post && post.appId !== bot.appId)
      return violation("a change to another's message", 403, "NotEnoughPermissions");
    if (method === "DELETE") {
      post.deleted = true;
      return { status: 200 };
    }
    if (body.length * 2 > MAX_MESSAGE_BYTES) return violation("a message past 100 KB", 413, "MessageSizeTooBig");

    const shown = show(JSON.parse(body));
    if (new Set(Object.values(shown.text)).size > 1)
      tenant.violations.push(`clients show one message differently: ${JSON.stringify(shown.text)}`);
    const id = postId ?? tenant.nextId();
    const fresh = { id, appId: bot.appId, chat, threadId, everOffered: new Map(), firstInputs: shown.inputs };
    const written = Object.assign(post ?? fresh, { shown, deleted: false });
    for (const button of shown.buttons) written.everOffered.set(button.verb, button);
    tenant.posts.set(id, written);
    if (!post) (chat.threads.get(threadId) ?? chat.posts).set(id, written);
    if (chat.posts.size === chat.lostAtPost) tenant.chats.delete(chat.id);
    return { status: post ? 200 : 201, body: { id } };
  }

  /** Undefined is a lost reply. */
  function connector(request: IncomingMessage, body: string, [wireId, resource, postId]: string[]): Answer | undefined {
    const bot = tenant.tokens.get(request.headers.authorization?.replace("Bearer ", ""));
    if (!bot || bot.revoked)
      return { status: 401, body: { message: "Authorization has been denied for this request." } };
    if (!wireId) return createConversation(bot, JSON.parse(body));

    const [chatId, threadId] = decodeURIComponent(wireId).split(";messageid=");
    const chat = tenant.chats.get(chatId);
    if (!chat) return refusal(404, "ConversationNotFound");
    if (chat.appId && chat.appId !== bot.appId) return refusal(403, "BotNotInConversationRoster");
    if (chat.refusal) return refusal(403, chat.refusal);
    if (threadId && chat.type !== "channel") return violation("a thread outside a channel");
    if (resource !== "activities") return { status: 200, body: { members: [] } };

    const lane = `${bot.appId}/${wireId}`;
    // Timers may fire a millisecond early.
    if (Date.now() + 5 < throttledUntil.get(lane)) tenant.violations.push("a call before Retry-After had passed");
    const fault = tenant.takeFault();
    if (fault === "rate-limit") {
      throttledUntil.set(lane, Date.now() + 1000);
      return { ...refusal(429, "Throttled"), headers: { "retry-after": "1" } };
    }
    if (fault === "server-error") return refusal(502, "ServiceError");
    if (fault === "refusal") return refusal(403, "BotNotInConversationRoster");
    const answer = write(bot, request.method, body, chat, threadId, postId);
    return fault === "lost-reply" ? undefined : answer;
  }

  async function route(request: IncomingMessage): Promise<Answer | undefined> {
    const { pathname, origin } = new URL(request.url, `http://${request.headers.host}`);
    const body = await text(request).catch(() => undefined);
    if (body === undefined) return undefined;
    tenant.calls?.push(`${request.method} ${decodeURIComponent(pathname)}`);
    if (pathname === "/keys" && tenant.keysOutage === "error") return { status: 503 };
    if (pathname === "/keys" && tenant.keysOutage === "silence") return new Promise(() => {});
    if (pathname === "/openid") return { status: 200, body: { issuer: ISSUER, jwks_uri: `${origin}/keys` } };
    if (pathname === "/keys") return { status: 200, body: publishedKeys() };
    const tenantId = /^\/login\/([^/]+)\/oauth2\/v2\.0\/token$/.exec(pathname)?.[1];
    if (tenantId) return login(tenantId, new URLSearchParams(body));
    const call = CONNECTOR_PATH.exec(pathname);
    return call ? connector(request, body, call.slice(1)) : violation(`no route ${pathname}`, 404, "NotFound");
  }

  return async (request, response) => {
    const answer = await route(request).catch((error) => violation(error.message));
    if (!answer) return void response.destroy();
    response.writeHead(answer.status, { "content-type": "application/json", ...answer.headers });
    response.end(JSON.stringify(answer.body));
  };
}
