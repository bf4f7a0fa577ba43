import type { Adapter } from "../../channel/index.ts";
import { valueAt } from "../../config/keys.ts";
import { proxyPassword, secretKeysOf } from "../../config/proxy.ts";

export type KeyPath = readonly string[];

export const GATEWAY_SECRETS = ["token", "password"] as const;

/** Whether the text is the secret itself, and does not merely say where it is. */
export function isLiteral(ref: string): boolean {
  return !/^\s*(env|file):|\$\{[^}]*\}/.test(ref);
}

/** Each secret that is written as text, in a config that need not be valid. */
export function writtenSecrets(content: unknown, adapters: readonly Adapter[]): { path: KeyPath; ref: string }[] {
  const under = (...path: string[]): KeyPath[] =>
    Object.keys(valueAt(content, path) ?? {}).map((name) => [...path, name]);
  const paths = [
    ["store", "url"],
    ...under("server", "tokens").map((path) => [...path, "token"]),
    ...under("sources", "openclaw").flatMap((path) => GATEWAY_SECRETS.map((key) => [...path, key])),
    ...adapters.flatMap((adapter) =>
      [["channels", adapter.name], ...under("channels", adapter.name, "accounts")].flatMap((path) =>
        secretKeysOf(adapter).map((key) => [...path, key]),
      ),
    ),
  ];
  return paths.flatMap((path) => {
    const ref = valueAt(content, path);
    if (typeof ref !== "string") return [];
    const isOpenProxy = path.at(-1) === "proxy" && isLiteral(ref) && !proxyPassword(ref.trim());
    return isOpenProxy ? [] : { path, ref: ref.trim() };
  });
}
