import { existsSync } from "node:fs";
import { isAbsolute, resolve } from "node:path";
import { isObject, textOr } from "../../base/shape.ts";
import type { Access } from "../../policy/effects/part.ts";
import type { ToolAction } from "../../policy/tool-verdict.ts";
import type { Dialect, Prompt } from "./dialect.ts";
import { isQuiet } from "./every-call.ts";
import { onFile, search } from "./file-actions.ts";

// Gemini CLI's BeforeTool hook. docs/agents/gemini.md describes it.

type Input = Record<string, unknown>;

const EVENT = "BeforeTool";
const SHELL = "run_shell_command";

/** A subagent's own calls come to the hook one by one. */
const BOOKKEEPING = `activate_skill ask_user complete_task enter_plan_mode exit_plan_mode get_internal_docs invoke_agent
  list_background_processes read_background_output tracker_add_dependency tracker_create_task tracker_get_task
  tracker_list_tasks tracker_update_task tracker_visualize update_topic write_todos`.split(/\s+/);

/** Gemini drops a leading `@` and any NUL, and decodes a URL, so such a path may name another file than it seems to. */
const isLiteral = (path: unknown): boolean => typeof path !== "string" || !/^@|^file:|\0|%[\da-f]{2}/i.test(path);

const onFullPath = (access: Access, path: unknown): ToolAction[] =>
  typeof path === "string" && isAbsolute(path) && isLiteral(path) ? onFile(access, path) : [];

const inFolder = (access: Access, folder: unknown, glob?: unknown): ToolAction[] =>
  isLiteral(folder) ? search(access, folder, glob) : [];

const tools: Dialect["tools"] = {
  read_file: (input) => onFullPath("read", input.file_path),
  list_directory: (input) => inFolder("list", input.dir_path),
  glob: (input) => inFolder("list", input.dir_path, input.pattern),
  grep_search: (input) => inFolder("read", input.dir_path, input.include_pattern),
  replace: (input) => onFullPath("write", input.file_path),
  write_file: (input) => onFullPath("write", input.file_path),
  web_fetch: () => [{ effect: "network" }],
  google_web_search: () => [{ effect: "network" }],
};

/** Writes out the path of a file tool, if it is certain which file Gemini will take it for. */
function withFullPath(tool: string, input: Input, cwd: string): Input {
  const named = textOr(input.file_path);
  if (!Object.hasOwn(tools, tool) || !named || !isLiteral(named)) return input;
  const path = resolve(cwd, named);
  // If there is no such file to edit, Gemini searches the project for one whose path ends that way.
  const isSearchedFor = tool === "replace" && input.old_string !== "" && !isAbsolute(named) && !existsSync(path);
  return isSearchedFor ? input : { ...input, file_path: path };
}

const WRAPPED =
  /^(\S*\/)?(ba|z)?sh\s+-c\s|^("[^"]*[\\/]|'[^']*[\\/]|\S*[\\/]|["'])?(cmd|powershell|pwsh)(\.exe)?["']?\s+[-/]/i;
const PLAINLY_WRAPPED = /^([\w/]*\/)?(ba|z)?sh +-c +(?:'(?<single>[^']*)'|"(?<double>[^"\\$`]*)")$/;

/**
 * The text that Gemini runs. It takes a leading `bash -c` off by rules that are not the shell's: `sh -c find . -delete`
 * deletes files. So a wrapper is refused unless both read it alike.
 */
function unwrapped(text: string): string {
  const command = text.trim();
  if (!WRAPPED.test(command)) return command;
  const { single, double } = PLAINLY_WRAPPED.exec(command)?.groups ?? {};
  const inner = single ?? double;
  if (inner !== undefined) return unwrapped(inner);
  throw new Error("Gemini CLI rewrites a command that starts with a shell, as in bash -c. Send the command by itself");
}

function shellCall(
  { command, description, dir_path, additional_permissions: more }: Input,
  cwd: string,
): Partial<Prompt> {
  if (typeof command !== "string") throw new Error("The hook's input has no tool_input.command");
  return {
    command: unwrapped(command),
    cwd: resolve(cwd, textOr(dir_path) ?? "."),
    purpose: textOr(description),
    leavesSandbox: isObject(more) && Object.keys(more).length > 0,
    network: isObject(more) && more.network ? "any host" : undefined,
  };
}

function readEvent(event: unknown): Prompt {
  if (!isObject(event) || event.hook_event_name !== EVENT) throw new Error(`The hook answers only ${EVENT} events`);
  const tool = textOr(event.tool_name);
  if (!tool) throw new Error("The hook's input has no tool_name");
  const cwd = textOr(event.cwd) ?? process.cwd();
  const input = withFullPath(tool, isObject(event.tool_input) ? event.tool_input : {}, cwd);
  const prompt = { tool, input, cwd, project: cwd, sessionId: textOr(event.session_id) };
  if (tool === SHELL) return { ...prompt, ...shellCall(input, cwd) };
  return { ...prompt, unprompted: isQuiet(prompt, tools, BOOKKEEPING) };
}

export const gemini: Dialect = {
  name: "gemini",
  title: "Gemini CLI",
  events: [{ name: EVENT, waits: true }],
  runsWithoutDecision: true,

  readEvent,
  writeDecision: (decision) =>
    decision.behavior === "allow" ? { decision: "allow" } : { decision: "deny", reason: decision.message },
  exampleEvent: { hook_event_name: EVENT, tool_name: SHELL, tool_input: { command: "ls" } },

  tools,
  openEditors: async () => (await import("./gemini-edits.ts")).editors,
  openSettings: async () => (await import("./gemini-settings.ts")).settings,
};
