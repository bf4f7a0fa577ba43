import { type Adapter, configProxy, z } from "../channel/index.ts";
import { parseProxyUrl } from "../channel/proxy.ts";

/** Whether the adapter uses the standard `proxy` key. A third party's adapter may give that name another meaning. */
export function takesProxy({ config }: Adapter): boolean {
  return config instanceof z.ZodObject && config.shape.proxy === configProxy;
}

/** The keys that may be written as secret references. */
export function secretKeysOf(adapter: Adapter): readonly string[] {
  return takesProxy(adapter) ? [...adapter.credentials, "proxy"] : adapter.credentials;
}

/** The password in a proxy's URL, or `""`. Only this part is redacted, so that errors can name the proxy's host. */
export function proxyPassword(url: string): string {
  return decodeURIComponent(parseProxyUrl(url)?.password ?? "");
}
