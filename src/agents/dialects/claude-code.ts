import { homedir } from "node:os";
import { join } from "node:path";
import type { Dialect } from "./dialect.ts";
import { permissionRequest } from "./permission-request.ts";

export const claudeCode: Dialect = {
  ...permissionRequest,
  name: "claude-code",
  title: "Claude Code",

  readEvent(event) {
    const prompt = permissionRequest.readEvent(event);
    // This tool wants an answer in words, which a card cannot give.
    return prompt.tool === "AskUserQuestion" ? undefined : prompt;
  },

  writeDecision(decision, prompt) {
    // Claude Code ignores an allow for a plan unless the plan is sent back with it.
    const allowsPlan = decision.behavior === "allow" && prompt?.tool === "ExitPlanMode";
    return permissionRequest.writeDecision(allowsPlan ? { ...decision, updatedInput: prompt.input } : decision);
  },

  openTranscript: async () => (await import("./claude-code-transcript.ts")).readLine,

  settingsPath: () => join(process.env.CLAUDE_CONFIG_DIR || join(homedir(), ".claude"), "settings.json"),
};
