import { statSync } from "node:fs";
import { approvalsPath, readApprovals } from "../agents/policy-files/read.ts";
import type { Core } from "../core/approvals/core.ts";
import { agentOf } from "../model/request.ts";
import { type Approvals, ApprovalsFileError } from "../policy/approvals-file.ts";
import { effectivePolicy } from "../policy/effective.ts";
import { DEFAULT_AGENT } from "../policy/knobs.ts";
import { listingOfCommand, listingOfTool } from "../policy/lists.ts";

/** Undefined if it is damaged. */
function readIfUsable(stateDir: string): Approvals | undefined {
  try {
    return readApprovals(stateDir);
  } catch (error) {
    if (error instanceof ApprovalsFileError) return undefined;
    throw error;
  }
}

/** Differs whenever the file has changed. */
function versionOf(path: string): string {
  try {
    const stats = statSync(path, { throwIfNoEntry: false });
    return `${stats?.ino} ${stats?.size} ${stats?.ctimeMs}`;
  } catch {
    return "unreadable";
  }
}

/** Tries requests on the deny and ask lists of this host's approvals file. A damaged file may list anything. */
export function listCheck(stateDir: string): Core["isOnDenyOrAskList"] {
  const path = approvalsPath(stateDir);
  let last: { version: string; host: Approvals | undefined } | undefined;
  return (request, parts) => {
    const version = versionOf(path);
    if (last?.version !== version) last = { version, host: readIfUsable(stateDir) };
    if (!last.host) return true;
    const policy = effectivePolicy({ requested: {}, host: last.host }, agentOf(request) ?? DEFAULT_AGENT);
    if (request.kind !== "exec") return listingOfTool(policy, request.toolName ?? "") !== undefined;
    return listingOfCommand(policy, { text: request.command, parts, project: request.project }) !== undefined;
  };
}
