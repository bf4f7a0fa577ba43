import { request } from "node:http";
import { text } from "node:stream/consumers";
import { KEY_HEADER } from "../../src/server/console/protocol.ts";
import { TOKENS } from "../rig.ts";

/** A call with exactly these headers. `fetch` would not let a test set Host. */
export function rawCall(url, method, path, { headers = {}, body } = {}) {
  const given = Object.entries({ "content-type": body && "application/json", ...headers }).filter(([, value]) => value);
  return new Promise((resolve, reject) => {
    request(url, { method, path, headers: Object.fromEntries(given) }, async (response) => {
      const content = await text(response);
      const json = content && response.headers["content-type"]?.includes("json") ? JSON.parse(content) : undefined;
      resolve({ status: response.statusCode, headers: response.headers, text: content, json });
    })
      .on("error", reject)
      .end(body && JSON.stringify(body));
  });
}

export async function newLink(server, token = TOKENS.admin) {
  return (await (await server.call("POST", "/console/links", { token })).json()).url;
}

/** What the page does when a link is opened. */
export function openLink(server, link, headers = {}) {
  const body = { link: link.split("/").at(-1) };
  return rawCall(server.url, "POST", "/console/session", { body, headers: { origin: server.url, ...headers } });
}

/** The calls of a browser that got this reply to its link. A header given as undefined is left out. */
export function visitorOf(server, { headers, json }) {
  const sessionHeaders = { cookie: headers["set-cookie"][0].split(";")[0], [KEY_HEADER]: json.key };
  const call = (method, path, body, more = {}) =>
    rawCall(server.url, method, path, { body, headers: { ...sessionHeaders, origin: server.url, ...more } });
  return { sessionHeaders, call, get: async (path) => (await call("GET", path)).json };
}

export async function signIn(server, token) {
  return visitorOf(server, await openLink(server, await newLink(server, token)));
}
