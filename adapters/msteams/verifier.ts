import { createRemoteJWKSet, customFetch, jwtVerify } from "jose";
import { ChannelError, type Network, z } from "../../src/channel/index.ts";
import type { Config } from "./config.ts";
import { within } from "./deadline.ts";
import { CALL_TIMEOUT_MS } from "./failures.ts";

export const CHANNEL_ID = "msteams";
const CLOCK_SKEW_S = 5 * 60;
/** Short enough to answer an invoke in time. A slower download goes on, and serves the next activity. */
const KEYS_WAIT_MS = 3_000;
/** Microsoft asks for the keys to be loaded again at least daily. */
const KEYS_MAX_AGE_MS = 24 * 3_600_000;
/** A token with an unknown key causes a download, but anyone can send one. */
const KEYS_COOLDOWN_MS = 5 * 60_000;

const metadata = z.object({ jwks_uri: z.string() });
const keySet = z.object({
  keys: z.array(z.looseObject({ kid: z.string(), endorsements: z.array(z.string()).nullish() })),
});

export type Verdict = { serviceUrl: string } | { refused: string };

/**
 * Checks that a token was signed by Teams, for this bot, and is current. The checks in Microsoft's SDKs ignore a key's
 * endorsements, and cannot load the keys through an account's proxy.
 */
export class Verifier {
  readonly #config: Config;
  readonly #network: Network;
  readonly #keys: ReturnType<typeof createRemoteJWKSet>;

  constructor(config: Config, network: Network) {
    this.#config = config;
    this.#network = network;
    this.#keys = createRemoteJWKSet(new URL(config.cloud.metadataUrl), {
      timeoutDuration: CALL_TIMEOUT_MS,
      cacheMaxAge: KEYS_MAX_AGE_MS,
      cooldownDuration: KEYS_COOLDOWN_MS,
      [customFetch]: (url, { signal }) => this.#download(url, signal),
    });
  }

  /** Rejects if the signing keys cannot be had, which says nothing about the token. */
  async verify(authorization: string): Promise<Verdict> {
    const token = /^Bearer (\S+)$/.exec(authorization)?.[1];
    if (!token) return { refused: "it has no token" };
    const verdict = await within(KEYS_WAIT_MS, this.#check(token));
    if (!verdict) throw this.#noKeys();
    return verdict;
  }

  /** Rejects if the signing keys cannot be loaded as quickly as a press needs them. */
  async loadKeys(): Promise<void> {
    const loading = this.#keys.reload().then(() => true);
    if (!(await within(KEYS_WAIT_MS, loading))) throw this.#noKeys();
  }

  async #check(token: string): Promise<Verdict> {
    try {
      const { payload } = await jwtVerify(token, this.#keys, {
        algorithms: ["RS256"],
        issuer: this.#config.cloud.issuer,
        audience: this.#config.appId,
        requiredClaims: ["exp"],
        clockTolerance: CLOCK_SKEW_S,
      });
      const serviceUrl = payload.serviceurl;
      return serviceUrl && typeof serviceUrl === "string"
        ? { serviceUrl }
        : { refused: "its token names no service URL" };
    } catch (error) {
      if (error instanceof ChannelError) throw error;
      return {
        refused: "its token is not signed by Teams, is out of date, or is not from cloud.issuer for this appId",
      };
    }
  }

  /** Follows the OpenID metadata to the Bot Framework's keys, and keeps those that are endorsed for Teams. */
  async #download(metadataUrl: string, signal: AbortSignal): Promise<Response> {
    const get = async (url: string): Promise<unknown> => (await this.#network.fetch(url, { signal })).json();
    try {
      const { keys } = keySet.parse(await get(metadata.parse(await get(metadataUrl)).jwks_uri));
      return Response.json({ keys: keys.filter((key) => key.endorsements?.includes(CHANNEL_ID)) });
    } catch (error) {
      throw error instanceof ChannelError ? error : this.#noKeys();
    }
  }

  #noKeys(): ChannelError {
    return ChannelError.transient(`cannot load Teams' signing keys from ${this.#config.cloud.metadataUrl}`);
  }
}
