import { ChannelError } from "countersign/channel";
import type { Config } from "./index.ts";

function failure({ status, headers }: Response): ChannelError {
  if (status === 429) return ChannelError.rateLimited(1000 * Number(headers.get("retry-after") ?? 1));
  if (status >= 500) return ChannelError.transient(`Acme answered ${status}`);
  if (status === 401) return ChannelError.permanent("bad-token", "Acme refused the token", "Make a new one");
  return ChannelError.permanent("refused", `Acme answered ${status}`, "Check the id, and add the bot to the room");
}

export function apiFor({ url, token }: Config) {
  return async <T>(method: string, path: string, body?: object, signal?: AbortSignal): Promise<T> => {
    const response = await fetch(url + path, {
      method,
      headers: { authorization: `Bearer ${token}`, "content-type": "application/json" },
      body: JSON.stringify(body),
      signal: AbortSignal.any([AbortSignal.timeout(30_000), ...(signal ? [signal] : [])]),
    });
    const text = await response.text();
    if (!response.ok) throw failure(response);
    return JSON.parse(text);
  };
}
