import type { Problem } from "../model/api.ts";

/** The server answered, and refused. */
export class ApiError extends Error {
  override readonly name = "ApiError";
  readonly problem: Problem;

  constructor(problem: Problem) {
    super(problem.detail);
    this.problem = problem;
  }
}

/** No answer came, so the call may or may not have taken effect. */
export class UnreachableError extends Error {
  override readonly name = "UnreachableError";
}

/** No connection was made, so the call certainly had no effect. */
export class NotConnectedError extends UnreachableError {}

/** Whether the same call may work later. */
export function isTransient(error: unknown): boolean {
  if (error instanceof ApiError) return error.problem.status >= 500 || error.problem.status === 429;
  return error instanceof UnreachableError;
}
