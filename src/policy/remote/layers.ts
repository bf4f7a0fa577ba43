import { scopesOf } from "../approvals-file.ts";
import type { Scope, Setting } from "../effective.ts";
import { ASK, MODES, SECURITY } from "../knobs.ts";
import type { GatewayRequest, HostDocument, RequestedKnobs } from "./link.ts";
import type { LayeredSetting, LayeredSettings, RemoteKnobs } from "./types.ts";

// How OpenClaw combines its config with a host's approvals. Unlike ours, its defaults ask about nothing.

const DEFAULTS: RemoteKnobs = { security: "full", ask: "off", askFallback: "deny", autoAllowSkills: false };

const byDefault = <K extends keyof RemoteKnobs>(key: K): Setting<RemoteKnobs[K]> => ({
  value: DEFAULTS[key],
  from: "OpenClaw's default",
});

/** Within a scope, `mode` wins over the two settings that it stands for. */
function requestedIn<K extends "security" | "ask">(key: K, scopes: Scope<RequestedKnobs>[]): Setting<RemoteKnobs[K]> {
  for (const [where, { mode, ...stated }] of scopes) {
    const knobs: Partial<RemoteKnobs> = mode ? MODES[mode] : stated;
    const value = knobs[key];
    if (value) return { value, from: `gateway's config: ${where}.${mode ? "mode" : key}` };
  }
  return byDefault(key);
}

function stricter<T>(looseToStrict: readonly T[], one: Setting<T>, other: Setting<T>): Setting<T> {
  return looseToStrict.indexOf(other.value) > looseToStrict.indexOf(one.value) ? other : one;
}

export function layeredSettings(
  request: GatewayRequest,
  { file, fallback = {} }: Pick<HostDocument, "file" | "fallback">,
  agentId: string,
): LayeredSettings {
  const config: Scope<RequestedKnobs>[] = [
    [`agents.entries.${agentId}.tools.exec`, request.agents.get(agentId) ?? {}],
    ["tools.exec", request.all],
  ];
  const document: Scope<Partial<RemoteKnobs>>[] = [
    ...scopesOf(file, agentId).map(([key, scope]): Scope => [`host: agents.${key}`, scope]),
    ["host: defaults", file.defaults ?? {}],
    ["host: built-in defaults", fallback],
  ];
  const onHost = <K extends keyof RemoteKnobs>(key: K): Setting<RemoteKnobs[K]> | null => {
    for (const [where, { [key]: value }] of document)
      if (value !== undefined) return { value, from: `${where}.${key}` };
    return null;
  };
  const inBoth = <K extends "security" | "ask">(
    key: K,
    looseToStrict: readonly RemoteKnobs[K][],
  ): LayeredSetting<RemoteKnobs[K]> => {
    const [requested, host] = [requestedIn(key, config), onHost(key)];
    return { requested, host, effective: stricter(looseToStrict, host ?? requested, requested) };
  };
  const hostOnly = <K extends keyof RemoteKnobs>(key: K): LayeredSetting<RemoteKnobs[K]> => ({
    requested: null,
    host: onHost(key),
    effective: onHost(key) ?? byDefault(key),
  });

  const security = inBoth("security", SECURITY);
  const askFallback = hostOnly("askFallback");
  return {
    security,
    ask: inBoth("ask", ASK),
    askFallback: { ...askFallback, effective: stricter(SECURITY, askFallback.effective, security.effective) },
    autoAllowSkills: hostOnly("autoAllowSkills"),
  };
}
