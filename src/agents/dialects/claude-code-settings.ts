import { homedir } from "node:os";
import { join } from "node:path";
import { hookGroups, placedIn } from "./hook-groups.ts";
import type { AgentSettings, Remark } from "./settings.ts";

type Settings = { disableAllHooks?: unknown; permissions?: { defaultMode?: unknown } };

/** The modes in which Claude Code prompts before a command that its own rules do not allow. */
const PROMPTING = ["default", "manual", "acceptEdits", "plan"];

function mode({ permissions }: Settings, seesEveryCall: boolean): Remark {
  const name = typeof permissions?.defaultMode === "string" ? permissions.defaultMode : "auto";
  const start = `it starts in ${name} mode`;
  if (PROMPTING.includes(name)) return { level: "ok", text: `${start}, and the policy answers each of its prompts` };
  if (seesEveryCall)
    return { level: "ok", text: `${start}, and seldom prompts, so only the riskiest calls get a card` };
  const text = `${start}, and seldom prompts, so even a call on the deny list may run`;
  return { level: "warning", text, fix: "run countersign hook install claude-code" };
}

export const settings: AgentSettings = {
  ...hookGroups(1000),
  program: "claude",
  path: () => join(process.env.CLAUDE_CONFIG_DIR || join(homedir(), ".claude"), "settings.json"),
  allowsBom: true,
  runsUnprompted: true,
  defaultTimeoutMs: 600_000,

  inspect({ settings: content, isOurs }) {
    const seesEveryCall = placedIn(content).some(({ event, command }) => event === "PreToolUse" && isOurs(command));
    if ((content as Settings).disableAllHooks !== true) return [mode(content, seesEveryCall)];
    return [
      { level: "problem", text: "disableAllHooks is set, so the hook never runs", fix: "remove disableAllHooks" },
    ];
  },
};
