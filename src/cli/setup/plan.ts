import type { Adapter } from "../../channel/index.ts";
import { type Account, type Config, findAccount } from "../../config/config.ts";
import { type Keys, keysAt, withValue } from "../../config/keys.ts";
import { configure } from "../../platforms.ts";

/** The config as it is to be saved, with new secrets still in it, and the channel that is being set up, if one is. */
export interface PlannedConfig {
  path: string;
  content: Keys;
  adapter?: Adapter;
}

export interface Plan extends PlannedConfig {
  adapter: Adapter;
}

export const accountKeysOf = ({ content, adapter }: Plan): Keys => keysAt(content, "channels", adapter.name);

/** Sets a dotted key of the account. */
export function withAccountKey(plan: Plan, key: string, value: unknown): Plan {
  return { ...plan, content: withValue(plan.content, ["channels", plan.adapter.name, ...key.split(".")], value) };
}

/** Other channels' secrets need not resolve. */
export async function loadPlan(plan: Plan): Promise<{ config: Config; account: Account }> {
  const { name } = plan.adapter;
  const config = await configure(plan, { needs: (key) => key === "store.url" || key.startsWith(`channels.${name}.`) });
  const account = findAccount(config.accounts, name);
  if (!account) throw new Error(`channels.${name} is switched off. Leave enabled out of --set`);
  return { config, account };
}
