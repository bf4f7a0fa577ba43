import { type Adapter, configProxy, z } from "../channel/index.ts";
import { parseProxyUrl } from "../channel/proxy.ts";

/** An adapter from another package may have a `proxy` key with a meaning of its own, which is left alone. */
export function takesProxy({ config }: Adapter): boolean {
  return config instanceof z.ZodObject && config.shape.proxy === configProxy;
}

/** The keys that may be written as secret references. */
export function secretKeysOf(adapter: Adapter): readonly string[] {
  return takesProxy(adapter) ? [...adapter.credentials, "proxy"] : adapter.credentials;
}

/** The secret part of a proxy's URL, or `""`. Errors name its host. */
export function proxyPassword(url: string): string {
  return decodeURIComponent(parseProxyUrl(url)?.password ?? "");
}
