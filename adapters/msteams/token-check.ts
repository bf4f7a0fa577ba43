import { JsonWebToken } from "@microsoft/teams.api";
import { jwtVerify } from "jose";
import { ChannelError } from "../../src/channel/index.ts";
import type { Config } from "./config.ts";
import type { SigningKeys } from "./signing-keys.ts";

const CLOCK_SKEW_S = 5 * 60;

export type TokenCheck =
  | { result: "valid"; token: JsonWebToken; serviceUrl: string }
  | { result: "invalid"; reason: string }
  /** The signing keys could not be loaded, so the token may or may not be valid. */
  | { result: "unchecked"; reason: string };

/**
 * Checks that a token was signed by Teams, is for this bot, and is current. The SDK's own check ignores a key's
 * endorsements, and has no option to load the keys through an account's proxy.
 */
export async function checkToken(authorization: string, config: Config, keys: SigningKeys): Promise<TokenCheck> {
  const token = /^Bearer (\S+)$/.exec(authorization)?.[1];
  if (!token) return { result: "invalid", reason: "it has no token" };
  try {
    const { payload } = await jwtVerify(token, (header) => keys.find(header), {
      algorithms: ["RS256"],
      issuer: config.cloud.issuer,
      audience: config.appId,
      requiredClaims: ["exp"],
      clockTolerance: CLOCK_SKEW_S,
    });
    const serviceUrl = payload.serviceurl;
    return serviceUrl && typeof serviceUrl === "string"
      ? { result: "valid", token: new JsonWebToken(token), serviceUrl }
      : { result: "invalid", reason: "its token names no service URL" };
  } catch (error) {
    if (error instanceof ChannelError) return { result: "unchecked", reason: error.message };
    return {
      result: "invalid",
      reason: "its token is not signed by Teams, is out of date, or is not from cloud.issuer for this appId",
    };
  }
}
