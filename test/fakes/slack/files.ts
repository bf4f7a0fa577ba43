import { demand } from "./block-kit.ts";

const MAX_FILE_BYTES = 1_000_000_000;
const MAX_SNIPPET_BYTES = 1_000_000;

/** Slack's upload service: a file is announced, then sent, then shared. */
export class FileStore {
  /** The error that a workspace's setting gives every upload. */
  refusal = undefined;
  #workspace;
  #origin;
  #files = new Map();

  constructor(workspace, origin) {
    this.#workspace = workspace;
    this.#origin = origin;
  }

  announce(bot, { filename, length, snippet_type }) {
    demand(filename && Number(length) > 0, "missing_argument", "an upload needs a name and a length");
    demand(!this.refusal, this.refusal);
    demand(length <= MAX_FILE_BYTES, "file_upload_size_restricted", "a file takes up to 1 GB");
    demand(!snippet_type || length <= MAX_SNIPPET_BYTES, "snippet_too_large", "a snippet takes up to 1 MB");
    demand([undefined, "text", "diff"].includes(snippet_type), "unknown_snippet_type", "an unknown snippet_type");
    const id = this.#workspace.id("F");
    this.#files.set(id, { bot, name: filename, length: Number(length), snippetType: snippet_type });
    return { file_id: id, upload_url: `${this.#origin}/upload/${id}` };
  }

  /** The post to `upload_url`. */
  receive(id, bytes) {
    const file = this.#files.get(id);
    if (file?.length !== bytes.length) {
      this.#workspace.violations.push("an upload is not of the length that was announced");
      return { status: 400, body: "Bad request" };
    }
    file.text = bytes.toString();
    return { body: `OK - ${bytes.length}` };
  }

  share(bot, id, channel, threadTs) {
    const file = this.#files.get(id);
    demand(
      file?.bot === bot && file.text && !file.message,
      "file_not_found",
      "a file is completed once, after its upload",
    );
    const shown = { text: "", effects: [], buttons: [], languages: file.snippetType === "diff" ? ["diff"] : [] };
    file.message = this.#workspace.addMessage(channel, threadTs, {
      bot,
      ...shown,
      file: { name: file.name, text: file.text },
    });
    return file.message;
  }

  delete(bot, id) {
    const file = this.#files.get(id);
    demand(file?.message, "file_not_found");
    demand(!file.deleted, "file_deleted");
    demand(file.bot === bot, "cant_delete_file");
    file.deleted = true;
    this.#workspace.removeMessage(file.message);
  }
}
