import { execFileSync } from "node:child_process";
import { join } from "node:path";

const INSTALLER = join(import.meta.dirname, "../../../scripts/install-agents.mjs");

/** The pinned copy of a program. One that the machine has on its PATH is never used. */
export function installed(program) {
  const path = JSON.parse(execFileSync(process.execPath, [INSTALLER, "--where"], { encoding: "utf8" }))[program];
  if (!path) throw new Error(`${program} is not installed. Run scripts/install-agents.mjs.`);
  return path;
}

const KEY = "dummy";

/**
 * How to run each agent offline, given the model's URL and the project's folder. `files` go in the home folder.
 * `headless` gives the arguments that play one prompt, and `shell` is a call of its shell tool.
 */
export const PROGRAMS = {
  claude: (model, work) => ({
    env: { ANTHROPIC_BASE_URL: model, ANTHROPIC_API_KEY: KEY, CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1" },
    files: {
      ".claude.json": {
        hasCompletedOnboarding: true,
        customApiKeyResponses: { approved: [KEY] },
        projects: { [work]: { hasTrustDialogAccepted: true } },
      },
    },
    headless: (prompt, args) => ["-p", prompt, ...args],
    shell: (command, description) => ({ name: "Bash", input: { command, description } }),
  }),

  codex: (model, work) => ({
    env: { SCRIPTED_API_KEY: KEY },
    files: {
      ".codex/config.toml": `model_provider = "scripted"
check_for_update_on_startup = false

[analytics]
enabled = false

[model_providers.scripted]
name = "Scripted"
base_url = "${model}/v1"
env_key = "SCRIPTED_API_KEY"
wire_api = "responses"

[projects.${JSON.stringify(work)}]
trust_level = "trusted"
`,
    },
    headless: (prompt, args) => ["exec", ...args, prompt],
    // Codex asks only about a command that is to leave its sandbox.
    shell: (cmd, justification) => ({
      name: "exec_command",
      input: { cmd, sandbox_permissions: "require_escalated", justification },
    }),
  }),

  gemini: (model) => ({
    env: {
      GOOGLE_GEMINI_BASE_URL: model,
      GEMINI_API_KEY: KEY,
      GEMINI_MODEL: "gemini-2.5-pro",
      GEMINI_CLI_TRUST_WORKSPACE: "true",
      GEMINI_CLI_NO_RELAUNCH: "true",
    },
    files: {
      ".gemini/settings.json": {
        security: { auth: { selectedType: "gemini-api-key" } },
        general: { enableAutoUpdate: false, enableAutoUpdateNotification: false },
        privacy: { usageStatisticsEnabled: false },
      },
    },
    headless: (prompt, args) => ["-p", prompt, ...args],
    shell: (command, description) => ({ name: "run_shell_command", input: { command, description } }),
  }),

  copilot: (model, work) => ({
    env: {
      COPILOT_OFFLINE: "true",
      COPILOT_PROVIDER_BASE_URL: `${model}/v1`,
      COPILOT_PROVIDER_API_KEY: KEY,
      COPILOT_MODEL: "gpt-4.1",
    },
    files: { ".copilot/config.json": { trustedFolders: [work] } },
    headless: (prompt, args) => ["-p", prompt, ...args],
    shell: (command, description) => ({ name: "bash", input: { command, description } }),
  }),

  opencode: (model) => ({
    env: Object.fromEntries(
      ["AUTOUPDATE", "MODELS_FETCH", "DEFAULT_PLUGINS", "LSP_DOWNLOAD"].map((part) => [
        `OPENCODE_DISABLE_${part}`,
        "1",
      ]),
    ),
    files: {
      ".config/opencode/opencode.json": {
        model: "scripted/model",
        provider: {
          scripted: {
            npm: "@ai-sdk/openai-compatible",
            options: { baseURL: `${model}/v1`, apiKey: KEY },
            models: { model: {} },
          },
        },
        permission: { bash: "ask" },
      },
    },
    headless: (prompt, args) => ["run", ...args, prompt],
    shell: (command, description) => ({ name: "bash", input: { command, description } }),
  }),
};
