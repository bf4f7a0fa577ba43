/** The agents whose permission hook Countersign can answer, and where each keeps its user's settings. */
export const AGENTS = {
  "claude-code": { title: "Claude Code", homeVariable: "CLAUDE_CONFIG_DIR", home: ".claude", file: "settings.json" },
  codex: { title: "Codex", homeVariable: "CODEX_HOME", home: ".codex", file: "hooks.json" },
} as const;

export type AgentName = keyof typeof AGENTS;

export const isAgentName = (name: string | undefined): name is AgentName => Object.hasOwn(AGENTS, name ?? "");

export const HOOK_EVENT = "PermissionRequest";

/** Both agents give a hook 600 seconds unless told otherwise, and a hook that overruns gives no decision. */
export const DEFAULT_WAIT_MS = 570_000;
export const MARGIN_MS = 30_000;

export interface HookOptions {
  /** The id that policy and cards know the agent by. Default: its name. */
  agent?: string;
  config?: string;
  /** In milliseconds. */
  timeout?: number;
}

export type HookDecision = { behavior: "allow"; updatedInput?: unknown } | { behavior: "deny"; message: string };

export function deny(reason: string): HookDecision {
  return { behavior: "deny", message: `Countersign did not allow this, so it did not run. ${reason}` };
}
