import { spawn } from "node:child_process";
import type { Reviewer } from "../policy/requested.ts";
import type { Judgement, Verdict } from "../policy/verdict.ts";
import type { RunPlan } from "./plan.ts";

const DEFAULT_LIMIT_MS = 30_000;
const MAX_OUTPUT = 64 * 1024;
const MAX_REASON = 300;

export interface Review {
  verdict: Verdict;
  reason: string;
}

/** Whether the command is a miss, and plain enough for a program to judge from its plan. */
export function isReviewable({ policy, segments, obstacles, listed }: Judgement): boolean {
  if (listed) return false;
  const { autoReview, ask } = policy.settings;
  const plain = segments.every(({ role, obstacle, needsPerson }) => role !== "shell" && !obstacle && !needsPerson);
  return autoReview.value && ask.value === "on-miss" && plain && obstacles.every(({ kind }) => kind === "redirection");
}

function readReview(output: string): Review {
  const [, verdict, reason = ""] = /^(allow|deny|ask)(?:[:\s]\s*(.*))?$/is.exec(output.trim()) ?? [];
  if (!verdict) return { verdict: "ask", reason: "its answer did not start with allow, deny or ask" };
  return { verdict: verdict.toLowerCase() as Verdict, reason: reason.replace(/\s+/g, " ").slice(0, MAX_REASON) };
}

/** Runs the reviewer in `folder`. Whatever goes wrong, the verdict is `ask`. */
export function review(reviewer: Reviewer, plan: RunPlan, folder: string, signal: AbortSignal): Promise<Review> {
  const { command, timeoutMs = DEFAULT_LIMIT_MS } = reviewer;
  const [program = "", ...args] = typeof command === "string" ? ["/bin/sh", "-c", command] : command;
  // In a group of its own, so that what it starts ends with it.
  const child = spawn(program, args, { cwd: folder, detached: true, stdio: ["pipe", "pipe", "ignore"] });
  const { promise, resolve } = Promise.withResolvers<Review>();
  const giveUp = (reason: string): void => {
    resolve({ verdict: "ask", reason });
    child.stdout.destroy();
    try {
      if (child.pid) process.kill(-child.pid, "SIGKILL");
    } catch {
      // It has ended already.
    }
  };
  const onAbort = (): void => giveUp("it was stopped");
  const timer = setTimeout(giveUp, Math.min(timeoutMs, 2 ** 31 - 1), `it did not answer within ${timeoutMs} ms`);
  signal.addEventListener("abort", onAbort);

  let output = "";
  child.stdout.setEncoding("utf8").on("data", (chunk: string) => {
    output += chunk;
    if (output.length > MAX_OUTPUT) giveUp("it printed too much");
  });
  child.on("error", (error: NodeJS.ErrnoException) => giveUp(`it could not be started (${error.code})`));
  child.on("close", (code, killer) =>
    resolve(
      code === 0 ? readReview(output) : { verdict: "ask", reason: `it failed (${killer ?? `exit code ${code}`})` },
    ),
  );
  // A reviewer need not read its input.
  child.stdin.on("error", () => {}).end(JSON.stringify(plan));

  return promise.finally(() => {
    clearTimeout(timer);
    signal.removeEventListener("abort", onAbort);
  });
}
