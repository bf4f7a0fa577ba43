import type { Problem } from "./api.ts";
import { ApiError, UnreachableError } from "./errors.ts";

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

function unreachable(endpoint: Endpoint, error: unknown): UnreachableError {
  // Only the code is quoted: fetch puts header values in some of its messages.
  const code = (error as { cause?: { code?: string } }).cause?.code ?? "no reply";
  return new UnreachableError(`Countersign cannot be reached at ${new URL(endpoint.url).origin} (${code})`);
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
