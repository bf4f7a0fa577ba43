import { once } from "node:events";
import { createServer } from "node:http";
import { buffer } from "node:stream/consumers";
import { Refusal, Violation } from "./homeserver.ts";
import { route } from "./routes.ts";

/** Serves a homeserver over HTTP on loopback, with faults on demand. */
export async function serve(server) {
  const violations = [];
  const tokens = new Map();
  /** By call: `message` is posts, edits and deletions; `reaction` is adding and removing reactions. */
  const faults = { message: { times: 0 }, reaction: { times: 0 } };
  const limitedUntil = new Map();

  function faultFor({ server, user, path, params }) {
    if (!/\/(send|redact)\//.test(path)) return undefined;
    const [roomId, typeOrTarget] = params;
    // By room, since a call for another room may have been under way when the 429 was sent.
    const limit = `${user.id} ${roomId}`;
    if (Date.now() < limitedUntil.get(limit)) violations.push(`${path} came before its Retry-After had passed`);

    const type = server.rooms.get(roomId)?.events.get(typeOrTarget)?.event.type ?? typeOrTarget;
    const planned = faults[type === "m.reaction" ? "reaction" : "message"];
    if (planned.times <= 0) return undefined;
    planned.times--;
    if (planned.fault === "server-error") throw new Refusal(502, "M_UNKNOWN", "Bad gateway");
    if (planned.fault === "refusal") throw new Refusal(403, "M_FORBIDDEN", `User ${user.id} not in room ${roomId}`);
    if (planned.fault === "rate-limit") {
      // Timers may fire a little early.
      limitedUntil.set(limit, Date.now() + 990);
      throw new Refusal(429, "M_LIMIT_EXCEEDED", "Too Many Requests", { retry_after_ms: 1000 });
    }
    return planned.fault;
  }

  async function answer(request, response) {
    const { pathname: path, searchParams } = new URL(request.url, "http://localhost");
    const bytes = await buffer(request);
    const isMedia = path.startsWith("/_matrix/media/");
    const raw = isMedia ? "{}" : bytes.toString();
    const token = request.headers.authorization?.replace(/^Bearer /, "");
    const user = tokens.get(token);
    if (searchParams.has("access_token")) throw new Violation(401, "M_MISSING_TOKEN", "a token in the URL");
    if (!user || user.revoked) throw new Refusal(401, "M_UNKNOWN_TOKEN", "Invalid access token passed.");
    if (request.method !== "GET" && !raw.startsWith("{")) throw new Violation(400, "M_NOT_JSON", "Content not JSON.");

    const { handle, params } = route(request.method, path);
    const query = Object.fromEntries(searchParams);
    const call = { server, user, path, params, query, searchParams, body: raw && JSON.parse(raw), response };
    if (isMedia) Object.assign(call, { bytes, type: request.headers["content-type"] });
    if (user.refusal?.paths.test(path)) throw new Refusal(403, user.refusal.errcode, "This account is blocked");
    const fault = faultFor(call);
    const body = await handle(call);
    if (fault === "lost-reply") response.destroy();
    return body;
  }

  const http = createServer(async (request, response) => {
    let [status, body] = [200, undefined];
    try {
      body = await answer(request, response);
    } catch (error) {
      if (request.destroyed && !request.complete) return;
      if (error instanceof Violation || !(error instanceof Refusal))
        violations.push(`${request.url}: ${error.message}`);
      [status, body] = [error.status ?? 500, error.body ?? {}];
    }
    response.writeHead(status, { "content-type": "application/json", ...(status === 429 && { "retry-after": "1" }) });
    response.end(JSON.stringify(body));
  });
  await once(http.listen(0, "127.0.0.1"), "listening");

  return {
    url: `http://127.0.0.1:${http.address().port}`,
    violations,
    faults,
    admit: (user) => tokens.set(user.token, user),
    dropConnections: () => http.closeAllConnections(),
    async close() {
      http.close();
      http.closeAllConnections();
      await once(http, "close");
    },
  };
}
