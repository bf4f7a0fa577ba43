import { readRegularFile } from "../regular-file.ts";
import type { HookCommand } from "./hook-command.ts";
import type { HookOptions } from "./options.ts";

// No message here repeats a flag's value, since it may be the token, given in the wrong place.

const MAX_TOKEN_BYTES = 4096;

function checkUrl(text: string): void {
  const url = /^https?:\/\//i.test(text) ? URL.parse(text) : null;
  if (!url) throw new Error("--server must be a URL that starts with http:// or https://");
  if (url.username || url.password || url.search || url.hash) {
    throw new Error("--server must have no password, query or fragment. Give the token with --token-file");
  }
}

function checkTokenFile(path: string): void {
  let token: string | undefined;
  try {
    token = readRegularFile(path, MAX_TOKEN_BYTES)?.toString().trim();
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    throw new Error(`--token-file cannot be read (${code}). Save the token in a file, and give that file's path`);
  }
  if (!token || !/^[!-~]+$/.test(token)) throw new Error("--token-file must hold the token and nothing else, in UTF-8");
}

/** Checks the server and the token file that an install is about to record. */
export function checkRecordedServer(
  { options }: HookCommand,
  earlier: HookOptions | undefined,
  given: HookOptions,
): void {
  const { server, tokenFile } = options;
  if (server !== undefined) checkUrl(server);
  if (tokenFile !== undefined) checkTokenFile(tokenFile);
  if (tokenFile && !given.tokenFile && server !== earlier?.server) {
    throw new Error("Give --token-file too: the one that is recorded is for another server");
  }
}
