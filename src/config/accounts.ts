import { type Adapter, z } from "../channel/index.ts";
import { type Account, type ApproverList, cardDelayAt, parseUserId } from "./config.ts";
import { type Diagnostics, keyOf, suggest } from "./diagnostics.ts";
import { type Keys, keysAt, merge, valueAt } from "./keys.ts";
import { takesProxy } from "./proxy.ts";
import { accountKeys, channelKeys, secretRef } from "./schema.ts";
import type { SecretRef } from "./secrets.ts";

export interface AccountContext {
  diagnostics: Diagnostics;
  /** The ids that `commands.ownerAllowFrom` lists on this platform. */
  owners: string[];
  secret(ref: SecretRef, key: string): string;
  /** The URL that a `proxy` key stands for. Undefined if it refers to something that is missing. */
  proxy(ref: string, key: string): string | undefined;
}

const OWNERS = "commands.ownerAllowFrom";

const omit = (keys: Keys, names: readonly string[]): Keys =>
  Object.fromEntries(Object.entries(keys).filter(([name]) => !names.includes(name)));

/** A channel's accounts, the default one first. */
export function readAccounts(adapter: Adapter, written: Keys, context: AccountContext): Account[] {
  const { diagnostics } = context;
  const path = `channels.${adapter.name}`;
  const channel = diagnostics.parse(channelKeys, written, (at) => `${path}.${keyOf(at)}`);
  if (!channel || written.enabled === false) return [];

  const outer = omit(written, Object.keys(channelKeys.shape));
  const inherited = omit(outer, adapter.credentials);
  const entries = Object.entries(channel.accounts ?? {}).map(([id, own]) => ({
    id,
    own,
    path: `${path}.accounts.${id}`,
  }));
  const credential = adapter.credentials.find((key) => key in outer);
  if (credential && entries.some(({ id }) => id === "default")) {
    diagnostics.error(`${path}.${credential}`, "accounts do not inherit credentials; move it into accounts.default");
  } else if (credential || entries.length === 0) {
    entries.unshift({ id: "default", own: outer, path });
  }

  const first = channel.defaultAccount ?? "default";
  const ids = entries.map(({ id }) => id);
  if (channel.defaultAccount && !ids.includes(first)) {
    diagnostics.error(`${path}.defaultAccount`, `unknown account; ${suggest(first, ids)}`);
  }
  return entries
    .toSorted((a, b) => Number(b.id === first) - Number(a.id === first))
    .flatMap(({ id, own, path: ownPath }) => {
      const keys = keysAt(merge(inherited, own));
      // An error names the place where the key is written, which for an inherited one is the channel.
      const locate = (at: readonly PropertyKey[]): string => {
        const isInherited = valueAt(own, at) === undefined && valueAt(inherited, at) !== undefined;
        return keyOf([isInherited ? path : ownPath, ...at]);
      };
      return keys.enabled === false ? [] : (readAccount(adapter, { id, path: ownPath, keys, locate }, context) ?? []);
    });
}

interface WrittenAccount {
  id: string;
  path: string;
  keys: Keys;
  locate(at: readonly PropertyKey[]): string;
}

function readAccount(adapter: Adapter, written: WrittenAccount, context: AccountContext): Account | undefined {
  const { id, path, keys, locate } = written;
  const { diagnostics } = context;
  // A third party's adapter may have given `delay` a meaning of its own, and it keeps that.
  const taken = adapter.config instanceof z.ZodObject && "delay" in adapter.config.shape ? ["delay"] : [];
  const sharedNames = Object.keys(accountKeys.shape).filter(
    (key) => !taken.includes(key) && (key !== "execApprovals" || adapter.nativeDelivery),
  );

  const own = omit(keys, sharedNames);
  for (const key of adapter.credentials.filter((name) => name in own)) {
    const ref = diagnostics.parse(secretRef, own[key], () => locate([key]));
    own[key] = ref === undefined ? "unusable" : context.secret(ref, locate([key]));
  }
  if (takesProxy(adapter) && typeof own.proxy === "string")
    own.proxy = context.proxy(own.proxy.trim(), locate(["proxy"]));
  const settings = diagnostics.parse(adapter.config, own, locate, [...sharedNames, ...Object.keys(channelKeys.shape)]);
  const shared = diagnostics.parse(accountKeys, omit(keys, taken), locate);
  if (settings === undefined || !shared) return undefined;

  const { enabled, approvers: named, cleanupAfterResolve, ...native } = shared.execApprovals;
  const list = (names: readonly string[]): ApproverList =>
    firstList(names, { ...(settings as Keys), execApprovals: { approvers: named } }, { adapter, locate, ...context });
  const { exec, plugin, origin = [] } = adapter.approvers;
  const listKeys = [...exec, ...plugin, ...origin].map((key) => key.split(".")[0] ?? key);

  return {
    key: `${adapter.name}/${id}`,
    path,
    channel: adapter.name,
    id,
    adapter,
    settings,
    fingerprint: JSON.stringify([omit(own, listKeys), shared.pacing]),
    approvers: { exec: list(exec), plugin: list(plugin), origin: list(named.length > 0 ? [] : origin) },
    native: adapter.nativeDelivery && {
      ...native,
      delay: cardDelayAt(locate(["execApprovals", "delay"]), native.delay),
      enabled: Boolean(enabled ?? adapter.nativeDelivery === "auto"),
    },
    cleanupAfterResolve,
    delay: cardDelayAt(locate(["delay"]), shared.delay),
    // The limits on single methods are limits on the account, so `pacing.account` replaces them too.
    pacing: { ...adapter.pacing, ...(shared.pacing.account && { methods: {} }), ...shared.pacing },
  };
}

/**
 * Reads the approvers from the first of these keys that is not empty. A list of only `"*"` names nobody, but does not
 * fall back to the next key.
 */
function firstList(
  names: readonly string[],
  keys: Keys,
  { adapter, locate, diagnostics, owners }: AccountContext & Pick<WrittenAccount, "locate"> & { adapter: Adapter },
): ApproverList {
  for (const name of names) {
    const at = name.split(".");
    const value = name === OWNERS ? owners : valueAt(keys, at);
    const entries = [value ?? []].flat().map(String);
    if (entries.length === 0) continue;

    const key = name === OWNERS ? OWNERS : locate(at);
    const ids = entries.flatMap((entry, index) => {
      const id = parseUserId(adapter, entry);
      if (entry === "*") diagnostics.warn(key, '"*" makes nobody an approver; list each person\'s id');
      // A single value, such as a default destination, counts only if it happens to be a person.
      else if (id === undefined && Array.isArray(value)) diagnostics.error(`${key}[${index}]`, notAnId(adapter));
      return id ?? [];
    });
    return { key, ids: [...new Set(ids)] };
  }
  const [preferred] = names;
  return { key: preferred ? locate(preferred.split(".")) : "", ids: [] };
}

export function notAnId(adapter: Adapter): string {
  if (adapter.secretIds) return `expected ${adapter.forms.userId}`;
  return `this is not a stable ${adapter.title} id (${adapter.forms.userId}); send the bot ${adapter.commandPrefixes[0]}whoami to learn one`;
}
