import { ChannelError, type State } from "../../../src/channel/index.ts";
import type { Api, Identity } from "../api.ts";

const NEW_LOGIN = "Log in as the bot again, which makes a new device, and put that token in accessToken.";

/** What the homeserver shows others of the bot's device. */
export interface Published {
  fingerprint?: string;
  /** Whether the account has a cross-signing identity. */
  hasIdentity: boolean;
}

interface KeysQuery {
  device_keys?: Record<string, Record<string, { keys: Record<string, string> }>>;
  master_keys?: Record<string, unknown>;
}

export function deviceOf({ userId, deviceId }: Identity): { userId: string; deviceId: string; stateKey: string } {
  if (!deviceId) throw ChannelError.permanent("no-device", "the access token belongs to no device", NEW_LOGIN);
  return { userId, deviceId, stateKey: `keys:${userId}:${deviceId}` };
}

export async function published(api: Api, identity: Identity, signal?: AbortSignal): Promise<Published> {
  const { userId, deviceId } = deviceOf(identity);
  const body = { device_keys: { [userId]: [deviceId] } };
  const found = await api.call<KeysQuery>("POST", "/v3/keys/query", { body, signal });
  return {
    fingerprint: found.device_keys?.[userId]?.[deviceId]?.keys[`ed25519:${deviceId}`],
    hasIdentity: found.master_keys?.[userId] !== undefined,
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

/** Finds that fault without loading the keys, which a running server may be using. */
export async function checkDevice(api: Api, identity: Identity, state: State): Promise<void> {
  const { fingerprint } = await published(api, identity);
  if (fingerprint && (await state.get(deviceOf(identity).stateKey)) === undefined) throw deviceInUse(identity);
}
