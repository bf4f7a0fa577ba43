import { text } from "node:stream/consumers";
import { expect, test } from "vitest";
import { createClient } from "../../src/client/client.ts";
import { ApiError, NotConnectedError, UnreachableError } from "../../src/client/errors.ts";
import { deadUrl, listen } from "../agents/desk.ts";

const clientOf = async (handler) => createClient({ url: (await listen(handler)).url, token: "t0ken" });
const failure = (call) => call.then(expect.unreachable, (error) => error);

test("a body goes with its length in bytes, and a character that is split between chunks arrives whole", async () => {
  const client = await clientOf(async (request, response) => {
    const echo = Buffer.from(JSON.stringify({ length: request.headers["content-length"], body: await text(request) }));
    const cut = echo.indexOf("é") + 1;
    response.write(echo.subarray(0, cut), () => setImmediate(() => response.end(echo.subarray(cut))));
  });
  const body = '{"command":"é"}';
  expect(await client.raise({ command: "é" })).toEqual({ length: String(body.length + 1), body });
});

test("only a refused connection proves that nothing was sent", async () => {
  const refused = await failure(createClient({ url: await deadUrl(), token: "t0ken" }).get("a"));
  expect(refused).toBeInstanceOf(NotConnectedError);
  expect(refused.message).toContain("ECONNREFUSED");

  const hangsUp = (request) => request.socket.destroy();
  const cutsOff = (request, response) => response.write('{"id":', () => request.socket.destroy());
  const sendsHtml = (_request, response) => response.end("<html>");
  for (const handler of [hangsUp, cutsOff, sendsHtml]) {
    const error = await failure((await clientOf(handler)).get("a"));
    expect(error.constructor).toBe(UnreachableError);
  }
});

test.each(["before", "during"])("an abort %s the reply rejects with the signal's reason", async (when) => {
  const stop = new AbortController();
  const reason = new Error("enough");
  const client = await clientOf((_request, response) =>
    when === "before" ? stop.abort(reason) : response.write("{", () => setImmediate(() => stop.abort(reason))),
  );
  expect(await failure(client.get("a", { signal: stop.signal }))).toBe(reason);
});

test("a local server's redirect is an error, and is not followed", async () => {
  const paths = [];
  const client = await clientOf((request, response) => {
    paths.push(request.url);
    response.writeHead(307, { location: "/elsewhere" }).end();
  });
  const error = await failure(client.get("a"));
  expect(error).toBeInstanceOf(ApiError);
  expect(error.problem).toMatchObject({ status: 307, code: "not-countersign" });
  expect(paths).toEqual(["/v1/approvals/a"]);
});

test("a token that no header can hold is left out of the error", async () => {
  const error = await failure(createClient({ url: await deadUrl(), token: "hunter\n2" }).get("a"));
  expect(error).toBeInstanceOf(UnreachableError);
  expect(error.message).not.toContain("hunter");
});
