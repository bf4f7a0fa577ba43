import { createHash, createPrivateKey, createPublicKey, generateKeyPairSync, sign } from "node:crypto";
import type { DeviceIdentity, GatewayClientHostDeps } from "@openclaw/gateway-client";
import type { State } from "../../channel/index.ts";

const KEY = "device-key";
const TOKEN = "device-token";

/** What a gateway pairs with: an Ed25519 key, and the token that the gateway issued for it. */
export interface Device {
  identity: DeviceIdentity;
  hostDeps: GatewayClientHostDeps;
  /** Stores the token that the handshake issued, or forgets the one that it refused. */
  save(): Promise<void>;
}

export const hasDevice = async (state: State): Promise<boolean> => (await state.get(KEY)) !== undefined;

/** Makes the key on first use. It is stored before any gateway sees it, so a pairing is never for a lost key. */
export async function loadDevice(state: State): Promise<Device> {
  const privateKeyPem = (await state.get(KEY)) ?? (await createKey(state));
  const privateKey = createPrivateKey(privateKeyPem);
  const publicKey = createPublicKey(privateKeyPem);
  const rawPublicKey = String(publicKey.export({ format: "jwk" }).x);
  const storedToken = await state.get(TOKEN);
  let token = storedToken;

  return {
    identity: {
      deviceId: createHash("sha256").update(rawPublicKey, "base64url").digest("hex"),
      privateKeyPem,
      publicKeyPem: publicKey.export({ type: "spki", format: "pem" }).toString(),
    },
    // The client calls these synchronously, so they work on a copy that `save` writes back.
    hostDeps: {
      signDevicePayload: (_pem, payload) => sign(null, Buffer.from(payload), privateKey).toString("base64url"),
      publicKeyRawBase64UrlFromPem: () => rawPublicKey,
      loadDeviceAuthToken: () => (token ? { token } : null),
      storeDeviceAuthToken: (issued) => {
        token = issued.token;
      },
      clearDeviceAuthToken: () => {
        token = undefined;
      },
    },
    async save(): Promise<void> {
      if (token !== storedToken) await (token ? state.set(TOKEN, token) : state.delete(TOKEN));
    },
  };
}

async function createKey(state: State): Promise<string> {
  const pem = generateKeyPairSync("ed25519").privateKey.export({ type: "pkcs8", format: "pem" }).toString();
  await state.set(KEY, pem);
  return pem;
}
