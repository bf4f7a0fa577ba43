import { readFileSync } from "node:fs";
import { expandHome } from "../../base/paths.ts";
import type { HookOptions } from "./options.ts";

const isSameUrl = (one: string, other: string): boolean => URL.parse(one.trim())?.href === URL.parse(other)?.href;

/**
 * Puts the server and token that the hook's command names in the environment, where the client and the process that
 * withdraws a request both look. The agent's own may be stale: a daemon keeps that of its first terminal.
 * Returns what is wrong, if they cannot be used.
 */
export function useRecordedServer(
  { server, tokenFile }: HookOptions,
  env: NodeJS.ProcessEnv = process.env,
): string | undefined {
  if (!server && !tokenFile) return undefined;
  if (server && !(/^https?:\/\//i.test(server) && URL.canParse(server)))
    return "The hook's --server must be a URL that starts with http:// or https://";
  // A token for another server must not go to this one.
  if (env.COUNTERSIGN_URL && !isSameUrl(env.COUNTERSIGN_URL, server ?? "")) delete env.COUNTERSIGN_TOKEN;
  env.COUNTERSIGN_URL = server ?? "";
  if (!tokenFile) return undefined;
  try {
    const token = readFileSync(expandHome(tokenFile), "utf8").trim();
    if (!/^[!-~]+$/.test(token)) return "The hook's --token-file must hold the token and nothing else";
    env.COUNTERSIGN_TOKEN = token;
    return undefined;
  } catch (error) {
    return `The hook's --token-file cannot be read (${(error as NodeJS.ErrnoException).code})`;
  }
}
