import type { Decision, Kind, Status } from "../channel/message.ts";

export type { Decision, Kind, Status };
export type Severity = "info" | "warning" | "critical";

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
  /** What the requester will trust from now on if the answer is `allow-always`. */
  remembers?: string;
  plan?: Plan;
}

export interface PluginRequest extends RequestContext {
  kind: "plugin";
  title: string;
  description?: string;
  detail?: string;
  severity?: Severity;
  pluginId?: string;
  toolName?: string;
}

export type ApprovalRequest = ExecRequest | PluginRequest;

/** Who acted, and where. `channel` is a platform's name, `token` or `source`. */
export interface Actor {
  channel: string;
  id: string;
  name?: string;
  accountId?: string;
  via: "button" | "reaction" | "command" | "api" | "console" | "source";
}

export interface Vote {
  /** A name under `people`, if the actor is listed there. */
  person: string | null;
  actor: Actor;
  decision: Decision;
  at: string;
}

/** What became of an allowed command. `refused` means that it did not start. */
export type Run =
  | { state: "running" }
  | { state: "finished"; exitCode: number; signal?: string }
  | { state: "refused"; reason: string };

/** A failure that an admin can act on. */
export interface Trouble {
  cause: string;
  mend?: string;
}

export interface DeliveryRecord {
  role: "card" | "notice" | "reminder";
  channel: string;
  accountId: string;
  to: string;
  threadId: string | null;
  /** The config keys that sent it there. */
  because: string;
  /** `duplicate`: another delivery reached the same conversation. `skipped`: the request ended first. */
  state: "queued" | "posted" | "closed" | "failed" | "skipped" | "duplicate";
  error: Trouble | null;
}

/** Times are ISO 8601. */
export interface ApprovalRecord {
  id: string;
  shortId: string;
  kind: Kind;
  status: Status;
  decision: Decision | null;
  decidedBy: Actor | null;
  reason: string | null;
  createdAt: string;
  expiresAt: string;
  settledAt: string | null;
  request: ApprovalRequest;
  /** The decisions on offer, after any rule. */
  allowedDecisions: Decision[];
  /** The gateway that owns it, and its id there. */
  source: { name: string; id: string } | null;
  rule: { name: string; quorum: number; approvers: string[] | null } | null;
  votes: Vote[];
  redeemedAt: string | null;
  run: Run | null;
  deliveries: DeliveryRecord[];
}

export interface ApprovalPage {
  items: ApprovalRecord[];
  nextCursor: string | null;
}

export interface ApprovalQuery {
  status?: Status;
  kind?: Kind;
  agent?: string;
  /** Text to find in the request, or an id. */
  search?: string;
  limit?: number;
  cursor?: string;
}

export interface ApprovalEvent {
  id: string;
  /** Such as `exec.approval.requested` or `plugin.approval.resolved`. */
  type: string;
  approval: ApprovalRecord;
}

/** RFC 9457 problem details. */
export interface Problem {
  status: number;
  title: string;
  detail: string;
  /** A fixed word to switch on, such as `already-ended`. */
  code: string;
  /** On a 409, the record as it stands. */
  approval?: ApprovalRecord;
}

/** One row of the audit log. Likely secrets in it are masked. */
export interface AuditRecord {
  seq: number;
  at: string;
  type: string;
  approvalId: string | null;
  /** Such as `telegram:42` or `token:ops`. */
  actor: string | null;
  place: string | null;
  detail: Record<string, unknown>;
  hash: string;
}

/** An account's or a source's connection. `standby`: no replica is known to hold it. */
export interface LinkRecord {
  /** Such as `telegram/default` or `openclaw/main`. */
  name: string;
  type: "account" | "source";
  state: "standby" | "connecting" | "connected" | "failing";
  since: string;
  /** Kept after it has recovered. A failed delivery counts too. */
  lastError: (Trouble & { at: string }) | null;
}
