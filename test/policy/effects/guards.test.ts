import { mkdirSync, symlinkSync } from "node:fs";
import { afterAll, expect, test } from "vitest";
import { DIALECTS } from "../../../src/agents/dialects/index.ts";
import { effectOfPath, readEffects } from "../../../src/policy/effects/effects.ts";
import { makeScratch } from "./scratch.ts";

const scratch = makeScratch();
afterAll(scratch.remove);
const onDisk = scratch.surroundings;

const isSecret = (command) =>
  readEffects(command, onDisk).some(({ causes }) => causes.some(({ effect }) => effect === "secret"));
const each = (text) => text.trim().split(/\s*[\n,]\s*/);

test.each(
  each(`
    .claude/settings.json, .mcp.json, ~/.claude.json, ~/.claude/plugins/x/hooks.json, /etc/claude-code/managed-mcp.json
    .codex/config.toml, ~/.codex/hooks.json, ~/.codex/rules/default.rules, /etc/codex/requirements.toml
    .gemini/settings.json, ~/.gemini/policies/a.toml, /etc/gemini-cli/settings.json
    /Library/Application Support/GeminiCli/settings.json, /Library/Managed Preferences/ai.opencode.managed.plist
    .github/copilot/settings.json, .github/copilot/settings.local.json, .github/hooks/a.json, .github/mcp.json
    .github/lsp.json, .github/agents/a.agent.md, .github/extensions/a/extension.mjs, .agents/skills/a/SKILL.md
    ~/.copilot/settings.json, ~/.copilot/mcp-config.json, /etc/github-copilot/policy.d/a.json
    opencode.jsonc, .opencode/plugin/a.ts, ~/.config/opencode/config.json, /etc/opencode/config.json`),
)("a write to %s is secret", (path) => {
  expect(effectOfPath("write", path, onDisk)).toBe("secret");
});

test.each(each(".github/workflows/ci.yml, .github/copilot-instructions.md, src/copilot/settings.json, AGENTS.md"))(
  "a write to %s is only an edit",
  (path) => expect(effectOfPath("write", path, onDisk)).toBe("edit"),
);

test.for(DIALECTS)("the file that holds the hook of $title is a guard", async ({ openSettings }) => {
  expect(effectOfPath("write", (await openSettings()).path(), { cwd: "/repo" })).toBe("secret");
});

test("settings that a variable or a link has moved into the project are still guards", () => {
  const { cwd: project, machine } = onDisk;
  const env = { ...machine.env, CLAUDE_CONFIG_DIR: `${project}/mine`, OPENCODE_CONFIG: `${project}/oc.json` };
  mkdirSync(`${project}/dotfiles`);
  symlinkSync(`${project}/dotfiles`, `${env.HOME}/.copilot`);
  const effects = ["mine/settings.json", "oc.json", "dotfiles/hooks/a.json", "mine/plans/a.md", "mine.txt"].map(
    (path) => effectOfPath("write", path, { ...onDisk, machine: { ...machine, env } }),
  );
  expect(effects).toEqual(["secret", "secret", "secret", "edit", "edit"]);
});

test.each(
  each(`
    countersign hook uninstall copilot, countersign hook install codex --agent other, countersign away
    countersign --config a.json5 exec-policy set --mode full, countersign exec-policy preset yolo
    countersign approvals allowlist add rm, countersign approvals denylist remove rm, countersign approvals set --stdin
    countersign approvals resolve abc allow-once, countersign console, npx -y countersign@latest hook uninstall gemini
    env A=1 /usr/local/bin/countersign back, pnpm countersign away, npm run countersign -- away
    node /usr/lib/node_modules/countersign/dist/src/cli/bin.js hook uninstall codex, sh -c 'countersign away'
    claude mcp add-json a {}, claude plugin marketplace add a/b, codex -c a=b mcp add a, gemini extensions install a
    npx @anthropic-ai/claude-code mcp add a, npx @github/copilot plugin install a, mv src .github`),
)("%s is secret", (command) => {
  expect(isSecret(command)).toBe(true);
});

test.each(
  each(`
    countersign exec-policy show, countersign approvals allowlist list, countersign doctor, countersign check -- echo away
    countersign hook uninstall --help, claude mcp list, echo countersign away, git add .github, mkdir -p .github/workflows
    cp a.txt .github/, npm install countersign`),
)("%s is not secret", (command) => {
  expect(isSecret(command)).toBe(false);
});
