import { ChannelError, type State } from "../../../src/channel/index.ts";
import type { Api, Identity } from "../api.ts";

const NEW_LOGIN = "Log in as the bot again, which makes a new device, and put that token in accessToken.";

/** An account's cross-signing identity. */
export interface CrossSigning {
  /** The public half of the self-signing key, which signs the account's devices. */
  publicKey: string | undefined;
  /** The devices that have signed the identity. The one that made it is among them. */
  madeBy: string[];
}

/** What the homeserver shows others of the bot's device. */
export interface Published {
  fingerprint?: string;
  crossSigning?: CrossSigning;
  /** Whether the account's current identity has signed the device. */
  signed: boolean;
}

interface SignedKeys {
  keys: Record<string, string>;
  signatures?: Record<string, Record<string, string>>;
}

interface KeysQuery {
  device_keys?: Record<string, Record<string, SignedKeys>>;
  master_keys?: Record<string, SignedKeys>;
  self_signing_keys?: Record<string, SignedKeys>;
}

export function deviceOf({ userId, deviceId }: Identity): { userId: string; deviceId: string; stateKey: string } {
  if (!deviceId) throw ChannelError.permanent("no-device", "the access token belongs to no device", NEW_LOGIN);
  return { userId, deviceId, stateKey: `keys:${userId}:${deviceId}` };
}

export async function published(api: Api, identity: Identity, signal?: AbortSignal): Promise<Published> {
  const { userId, deviceId } = deviceOf(identity);
  const body = { device_keys: { [userId]: [deviceId] } };
  const found = await api.call<KeysQuery>("POST", "/v3/keys/query", { body, signal });
  const device = found.device_keys?.[userId]?.[deviceId];
  const master = found.master_keys?.[userId];
  const [publicKey] = Object.values(found.self_signing_keys?.[userId]?.keys ?? {});
  const signers = (keys?: SignedKeys): string[] =>
    Object.keys(keys?.signatures?.[userId] ?? {}).map((keyId) => keyId.replace(/^ed25519:/, ""));
  return {
    fingerprint: device?.keys[`ed25519:${deviceId}`],
    crossSigning: master && { publicKey, madeBy: signers(master) },
    signed: publicKey !== undefined && signers(device).includes(publicKey),
  };
}

/** Clients ignore a device whose keys change, so new keys under a used device id would make every card unreadable. */
export function deviceInUse({ deviceId }: Identity): ChannelError {
  return ChannelError.permanent(
    "device-in-use",
    `the token's device ${deviceId} has encryption keys that are not in this store: another client uses it, or the store was lost`,
    NEW_LOGIN,
  );
}

/** Checks for `device-in-use` without loading the keys, which a running server may be using. */
export async function checkDevice(api: Api, identity: Identity, state: State): Promise<void> {
  const { fingerprint } = await published(api, identity);
  if (fingerprint && (await state.get(deviceOf(identity).stateKey)) === undefined) throw deviceInUse(identity);
}
