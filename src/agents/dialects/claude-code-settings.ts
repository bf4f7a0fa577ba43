import { homedir } from "node:os";
import { join } from "node:path";
import { hookGroups } from "./hook-groups.ts";
import type { AgentSettings, Remark } from "./settings.ts";

type Settings = { disableAllHooks?: unknown; permissions?: { defaultMode?: unknown } };

/** The modes in which Claude Code prompts before a command that its own rules do not allow. */
const PROMPTING = ["default", "manual", "acceptEdits", "plan"];

function mode({ permissions }: Settings): Remark {
  const name = typeof permissions?.defaultMode === "string" ? permissions.defaultMode : "auto";
  const reach = PROMPTING.includes(name)
    ? "the policy answers each of its prompts"
    : "it seldom or never prompts, and only the deny list, the ask list, and calls that publish, destroy or touch a secret stop it";
  return { level: "ok", text: `it starts in ${name} mode, where ${reach}` };
}

export const settings: AgentSettings = {
  ...hookGroups(1000),
  program: "claude",
  path: () => join(process.env.CLAUDE_CONFIG_DIR || join(homedir(), ".claude"), "settings.json"),
  allowsBom: true,
  runsUnprompted: true,
  defaultTimeoutMs: 600_000,

  inspect({ settings: content }: { settings: Settings }) {
    if (content.disableAllHooks !== true) return [mode(content)];
    return [
      { level: "problem", text: "disableAllHooks is set, so the hook never runs", fix: "remove disableAllHooks" },
    ];
  },
};
