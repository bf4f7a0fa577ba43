import { join } from "node:path";
import { JsonError, readJsonText } from "../../base/json.ts";
import { stateFolder } from "../../base/paths.ts";
import { readConfigFile } from "../../config/file.ts";
import { type Approvals, ApprovalsFileError, parseApprovals } from "../../policy/approvals-file.ts";
import type { Layers } from "../../policy/effective.ts";
import { requestedIn } from "../../policy/requested.ts";

export function approvalsPath(stateDir: string = stateFolder()): string {
  return join(stateDir, "exec-approvals.json");
}

/** A missing file sets nothing. An unreadable file is an error, since it may contain a restriction. */
export function readApprovalsText(path: string): string {
  try {
    return readJsonText(path);
  } catch (error) {
    if (error instanceof JsonError) throw new ApprovalsFileError(path, [error.message]);
    const { code } = error as NodeJS.ErrnoException;
    if (code === "ENOENT") return '{\n  "version": 1\n}\n';
    throw new ApprovalsFileError(path, [`it cannot be read (${code})`]);
  }
}

export function readApprovals(stateDir?: string): Approvals {
  const path = approvalsPath(stateDir);
  return parseApprovals(readApprovalsText(path), path);
}

export function readLayers(configFlag?: string, stateDir?: string): Layers {
  const config = readConfigFile(configFlag, stateDir);
  return { configPath: config.path, requested: requestedIn(config), host: readApprovals(stateDir) };
}
