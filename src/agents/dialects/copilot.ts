import { isAbsolute } from "node:path";
import { isObject, textOr } from "../../base/shape.ts";
import type { Access } from "../../policy/effects/part.ts";
import type { ToolAction } from "../../policy/tool-verdict.ts";
import type { Dialect, Prompt } from "./dialect.ts";
import { isQuiet } from "./every-call.ts";
import { onFile, search } from "./file-actions.ts";

// Copilot CLI's preToolUse hook. Unlike permissionRequest, it sees reads, and its failure denies. See docs/agents/copilot.md.

type Input = Record<string, unknown>;

const SHELL = "bash";

/** A subagent's own calls come to the hook one by one. `sql` reaches only the session's own notes. */
const BOOKKEEPING = `ask_user exit_plan_mode fetch_copilot_cli_documentation list_agents list_bash read_agent read_bash
  report_intent session_store_sql skill sql stop_bash task task_complete update_todo write_agent`.split(/\s+/);

/** A search of one folder or several, under either key. If one cannot be read, the call cannot. */
function searchAll(access: Access, { paths, path }: Input, glob: unknown): ToolAction[] {
  const named = [paths, path].flat().filter((each) => each !== undefined);
  const searches = (named.length > 0 ? named : ["."]).map((folder) => search(access, folder, glob));
  return searches.some((actions) => actions.length === 0) ? [] : searches.flat();
}

/** The files that a patch names. Any line that might pass for a header, and is not a plain one, has an unknown effect. */
function filesIn(patch: unknown): ToolAction[] {
  const lines = typeof patch === "string" ? patch.split(/\r\n?|\n/) : [];
  return lines
    .filter((line) => /^[\s\u0085]*\*{3}/.test(line) && !/^\*{3} (Begin Patch|End Patch|End of File)$/.test(line))
    .map((line): ToolAction => {
      const [, verb, path] = /^\*{3} (Add File|Update File|Delete File|Move to): ([^\u0085]+)$/.exec(line) ?? [];
      return onFile(verb === "Delete File" ? "delete" : "write", path)[0] ?? { effect: "unknown" };
    });
}

const tools: Dialect["tools"] = {
  view: (input) => onFile("read", input.path),
  glob: (input) => searchAll("list", input, input.pattern),
  grep: (input) => searchAll("read", input, input.glob),
  rg: (input) => searchAll("read", input, input.glob),
  create: (input) => onFile("write", input.path),
  edit: (input) => onFile("write", input.path),
  apply_patch: (input) => filesIn(input.patch),
  web_fetch: () => [{ effect: "network" }],
  web_search: () => [{ effect: "network" }],
};

/** A patch comes as bare text, and a file's path may start from the session's folder. */
function inputOf(tool: string, args: unknown, cwd: string): unknown {
  if (tool === "apply_patch") return { patch: args };
  if (!["view", "create", "edit"].includes(tool) || !isObject(args)) return args;
  const path = textOr(args.path);
  if (!path || isAbsolute(path) || path !== path.trim()) return args;
  return { ...args, path: `${cwd}/${path.replace(/^\.\//, "")}` };
}

function readEvent(event: unknown): Prompt {
  if (!isObject(event) || !("toolArgs" in event)) throw new Error("The hook answers only preToolUse events");
  const tool = textOr(event.toolName);
  if (!tool) throw new Error("The hook's input has no toolName");
  const cwd = textOr(event.cwd) ?? process.cwd();
  const input = inputOf(tool, event.toolArgs, cwd);
  // A subagent has a session id of its own, but a grant for the session should cover it.
  const sessionId = textOr(event.parentAgentId) ?? textOr(event.sessionId);
  const subagent = event.parentAgentId ? textOr(event.agentType) : undefined;
  const prompt = { tool, input, cwd, project: process.env.COPILOT_PROJECT_DIR || undefined, sessionId, subagent };
  if (tool !== SHELL) return { ...prompt, unprompted: isQuiet(prompt, tools, BOOKKEEPING) };

  const { command, description, requestSandboxBypass } = isObject(input) ? input : {};
  if (typeof command !== "string") throw new Error("The hook's input has no toolArgs.command");
  return { ...prompt, command, purpose: textOr(description), leavesSandbox: Boolean(requestSandboxBypass) };
}

export const copilot: Dialect = {
  name: "copilot",
  title: "Copilot CLI",
  events: [{ name: "preToolUse", waits: true }],
  runsWithoutDecision: true,
  allowOutranksRules: true,

  readEvent,
  writeDecision: (decision) => ({
    permissionDecision: decision.behavior,
    ...(decision.behavior === "deny" && { permissionDecisionReason: decision.message }),
  }),
  exampleEvent: { toolName: SHELL, toolArgs: { command: "ls" } },

  tools,
  openEditors: async () => (await import("./copilot-edits.ts")).editors,
  openSettings: async () => (await import("./copilot-settings.ts")).settings,
};
