import type { IncomingMessage, ServerResponse } from "node:http";
import type { FakeFault } from "../../../src/testing/platform.ts";
import { readBody } from "../multipart.ts";
import type { fakeInteractions } from "./interactions.ts";
import { command } from "./limits.ts";
import { channelCalls } from "./messages.ts";
import { type Bot, Refusal, type World } from "./world.ts";

function respond(response: ServerResponse, status: number, body?: unknown, headers = {}) {
  response.writeHead(status, body ? { "content-type": "application/json", ...headers } : headers);
  response.end(body && JSON.stringify(body));
}

function route<Call>(table: Record<string, Call>) {
  const patterns = Object.entries(table).map(([form, call]) => [new RegExp(`^${form}$`), call] as const);
  return (line: string) => {
    const found = patterns.find(([pattern]) => pattern.test(line));
    return found && { call: found[1], params: found[0].exec(line).slice(1) };
  };
}

/** The HTTP side: routes, credentials and injected faults. */
export function fakeHttp(world: World, interactions: ReturnType<typeof fakeInteractions>, gatewayUrl: string) {
  const channels = channelCalls(world);
  const faults = { kind: "refusal" as FakeFault, left: 0, global: false };
  const blockedUntil = new Map<string, number>();

  const interactionRoute = route({
    "POST /interactions/(\\d+)/([^/]+)/callback": interactions.callback,
    "POST /webhooks/(\\d+)/([^/]+)": interactions.followUp,
    "PATCH /webhooks/(\\d+)/([^/]+)/messages/@original": interactions.editOriginal,
    "DELETE /webhooks/(\\d+)/([^/]+)/messages/@original": interactions.deleteOriginal,
  });
  const messageRoute = route({
    "POST /channels/(\\d+)/messages": channels.post,
    "PATCH /channels/(\\d+)/messages/(\\d+)": channels.edit,
    "DELETE /channels/(\\d+)/messages/(\\d+)": channels.remove,
  });
  const otherRoute = route({
    "GET /channels/(\\d+)": channels.get,
    "PATCH /channels/(\\d+)": channels.modify,
    "GET /gateway/bot": (bot: Bot) => ({
      url: gatewayUrl,
      shards: 1,
      session_start_limit: { ...bot.loginLimit, max_concurrency: 1 },
    }),
    "GET /applications/@me": (bot: Bot) => ({
      id: bot.applicationId,
      name: "Countersign",
      bot: { id: bot.id, username: bot.name, bot: true },
      interactions_endpoint_url: bot.interactionsUrl,
    }),
    "GET /applications/(\\d+)/commands": (bot: Bot) =>
      [...bot.commands.values()].map(({ options, ...rest }) => ({
        id: bot.id,
        type: 1,
        ...rest,
        ...(options?.length > 0 && { options }),
      })),
    "POST /applications/(\\d+)/commands"(bot: Bot, [applicationId], body) {
      if (applicationId !== bot.applicationId) throw new Refusal(50001);
      const refusal = bot.onRegister?.(body.name);
      if (refusal) throw new Refusal(refusal);
      bot.commands.set(body.name, world.check(command, body));
      return { id: world.nextId(), application_id: applicationId, ...body };
    },
    "POST /users/@me/channels"(bot: Bot, _params, { recipient_id }) {
      if (!world.people.has(recipient_id)) throw new Refusal(10013);
      return world.wireChannel(world.dm(bot.id, recipient_id));
    },
  });

  function rateLimit(response: ServerResponse, global: boolean) {
    const scope = global ? { "x-ratelimit-global": "true", "x-ratelimit-scope": "global" } : {};
    const body = { message: "You are being rate limited.", retry_after: 1, global };
    respond(response, 429, body, { "retry-after": "1", "x-ratelimit-scope": "shared", ...scope });
  }

  /** Discord keeps a bucket for each method in each channel. */
  function faulty(response: ServerResponse, bucket: string, act: () => unknown) {
    if (Date.now() < (blockedUntil.get(bucket) ?? 0)) {
      world.violations.push(`${bucket} came before Retry-After had passed`);
      return rateLimit(response, false);
    }
    if (faults.left === 0) return succeed(response, act());
    faults.left--;
    switch (faults.kind) {
      case "rate-limit":
        blockedUntil.set(bucket, Date.now() + 1000);
        return rateLimit(response, faults.global);
      case "server-error":
        return respond(response, 502);
      case "lost-reply":
        act();
        return response.destroy();
      case "refusal":
        throw new Refusal(50001);
    }
  }

  const succeed = (response: ServerResponse, body: unknown) => respond(response, body ? 200 : 204, body);

  function serve({ method, url, headers }: IncomingMessage, response: ServerResponse, body) {
    // These two queries ask for what the fake does anyway. Any other is not a route.
    const path = url.replace(/(?<=\/callback)\?with_response=false$|(?<=\/webhooks\/\d+\/[^/]+)\?wait=true$/, "");
    const line = `${method} ${decodeURIComponent(path).replace(/^\/api\/v10/, "")}`;
    if (!headers["user-agent"]?.startsWith("DiscordBot (")) world.violations.push(`${line} has no bot user agent`);
    const reply = interactionRoute(line);
    if (reply) return succeed(response, reply.call(reply.params, body));

    const write = messageRoute(line);
    const found = write ?? otherRoute(line);
    if (!found) {
      world.violations.push(`${line} is not a route`);
      return respond(response, 404, { message: "404: Not Found", code: 0 });
    }
    const bot = world.botWithToken(/^Bot (.+)$/.exec(headers.authorization ?? "")?.[1] ?? "");
    if (!bot) throw new Refusal(0);
    const act = () => found.call(bot, found.params, body);
    return write ? faulty(response, `${method} by ${bot.id} in ${write.params[0]}`, act) : succeed(response, act());
  }

  async function listener(request: IncomingMessage, response: ServerResponse) {
    const read = await readBody(request).catch(() => undefined);
    if (!read) return void response.destroy();
    try {
      const { payload_json: payload, ...files } = read.parts ?? {};
      serve(request, response, payload ? { ...JSON.parse(payload.text), files } : read.json);
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      if (error.status === 429) return rateLimit(response, false);
      respond(response, error.status, { message: error.message, code: error.code });
    }
  }

  return { listener, faults };
}
