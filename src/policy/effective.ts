import { type Approvals, type Entry, scopesOf } from "./approvals-file.ts";
import type { Table } from "./effects/row.ts";
import { ASK, type Ask, type Knobs, MODES, PRESET, type Preset, SECURITY, type Security } from "./knobs.ts";
import type { ExecConfig, Requested, Reviewer, SafeBinProfile } from "./requested.ts";

export interface Layers {
  configPath: string;
  requested: Requested;
  host: Approvals;
}

export interface Setting<T> {
  value: T;
  /** Such as `config: tools.exec.ask`, `approvals file: defaults.ask` or `default`. */
  from: string;
}

interface Values {
  security: Security;
  ask: Ask;
  askFallback: Security;
  preset: Preset;
  strictInlineEval: boolean;
  autoAllowSkills: boolean;
  /** Whether a miss goes to the reviewer first. */
  autoReview: boolean;
}

export type Settings = { [K in keyof Values]: Setting<Values[K]> };

export interface Policy {
  agentId: string;
  settings: Settings;
  /** The agent's own entries, then those for every agent. */
  allowlist: Entry[];
  asklist: Entry[];
  denylist: Entry[];
  /** What the approvals file sets by itself. No session override loosens that. */
  host: Tightening;
  skillBins: string[];
  safeBins: string[];
  safeBinProfiles: Record<string, SafeBinProfile>;
  trustedDirs: string[];
  /** The user's rows for the table of programs. */
  programs: Table;
  reviewer: Reviewer | undefined;
  commandHighlighting: boolean;
}

const SCALES: { [K in keyof Values]: { looseToStrict: readonly Values[K][]; unset: Values[K] } } = {
  security: { looseToStrict: SECURITY, unset: "allowlist" },
  ask: { looseToStrict: ASK, unset: "on-miss" },
  askFallback: { looseToStrict: SECURITY, unset: "deny" },
  preset: { looseToStrict: PRESET, unset: "none" },
  strictInlineEval: { looseToStrict: [false, true], unset: false },
  autoAllowSkills: { looseToStrict: [true, false], unset: false },
  autoReview: { looseToStrict: [true, false], unset: false },
};

const DEFAULT_SAFE_BINS = ["cut", "uniq", "head", "tail", "tr", "wc"];

export type Scope<T = Knobs> = [where: string, knobs: T];

/** The values that one scope gives a setting, both by its own key and through `mode`. */
function valuesInScope<K extends keyof Values>(key: K, [where, knobs]: Scope): Setting<Values[K]>[] {
  const stated: Partial<Values> = { ...knobs, autoReview: undefined };
  const implied: Partial<Values> = knobs.mode ? { ...MODES[knobs.mode], autoReview: knobs.mode === "auto" } : {};
  return [
    { value: stated[key], from: `${where}.${key}` },
    { value: implied[key], from: `${where}.mode` },
  ].filter((setting): setting is Setting<Values[K]> => setting.value !== undefined);
}

function valuesInLayer<K extends keyof Values>(key: K, layer: Scope[]): Setting<Values[K]>[] {
  return layer.map((scope) => valuesInScope(key, scope)).find((found) => found.length) ?? [];
}

function strictest<K extends keyof Values>(key: K, settings: Setting<Values[K]>[]): Setting<Values[K]> {
  const { looseToStrict, unset } = SCALES[key];
  const strictFirst = settings.toSorted((a, b) => looseToStrict.indexOf(b.value) - looseToStrict.indexOf(a.value));
  return strictFirst[0] ?? { value: unset, from: "default" };
}

/** The agent's own part of the config, then the part for all agents. */
function requestedScopes({ tools, agents }: Requested, agentId: string): Scope<ExecConfig>[] {
  const own = (agents?.list ?? []).flatMap((agent, index): Scope<ExecConfig>[] =>
    agent.id === agentId ? [[`config: agents.list[${index}].tools.exec`, agent.tools?.exec ?? {}]] : [],
  );
  return [...own, ["config: tools.exec", tools?.exec ?? {}]];
}

/** Within a layer, the most specific scope wins. Between the two layers, the stricter value wins. */
export function effectivePolicy({ requested, host }: Pick<Layers, "requested" | "host">, agentId: string): Policy {
  const config = requestedScopes(requested, agentId);
  const agents = scopesOf(host, agentId);
  const file: Scope[] = [
    ...agents.map(([key, scope]): Scope => [`approvals file: agents.${key}`, scope]),
    ["approvals file: defaults", host.defaults ?? {}],
  ];
  const resolve = <K extends keyof Values>(key: K): Setting<Values[K]> =>
    strictest(key, [...valuesInLayer(key, file), ...valuesInLayer(key, config)]);
  const inFile = <K extends keyof Values>(key: K): Values[K] | undefined => {
    const values = valuesInLayer(key, file);
    return values.length > 0 ? strictest(key, values).value : undefined;
  };
  const exec: ExecConfig = Object.assign({}, ...config.map(([, scope]) => scope).reverse());

  return {
    agentId,
    settings: {
      security: resolve("security"),
      ask: resolve("ask"),
      askFallback: resolve("askFallback"),
      preset: resolve("preset"),
      strictInlineEval: resolve("strictInlineEval"),
      autoAllowSkills: resolve("autoAllowSkills"),
      autoReview: resolve("autoReview"),
    },
    allowlist: agents.flatMap(([, scope]) => scope.allowlist ?? []),
    asklist: agents.flatMap(([, scope]) => scope.asklist ?? []),
    denylist: agents.flatMap(([, scope]) => scope.denylist ?? []),
    host: { security: inFile("security"), ask: inFile("ask") },
    skillBins: requested.skills?.bins ?? [],
    safeBins: exec.safeBins ?? DEFAULT_SAFE_BINS,
    safeBinProfiles: { ...requested.tools?.exec?.safeBinProfiles, ...exec.safeBinProfiles },
    trustedDirs: ["/bin", "/usr/bin", ...(exec.safeBinTrustedDirs ?? [])],
    programs: { ...requested.tools?.exec?.programs, ...exec.programs },
    reviewer: exec.reviewer,
    commandHighlighting: exec.commandHighlighting ?? false,
  };
}

/** Every agent that either layer names. */
export function namedAgents({ requested, host }: Pick<Layers, "requested" | "host">): string[] {
  return [...new Set([...(requested.agents?.list ?? []).map(({ id }) => id), ...Object.keys(host.agents ?? {})])];
}

export interface Tightening {
  security?: Security;
  ask?: Ask;
}

/** Applies one call's `--security` and `--ask`, but only where they are stricter than the policy. */
export function tighten(policy: Policy, call: Tightening): Policy {
  const { security, ask } = policy.settings;
  const settings = {
    ...policy.settings,
    security: strictest("security", [security, { value: call.security ?? "full", from: "--security" }]),
    ask: strictest("ask", [ask, { value: call.ask ?? "off", from: "--ask" }]),
  };
  return { ...policy, settings };
}
