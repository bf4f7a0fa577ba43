import { dirname, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { z } from "zod";
import { isLoopback } from "../base/loopback.ts";
import type { Adapter } from "../channel/index.ts";
import { ConfigError, type ConfigFile } from "../model/config-file.ts";
import { accountKey } from "../model/target.ts";
import { effectivePolicy } from "../policy/effective.ts";
import { DEFAULT_AGENT } from "../policy/knobs.ts";
import type { Requested } from "../policy/requested.ts";
import { readAccounts } from "./accounts.ts";
import { type Account, type Config, LOCAL_TOKENS, type Token } from "./config.ts";
import { Diagnostics, keyOf, suggest } from "./diagnostics.ts";
import { valueAt } from "./keys.ts";
import { readOwners, readPeople } from "./people.ts";
import { proxyPassword } from "./proxy.ts";
import { readRules } from "./rules.ts";
import { type Sections, sections } from "./schema.ts";
import { concealIds, type SecretId } from "./secret-ids.ts";
import { readSecret, type SecretRef } from "./secrets.ts";
import { readForwarding } from "./targets.ts";

export interface LoadOptions {
  adapters: readonly Adapter[];
  /** The channel that is on when no other is configured. */
  fallback: Adapter;
  env?: NodeJS.ProcessEnv;
  /** Says which keys' secrets are needed. The others need not resolve. Default: all. */
  needs?(key: string): boolean;
}

/** Shorter secrets are not redacted from errors, because they would match inside ordinary words. */
const MIN_SCRUBBED_LENGTH = 6;
const MIN_TOKEN_LENGTH = 16;

/** A short id may be a common word, and redacting that from every message would give it away. */
const unlessWord = (id: string): string => (id.length >= MIN_TOKEN_LENGTH ? id : "");

/** Checks a parsed config and resolves it. A `ConfigError` lists everything that is wrong. */
export async function loadConfig(file: ConfigFile, options: LoadOptions): Promise<Config> {
  const diagnostics = new Diagnostics();
  const written = readSections(file.content, diagnostics);

  const secrets: string[] = [];
  const read = (
    ref: SecretRef,
    key: string,
    secretPart: (value: string) => string,
    isUsed = true,
  ): string | undefined => {
    try {
      const value = readSecret(ref, dirname(file.path), options.env ?? process.env);
      const hidden = secretPart(value);
      if (hidden.length >= MIN_SCRUBBED_LENGTH) secrets.push(hidden);
      return value;
    } catch (error) {
      if (isUsed && (options.needs?.(key) ?? true)) diagnostics.error(key, (error as Error).message);
      return undefined;
    }
  };
  const secret = (ref: SecretRef, key: string): string => read(ref, key, String) ?? `the unresolved secret at ${key}`;
  const proxy = (ref: string, key: string): string | undefined => read(ref, key, proxyPassword);

  const adapters = [...(await importAdapters(written.channels, file.path, diagnostics)), ...options.adapters];
  for (const { name, secretIds } of adapters) {
    // Parsing leaves a channel's keys shared with the caller's content, which must keep its ids.
    if (secretIds && written.channels[name]) written.channels[name] = structuredClone(written.channels[name]);
  }
  const secretIds = concealIds(written, adapters, {
    diagnostics,
    read: (ref, key, isUsed) => read(ref, key, unlessWord, isUsed),
  });
  const owners = readOwners(written.commands.ownerAllowFrom, { diagnostics, adapters });
  const isOn = Object.values(written.channels).some((channel) => channel.enabled !== false);
  const channels = isOn ? written.channels : { [options.fallback.name]: {}, ...written.channels };
  const accounts = Object.entries(channels).flatMap(([name, keys]) => {
    const adapter = adapters.find((known) => known.name === name);
    if (adapter) return readAccounts(adapter, keys, { diagnostics, secret, proxy, owners: owners.get(name) ?? [] });
    const known = adapters.map((other) => other.name);
    if (keys.package === undefined) diagnostics.error(`channels.${name}`, `unknown channel; ${suggest(name, known)}`);
    return [];
  });
  checkSharedBots(accounts, diagnostics);

  const tokens = written.server.tokens.map((entry, index) => ({
    ...entry,
    token: secret(entry.token, `server.tokens[${index}].token`),
  }));
  checkTokens(tokens, diagnostics);
  const tokensInForce = tokens.length > 0 ? tokens : [...LOCAL_TOKENS];
  const tokenNames = tokensInForce.map(({ name }) => name);
  const people = readPeople(written.people, tokenNames, { diagnostics, adapters });

  const storeUrl = written.store.url && secret(written.store.url, "store.url");
  if (storeUrl && secrets.includes(storeUrl) && !/^postgres(ql)?:\/\//.test(storeUrl)) {
    diagnostics.error("store.url", "expected a URL that starts with postgres://; leave it out for SQLite");
  }

  const context = { diagnostics, accounts, channels };
  const config: Config = {
    file: file.path,
    server: { ...written.server, tokens },
    store: { ...written.store, url: storeUrl },
    gateways: Object.fromEntries(
      Object.entries(written.sources.openclaw).map(([name, { url, token, password, editPolicy }]) => [
        name,
        {
          url,
          token: token && secret(token, `sources.openclaw.${name}.token`),
          password: password && secret(password, `sources.openclaw.${name}.password`),
          editPolicy: editPolicy ?? isLoopback(new URL(url).hostname),
        },
      ]),
    ),
    approvals: {
      exec: readForwarding("exec", written.approvals.exec, context),
      plugin: readForwarding("plugin", written.approvals.plugin, context),
    },
    accounts,
    adapters,
    people,
    owners: [...owners].flatMap(([channel, ids]) => ids.map((id) => `${channel}:${id}`)),
    grants: written.grants,
    programsFor: (agentId = DEFAULT_AGENT) =>
      effectivePolicy({ requested: written as Requested, host: { version: 1 } }, agentId).programs,
    rules: readRules(written.rules, { ...context, names: Object.keys(written.people), people, tokens: tokensInForce }),
    commandHighlighting: valueAt(written, ["tools", "exec", "commandHighlighting"]) === true,
    secrets,
    warnings: diagnostics.warnings,
  };
  for (const account of accounts) assignSecretIds(account, config, secretIds, diagnostics);
  if (diagnostics.errors.length > 0) throw new ConfigError(file.path, diagnostics.errors);
  return config;
}

/** Parses each section separately, so that an error in one does not hide the errors in the others. */
function readSections(content: unknown, diagnostics: Diagnostics): Sections {
  const names = Object.keys(sections);
  diagnostics.parse(
    z.strictObject(Object.fromEntries(names.map((name) => [name, z.unknown().optional()]))),
    content,
    keyOf,
  );
  const entries = Object.entries<z.ZodType>(sections).map(([name, schema]) => [
    name,
    diagnostics.parse(schema, valueAt(content, [name]), (at) => keyOf([name, ...at])) ?? schema.parse(undefined),
  ]);
  return Object.fromEntries(entries);
}

async function importAdapters(
  channels: Sections["channels"],
  file: string,
  diagnostics: Diagnostics,
): Promise<Adapter[]> {
  const adapters: Adapter[] = [];
  for (const [name, channel] of Object.entries(channels)) {
    if (typeof channel.package !== "string") continue;
    const key = `channels.${name}.package`;
    const isPath = /^[./]/.test(channel.package);
    try {
      const module = await import(
        isPath ? pathToFileURL(resolve(dirname(file), channel.package)).href : channel.package
      );
      if (module.default?.name === name && typeof module.default.open === "function") adapters.push(module.default);
      else diagnostics.error(key, `its default export is not an adapter named "${name}"; check the package's docs`);
    } catch (error) {
      diagnostics.error(key, `it cannot be loaded (${(error as Error).message}); install it beside countersign`);
    }
  }
  return adapters;
}

/** An account learns only the ids that it is to use, so that no request can have one sent to another's server. */
function assignSecretIds(
  account: Account,
  config: Config,
  known: Map<string, SecretId>,
  diagnostics: Diagnostics,
): void {
  const { secretIds } = account.adapter;
  if (!secretIds) return;
  const targets = [...Object.values(config.approvals), ...config.rules.flatMap(({ escalate }) => escalate)]
    .flatMap((route) => route.targets)
    .filter((target) => accountKey(target) === account.key);
  const standIns = [...Object.values(account.approvers).flatMap(({ ids }) => ids), ...targets.map(({ to }) => to)];
  const own = new Map<string, string>();
  for (const [standIn, { id, key }] of known) {
    if (id === undefined || !standIns.includes(standIn)) continue;
    const problem = secretIds.check(id, account.settings);
    if (problem) diagnostics.error(key, problem);
    own.set(standIn, id);
  }
  account.secretIds = own;
}

function checkSharedBots(accounts: Account[], diagnostics: Diagnostics): void {
  const seen = new Map<string, Account>();
  for (const account of accounts.filter(({ adapter }) => adapter.credentials.length > 0)) {
    const { botCredential, credentials } = account.adapter;
    const values = (botCredential ? [botCredential] : credentials).map((key) => valueAt(account.settings, [key]));
    if (values.every((value) => value === undefined)) continue;
    const bot = JSON.stringify([account.channel, values]);
    const other = seen.get(bot);
    if (other)
      diagnostics.error(account.path, `it has the credentials of ${other.path}; give each account a bot of its own`);
    else seen.set(bot, account);
  }
}

function checkTokens(tokens: Token[], diagnostics: Diagnostics): void {
  for (const [index, { name, token }] of tokens.entries()) {
    const key = `server.tokens[${index}]`;
    const earlier = tokens.slice(0, index);
    if (earlier.some((other) => other.name === name))
      diagnostics.error(`${key}.name`, "it is used twice; choose another");
    if (earlier.some((other) => other.token === token))
      diagnostics.error(`${key}.token`, "it is used twice; make another");
    if (token.length < MIN_TOKEN_LENGTH)
      diagnostics.warn(`${key}.token`, "it is short enough to guess; use openssl rand -hex 24");
  }
}
