// Not `BotFrameworkAuthentication`, which also admits the Emulator's and skills' tokens, and those name no service URL.
import { JwtTokenExtractor } from "botframework-connector/lib/auth/jwtTokenExtractor.js";
import type { IOpenIdMetadataKey } from "botframework-connector/lib/auth/openIdMetadata.js";
import { ChannelError } from "../../src/channel/index.ts";
import type { Config } from "./config.ts";
import { within } from "./deadline.ts";

export const CHANNEL_ID = "msteams";
const CLOCK_SKEW_S = 5 * 60;
/** Short enough to answer an invoke in time. The SDK's download has no time-out, and fills its cache when it ends. */
const KEYS_TIMEOUT_MS = 3_000;

export type Verdict = { serviceUrl: string } | { refused: string };

function keyId(authorization: string): string | undefined {
  const header = /^Bearer ([\w-]+)\./.exec(authorization)?.[1] ?? "";
  try {
    return JSON.parse(Buffer.from(header, "base64url").toString()).kid;
  } catch {
    return undefined;
  }
}

/** Checks that a token was signed by Teams, for this bot, and is current. */
export class Verifier {
  readonly #extractor: JwtTokenExtractor;
  readonly #metadataUrl: string;

  constructor({ appId, cloud }: Config) {
    const expected = { issuer: cloud.issuer, audience: appId, clockTolerance: CLOCK_SKEW_S };
    this.#extractor = new JwtTokenExtractor(expected, cloud.metadataUrl, ["RS256"]);
    this.#metadataUrl = cloud.metadataUrl;
  }

  /** Rejects if the signing keys cannot be had, which says nothing about the token. */
  async verify(authorization: string): Promise<Verdict> {
    const id = keyId(authorization);
    if (!id) return { refused: "it has no signed token" };
    // The SDK would take a key with no endorsements as good for every channel.
    const key = await this.signingKey(id);
    if (!key?.endorsements?.includes(CHANNEL_ID)) return { refused: "its token's key is not one of Teams'" };

    const identity = await this.#extractor.getIdentityFromAuthHeader(authorization, CHANNEL_ID).catch(() => null);
    const serviceUrl = identity?.getClaimValue("serviceurl");
    if (serviceUrl && identity?.getClaimValue("exp")) return { serviceUrl };
    return { refused: "its token is forged, out of date, or not from cloud.issuer for this appId" };
  }

  async signingKey(id: string): Promise<IOpenIdMetadataKey | null> {
    const key = await within(KEYS_TIMEOUT_MS, this.#extractor.openIdMetadata.getKey(id)).catch(() => undefined);
    if (key === undefined) throw ChannelError.transient(`cannot load Teams' signing keys from ${this.#metadataUrl}`);
    return key;
  }
}
