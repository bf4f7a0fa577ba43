import { PUBLIC, withOverrides } from "@microsoft/teams.api";
import { App } from "@microsoft/teams.apps";
import { callSignal, type Host, type Network } from "../../src/channel/index.ts";
import type { Config } from "./config.ts";
import type { Login } from "./login.ts";

/** Passes on the SDK's warnings and errors, but only their text: the objects that it logs can hold a token. */
function sdkLogger(log: Host["log"]): App["log"] {
  const ignore = (): void => {};
  const warn = (message: unknown): void => {
    if (typeof message === "string") log.warn(`Teams SDK: ${message}`);
  };
  const logger = { error: warn, warn, info: ignore, debug: ignore, trace: ignore, log: ignore, child: () => logger };
  return logger;
}

/** The SDK's app for one account. The SDK would fill in a missing option from the environment, so each is given. */
export function createApp(config: Config, host: Host, network: Network, login: Login): App {
  const { loginUrl, metadataUrl, issuer } = config.cloud;

  // The SDK calls through axios. With `Request: null`, axios gives its `fetch` a URL, which is what ours takes.
  const env = {
    Request: null as never,
    fetch: (url: unknown, init?: RequestInit): Promise<Response> =>
      network.fetch(String(url), { ...init, redirect: "manual", signal: callSignal() }),
  };

  return new App({
    clientId: config.appId,
    tenantId: config.tenantId,
    // Without this, a CLIENT_SECRET variable would take the place of `token`.
    clientSecret: "",
    token: () => login.token(),
    serviceUrl: config.serviceUrl,
    cloud: withOverrides(PUBLIC, {
      loginEndpoint: loginUrl,
      openIdMetadataUrl: metadataUrl,
      tokenIssuer: issuer,
      botScope: `${issuer}/.default`,
    }),
    client: { interceptors: [{ request: ({ config: request }) => ({ ...request, adapter: "fetch", env }) }] },
    // Countersign's server owns the endpoint, and gives each authenticated activity to `app.process`.
    httpServerAdapter: { registerRoute() {} },
    dangerouslyAllowUnauthenticatedRequests: false,
    telemetry: { agent365: false },
    logger: sdkLogger(host.log),
  });
}
