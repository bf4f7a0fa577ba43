// Each scale runs from the loosest value to the strictest.
export const SECURITY = ["full", "allowlist", "deny"] as const;
export const ASK = ["off", "on-miss", "always"] as const;

export type Security = (typeof SECURITY)[number];
export type Ask = (typeof ASK)[number];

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
  strictInlineEval?: boolean;
  autoAllowSkills?: boolean;
}

export const KNOB_NAMES: (keyof Knobs)[] = [
  "mode",
  "security",
  "ask",
  "askFallback",
  "strictInlineEval",
  "autoAllowSkills",
];

export const PRESETS = {
  yolo: { security: "full", ask: "off", askFallback: "full" },
  cautious: { security: "allowlist", ask: "on-miss", askFallback: "deny" },
  "deny-all": { security: "deny", ask: "off", askFallback: "deny" },
} as const satisfies Record<string, Knobs>;

export const DEFAULT_AGENT = "main";
export const EVERY_AGENT = "*";
