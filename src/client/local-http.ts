import type { Agent, IncomingMessage } from "node:http";

// The same limits as fetch has.
const CONNECT_MS = 10_000;
const SILENCE_MS = 300_000;

export interface Outgoing {
  method: string;
  headers: Record<string, string>;
  body: string | undefined;
  signal: AbortSignal | undefined;
}

export interface Incoming {
  status: number;
  statusText: string;
  contentType: string | undefined;
  text: string;
}

let agent: Agent | undefined;

function open(url: URL, { body, ...options }: Outgoing): Promise<IncomingMessage> {
  // An import would evaluate the module's lazy exports, and one of them loads fetch.
  const http = process.getBuiltinModule("node:http");
  // Unlike the global agent, this one never uses a proxy.
  agent ??= new http.Agent({ keepAlive: true, timeout: CONNECT_MS });
  return new Promise((resolve, reject) => {
    const request = http.request(url, { ...options, agent }, resolve).on("error", reject);
    request.setTimeout(SILENCE_MS, () => {
      const syscall = request.socket?.connecting ? "connect" : "read";
      request.destroy(Object.assign(new Error("Timed out"), { code: "ETIMEDOUT", syscall }));
    });
    request.end(body);
  });
}

/** One plain HTTP call to this machine. A hook makes few calls, and loading fetch takes as long as starting Node. */
export async function callLocal(url: URL, outgoing: Outgoing): Promise<Incoming> {
  const response = await open(url, outgoing);
  let text = "";
  for await (const chunk of response.setEncoding("utf8")) text += chunk;
  const { statusCode: status = 0, statusMessage: statusText = "", headers } = response;
  return { status, statusText, contentType: headers["content-type"], text };
}
