import type { Problem } from "./api.ts";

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
