import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer, type IncomingMessage } from "node:http";
import type { AddressInfo } from "node:net";
import { type Duplex, pipeline } from "node:stream";
import type { Dispatcher } from "undici";
import { ChannelError } from "../../src/channel/index.ts";

export interface Relay {
  /** Give this to the SDK in place of the target. */
  url: string;
  /** Set if the proxy refused the socket, or could not be reached. */
  failure?: ChannelError;
  /** Cuts the socket without a close frame. */
  close(): void;
}

/**
 * Accepts one WebSocket on loopback, and forwards it to `target` through the dispatcher. The SDK has no public way to
 * give its socket a proxy or to cut it off, but it lets us choose the address, and the relay can do both.
 * Frames are forwarded without being read. TLS to Discord starts here.
 */
export async function openRelay(target: string, dispatcher: Dispatcher): Promise<Relay> {
  const { origin, pathname } = new URL(target.replace(/^ws/, "http"));
  // Other users of this machine can reach the port, but do not know the path.
  const secretPath = `/${randomUUID()}`;
  const closing = new AbortController();
  const server = createServer((_request, response) => response.writeHead(404).end());

  async function forward({ url = "", headers }: IncomingMessage, local: Duplex): Promise<void> {
    const request = {
      origin,
      path: pathname + url.slice(secretPath.length),
      headers: Object.fromEntries(Object.entries(headers).filter(([name]) => name.startsWith("sec-websocket-"))),
      protocol: "websocket",
      signal: closing.signal,
    };
    const { headers: accepted, socket: remote } = await dispatcher.upgrade(request);
    const lines = Object.entries(accepted).flatMap(([name, value]) => [value].flat().map((one) => `${name}: ${one}`));
    local.write(["HTTP/1.1 101 Switching Protocols", ...lines, "", ""].join("\r\n"), "latin1");
    // The SDK reports how the socket ended.
    pipeline(local, remote, local, () => {});
    closing.signal.addEventListener("abort", () => remote.destroy());
  }

  server.on("upgrade", (request: IncomingMessage, local: Duplex) => {
    local.on("error", () => {});
    closing.signal.addEventListener("abort", () => local.destroy());
    if (!request.url?.startsWith(`${secretPath}?`)) return void local.destroy();
    server.close();
    forward(request, local).catch((error) => {
      if (error instanceof ChannelError) relay.failure = error;
      local.destroy();
    });
  });
  await once(server.listen(0, "127.0.0.1"), "listening");

  const relay: Relay = {
    url: `ws://127.0.0.1:${(server.address() as AddressInfo).port}${secretPath}`,
    close() {
      closing.abort();
      server.close().closeAllConnections();
    },
  };
  return relay;
}
