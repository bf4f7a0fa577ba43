import { existsSync, mkdirSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { JsonError, parseJson } from "../../base/json.ts";
import { type Adapter, ChannelError } from "../../channel/index.ts";
import type { Account, Config } from "../../config/config.ts";
import { propertiesOf } from "../../config/json-schema.ts";
import { secretKeysOf } from "../../config/proxy.ts";
import { secretPath } from "../../config/secrets.ts";
import { ConfigError } from "../../model/config-file.ts";
import { openDatabase, storeLocation } from "../../store/open.ts";
import { stateOf } from "../../store/state.ts";
import { Store } from "../../store/store.ts";
import { mendOf } from "../doctor/finding.ts";
import { type OpenClawConfig, SHARED_BOT, sharedCredential } from "../doctor/openclaw-config.ts";
import { type Bot, probeAccount } from "../doctor/probe.ts";
import type { Dialogue } from "./dialogue.ts";
import type { Draft } from "./draft.ts";
import { accountKeysOf, loadPlan, type Plan, withAccountKey } from "./plan.ts";

const REPLY_WITHIN_MS = 20_000;

export const PACKAGE_FOLDER = dirname(createRequire(import.meta.url).resolve("countersign/package.json"));

export interface BotContext {
  dialogue: Dialogue;
  draft: Draft;
  stateDir: string;
  openclaw: OpenClawConfig | undefined;
}

/**
 * Makes a typed path absolute. The person means it relative to their own folder, but the config would use the config's.
 */
export const absoluteRef = (ref: string): string =>
  ref.startsWith("file:") ? `file:${secretPath(ref, process.cwd())}` : ref;

function asWritten(adapter: Adapter, key: string, text: string): unknown {
  if (secretKeysOf(adapter).includes(key)) return absoluteRef(text);
  try {
    return /^([[{]|true$|false$)/.test(text) ? parseJson(text).content : text;
  } catch (error) {
    const repeated = error instanceof JsonError && error.findings[0]?.key;
    if (repeated) throw new Error(`--set ${key}: the value gives ${repeated} twice. Remove one`);
    throw new Error(`--set ${key}: the value is not JSON5. Put each text in a list or an object in quotes`);
  }
}

/** Applies each `--set KEY=VALUE`. An error quotes no value, since it may be a secret. */
export function withSettings(plan: Plan, settings: readonly string[]): Plan {
  return settings.reduce((next, setting) => {
    const [, key, text] = /^\s*([\w.-]+)\s*=\s*(\S.*)$/s.exec(setting) ?? [];
    if (!key || !text) throw new Error("--set takes KEY=VALUE, and neither may be empty");
    return withAccountKey(next, key, asWritten(plan.adapter, key, text.trim()));
  }, plan);
}

function showSteps({ name, title, setup, secretIds }: Adapter, dialogue: Dialogue): void {
  const guide = [name, title.toLowerCase()]
    .map((page) => join(PACKAGE_FOLDER, "docs/channels", `${page}.md`))
    .find(existsSync);
  dialogue.tell(
    "info",
    secretIds ? `${title} needs no bot.` : `Countersign needs a ${title} bot of its own.`,
    ...(setup?.steps ?? []).map((step, index) => `${index + 1}. ${step}`),
    ...(guide ? [`The guide: ${guide}`] : []),
  );
}

/** The next key to ask for, with what is wrong if it has a value. The config's own checks say which are needed. */
async function nextKey(plan: Plan, canAsk: boolean): Promise<{ key: string; fault?: string } | undefined> {
  const error = await loadPlan(plan).then(
    () => undefined,
    (thrown: Error) => thrown,
  );
  if (!error) return undefined;
  const prefix = `channels.${plan.adapter.name}.`;
  const own = (error instanceof ConfigError ? error.findings : []).filter(({ key }) => key.startsWith(prefix));
  if (own.length === 0) throw error;

  const properties = propertiesOf(plan.adapter.config);
  const wanted = own.map(({ key: whole, message }) => {
    const key = whole.slice(prefix.length);
    const isText = properties[key]?.type === "string";
    return { key, isText, fault: isText && accountKeysOf(plan)[key] === undefined ? undefined : message };
  });
  const unaskable = wanted.filter(({ isText }) => !canAsk || !isText);
  if (unaskable.length === 0) return wanted.find(({ fault }) => fault) ?? wanted[0];
  throw new Error(
    unaskable
      .map(({ key, fault }) => (fault ? `${key}: ${fault}` : `Give --set ${key}=… (${properties[key]?.description})`))
      .join("\n"),
  );
}

async function probe(
  account: Account,
  config: Config,
  { stateDir, openclaw }: BotContext,
): Promise<Bot | ChannelError> {
  if (openclaw && sharedCredential(openclaw, account)) {
    return ChannelError.permanent("shared-bot", SHARED_BOT.cause, SHARED_BOT.mend);
  }
  mkdirSync(stateDir, { recursive: true, mode: 0o700 });
  const store = new Store(await openDatabase(storeLocation(config.store.url, stateDir), { serve: false }));
  const state = (scope: string): ReturnType<typeof stateOf> => stateOf(store, scope);
  return probeAccount(account, { state, secrets: config.secrets, timeoutMs: REPLY_WITHIN_MS }).finally(() =>
    store.close(),
  );
}

/** Asks for what the account lacks, until its platform accepts it. */
export async function setUpBot(start: Plan, context: BotContext): Promise<{ plan: Plan; bot: Bot }> {
  const { dialogue, draft } = context;
  const { adapter } = start;
  const asked = new Set<string>();
  let plan = start;

  const ask = async (key: string): Promise<void> => {
    if (asked.size === 0) showSteps(adapter, dialogue);
    asked.add(key);
    const given = accountKeysOf(plan)[key];
    const answer = await dialogue.ask(`${key}: ${propertiesOf(adapter.config)[key]?.description ?? ""}`, {
      secret: secretKeysOf(adapter).includes(key),
      earlier: typeof given === "string" ? given : draft.answer(adapter.name, key),
    });
    draft.note(adapter.name, key, answer);
    plan = withAccountKey(plan, key, secretKeysOf(adapter).includes(key) ? asWritten(adapter, key, answer) : answer);
  };

  for (;;) {
    const next = await nextKey(plan, dialogue.canAsk);
    if (next) {
      if (next.fault) dialogue.tell("error", `${next.key}: ${next.fault}`);
      await ask(next.key);
      continue;
    }
    const { config, account } = await loadPlan(plan);
    dialogue.tell("step", `Checking with ${adapter.title}…`);
    const bot = await dialogue.wait(probe(account, config, context));
    if (!(bot instanceof ChannelError)) return { plan, bot };

    const trouble = `${bot.message}\nTo fix: ${mendOf(bot)}`;
    if (asked.size === 0) throw new Error(trouble);
    dialogue.tell("error", trouble);
    const given = adapter.credentials.filter((key) => key in accountKeysOf(plan));
    // A server may turn out to need a credential that is optional elsewhere.
    const credentials = given.length === 0 && bot.code === "bad-token" ? adapter.credentials : given;
    for (const key of new Set([...asked, ...credentials])) await ask(key);
  }
}
