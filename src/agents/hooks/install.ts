import { existsSync, readFileSync } from "node:fs";
import { extname, join, resolve } from "node:path";
import { patchJson, readJson } from "../../base/json-text.ts";
import { stateFolder } from "../../base/paths.ts";
import { rewriteFile } from "../../base/replace-file.ts";
import { quote } from "../../policy/shell/words.ts";
import type { Dialect } from "../dialects/dialect.ts";
import { DEFAULT_WAIT_MS, type HookOptions, MARGIN_MS } from "./options.ts";

export interface Installation {
  path: string;
  command: string;
  changed: boolean;
}

/** Full paths, since the agent's PATH may hold an older Node, or no countersign. */
function commandFor({ name, asksQuestions }: Dialect, options: HookOptions): string {
  const { agent, config = process.env.COUNTERSIGN_CONFIG, timeout, questions = "chat" } = options;
  const bin = join(import.meta.dirname, "../../cli", `bin${extname(import.meta.filename)}`);
  const words = [process.execPath, bin, "hook", name];
  if (agent) words.push("--agent", agent);
  if (config) words.push("--config", resolve(config));
  if (timeout) words.push("--timeout", `${Math.ceil(timeout / 1000)}s`);
  if (asksQuestions) words.push("--questions", questions);
  const state = process.env.COUNTERSIGN_STATE_DIR ? `COUNTERSIGN_STATE_DIR=${quote(stateFolder())} ` : "";
  return state + words.map(quote).join(" ");
}

/** Adds the hook to an agent's settings, or brings the one there up to date. All else in the file stays as it is. */
export async function installHook(
  dialect: Dialect,
  options: HookOptions & { settings?: string },
): Promise<Installation> {
  const agent = await dialect.openSettings();
  const path = resolve(options.settings ?? agent.path());
  const stored = existsSync(path) ? readFileSync(path, "utf8") : "";
  const text = stored.trim() ? stored : "{}\n";
  const unusable = (faults: string[]): Error =>
    new Error([`${path} was left as it is, since it cannot be read:`, ...faults].join("\n  "));
  const settings = readJson(text, agent.shape, unusable) as object;

  const command = commandFor(dialect, options);
  const ours = new RegExp(`(countersign(@\\S+)?|/cli/bin\\.[jt]s)['"]? hook ${dialect.name}( |$)`);
  const timeoutMs = (options.timeout ?? DEFAULT_WAIT_MS) + MARGIN_MS;
  agent.setHooks(settings, [{ event: "PermissionRequest", command, timeoutMs }], (installed) => ours.test(installed));

  const patched = patchJson(text, settings);
  if (patched !== stored) rewriteFile(path, patched);
  return { path, command, changed: patched !== stored };
}
