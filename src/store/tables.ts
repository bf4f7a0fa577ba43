import type { Kysely } from "kysely";
import type { AuditRow } from "../model/audit.ts";

/** Columns hold what queries need. The rest of a record is JSON in `data`. Times are epoch ms. */
export interface Tables {
  format: { version: number };
  /** One row. Every write locks it, which puts all writes of all replicas in one order. */
  head: { pending: number; audit_seq: number; audit_hash: string };
  approvals: {
    /** The `seq` of the audit row that raised it. */
    seq: number;
    id: string;
    short_id: string;
    kind: string;
    status: string;
    agent_id: string | null;
    requester: string | null;
    idempotency_key: string | null;
    call_key: string | null;
    source: string | null;
    source_id: string | null;
    source_prefix: string | null;
    /** What is outstanding with the source: `answer` to be submitted, or `outcome` to be confirmed. */
    awaits: string | null;
    wake_at: number | null;
    settled_at: number | null;
    data: string;
    request: string;
  };
  deliveries: {
    id: string;
    approval_id: string;
    account: string;
    /** The deliveries in one lane are worked one at a time. */
    lane: string;
    message: string | null;
    due_at: number | null;
    /** Orders the lane, as `rankOf` says. */
    deadline: number;
    /** Set while a card is open, or queued and not delayed, for lists: the start of its agent's name, which may be empty. */
    agent: string | null;
    data: string;
  };
  /** A row is deleted when its grant ends. The audit log keeps the history. */
  grants: {
    id: string;
    /** A hash of the requester, the agent, and the session or project. */
    lookup: string;
    expires_at: number;
    data: string;
  };
  audit: AuditRow;
  state: { scope: string; key: string; value: string };
}

export type Db = Kysely<Tables>;
