import { existsSync, readFileSync } from "node:fs";
import { patchJson } from "../../base/json-text.ts";
import { stateFolder } from "../../base/paths.ts";
import { rewriteFile } from "../../base/replace-file.ts";
import { readConfigFile } from "../../config/file.ts";
import type { Approvals } from "../../policy/approvals-file.ts";
import type { Knobs } from "../../policy/knobs.ts";
import { type ExecConfig, type Requested, requestedIn } from "../../policy/requested.ts";
import { overlay } from "../../policy/scope-edit.ts";
import { applyEdit } from "./apply-edit.ts";
import { editApprovals } from "./approvals-edit.ts";

/**
 * Changes the policy in the config file, and keeps its comments and other keys. The caller must hold the policy lock.
 */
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

/** Sets knobs for every agent. It writes both layers, because a stricter value left in either one would still win. */
export function setKnobs(knobs: Knobs, configFlag?: string, stateDir: string = stateFolder()): void {
  const inConfig = (requested: Requested): Requested => ({
    ...requested,
    tools: { exec: overlay<ExecConfig>(requested.tools?.exec, knobs) },
  });
  // The config turns the reviewer on. The file needs only `security` and `ask`, which `auto` and `ask` set alike.
  const inFile: Knobs = knobs.mode === "auto" ? { ...knobs, mode: "ask" } : knobs;
  const inBoth = (approvals: Approvals): Approvals => {
    editRequested(inConfig, configFlag, stateDir);
    return applyEdit(approvals, { agent: null, knobs: inFile }).file;
  };
  editApprovals(inBoth, stateDir);
}
