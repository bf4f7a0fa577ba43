import { existsSync, readFileSync } from "node:fs";
import { readConfigFile, stateFolder } from "../config/file.ts";
import { applyEdit } from "./apply-edit.ts";
import { editApprovals } from "./approvals-edit.ts";
import type { Approvals } from "./approvals-file.ts";
import { patchJson } from "./json-text.ts";
import type { Knobs } from "./knobs.ts";
import { rewriteFile } from "./replace-file.ts";
import { type ExecConfig, type Requested, requestedIn } from "./requested.ts";
import { overlay } from "./scope-edit.ts";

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

/** Sets knobs for every agent, in both layers, since the stricter would otherwise stand. */
export function setKnobs(knobs: Knobs, configFlag?: string, stateDir: string = stateFolder()): void {
  const inConfig = (requested: Requested): Requested => ({
    ...requested,
    tools: { exec: overlay<ExecConfig>(requested.tools?.exec, knobs) },
  });
  // The config turns the reviewer on, so the file needs only the pair, which auto shares with ask.
  const inFile: Knobs = knobs.mode === "auto" ? { ...knobs, mode: "ask" } : knobs;
  const inBoth = (approvals: Approvals): Approvals => {
    editRequested(inConfig, configFlag, stateDir);
    return applyEdit(approvals, { agent: null, knobs: inFile }).file;
  };
  editApprovals(inBoth, stateDir);
}
