import { homedir } from "node:os";
import { join } from "node:path";
import { hookGroups } from "./hook-groups.ts";
import type { AgentSettings } from "./settings.ts";

export const settings: AgentSettings = {
  ...hookGroups(1000),
  program: "claude",
  path: () => join(process.env.CLAUDE_CONFIG_DIR || join(homedir(), ".claude"), "settings.json"),
  defaultTimeoutMs: 600_000,
};
