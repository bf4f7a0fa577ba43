import { homedir } from "node:os";
import { join } from "node:path";
import type { Access } from "../../policy/effects/part.ts";
import type { ToolAction } from "../../policy/tool-verdict.ts";
import type { Dialect } from "./dialect.ts";
import { permissionRequest } from "./permission-request.ts";

/** A path with white space around it is not read, since the agent may trim it or not. */
const onFile = (access: Access, path: unknown): ToolAction[] =>
  typeof path === "string" && path && path === path.trim() ? [{ access, path }] : [];

/** Each name that a glob spells, as `*.{ts,env}` spells `*.env`. `.e*` stands for `.env` too. */
function namesIn(glob: string): string[] {
  const [, before = "", choices, after = ""] = /^([^{]*)\{([^}]*)\}(.*)$/s.exec(glob) ?? [];
  const names = choices?.split(",").map((choice) => before + choice + after) ?? glob.split(/[\s,]+/);
  return names.flatMap((name) => (/(^|\/)\.(e|en)?\*$/.test(name) ? [name, ".env"] : name));
}

/** A search of a folder. Its glob may name secret files, or lead out of the folder. */
function search(access: Access, folder: unknown, glob: unknown): ToolAction[] {
  const path = typeof folder === "string" && folder ? folder : ".";
  if (path !== path.trim()) return [];
  if (typeof glob !== "string" || !glob) return [{ access, path }];
  if (/[{,]\s*[/~]|\.\./.test(glob)) return [];
  const named = namesIn(glob).map((name) => (/^[/~]/.test(name) ? name : `${path}/${name}`));
  return [path, ...named].map((each) => ({ access, path: each }));
}

export const claudeCode: Dialect = {
  ...permissionRequest,
  name: "claude-code",
  title: "Claude Code",

  readEvent(event) {
    const prompt = permissionRequest.readEvent(event);
    // The event's folder follows the agent's `cd`, and this one does not.
    const project = process.env.CLAUDE_PROJECT_DIR || undefined;
    // This tool wants an answer in words, which a card cannot give.
    return prompt.tool === "AskUserQuestion" ? undefined : { ...prompt, project };
  },

  tools: {
    Read: (input) => onFile("read", input.file_path),
    Glob: (input) => search("list", input.path, input.pattern),
    Grep: (input) => search("read", input.path, input.glob),
    Edit: (input) => onFile("write", input.file_path),
    MultiEdit: (input) => onFile("write", input.file_path),
    Write: (input) => onFile("write", input.file_path),
    NotebookEdit: (input) => onFile("write", input.notebook_path),
    WebFetch: () => [{ effect: "network" }],
    WebSearch: () => [{ effect: "network" }],
  },

  writeDecision(decision, prompt) {
    // Claude Code ignores an allow for a plan unless the plan is sent back with it.
    const allowsPlan = decision.behavior === "allow" && prompt?.tool === "ExitPlanMode";
    return permissionRequest.writeDecision(allowsPlan ? { ...decision, updatedInput: prompt.input } : decision);
  },

  openTranscript: async () => (await import("./claude-code-transcript.ts")).readLine,

  settingsPath: () => join(process.env.CLAUDE_CONFIG_DIR || join(homedir(), ".claude"), "settings.json"),
};
