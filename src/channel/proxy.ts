import type { Dispatcher } from "undici";
import { z } from "zod";
import { ChannelError } from "./error.ts";

const EXPECTED =
  "expected an HTTP proxy's URL, such as http://proxy.example.org:3128 or http://user:password@host:3128";
const ESCAPING = "percent-encode any / ? # or % in the password";

/** As for curl, a bare `host:port` means `http://`. Undefined if this is not the URL of an HTTP proxy. */
export function parseProxyUrl(text: string): URL | undefined {
  try {
    const url = new URL(text.includes("://") ? text : `http://${text}`);
    decodeURIComponent(url.username + url.password);
    // With an unescaped `/` in the password, part of the password is read as the host or port, which errors quote.
    return /^https?:$/.test(url.protocol) && url.pathname + url.search + url.hash === "/" ? url : undefined;
  } catch {
    return undefined;
  }
}

/**
 * An account's optional `proxy` key. Put it in the adapter's schema as it is, `proxy: configProxy`, and give its value
 * to `openNetwork`.
 */
export const configProxy: z.ZodType<string | undefined, string | undefined> = z
  .string()
  .trim()
  .refine((text) => parseProxyUrl(text) !== undefined, `${EXPECTED}; ${ESCAPING}`)
  .optional()
  .describe("The HTTP proxy for this account, in place of HTTPS_PROXY, such as http://proxy.example.org:3128");

/** How one account reaches its platform: directly, or through a proxy. */
export interface Network {
  /**
   * Use it for every HTTP call, and give it to the SDK. It takes a URL, not a `Request`. When the proxy is at fault it
   * rejects with a `ChannelError` that names the cause: pass that on, and unwrap it if the SDK wraps it.
   */
  fetch(url: string | URL, init?: RequestInit): Promise<Response>;
  /** For an SDK or a WebSocket that takes an undici dispatcher. Undefined when no proxy is set. */
  dispatcher?: Dispatcher;
}

/**
 * Call it once, in `Adapter.open`, with the account's `proxy` key:
 *
 *     const network = await openNetwork(config.proxy);
 *     const response = await network.fetch(url, { signal });
 *
 * Without that key it uses `HTTPS_PROXY`, for `http://` addresses too. Only `NO_PROXY` exempts a host, even a loopback
 * one. It opens no connection, and loads undici only if a proxy is set.
 */
export async function openNetwork(proxy?: string): Promise<Network> {
  const variable = ["https_proxy", "HTTPS_PROXY"].find((name) => process.env[name]?.trim());
  const written = proxy ?? (variable && process.env[variable]?.trim());
  const noProxy = process.env.no_proxy?.trim() || process.env.NO_PROXY?.trim() || "";
  if (!written || noProxy === "*") return { fetch: (url, init) => fetch(url, init) };

  const setting = proxy === undefined ? `${variable}` : "the account's proxy key";
  const url = parseProxyUrl(written);
  if (!url)
    throw ChannelError.permanent("bad-proxy", `${setting} is not usable: ${EXPECTED}`, `correct it, and ${ESCAPING}`);
  const { proxiedNetwork } = await import("./proxy-agent.ts");
  return proxiedNetwork({ url, setting, noProxy });
}
