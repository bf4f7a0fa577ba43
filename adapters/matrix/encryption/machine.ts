import { DeviceId, initAsync, OlmMachine, StoreHandle, UserId } from "@matrix-org/matrix-sdk-crypto-wasm";
import type { KeyStore } from "./key-store.ts";

// Without a logger the library writes to the console, and its lines may quote events.
const silent = { debug(): void {}, info(): void {}, warn(): void {}, error(): void {} };

/** Starts the crypto library on keys that have been loaded. If there are none, it makes a device's keys. */
export async function openMachine(userId: string, deviceId: string, keys: KeyStore): Promise<OlmMachine> {
  await initAsync();
  using store = await StoreHandle.open(keys.name, undefined, silent);
  return await OlmMachine.initFromStore(new UserId(userId), new DeviceId(deviceId), store, silent);
}
