import { Client } from "@microsoft/teams.api";
import type { Network } from "../../src/channel/index.ts";
import { CALL_TIMEOUT_MS, connectorFailure, type HttpError } from "./failures.ts";
import type { Login } from "./login.ts";

type Api = Client["conversations"];
export type Operation<T> = (api: Api) => Promise<T>;

/** Runs one operation of the Bot Connector API. The bot's token goes to `serviceUrl`, so it must be trusted. */
export type Connector = <T>(serviceUrl: string, operation: Operation<T>) => Promise<T>;

export function createConnector(login: Login, network: Network): Connector {
  const clients = new Map<string, Client>();

  // The SDK calls through axios. With `Request: null`, axios gives its `fetch` a URL, which is what ours takes.
  const env = {
    Request: null as never,
    fetch: (url: unknown, init?: RequestInit): Promise<Response> =>
      network.fetch(String(url), { ...init, redirect: "manual", signal: AbortSignal.timeout(CALL_TIMEOUT_MS) }),
  };

  function createClient(serviceUrl: string): Client {
    return new Client(serviceUrl.replace(/\/+$/, ""), {
      token: () => login.token(),
      interceptors: [{ request: ({ config }) => ({ ...config, adapter: "fetch", env }) }],
    });
  }

  return async <T>(serviceUrl: string, operation: Operation<T>): Promise<T> => {
    const client = clients.get(serviceUrl) ?? createClient(serviceUrl);
    clients.set(serviceUrl, client);
    try {
      return await operation(client.conversations).catch(async (error: HttpError) => {
        if (error.response?.status !== 401) throw error;
        // The call had no effect, and only a new token tells a stale one from a wrong registration.
        await login.renew();
        return operation(client.conversations);
      });
    } catch (error) {
      throw connectorFailure(error);
    }
  };
}
