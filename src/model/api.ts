import type { Actor } from "./actor.ts";
import type { FailureInfo } from "./failure.ts";
import type { Cause } from "./findings.ts";
import type { QuestionAnswer } from "./question.ts";
import type { ApprovalRequest, DeskAnswer, Run } from "./request.ts";
import type {
  Decision,
  DeliveryRole,
  DeliveryState,
  GrantScope,
  GrantType,
  Kind,
  RanDespite,
  Status,
} from "./terms.ts";

export interface Vote {
  /** A name under `people`, if the actor is listed there. */
  person: string | null;
  actor: Actor;
  decision: Decision;
  answers?: QuestionAnswer[];
  at: string;
}

export interface DeliveryRecord {
  role: DeliveryRole;
  channel: string;
  accountId: string;
  to: string;
  threadId: string | null;
  /** Why it was sent there, for people to read. Usually the config keys that chose the destination. */
  because: string;
  state: DeliveryState;
  error: FailureInfo | null;
  /** Set on a failed delivery whose card or a part of it was posted, or may have been, so that someone could have seen it. */
  mayHaveArrived?: boolean;
  /** Set on a queued card while a delay holds it back. */
  delayedUntil?: string;
}

/** Someone who has said that they are away from the desk. */
export interface AwayRecord {
  actor: Actor;
  /** A name under `people`. A token that has none speaks for everyone. */
  person: string | null;
  since: string;
}

export interface AwayList {
  items: AwayRecord[];
}

/** A grant that an `allow-once` may take with it. The label holds the requester's text. */
export interface GrantOffer {
  id: GrantScope;
  /** Such as `go test … for this session`. */
  label: string;
}

export interface GrantRef {
  id: string;
  label: string;
  givenBy: Actor;
}

/** A grant or a session override that is in force. Times are ISO 8601. */
export interface GrantRecord extends GrantRef {
  type: GrantType;
  scope: GrantScope;
  /** Whose requests it covers, such as `token:laptop` or `source:main`. */
  requester: string;
  /** Null if it covers both kinds. */
  kind: Kind | null;
  agentId: string | null;
  host: string | null;
  project: string | null;
  sessionKey: string | null;
  /** The request on which it was given. */
  approvalId: string;
  createdAt: string;
  expiresAt: string;
  /** How many requests it has answered. */
  uses: number;
  lastUsedAt: string | null;
}

export interface GrantList {
  items: GrantRecord[];
}

/** Times are ISO 8601. A server older than 0.2.0 sends none of the optional fields. */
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
  /** What it does, by the requester's findings and the server's own reading. */
  effects?: Cause[];
  /** The grants on offer, narrowest first. */
  grants?: GrantOffer[];
  /** The grant that its answer made, or else the first of `coveredBy`. */
  grant?: GrantRef | null;
  /** The grants that answered it, with no card. Empty if it was put to a person. */
  coveredBy?: GrantRef[];
  /** Only if the request has questions: one answer for each, or null while there are none. */
  answers?: QuestionAnswer[] | null;
  /** The gateway that owns it, and its id there. */
  source: { name: string; id: string } | null;
  rule: { name: string; quorum: number; approvers: string[] | null } | null;
  votes: Vote[];
  redeemedAt: string | null;
  run: Run | null;
  /** Set if it was answered in the agent's own prompt. If that ended it, its status is `withdrawn`. */
  deskAnswer?: DeskAnswer | null;
  /** Set if its command ran without an allow. */
  ranDespite?: RanDespite | null;
  /** Set if it was allowed in its source's own interface, with less than its rule asks for. */
  rulePassedOver?: boolean;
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
  /** Only the caller's own requests with this `callKey`. */
  callKey?: string;
  /** Text to find in the request, its ids, the reason or an answerer's name, in any letter case. */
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
  /** On `not-ready`, the accounts and sources that are not connected. */
  connections?: Pick<ConnectionStatus, "name" | "state">[];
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

/** When a connection that is down will next try to connect. */
export interface NextTry {
  at: string;
  /** Why an admin cannot retry now, or null if they can. */
  mustWait: "rate-limited" | "tried-too-often" | null;
}

/** An account's or a source's connection. `standby` means that no replica is known to hold it. */
export interface ConnectionStatus {
  /** Such as `telegram/default` or `openclaw/main`. */
  name: string;
  type: "account" | "source";
  state: "standby" | "connecting" | "connected" | "failing";
  since: string;
  /** The latest failure to connect or to deliver. It is kept after the connection recovers. */
  lastError: (FailureInfo & { at: string }) | null;
  /** Set while it waits to connect again. */
  nextTry?: NextTry;
}
