import { ApiError } from "../client/errors.ts";
import type { ApprovalRequest } from "../model/request.ts";

/** A server of version 0.1.0 refuses a key that it does not know, and every later one knows these. */
const NEWER_KEY = /(^|; )(findings|project|branch|subagent|purpose|callKey|changes|questions): unknown key/;

export const isFirstReleaseRefusal = (error: unknown): boolean =>
  error instanceof ApiError && error.problem.status === 400 && NEWER_KEY.test(error.message);

/** The request as that server takes it, if all that is lost is context. It has no grants, so it needs no findings. */
export function forFirstRelease(request: ApprovalRequest): ApprovalRequest | undefined {
  const { findings, project, branch, subagent, purpose, callKey, ...known } = request;
  return known.kind === "plugin" && (known.changes || known.questions) ? undefined : known;
}
