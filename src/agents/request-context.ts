import { statSync } from "node:fs";
import { resolve } from "node:path";
import { clip } from "../base/visible.ts";
import type { ApprovalRequest } from "../model/request.ts";
import { isWithin } from "../policy/effects/disk.ts";
import { projectOf } from "../policy/effects/effects.ts";
import type { Place, Requester } from "./assess.ts";
import { readRegularFile } from "./regular-file.ts";

const MAX_PURPOSE = 1000;
const MAX_NAME = 200;
const MAX_GIT_FILE_BYTES = 8192;

type Context = Pick<ApprovalRequest, "agentId" | "sessionKey" | "project" | "branch" | "subagent" | "purpose">;

const readLine = (path: string): string => readRegularFile(path, MAX_GIT_FILE_BYTES)?.toString().trim() ?? "";

/** Reads HEAD itself. Starting git is slow, and may run programs that the repository's config names. */
function branchOf(root: string): string | undefined {
  try {
    const dotGit = `${root}/.git`;
    // In a linked worktree or a submodule, `.git` is a file that names the real folder.
    const gitDir = statSync(dotGit).isDirectory() ? dotGit : resolve(root, readLine(dotGit).replace(/^gitdir: /, ""));
    const head = readLine(`${gitDir}/HEAD`);
    if (/^[\da-f]{40,64}$/.test(head)) return `detached at ${head.slice(0, 7)}`;
    // A repository that keeps its refs in a reftable has the placeholder `.invalid` here.
    return /^ref: refs\/heads\/(?!\.invalid$)(.+)$/.exec(head)?.[1];
  } catch {
    return undefined;
  }
}

/** The branch where the agent works, which may be a worktree inside the project. Outside it, either would mislead. */
function branchAt({ project, cwd = project }: Place): string | undefined {
  const root = cwd && isWithin(cwd, project) && projectOf(cwd);
  return root ? branchOf(root) : undefined;
}

const shorten = (text: string | undefined, length: number): string | undefined =>
  clip(text?.trim() ?? "", length).toWellFormed() || undefined;

/** Who asks, from where and why. Text that only informs is shortened, so that it cannot make a request fail. */
export function contextOf({ agentId, sessionKey, subagent, purpose }: Requester, place: Place): Context {
  return {
    agentId,
    sessionKey,
    project: place.project,
    branch: shorten(branchAt(place), MAX_NAME),
    subagent: shorten(subagent, MAX_NAME),
    purpose: shorten(purpose, MAX_PURPOSE),
  };
}
