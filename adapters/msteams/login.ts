import { ChannelError, callSignal, type Network, z } from "../../src/channel/index.ts";
import type { Config } from "./config.ts";
import { temporaryFailure, unreachable } from "./failures.ts";

const SERVICE = "Microsoft's login service";
const RENEW_EARLY_MS = 5 * 60_000;

const grant = z.object({ access_token: z.string().min(1), expires_in: z.coerce.number() });
const refusal = z.object({ error_codes: z.tuple([z.number()], z.number()) });

const NEW_SECRET = "Set appPassword to the Value (not the Secret ID) of a current client secret";

/** By AADSTS number. */
const REFUSALS: Record<number, [cause: string, fix: string]> = {
  7000215: ["the client secret is wrong", NEW_SECRET],
  7000222: ["the client secret has expired", NEW_SECRET],
  700016: ["the tenant has no app with this id", "Copy appId and tenantId from the app registration's Overview page"],
  90002: ["there is no such tenant", "Copy tenantId from the app registration's Overview page"],
};

/**
 * Gets the bot's token for the SDK, by the client credentials grant. The SDK's own login has no option for an
 * account's proxy or a time-out, and cannot be told to replace a token that Teams has refused.
 */
export class Login {
  readonly #config: Config;
  readonly #network: Network;
  #current?: { token: string; renewAt: number };
  #renewal?: Promise<string>;

  constructor(config: Config, network: Network) {
    this.#config = config;
    this.#network = network;
  }

  async token(): Promise<string> {
    return this.#current && Date.now() < this.#current.renewAt ? this.#current.token : this.renew();
  }

  /** Callers at the same moment share one request. */
  renew(): Promise<string> {
    this.#renewal ??= this.#requestToken().finally(() => {
      this.#renewal = undefined;
    });
    return this.#renewal;
  }

  async #requestToken(): Promise<string> {
    const { appId, appPassword, tenantId, cloud } = this.#config;
    const response = await this.#network
      .fetch(`${cloud.loginUrl}/${tenantId}/oauth2/v2.0/token`, {
        method: "POST",
        body: new URLSearchParams({
          grant_type: "client_credentials",
          client_id: appId,
          client_secret: appPassword,
          scope: `${cloud.issuer}/.default`,
        }),
        redirect: "manual",
        signal: callSignal(),
      })
      .catch((error) => {
        throw unreachable(SERVICE, error);
      });
    const body: unknown = await response.json().catch(() => undefined);
    if (!response.ok) throw failure(response, body);

    const granted = grant.safeParse(body).data;
    if (!granted) throw ChannelError.transient(`${SERVICE} sent no token`);
    this.#current = { token: granted.access_token, renewAt: Date.now() + granted.expires_in * 1000 - RENEW_EARLY_MS };
    return granted.access_token;
  }
}

function failure({ status, headers }: Response, body: unknown): ChannelError {
  const temporary = temporaryFailure(SERVICE, status, headers.get("retry-after"));
  if (temporary) return temporary;
  const number = refusal.safeParse(body).data?.error_codes[0];
  const [cause, fix] = REFUSALS[number ?? 0] ?? [
    `${SERVICE} refused the bot`,
    "Check appId, appPassword, tenantId and any cloud.loginUrl",
  ];
  return ChannelError.permanent("bad-token", `${cause} (${number ? `AADSTS${number}` : `HTTP ${status}`})`, fix);
}
