// Each scale runs from the loosest value to the strictest.
export const SECURITY = ["full", "allowlist", "deny"] as const;
export const ASK = ["off", "on-miss", "always"] as const;
export const PRESET = ["coding", "none"] as const;

export type Security = (typeof SECURITY)[number];
export type Ask = (typeof ASK)[number];
export type Preset = (typeof PRESET)[number];

export const MODES = {
  deny: { security: "deny", ask: "off" },
  allowlist: { security: "allowlist", ask: "off" },
  ask: { security: "allowlist", ask: "on-miss" },
  auto: { security: "allowlist", ask: "on-miss" },
  full: { security: "full", ask: "off" },
} as const;

export type Mode = keyof typeof MODES;
export const MODE_NAMES = Object.keys(MODES) as Mode[];

/** Knobs are the policy settings that both layers, the config and the approvals file, can set. */
export interface Knobs {
  mode?: Mode;
  security?: Security;
  ask?: Ask;
  askFallback?: Security;
  preset?: Preset;
  strictInlineEval?: boolean;
  autoAllowSkills?: boolean;
}

export const KNOB_NAMES: (keyof Knobs)[] = [
  "mode",
  "security",
  "ask",
  "askFallback",
  "preset",
  "strictInlineEval",
  "autoAllowSkills",
];

export const PRESETS = {
  yolo: { security: "full", ask: "off", askFallback: "full" },
  coding: { security: "allowlist", ask: "on-miss", askFallback: "deny", preset: "coding" },
  cautious: { security: "allowlist", ask: "on-miss", askFallback: "deny" },
  "deny-all": { security: "deny", ask: "off", askFallback: "deny" },
} as const satisfies Record<string, Knobs>;

export type PresetName = keyof typeof PRESETS;

export const LISTS = ["allowlist", "asklist", "denylist"] as const;
export type ListName = (typeof LISTS)[number];

export const DEFAULT_AGENT = "main";
export const EVERY_AGENT = "*";
