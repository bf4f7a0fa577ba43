import { ChannelError, type TextFile } from "../../src/channel/index.ts";
import type { Api } from "./api.ts";
import type { Content } from "./content.ts";
import { tolerate } from "./errors.ts";

/** Puts files in the homeserver's media store. */
export class Files {
  readonly #api: Api;
  /** An upload has no idempotency key and cannot be deleted, so another try of the same message uses it again. */
  #last?: { id: string; content: Content };

  constructor(api: Api) {
    this.#api = api;
  }

  /** Returns the content of the `m.file` message that shares it. */
  async upload(file: TextFile, key: string, encrypted: boolean): Promise<Content> {
    const id = `${key} ${file.name} ${encrypted}`;
    if (this.#last?.id === id) return this.#last.content;
    const bytes = Buffer.from(file.text);
    await this.#checkSize(bytes.length);
    const content = {
      msgtype: "m.file",
      body: file.name,
      filename: file.name,
      // Also for a diff, since phones have no viewer for `text/x-diff`.
      info: { mimetype: "text/plain", size: bytes.length },
      "m.mentions": {},
      ...(encrypted
        ? { file: await this.#uploadEncrypted(bytes) }
        : { url: await this.#api.upload(bytes, "text/plain; charset=utf-8", file.name) }),
    };
    this.#last = { id, content };
    return content;
  }

  /** The homeserver learns neither the name nor the type. The key goes in the message, which is encrypted in turn. */
  async #uploadEncrypted(bytes: Uint8Array): Promise<Content> {
    const { encryptAttachment } = await import("./encryption/attachment.ts");
    const { ciphertext, keys } = await encryptAttachment(bytes);
    return { ...keys, url: await this.#api.upload(ciphertext, "application/octet-stream") };
  }

  /** Asked first, because a homeserver may just close the connection on a file that is too large. */
  async #checkSize(size: number): Promise<void> {
    const config = await this.#api
      .call<{ "m.upload.size"?: number | null }>("GET", "/v1/media/config")
      // Before Matrix 1.11 this path is unknown.
      .catch(tolerate("not-a-homeserver"));
    const limit = config?.["m.upload.size"] ?? Number.POSITIVE_INFINITY;
    if (size <= limit) return;
    throw ChannelError.permanent(
      "too-large",
      `the file has ${size} bytes, and the homeserver takes ${limit}`,
      "Ask the homeserver's admin to raise its upload limit, which is max_upload_size on Synapse.",
    );
  }
}
