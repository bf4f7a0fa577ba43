import { ApiError, UnreachableError } from "../../client/errors.ts";
import type { Problem } from "../../model/api.ts";
import { KEY_HEADER } from "../../server/console/protocol.ts";
import { forgetKey, sessionKey, stopUsingKey } from "./session.ts";

const REPLY_WITHIN_MS = 15_000;

function unreachable(): never {
  throw new UnreachableError("The server cannot be reached");
}

/** Throws an `ApiError` if the server refuses, and an `UnreachableError` if what it did is not known. */
export async function send(method: string, path: string, body: unknown, signal: AbortSignal): Promise<Response> {
  const key = sessionKey.get();
  const headers = new Headers(key === null ? {} : { [KEY_HEADER]: key });
  if (body !== undefined) headers.set("content-type", "application/json");
  const response = await fetch(path, { method, headers, body: JSON.stringify(body), signal, cache: "no-store" }).catch(
    unreachable,
  );
  if (response.ok) return response;

  // Any other error page is a proxy's.
  if (!response.headers.get("content-type")?.startsWith("application/problem+json")) unreachable();
  if (response.status === 401) stopUsingKey(key);
  throw new ApiError((await response.json().catch(unreachable)) as Problem);
}

export async function call<T>(method: string, path: string, body?: unknown, cancel?: AbortSignal): Promise<T> {
  const timeout = AbortSignal.timeout(REPLY_WITHIN_MS);
  const response = await send(method, path, body, cancel ? AbortSignal.any([timeout, cancel]) : timeout);
  return response.status === 204 ? (undefined as T) : response.json().catch(unreachable);
}

export async function signOut(): Promise<void> {
  const key = sessionKey.get();
  await call("DELETE", "console/session");
  forgetKey(key);
}
