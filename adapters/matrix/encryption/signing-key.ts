import { createPrivateKey, createPublicKey } from "node:crypto";
import type { AESEncryptedSecretStoragePayload } from "matrix-js-sdk/lib/@types/AESEncryptedSecretStoragePayload.js";
import { decodeRecoveryKey } from "matrix-js-sdk/lib/crypto-api/recovery-key.js";
import decryptSecret from "matrix-js-sdk/lib/utils/decryptAESSecretStorageItem.js";
import { ChannelError, type State } from "../../../src/channel/index.ts";
import { type Api, type Identity, path } from "../api.ts";
import { tolerate } from "../errors.ts";
import { KeyStore } from "./key-store.ts";
import { openMachine } from "./machine.ts";
import { type CrossSigning, deviceOf, published } from "./ownership.ts";

const SECRET = "m.cross_signing.self_signing";
/** What comes before an Ed25519 seed in PKCS #8 (RFC 8410). */
const PKCS8_PREFIX = Buffer.from("302e020100300506032b657004220420", "hex");

const SET_UP_RECOVERY =
  "Log in as the bot in a client such as Element and set up recovery, resetting the identity if it asks for a key that you lack. Put the recovery key in recoveryKey, and restart.";

/** Where the key that signs the account's devices may be found. */
export interface KeySources {
  api: Api;
  state: State;
  recoveryKey: string | undefined;
  signal?: AbortSignal;
}

export function unsignedDevice({ deviceId }: Identity, why: string, mend = SET_UP_RECOVERY): ChannelError {
  return ChannelError.permanent(
    "device-unsigned",
    `device ${deviceId} is not cross-signed, so clients that trust only signed devices cannot read its cards: ${why}`,
    mend,
  );
}

/** The private self-signing key of the account's identity, or why it is not available. It changes nothing. */
export async function findSigningKey(
  identity: Identity,
  { publicKey, madeBy }: CrossSigning,
  sources: KeySources,
): Promise<string | ChannelError> {
  const isCurrent = (seed: string | undefined): seed is string => !!seed && publicKeyOf(seed) === publicKey;
  for (const deviceId of madeBy) {
    const seed = await fromStoredDevice({ ...identity, deviceId }, sources.state);
    if (isCurrent(seed)) return seed;
  }
  if (!sources.recoveryKey) return unsignedDevice(identity, "the account's signing key is not in this store");
  const seed = (await fromSecretStorage(identity, sources.recoveryKey, sources)).find(isCurrent);
  return seed ?? unsignedDevice(identity, "recoveryKey does not unlock the account's current signing key");
}

/** For `doctor`: why the device is unsigned, unless it has never started and its first start will sign it. */
export async function checkSigned(identity: Identity, sources: KeySources): Promise<ChannelError | undefined> {
  const { fingerprint, crossSigning, signed } = await published(sources.api, identity);
  if (signed) return undefined;
  if (!crossSigning) return fingerprint ? unsignedDevice(identity, "the account has no identity") : undefined;
  const key = await findSigningKey(identity, crossSigning, sources);
  if (key instanceof ChannelError) return key;
  return fingerprint ? unsignedDevice(identity, "it is signed at the next start", "Restart the server.") : undefined;
}

/** Reads the signing key from the keys of an earlier login, which stay in the store. */
async function fromStoredDevice(identity: Identity, state: State): Promise<string | undefined> {
  const { userId, deviceId, stateKey } = deviceOf(identity);
  const keys = new KeyStore(state, stateKey);
  if (!(await keys.load())) return undefined;
  const machine = await openMachine(userId, deviceId, keys);
  try {
    using exported = await machine.exportCrossSigningKeys();
    return exported?.self_signing_key;
  } finally {
    machine.close();
    keys.discard();
  }
}

/** The homeserver keeps the key encrypted, once for each recovery key. Returns the copies that this key decrypts. */
async function fromSecretStorage({ userId }: Identity, recoveryKey: string, sources: KeySources): Promise<string[]> {
  const route = path`/v3/user/${userId}/account_data/${SECRET}`;
  const stored = await sources.api
    .call<{ encrypted?: Record<string, AESEncryptedSecretStoragePayload> }>("GET", route, { signal: sources.signal })
    .catch(tolerate("not-found"));
  const opened = await Promise.allSettled(
    Object.values(stored?.encrypted ?? {}).map(async (copy) =>
      decryptSecret(copy, decodeRecoveryKey(recoveryKey.replace(/\s/g, "")), SECRET),
    ),
  );
  return opened.flatMap((result) => (result.status === "fulfilled" ? [result.value] : []));
}

/** In unpadded base64, as Matrix writes keys. */
function publicKeyOf(seed: string): string | undefined {
  const bytes = Buffer.from(seed, "base64");
  if (bytes.length !== 32) return undefined;
  const privateKey = createPrivateKey({ key: Buffer.concat([PKCS8_PREFIX, bytes]), format: "der", type: "pkcs8" });
  const spki = createPublicKey(privateKey).export({ format: "der", type: "spki" });
  return spki.subarray(-32).toString("base64").replace(/=+$/, "");
}
