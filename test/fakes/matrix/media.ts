import { createDecipheriv, createHash } from "node:crypto";
import { Refusal, randomId } from "./homeserver.ts";

export const mediaRoutes = {
  "GET /v1/media/config": ({ server }) => {
    if (server.hasMediaConfig) return { "m.upload.size": server.maxUploadBytes };
    throw new Refusal(404, "M_UNRECOGNIZED", "Unrecognized request");
  },
};

export function upload({ server, query, bytes, type }) {
  if (bytes.length > server.maxUploadBytes) throw new Refusal(413, "M_TOO_LARGE", "Upload request body is too large");
  const uri = `mxc://localhost/${randomId()}`;
  server.media.set(uri, { bytes, type, name: query.filename });
  server.onUpload?.();
  return { content_uri: uri };
}

/** Opens the spec's `EncryptedFile` without the library that made it. */
export function decryptFile({ v, key, iv, hashes }, bytes) {
  if (v !== "v2" || key.alg !== "A256CTR" || key.kty !== "oct") throw new Error("not an attachment of version 2");
  if (!createHash("sha256").update(bytes).digest().equals(Buffer.from(hashes.sha256, "base64"))) {
    throw new Error("the attachment's hash is wrong");
  }
  const decipher = createDecipheriv("aes-256-ctr", Buffer.from(key.k, "base64url"), Buffer.from(iv, "base64"));
  return Buffer.concat([decipher.update(bytes), decipher.final()]).toString();
}
