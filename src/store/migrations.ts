import { sql } from "kysely";
import type { Db } from "./tables.ts";

/** Format n is the result of the first n entries. Add to the end, and never edit one: stores exist in each format. */
const MIGRATIONS: readonly (readonly string[])[] = [
  [
    "create table format (version integer not null)",
    "insert into format values (0)",
    "create table head (pending bigint not null, audit_seq bigint not null, audit_hash text not null)",
    "insert into head values (0, 0, '')",
    `create table approvals (
      seq bigint not null unique, id text primary key, short_id text not null unique, kind text not null,
      status text not null, agent_id text, requester text, idempotency_key text,
      source text, source_id text, source_prefix text, awaits text, wake_at bigint, settled_at bigint,
      data text not null, request text not null)`,
    "create index approvals_status on approvals (status, seq)",
    "create index approvals_wake on approvals (wake_at) where wake_at is not null",
    "create index approvals_settled on approvals (settled_at) where settled_at is not null",
    "create index approvals_awaits on approvals (source, awaits) where awaits is not null",
    "create index approvals_source_id on approvals (source_id) where source_id is not null",
    "create index approvals_source_prefix on approvals (source_prefix) where source_prefix is not null",
    "create unique index approvals_idempotency on approvals (requester, idempotency_key) where idempotency_key is not null",
    `create table deliveries (
      id text primary key, approval_id text not null, account text not null, lane text not null,
      message text, due_at bigint, deadline bigint not null, data text not null)`,
    "create index deliveries_approval on deliveries (approval_id)",
    "create index deliveries_due on deliveries (account, lane, deadline, due_at) where due_at is not null",
    "create index deliveries_message on deliveries (message, account) where message is not null",
    `create table audit (
      seq bigint not null primary key, at bigint not null, type text not null, approval_id text,
      actor text, place text, detail text not null, hash text not null)`,
    "create index audit_approval on audit (approval_id) where approval_id is not null",
    "create table state (scope text not null, key text not null, value text not null, primary key (scope, key))",
  ],
  [
    "create table grants (id text primary key, lookup text not null, expires_at bigint not null, data text not null)",
    "create index grants_lookup on grants (lookup)",
    "create index grants_expiry on grants (expires_at)",
    "alter table deliveries add column agent text",
    `update deliveries
      set agent = coalesce((select substr(agent_id, 1, 200) from approvals where approvals.id = approval_id), '')
      where data like '%"role":"card"%' and (data like '%"state":"queued"%' or data like '%"state":"posted"%')`,
    "create index deliveries_agent on deliveries (account, lane, agent, deadline) where agent is not null",
    "alter table approvals add column call_key text",
    "create index approvals_call on approvals (call_key, seq) where call_key is not null",
  ],
];

export const FORMAT = MIGRATIONS.length;

export function refuseNewer(format: number): void {
  if (format <= FORMAT) return;
  throw new Error(
    `This store is in format ${format}, from a newer Countersign, and this release reads up to format ${FORMAT}. ` +
      "It has been left as it is: upgrade Countersign, or restore a backup",
  );
}

/** Call it inside a transaction, so that a store is never half way between two formats. */
export async function migrate(db: Db, format: number): Promise<void> {
  refuseNewer(format);
  if (format === FORMAT) return;
  for (const statement of MIGRATIONS.slice(format).flat()) await sql.raw(statement).execute(db);
  await db.updateTable("format").set({ version: FORMAT }).execute();
}
