import { discord } from "../adapters/discord/index.ts";
import { matrix } from "../adapters/matrix/index.ts";
import { msteams } from "../adapters/msteams/index.ts";
import { ntfy } from "../adapters/ntfy/index.ts";
import { qqbot } from "../adapters/qqbot/index.ts";
import { slack } from "../adapters/slack/index.ts";
import { telegram } from "../adapters/telegram/index.ts";
import { terminal } from "../adapters/terminal/index.ts";
import type { Adapter, State } from "./channel/index.ts";
import type { Config } from "./config/config.ts";
import { type LoadOptions, loadConfig } from "./config/load.ts";
import type { SourcePlan } from "./connections/source.ts";
import type { ConfigFile } from "./model/config-file.ts";
import type { Attempt, GatewaySurvey, Read } from "./model/gateway-survey.ts";
import type { PolicyLink } from "./policy/remote/link.ts";

// The one place in src that names a platform. None of these imports loads an SDK.

export const BUILT_IN: readonly Adapter[] = [telegram, matrix, slack, discord, msteams, qqbot, ntfy, terminal];

/** Loads a config that may use any built-in channel. An adapter given here replaces a built-in one of its name. */
export function configure(file: ConfigFile, options: Partial<Omit<LoadOptions, "fallback">> = {}): Promise<Config> {
  return loadConfig(file, { ...options, adapters: [...(options.adapters ?? []), ...BUILT_IN], fallback: terminal });
}

export const gatewayConnectionName = (name: string): string => `openclaw/${name}`;

export interface GatewayPlan extends SourcePlan {
  fingerprint: string;
  survey(state: State, attempt: Attempt): Promise<Read<GatewaySurvey>>;
}

export function sourcesOf({ gateways }: Config): GatewayPlan[] {
  return Object.entries(gateways).map(([name, gateway]) => ({
    name,
    connectionName: gatewayConnectionName(name),
    fingerprint: JSON.stringify(gateway),
    open: async (host) => (await import("./sources/openclaw/source.ts")).openGateway(gateway, host),
    survey: async (state, attempt) =>
      (await import("./sources/openclaw/survey.ts")).surveyGateway(gateway, state, attempt),
  }));
}

export async function openPolicyLink(gateway: Config["gateways"][string], state: State): Promise<PolicyLink> {
  return (await import("./sources/openclaw/policy-link.ts")).openPolicyLink(gateway, state);
}
