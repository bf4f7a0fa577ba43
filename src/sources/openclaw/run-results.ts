import { z } from "zod";
import { finishedWithoutCode } from "../../model/request.ts";
import type { EndedRun } from "../../model/source.ts";

// Says how a command ended, from what its gateway told the agent. That text holds the command's output, which can
// imitate the gateway's words. So it is believed only where no exit code says otherwise, and none of it is kept but the
// gateway's reason for a refusal.

export interface ToolResult {
  text: string;
  isError: boolean;
  exitCode?: number | null | undefined;
}

/** The command goes on as one of the gateway's tasks, under this name. */
export interface InBackground {
  state: "background";
  process: string;
}

/** The request that a result belongs to. */
interface Asked {
  id: string;
  isOnNode: boolean;
}

const NONZERO_EXIT = /\n\(Command exited with code ([1-9]\d{0,9})\)$/;
const BACKGROUND = /^(?:Warning: .*\n+)*Command still running \(session ([\w-]+), pid [^)]*\)\. Use process .*$/;
const NOT_RUN_ON_NODE = /^(?:Warning: .*\n+|Node: .*\n+)*Node command was (denied before execution|not dispatched)/;
const DENIAL = /SYSTEM_RUN_DENIED: ([a-z][a-z /-]{0,99})/;

function refusalIn(text: string, { id, isOnNode }: Asked): string | undefined {
  const onNode = isOnNode ? NOT_RUN_ON_NODE.exec(text)?.[1] : undefined;
  if (onNode === "not dispatched") return "the node could not be reached";
  // The command is quoted after the gateway's reason, and before a node's.
  if (onNode) return DENIAL.exec(text.slice(text.lastIndexOf("\nDetails: ")))?.[1] ?? "the node refused it";
  if (!text.startsWith(`Exec denied (gateway id=${id}, `)) return undefined;
  return DENIAL.exec(text.slice(0, text.indexOf("): ")))?.[1] ?? "the gateway refused it";
}

export function runOf({ text, isError, exitCode }: ToolResult, asked: Asked): EndedRun | InBackground {
  if (typeof exitCode === "number") return { state: "finished", exitCode };
  const process = BACKGROUND.exec(text)?.[1];
  if (process && !isError) return { state: "background", process };
  // A transcript has no exit code but this line, which the gateway adds after the output.
  const written = NONZERO_EXIT.exec(text.slice(-60))?.[1];
  if (written) return { state: "finished", exitCode: Number(written) };
  const reason = isError ? refusalIn(text, asked) : undefined;
  if (reason) return { state: "refused", reason: reason.trim() };
  return finishedWithoutCode({ failed: isError });
}

export const task = z.object({
  kind: z.string().optional(),
  sourceId: z.string().optional(),
  sessionKey: z.string().optional(),
  status: z.string(),
  error: z.string().optional(),
});

/** Undefined while the task goes on. */
export function runOfTask({ status, error = "" }: z.infer<typeof task>): EndedRun | undefined {
  if (status === "queued" || status === "running") return undefined;
  if (status === "completed") return { state: "finished", exitCode: 0 };
  const code = /^Command failed \(exit code (\d{1,10})\)$/.exec(error)?.[1];
  return code ? { state: "finished", exitCode: Number(code) } : finishedWithoutCode({ failed: true });
}
