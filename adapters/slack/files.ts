/** Slack takes 1 GB. This much goes up within the time-out on a slow line. */
export const MAX_FILE_BYTES = 10_000_000;
export const UPLOAD_TIMEOUT_MS = 60_000;
const MAX_SNIPPET_BYTES = 1_000_000;

/** A snippet is shown inside Slack, with colouring. A larger file can only be downloaded. */
export function snippetType(name: string, bytes: number): string | undefined {
  if (bytes > MAX_SNIPPET_BYTES) return undefined;
  return name.endsWith(".diff") ? "diff" : "text";
}

/** Slack does not say which message shares a file, so the file's own id stands for it. A message's id is a number. */
export function isFileId(id: string): boolean {
  return id.startsWith("F");
}
