import { createHmac, generateKeyPairSync, type KeyObject, randomBytes, sign } from "node:crypto";

export const ISSUER = "https://api.botframework.test";

/** The published keys and what each is endorsed for. `unpublished` is a key that Teams never had. */
const ENDORSEMENTS = { teams: ["skype", "msteams"], webchat: ["webchat"], unendorsed: undefined };
type KeyName = keyof typeof ENDORSEMENTS | "unpublished";

// Shared by every fake in a process, since making a key is slow.
const pairs = new Map<KeyName, { publicKey: KeyObject; privateKey: KeyObject }>();

function keyPair(name: KeyName) {
  // The keys of other channels differ from Teams' in their endorsements alone.
  const owner = name === "unpublished" ? name : "teams";
  const pair = pairs.get(owner) ?? generateKeyPairSync("rsa", { modulusLength: 2048 });
  pairs.set(owner, pair);
  return pair;
}

export function publishedKeys() {
  const jwk = keyPair("teams").publicKey.export({ format: "jwk" });
  return {
    keys: Object.entries(ENDORSEMENTS).map(([kid, endorsements]) => ({ ...jwk, use: "sig", kid, endorsements })),
  };
}

const encode = (part: object) => Buffer.from(JSON.stringify(part)).toString("base64url");

/** The token that Entra gives a bot. It is a JWT, which the SDK decodes. */
export function botToken(appId: string): string {
  const claims = { aud: ISSUER, appid: appId, exp: Math.floor(Date.now() / 1000) + 3599 };
  return `${encode({ typ: "JWT", alg: "RS256" })}.${encode(claims)}.${randomBytes(32).toString("base64url")}`;
}

export interface TokenOptions {
  /** Replaces claims; `undefined` removes one. */
  claims?: Record<string, unknown>;
  key?: KeyName;
  kid?: string;
  alg?: "RS256" | "RS512" | "HS256" | "none";
}

/** The token that Teams sends with an activity. */
export function channelToken(appId: string, serviceUrl: string, options: TokenOptions = {}): string {
  const { claims, key = "teams", kid = key, alg = "RS256" } = options;
  const now = Math.floor(Date.now() / 1000);
  const payload = { iss: ISSUER, aud: appId, serviceurl: serviceUrl, nbf: now, exp: now + 3600, ...claims };
  const signed = [{ typ: "JWT", alg, kid }, payload].map(encode).join(".");
  if (alg === "none") return `${signed}.`;
  const { privateKey, publicKey } = keyPair(key);
  const signature =
    alg === "HS256"
      ? createHmac("sha256", publicKey.export({ type: "pkcs1", format: "pem" }))
          .update(signed)
          .digest()
      : sign(`sha${alg.slice(2)}`, Buffer.from(signed), privateKey);
  return `${signed}.${signature.toString("base64url")}`;
}
