import { randomBytes } from "node:crypto";

// ntfy 2.21's HTTP API, as far as publishing and subscribing go. The same tests run on the real one in test/real.

const KEEPALIVE_MS = 1000;
const PRIORITIES = { min: 1, low: 2, default: 3, high: 4, max: 5, urgent: 5 };
const NAME = /^[\w-]{1,64}$/;

/** The accounts of a server with access control. `scripts/ntfy` is given the same rules. */
export const USERS = ["bot", "ops", "spare"].map((name) => ({ name, token: `tk_${name.padEnd(29, "0")}` }));
export const ACCESS = [
  ...USERS.map(({ name }) => `${name}:countersign-*:read-write`),
  "everyone:countersign-answers-*:write-only",
];

const refuse = (code, error) => Response.json({ code, error }, { status: Math.floor(code / 100) });

/** ntfy decodes each RFC 2047 word in a header, once. */
const decoded = (value) =>
  value?.replace(/=\?utf-8\?b\?([^?]*)\?=/gi, (_, text) => Buffer.from(text, "base64").toString()).trim();

function readActions(text) {
  const actions = JSON.parse(text ?? "[]");
  const isValid = ({ action, label, url }) => ["view", "http"].includes(action) && label && url;
  if (actions.length > 3 || !actions.every(isValid)) throw new Error("invalid actions");
  return actions;
}

/** A server as a function from a request to its response. With `access`, whatever those rules leave out is denied. */
export function fakeNtfyServer({ access }: { access?: string[] } = {}) {
  const cache = [];
  const subscribers = new Set<(event) => void>();
  const eventOf = (event, topic) => ({
    id: randomBytes(6).toString("hex"),
    time: Math.floor(Date.now() / 1000),
    event,
    topic,
  });

  const may = (user, topic, right) =>
    !access ||
    access
      .map((rule) => rule.split(":"))
      .some(
        ([who, pattern, rights]) =>
          [user, "everyone"].includes(who) &&
          RegExp(`^${pattern.replace("*", ".*")}$`).test(topic) &&
          rights.includes(right),
      );

  function send(event) {
    cache.push(event);
    for (const subscriber of subscribers) subscriber(event);
    return Response.json(event);
  }

  async function publish(topic, request) {
    const header = (name) => decoded(request.headers.get(`x-${name}`)) || undefined;
    const priority = PRIORITIES[header("priority") ?? "default"];
    if (!priority) return refuse(40007, "invalid priority parameter");
    if (!NAME.test(header("sequence-id") ?? "none")) return refuse(40049, "invalid request: sequence ID invalid");
    const actions = await Promise.try(readActions, header("actions")).catch(() => undefined);
    if (!actions) return refuse(40018, "invalid request: actions invalid");
    const body = await request.text();
    if (Buffer.byteLength(body) >= 4096) return refuse(40014, "invalid request: attachments not allowed");
    return send({
      ...eventOf("message", topic),
      sequence_id: header("sequence-id"),
      title: header("title"),
      message: body.trim() || "triggered",
      priority,
      actions,
      click: header("click"),
      content_type: header("markdown") && "text/markdown",
    });
  }

  function subscribe(topic, since) {
    if (!/^(all|\d+)$/.test(since ?? "all")) return refuse(40008, "invalid since parameter");
    let [subscriber, keepalive] = [undefined, undefined];
    const stream = new ReadableStream({
      start(controller) {
        subscriber = (event) => {
          const name = event.event === "message" ? "" : `event: ${event.event}\n`;
          if (event.topic === topic) controller.enqueue(Buffer.from(`${name}data: ${JSON.stringify(event)}\n\n`));
        };
        subscribers.add(subscriber);
        subscriber(eventOf("open", topic));
        for (const event of cache) if (since === "all" || (since && event.time >= Number(since))) subscriber(event);
        keepalive = setInterval(() => subscriber(eventOf("keepalive", topic)), KEEPALIVE_MS).unref();
      },
      cancel() {
        subscribers.delete(subscriber);
        clearInterval(keepalive);
      },
    });
    return new Response(stream, { headers: { "content-type": "text/event-stream" } });
  }

  return async (path, init) => {
    const request = new Request(`http://127.0.0.1${path}`, init);
    const { pathname, searchParams } = new URL(request.url);
    const authorization = access && request.headers.get("authorization");
    const user = authorization ? USERS.find(({ token }) => authorization === `Bearer ${token}`)?.name : "*";
    if (!user) return refuse(40101, "unauthorized");
    if (pathname === "/v1/account")
      return Response.json({ username: user, limits: { messages_expiry_duration: 43_200 } });

    const [, topic, rest] = pathname.split("/");
    if (!NAME.test(topic)) return refuse(40401, "page not found");
    if (!may(user, topic, request.method === "GET" ? "read" : "write")) return refuse(40301, "forbidden");
    if (request.method === "POST" && !rest) return publish(topic, request);
    if (request.method === "DELETE" && NAME.test(rest ?? ""))
      return send({ ...eventOf("message_delete", topic), sequence_id: rest });
    if (request.method === "GET" && rest === "auth") return Response.json({ success: true });
    if (request.method === "GET" && rest === "sse") return subscribe(topic, searchParams.get("since"));
    return refuse(40401, "page not found");
  };
}
