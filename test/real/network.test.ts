import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:http";
import { createServer as createTlsServer } from "node:https";
import { getCACertificates, setDefaultCACertificates } from "node:tls";
import { afterEach, beforeEach, expect, onTestFinished, test, vi } from "vitest";
import { WebSocket, WebSocketServer } from "ws";
import { openRelay } from "../../adapters/discord/relay.ts";
import { openNetwork } from "../../src/channel/index.ts";
import { startTinyproxy } from "./tinyproxy.ts";

beforeEach(() => {
  for (const name of ["https_proxy", "HTTPS_PROXY", "no_proxy", "NO_PROXY"]) vi.stubEnv(name, "");
});
afterEach(() => void vi.unstubAllEnvs());

async function startSite() {
  const server = createServer((request, response) => response.end(request.headers["proxy-authorization"] ?? "hello"));
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  const host = `127.0.0.1:${(server.address() as { port: number }).port}`;
  return { host, get: async (proxy?) => (await (await openNetwork(proxy)).fetch(`http://${host}/`)).text() };
}

test.each(["HTTPS_PROXY", "https_proxy"])("%s carries a call, even one to loopback", async (name) => {
  const [site, proxy] = [await startSite(), await startTinyproxy({ login: "ann:open-sesame" })];
  vi.stubEnv(name, proxy.url);
  expect(await site.get()).toBe("hello");
  expect(proxy.requests()).toEqual([`CONNECT ${site.host}`]);
});

test("an account's key wins over the variable, and may leave out http://", async () => {
  const [site, general, own] = [await startSite(), await startTinyproxy(), await startTinyproxy()];
  vi.stubEnv("HTTPS_PROXY", general.url);
  expect(await site.get(own.host)).toBe("hello");
  expect([general.requests(), own.requests()]).toEqual([[], [`CONNECT ${site.host}`]]);
});

test.each([
  ["NO_PROXY", "example.org, 127.0.0.1"],
  ["no_proxy", "* "],
])("%s=%s exempts the host from the variable and from the key", async (name, value) => {
  const [site, proxy] = [await startSite(), await startTinyproxy()];
  vi.stubEnv("HTTPS_PROXY", proxy.url);
  vi.stubEnv(name, value);
  expect([await site.get(), await site.get(proxy.url)]).toEqual(["hello", "hello"]);
  expect(proxy.requests()).toEqual([]);
});

test("NO_PROXY=* also turns off a proxy that could not be used", async () => {
  vi.stubEnv("HTTPS_PROXY", "socks5://127.0.0.1:1080");
  vi.stubEnv("NO_PROXY", "*");
  expect(await (await startSite()).get()).toBe("hello");
});

test("TLS runs through the tunnel to the platform, for a call and for a relayed socket, and is verified", async () => {
  const make = "req -x509 -newkey rsa:2048 -nodes -keyout - -subj /CN=site -addext subjectAltName=IP:127.0.0.1";
  const pem = execFileSync("openssl", make.split(" "), { encoding: "utf8", stdio: "pipe" });
  const server = createTlsServer({ key: pem, cert: pem }, (_, response) => response.end("hello"));
  new WebSocketServer({ server }).on("connection", (socket, request) => socket.send(request.url));
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  const host = `127.0.0.1:${server.address().port}`;
  const proxy = await startTinyproxy();

  const call = async () => (await (await openNetwork(proxy.url)).fetch(`https://${host}/`)).text();
  async function firstFrame() {
    const relay = await openRelay(`wss://${host}`, (await openNetwork(proxy.url)).dispatcher);
    return String(
      await once(new WebSocket(`${relay.url}?v=10`), "message")
        .then(([data]) => data)
        .finally(relay.close),
    );
  }
  await expect(call()).rejects.toMatchObject({ cause: { code: "DEPTH_ZERO_SELF_SIGNED_CERT" } });
  await expect(firstFrame()).rejects.toThrow("socket hang up");

  const trusted = getCACertificates();
  onTestFinished(() => setDefaultCACertificates(trusted));
  setDefaultCACertificates([pem.slice(pem.indexOf("-----BEGIN CERTIFICATE"))]);
  expect([await call(), await firstFrame()]).toEqual(["hello", "/?v=10"]);
  expect(proxy.requests()).toEqual(Array(4).fill(`CONNECT ${host}`));
});

test("each of a proxy's failures names its cause, and never the password", async () => {
  const [site, proxy] = [await startSite(), await startTinyproxy({ login: "ann:open-sesame", ports: [443] })];
  const failure = async (url?) => {
    const { code, message, fault } = await site.get(url).catch((error) => error);
    expect(JSON.stringify([message, fault])).not.toContain("sesame");
    return `${fault.kind} ${code}: ${message}`;
  };
  const at = `the proxy at ${proxy.host}`;
  expect(await failure(proxy.host)).toBe(`permanent proxy-login: ${at} needs a user name and password (407)`);
  expect(await failure(`ann:shut-sesame@${proxy.host}`)).toMatch(
    `proxy-login: ${at} refused the user name or password`,
  );
  expect(await failure(proxy.url)).toBe(`permanent proxy-refused: ${at} forbids connections to ${site.host} (403)`);

  await proxy.stop();
  vi.stubEnv("HTTPS_PROXY", proxy.url);
  expect(await failure()).toBe(`transient unavailable: ${at}, from HTTPS_PROXY, did not answer (ECONNREFUSED)`);
  for (const bad of [
    "socks5://ann:sesame@localhost:1",
    "http://sesame:1/x@localhost",
    "http://ann:sesame%@localhost",
  ]) {
    vi.stubEnv("HTTPS_PROXY", bad);
    expect(await failure()).toMatch("permanent bad-proxy: HTTPS_PROXY is not usable");
  }
});
