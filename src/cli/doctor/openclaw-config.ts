import { existsSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { expandHome } from "../../base/paths.ts";
import { isObject } from "../../base/shape.ts";
import type { Account } from "../../config/config.ts";
import { parseConfigFile } from "../../config/file.ts";
import { type Keys, keysAt, merge, valueAt } from "../../config/keys.ts";
import { ConfigError } from "../../model/config-file.ts";
import { fileText, ownVariables, secretOf } from "./openclaw-values.ts";

/** OpenClaw's own config file, with its includes in place and nothing checked. */
export interface OpenClawConfig {
  path: string;
  content: Keys;
}

const DEEPEST_INCLUDE = 10;

/** Unlike `merge`, OpenClaw joins the lists of the files that it includes. */
function mergeIncluded(base: unknown, over: unknown): unknown {
  if (Array.isArray(base) && Array.isArray(over)) return [...base, ...over];
  if (!isObject(base) || !isObject(over)) return over;
  const merged = Object.entries(over).map(([key, own]) => [key, mergeIncluded(base[key], own)]);
  return { ...base, ...Object.fromEntries(merged) };
}

function readWithIncludes(path: string, depth: number): unknown {
  const unusable = (message: string): Error => new ConfigError(path, [{ key: "", message }]);
  if (depth > DEEPEST_INCLUDE) throw unusable("its $include files form a loop, or are nested too deeply; remove one");
  if (!existsSync(path)) throw unusable("there is no such file; check the path");

  const expand = (value: unknown): unknown => {
    if (Array.isArray(value)) return value.map(expand);
    if (!isObject(value)) return value;
    const { $include, ...rest } = value;
    const own = Object.fromEntries(Object.entries(rest).map(([key, each]) => [key, expand(each)]));
    const included = [$include ?? []]
      .flat()
      .map((name) => readWithIncludes(resolve(dirname(path), String(name)), depth + 1));
    return [...included, ...(Object.keys(own).length > 0 ? [own] : [])].reduce(mergeIncluded, {});
  };
  return expand(parseConfigFile(path).content);
}

export function readOpenClaw(file: string): OpenClawConfig {
  const path = resolve(expandHome(file));
  const content = readWithIncludes(path, 0);
  if (isObject(content)) return { path, content };
  throw new ConfigError(path, [{ key: "", message: "it is not a JSON object; give OpenClaw's openclaw.json" }]);
}

/** Where OpenClaw itself would look, if there is a file. */
export function usualOpenClawPath(): string | undefined {
  const { OPENCLAW_CONFIG_PATH: file, OPENCLAW_STATE_DIR: folder } = process.env;
  const path = expandHome(file || join(folder || "~/.openclaw", "openclaw.json"));
  return existsSync(path) ? path : undefined;
}

/** The accounts of a channel that are switched on, each with the keys that it inherits. */
export function liveAccounts(
  { content }: OpenClawConfig,
  channel: string,
  credentials: readonly string[] = [],
): { key: string; keys: Keys }[] {
  if (!isObject(valueAt(content, ["channels", channel]))) return [];
  const { accounts: _, ...outer } = keysAt(content, "channels", channel);
  if (outer.enabled === false) return [];
  const named = Object.entries(keysAt(content, "channels", channel, "accounts"));
  // Beside named accounts, the channel's own credential still makes a default one.
  const hasOwnBot =
    [...credentials, "tokenFile"].some((key) => key in outer) && !named.some(([id]) => id === "default");
  return [
    ...(named.length === 0 || hasOwnBot ? [{ key: `channels.${channel}`, keys: outer }] : []),
    ...named.map(([id, own]) => ({ key: `channels.${channel}.accounts.${id}`, keys: keysAt(merge(outer, own)) })),
  ].filter(({ keys }) => keys.enabled !== false);
}

/** Newer configs key the agents by id, and older ones list them. */
export function agentsOf({ content }: OpenClawConfig): { id: string; key: string; keys: Keys }[] {
  const listed = Object.entries([keysAt(content, "agents").list ?? []].flat()).flatMap(([index, keys]) =>
    isObject(keys) && typeof keys.id === "string" ? { id: keys.id, key: `agents.list[${index}]`, keys } : [],
  );
  const keyed = Object.entries(keysAt(content, "agents", "entries"));
  return [...listed, ...keyed.map(([id, keys]) => ({ id, key: `agents.entries.${id}`, keys: keysAt(keys) }))];
}

/** The credential that this account has in common with one of OpenClaw's own bots. */
export function sharedCredential(
  openclaw: OpenClawConfig,
  { channel, adapter, settings }: Account,
): string | undefined {
  const live = liveAccounts(openclaw, channel, adapter.credentials).map(({ keys }) => keys);
  if (live.length === 0) return undefined;
  const variables = ownVariables(openclaw);
  const preferringOwn = { ...process.env, ...variables };
  const theirs = [
    ...[keysAt(openclaw.content, "channels", channel), ...live].flatMap((keys) => [
      ...adapter.credentials.map((key) => secretOf(openclaw, keys[key], preferringOwn)),
      fileText(openclaw, secretOf(openclaw, keys.tokenFile, preferringOwn)),
    ]),
    // A channel with no token in the config takes one from a variable that is named after it.
    ...Object.entries(variables).map(([name, value]) => name.startsWith(`${channel.toUpperCase()}_`) && value),
  ].filter(Boolean);
  return adapter.credentials.find((key) => theirs.includes(valueAt(settings, [key]) as string));
}

const WHY_NOT_SHARED = "two programs on one bot take each other's updates";

export const SHARED_BOT = {
  why: WHY_NOT_SHARED,
  cause: `OpenClaw uses this bot too, and ${WHY_NOT_SHARED}`,
  mend: "make a new bot for Countersign",
};
