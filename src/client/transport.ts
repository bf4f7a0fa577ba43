import { isLoopback } from "../base/loopback.ts";
import type { Problem } from "../model/api.ts";
import { ApiError, NotConnectedError, UnreachableError } from "./errors.ts";
import { callLocal, type Incoming, type Outgoing } from "./local-http.ts";

export interface Endpoint {
  url: string;
  token: string;
}

export interface Call {
  query?: Record<string, string | number | undefined>;
  body?: unknown;
  headers?: Record<string, string>;
  signal?: AbortSignal | undefined;
}

const TLS_REFUSAL = /CERT|^UNABLE_TO_VERIFY|^ERR_SSL_WRONG_VERSION/;

type Failure = NodeJS.ErrnoException & { errors?: Failure[] };

/** Whether it failed before any byte of the call was sent. A host with several addresses gives an error for each. */
function isBeforeSending({ syscall, code = "", errors }: Failure): boolean {
  if (errors) return errors.every(isBeforeSending);
  return (
    syscall === "connect" || syscall === "getaddrinfo" || code === "UND_ERR_CONNECT_TIMEOUT" || TLS_REFUSAL.test(code)
  );
}

function unreachable(endpoint: Endpoint, error: unknown): UnreachableError {
  // fetch wraps the system's error, and node:http does not.
  const { cause = error as Failure } = error as { cause?: Failure };
  // Only the code is quoted: fetch puts header values in some of its messages.
  const message = `Countersign cannot be reached at ${new URL(endpoint.url).origin} (${cause.code ?? "no reply"})`;
  return isBeforeSending(cause) ? new NotConnectedError(message) : new UnreachableError(message);
}

let direct: Promise<unknown> | undefined;

/** The process may be set to send all calls through a proxy. A local server's token must never go to that proxy. */
export async function bypassProxyIfLocal({ hostname }: URL): Promise<object> {
  if (!isLoopback(hostname)) return {};
  direct ??= import("undici").then(({ Agent }) => new Agent());
  return { dispatcher: await direct };
}

function prepare(endpoint: Endpoint, method: string, path: string, call: Call): [URL, Outgoing] {
  const url = new URL(endpoint.url.replace(/\/+$/, "") + path);
  for (const [key, value] of Object.entries(call.query ?? {})) {
    if (value !== undefined) url.searchParams.set(key, String(value));
  }
  const json = call.body === undefined ? undefined : { "content-type": "application/json" };
  const headers = { authorization: `Bearer ${endpoint.token}`, ...json, ...call.headers };
  return [url, { method, headers, body: JSON.stringify(call.body), signal: call.signal }];
}

/** Runs a step of a call, and reports its failure as an abort or as an `UnreachableError`. */
async function attempt<T>(endpoint: Endpoint, { signal }: Call, step: () => Promise<T>): Promise<T> {
  try {
    signal?.throwIfAborted();
    return await step();
  } catch (error) {
    throw signal?.aborted ? signal.reason : unreachable(endpoint, error);
  }
}

async function fetchFrom(url: URL, outgoing: Outgoing): Promise<Response> {
  return fetch(url, { ...outgoing, ...(await bypassProxyIfLocal(url)) });
}

async function readWhole(response: Response): Promise<Incoming> {
  const { status, statusText, headers } = response;
  return { status, statusText, contentType: headers.get("content-type") ?? undefined, text: await response.text() };
}

function problemIn({ status, statusText: title, contentType, text }: Incoming, { origin }: URL): Problem {
  if (contentType?.startsWith("application/problem+json")) return JSON.parse(text);
  return { status, title, code: "not-countersign", detail: `${origin} answered ${status} ${title}` };
}

/** For a reply that is a stream, or is empty. */
export async function send(endpoint: Endpoint, method: string, path: string, call: Call = {}): Promise<Response> {
  const [url, outgoing] = prepare(endpoint, method, path, call);
  const response = await attempt(endpoint, call, () => fetchFrom(url, outgoing));
  if (response.ok) return response;
  throw new ApiError(await attempt(endpoint, call, async () => problemIn(await readWhole(response), url)));
}

export async function sendJson<T>(endpoint: Endpoint, method: string, path: string, call: Call = {}): Promise<T> {
  const [url, outgoing] = prepare(endpoint, method, path, call);
  const isLocal = url.protocol === "http:" && isLoopback(url.hostname);
  const reply = await attempt(endpoint, call, async () => {
    const incoming = await (isLocal ? callLocal(url, outgoing) : fetchFrom(url, outgoing).then(readWhole));
    return incoming.status < 300 ? { value: JSON.parse(incoming.text) as T } : { problem: problemIn(incoming, url) };
  });
  if (reply.problem) throw new ApiError(reply.problem);
  return reply.value;
}
