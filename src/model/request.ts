import type { Findings } from "./findings.ts";
import type { Question } from "./question.ts";
import type { ChangeType, Decision, DeskPlace, Severity } from "./terms.ts";

/** The chat where a request began. */
export interface Origin {
  channel: string;
  to: string;
  accountId?: string;
  threadId?: string;
}

interface RequestContext {
  agentId?: string;
  sessionKey?: string;
  origin?: Origin;
  /** The root folder of the project that the agent works in. */
  project?: string;
  branch?: string;
  /** The name of the subagent that asks. */
  subagent?: string;
  /** Why the agent says that it wants this. Nothing checks it. */
  purpose?: string;
  findings?: Findings;
  /** The requester's name for one tool call, by which it can find the request again. It need not be unique. */
  callKey?: string;
  /** Deny is always on offer. Default: all three. */
  allowedDecisions?: Decision[];
  /** Default: 30 minutes. */
  timeoutMs?: number;
  warnings?: string[];
}

/**
 * What an allow is bound to. Any JSON may be added, and `redeem` must present all of it unchanged.
 * The fields that it shares with the request must agree with it, and `env` is shown on the card.
 */
export interface Plan {
  command: string;
  cwd?: string;
  agentId?: string;
  sessionKey?: string;
  env?: Record<string, string>;
}

export interface ExecRequest extends RequestContext {
  kind: "exec";
  command: string;
  cwd?: string;
  host?: string;
  /** The gateway's node that would run it. It has no name if the gateway did not give one. */
  node?: { id: string; name?: string; formerNames?: string[] };
  /** What the requester will trust from now on if the answer is `allow-always`. */
  remembers?: string;
  plan?: Plan;
}

/** What a tool would do to one file. */
export interface FileChange {
  path: string;
  type: ChangeType;
  /** The hunks of a unified diff against the file as it is, with no file header. */
  diff: string;
}

export interface PluginRequest extends RequestContext {
  kind: "plugin";
  title: string;
  description?: string;
  detail?: string;
  severity?: Severity;
  pluginId?: string;
  toolName?: string;
  changes?: FileChange[];
  /** With these, an allow must answer every one. */
  questions?: Question[];
}

export type ApprovalRequest = ExecRequest | PluginRequest;

/** What became of a command or a tool call. `refused` means that it did not start. Output is never kept. */
export type Run =
  | { state: "running" }
  /** With `noExitCode`, the real code is not known: `exitCode` is 1 if it is known to have failed, and otherwise 0. */
  | { state: "finished"; exitCode: number; signal?: string; noExitCode?: boolean }
  | { state: "refused"; reason: string };

export function finishedWithoutCode({ failed = false } = {}): Run & { state: "finished" } {
  return { state: "finished", exitCode: failed ? 1 : 0, noExitCode: true };
}

/** An answer given in the agent's own prompt. It is the requester's word, so it is recorded and never counts as an allow. */
export interface DeskAnswer {
  place: DeskPlace;
  /** Left out if the requester cannot tell which way it went. */
  allowed?: boolean;
}

export function agentOf({ agentId, sessionKey }: ApprovalRequest): string | undefined {
  return agentId ?? /^agent:([^:]+):/.exec(sessionKey ?? "")?.[1];
}
