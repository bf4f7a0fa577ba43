import type { Problem } from "../model/api.ts";
import { ApiError, NotConnectedError, UnreachableError } from "./errors.ts";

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

const LOOPBACK = /^(localhost|127(\.\d+){3}|\[::1\])$/;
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
  const { cause } = error as { cause?: Failure };
  // Only the code is quoted: fetch puts header values in some of its messages.
  const message = `Countersign cannot be reached at ${new URL(endpoint.url).origin} (${cause?.code ?? "no reply"})`;
  return cause && isBeforeSending(cause) ? new NotConnectedError(message) : new UnreachableError(message);
}

let direct: Promise<unknown> | undefined;

/** The process may be set to send all calls through a proxy. A local server's token must never go to that proxy. */
export async function bypassProxyIfLocal({ hostname }: URL): Promise<object> {
  if (!LOOPBACK.test(hostname)) return {};
  direct ??= import("undici").then(({ Agent }) => new Agent());
  return { dispatcher: await direct };
}

async function problemIn(response: Response): Promise<Problem> {
  if (response.headers.get("content-type")?.startsWith("application/problem+json")) {
    return (await response.json()) as Problem;
  }
  const { status, statusText: title } = response;
  return {
    status,
    title,
    code: "not-countersign",
    detail: `${new URL(response.url).origin} answered ${status} ${title}`,
  };
}

export async function send(endpoint: Endpoint, method: string, path: string, call: Call = {}): Promise<Response> {
  const url = new URL(endpoint.url.replace(/\/+$/, "") + path);
  for (const [key, value] of Object.entries(call.query ?? {})) {
    if (value !== undefined) url.searchParams.set(key, String(value));
  }
  const json = call.body === undefined ? {} : { "content-type": "application/json" };
  const response = await fetch(url, {
    method,
    headers: { authorization: `Bearer ${endpoint.token}`, ...json, ...call.headers } as Record<string, string>,
    body: JSON.stringify(call.body),
    signal: call.signal,
    ...(await bypassProxyIfLocal(url)),
  }).catch((error: unknown) => {
    throw call.signal?.aborted ? error : unreachable(endpoint, error);
  });
  if (!response.ok) throw new ApiError(await problemIn(response));
  return response;
}

export async function sendJson<T>(endpoint: Endpoint, method: string, path: string, call: Call = {}): Promise<T> {
  const response = await send(endpoint, method, path, call);
  return (await response.json().catch((error: unknown) => {
    throw call.signal?.aborted ? error : unreachable(endpoint, error);
  })) as T;
}
