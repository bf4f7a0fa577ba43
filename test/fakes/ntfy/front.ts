import { once } from "node:events";
import { createServer } from "node:http";
import { buffer } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";

const FAULTS = {
  "rate-limit": () => Response.json({ code: 42901 }, { status: 429, headers: { "retry-after": "1" } }),
  // As some proxies do, it repeats the path.
  "server-error": (path) => new Response(`Bad gateway for ${path}`, { status: 502 }),
  refusal: () => Response.json({ code: 40301 }, { status: 403 }),
};

/**
 * A reverse proxy on loopback, in front of a fake or a real ntfy. It causes faults, and tells `onPublished` of each
 * event as the server sends it to subscribers.
 */
export async function startFront(server, onPublished) {
  const violations = [];
  const revoked = new Set();
  let failing = { fault: undefined, times: 0 };

  async function forward(request, response) {
    const { method, url: path } = request;
    const token = request.headers.authorization?.replace("Bearer ", "");
    if (revoked.has(token)) return Response.json({ code: 40101 }, { status: 401 });
    const isWrite = method === "DELETE" || "x-sequence-id" in request.headers;
    const fault = isWrite && failing.times-- > 0 && failing.fault;
    if (fault in FAULTS) return FAULTS[fault](path);

    const headers = Object.entries(request.headers).filter(([name]) => /^(x-|authorization)/.test(name));
    const body = method === "POST" ? await buffer(request) : undefined;
    const reply = await server(path, { method, headers, body });
    if (isWrite && reply.ok) onPublished(await reply.clone().json(), token);
    if (reply.status === 404 || (isWrite && reply.status === 400)) violations.push(await reply.clone().text());
    if (fault === "lost-reply") response.destroy();
    return reply;
  }

  const front = createServer({ keepAliveTimeout: 0 }, async (request, response) => {
    try {
      const { status, headers, body } = await forward(request, response);
      response.writeHead(status, headers.has("retry-after") ? { "retry-after": headers.get("retry-after") } : {});
      const closed = new AbortController();
      response.on("close", () => closed.abort());
      await pipeline(body.pipeThrough(new TransformStream(), { signal: closed.signal }), response);
    } catch {
      response.destroy();
    }
  });
  await once(front.listen(0, "127.0.0.1"), "listening");
  return {
    url: `http://127.0.0.1:${(front.address() as { port: number }).port}`,
    violations,
    revoked,
    fail(fault, times) {
      failing = { fault, times };
    },
    dropConnections: () => front.closeAllConnections(),
    async close() {
      front.close().closeAllConnections();
      await once(front, "close");
    },
  };
}
