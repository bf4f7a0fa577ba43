import { existsSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import { extname, join, resolve } from "node:path";
import { patchJson, readJson } from "../../base/json-text.ts";
import { stateFolder } from "../../base/paths.ts";
import { rewriteFile } from "../../base/replace-file.ts";
import { listOf, objectOf } from "../../base/shape.ts";
import { quote } from "../../policy/shell/words.ts";
import { AGENTS, type AgentName, DEFAULT_WAIT_MS, HOOK_EVENT, type HookOptions, MARGIN_MS } from "./agents.ts";

type Handler = Record<string, unknown>;
type Group = { hooks?: Handler[] };
type Settings = { hooks?: { [HOOK_EVENT]?: Group[] } };

const open = { open: true };
const settingsShape = objectOf(
  { hooks: objectOf({ [HOOK_EVENT]: listOf(objectOf({ hooks: listOf(objectOf({}, open)) }, open)) }, open) },
  open,
);

export interface Installation {
  path: string;
  command: string;
  changed: boolean;
}

/** Full paths, since the agent's PATH may hold an older Node, or no countersign. */
function commandFor(name: AgentName, { agent, config = process.env.COUNTERSIGN_CONFIG, timeout }: HookOptions): string {
  const bin = join(import.meta.dirname, "../../cli", `bin${extname(import.meta.filename)}`);
  const words = [process.execPath, bin, "hook", name];
  if (agent) words.push("--agent", agent);
  if (config) words.push("--config", resolve(config));
  if (timeout) words.push("--timeout", `${Math.ceil(timeout / 1000)}s`);
  const state = process.env.COUNTERSIGN_STATE_DIR ? `COUNTERSIGN_STATE_DIR=${quote(stateFolder())} ` : "";
  return state + words.map(quote).join(" ");
}

/** Adds the hook to an agent's settings, or brings the one there up to date. All else in the file stays as it is. */
export function installHook(name: AgentName, options: HookOptions & { settings?: string }): Installation {
  const { homeVariable, home, file } = AGENTS[name];
  const path = resolve(options.settings ?? join(process.env[homeVariable] || join(homedir(), home), file));
  const stored = existsSync(path) ? readFileSync(path, "utf8") : "";
  const text = stored.trim() ? stored : "{}\n";
  const unusable = (faults: string[]): Error =>
    new Error([`${path} was left as it is, since it cannot be read:`, ...faults].join("\n  "));
  const settings = readJson(text, settingsShape, unusable) as Settings;

  const command = commandFor(name, options);
  const handler = {
    type: "command",
    command,
    timeout: Math.ceil(((options.timeout ?? DEFAULT_WAIT_MS) + MARGIN_MS) / 1000),
  };
  const ours = new RegExp(`(countersign(@\\S+)?|/cli/bin\\.[jt]s)['"]? hook ${name}( |$)`);
  settings.hooks ??= {};
  settings.hooks[HOOK_EVENT] ??= [];
  const groups = settings.hooks[HOOK_EVENT];
  const present = groups.flatMap((group) => group.hooks ?? []).filter((each) => ours.test(String(each.command)));
  for (const each of present) Object.assign(each, handler);
  // With no matcher, a group applies to every tool.
  if (present.length === 0) groups.push({ hooks: [handler] });

  const patched = patchJson(text, settings);
  if (patched !== stored) rewriteFile(path, patched);
  return { path, command, changed: patched !== stored };
}
