import type { App } from "@microsoft/teams.apps";
import { connectorFailure, type HttpError } from "./failures.ts";
import type { Login } from "./login.ts";

export type Operation<T> = (api: App["api"]["conversations"]) => Promise<T>;

/** Runs one operation of the Bot Connector API. The bot's token goes to `serviceUrl`, so it must be trusted. */
export type Connector = <T>(serviceUrl: string, operation: Operation<T>) => Promise<T>;

/** `app.send` knows only one service URL, and each conversation has its own, so calls go through `app.api`. */
export function createConnector(app: App, login: Login): Connector {
  return async (serviceUrl, operation) => {
    const { conversations } = app.api.fromServiceUrl({ serviceUrl });
    try {
      return await operation(conversations).catch(async (error: HttpError) => {
        if (error.response?.status !== 401) throw error;
        // The call had no effect. Trying a new token shows whether the old one expired or the registration is wrong.
        await login.renew();
        return operation(conversations);
      });
    } catch (error) {
      throw connectorFailure(error);
    }
  };
}
