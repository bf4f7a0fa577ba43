import { Attachment, initAsync } from "@matrix-org/matrix-sdk-crypto-wasm";
import type { Content } from "../content.ts";

/** `keys` is the spec's `EncryptedFile`, less its `url`. */
export async function encryptAttachment(bytes: Uint8Array): Promise<{ ciphertext: Uint8Array; keys: Content }> {
  await initAsync();
  using attachment = Attachment.encrypt(bytes);
  return { ciphertext: attachment.encryptedData, keys: JSON.parse(attachment.mediaEncryptionInfo as string) };
}
