import { Api, type ApiClientOptions } from "grammy";
import type { Network } from "../../src/channel/index.ts";
import type { TelegramConfig } from "./index.ts";

/** grammy passes a polyfilled `AbortSignal`, which only its own `fetch` accepts. This converts it to a native one. */
function sdkFetch(network: Network): ApiClientOptions["fetch"] {
  return (url: string, { method, headers, body, signal }: RequestInit): Promise<Response> => {
    const native = new AbortController();
    if (signal?.aborted) native.abort();
    signal?.addEventListener("abort", () => native.abort());
    return network.fetch(url, { method, headers, body, duplex: "half", signal: native.signal });
  };
}

export function createApi({ botToken, apiRoot }: TelegramConfig, network: Network, timeoutSeconds: number): Api {
  return new Api(botToken, { apiRoot, timeoutSeconds, fetch: network.dispatcher && sdkFetch(network) });
}
