import { existsSync, readFileSync } from "node:fs";
import { readConfigFile, stateFolder } from "../config/file.ts";
import { editApprovals } from "./approvals-edit.ts";
import type { Approvals } from "./approvals-file.ts";
import { patchJson } from "./json-text.ts";
import { type Knobs, MODES } from "./knobs.ts";
import { rewriteFile } from "./replace-file.ts";
import { type ExecConfig, type Requested, requestedIn } from "./requested.ts";

/** Changes the policy in the config file, and leaves its comments and other keys as they are. Hold the lock. */
export function editRequested(
  change: (requested: Requested) => Requested,
  configFlag?: string,
  stateDir?: string,
): void {
  const config = readConfigFile(configFlag, stateDir);
  const changed = requestedIn({ ...config, content: change(requestedIn(config)) });
  const text = existsSync(config.path) ? readFileSync(config.path, "utf8") : "{}\n";
  const patched = patchJson(text, changed);
  if (patched !== text) rewriteFile(config.path, patched);
}

/** In one scope the stricter of `mode` and the pair that it stands for counts, so the new one must displace the old. */
function overlay<T extends Knobs>(scope: T | undefined, knobs: Knobs): T {
  const merged = { ...scope, ...knobs } as T;
  if (knobs.mode) {
    delete merged.security;
    delete merged.ask;
  } else if (merged.mode) {
    const implied = MODES[merged.mode];
    const { security = implied.security, ask = implied.ask } = knobs;
    if (security === implied.security && ask === implied.ask) return merged;
    delete merged.mode;
    return { ...implied, ...merged };
  }
  return merged;
}

/** Sets knobs for every agent, in both layers, since the stricter would otherwise stand. */
export function setKnobs(knobs: Knobs, configFlag?: string, stateDir: string = stateFolder()): void {
  const inConfig = (requested: Requested): Requested => ({
    ...requested,
    tools: { exec: overlay<ExecConfig>(requested.tools?.exec, knobs) },
  });
  // OpenClaw's format has no mode, so the file gets what it stands for.
  const { mode, ...others } = knobs;
  const inBoth = (approvals: Approvals): Approvals => {
    editRequested(inConfig, configFlag, stateDir);
    return { ...approvals, defaults: overlay(approvals.defaults, { ...(mode && MODES[mode]), ...others }) };
  };
  editApprovals(inBoth, stateDir);
}
