import { homedir } from "node:os";
import { join } from "node:path";
import { hookGroups } from "./hook-groups.ts";
import type { AgentSettings } from "./settings.ts";

export const settings: AgentSettings = {
  ...hookGroups(1000),
  program: "codex",
  path: () => join(process.env.CODEX_HOME || join(homedir(), ".codex"), "hooks.json"),
  defaultTimeoutMs: 600_000,
  afterInstall: "Codex skips a new or changed hook until you trust it: type /hooks in Codex.",
};
