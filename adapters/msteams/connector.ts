// By path: the package's index also loads MSAL and Azure Identity, which more than doubles its memory.
import { ConnectorClient } from "botframework-connector/lib/connectorApi/connectorClient.js";
import { CALL_TIMEOUT_MS, connectorFailure, type RestError } from "./failures.ts";
import type { Login } from "./login.ts";

export type Api = ConnectorClient["conversations"];
export type Operation<T> = (api: Api, options: { abortSignal: AbortSignal }) => Promise<T>;

/** Runs one operation of the Bot Connector API. The bot's token goes to `serviceUrl`, so it must be trusted. */
export type Connector = <T>(serviceUrl: string, operation: Operation<T>) => Promise<T>;

interface Pipelined {
  client: { pipeline: { removePolicy(which: { phase: string } | { name: string }): void } };
}

function createClient(serviceUrl: string, login: Login): ConnectorClient {
  const connector = new ConnectorClient(
    {
      async signRequest(request) {
        request.headers.set("authorization", `Bearer ${await login.token()}`);
        return request;
      },
    },
    { baseUri: serviceUrl },
  );
  // No option turns these off. A retry after a 502 would post a card twice.
  const { pipeline } = (connector as unknown as Pipelined).client;
  pipeline.removePolicy({ phase: "Retry" });
  pipeline.removePolicy({ name: "redirectPolicy" });
  return connector;
}

export function createConnector(login: Login): Connector {
  const clients = new Map<string, ConnectorClient>();

  return async <T>(serviceUrl: string, operation: Operation<T>): Promise<T> => {
    const client = clients.get(serviceUrl) ?? createClient(serviceUrl, login);
    clients.set(serviceUrl, client);
    const attempt = (): Promise<T> =>
      operation(client.conversations, { abortSignal: AbortSignal.timeout(CALL_TIMEOUT_MS) });
    try {
      return await attempt().catch(async (error: RestError) => {
        if (error.statusCode !== 401) throw error;
        // The call had no effect, and only a new token tells a stale one from a wrong registration.
        await login.renew();
        return attempt();
      });
    } catch (error) {
      throw connectorFailure(error);
    }
  };
}
