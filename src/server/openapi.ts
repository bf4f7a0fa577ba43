import { z } from "zod";
import type { Actor } from "../model/actor.ts";
import type { ApprovalPage, ApprovalRecord, AuditRecord, GrantRecord, Problem } from "../model/api.ts";
import {
  answerSchema,
  decisionSchema,
  deskAnswerSchema,
  questionAnswerSchema,
  requestSchema,
  runReportSchema,
  runSchema,
} from "../model/request-schema.ts";
import {
  DELIVERY_ROLES,
  DELIVERY_STATES,
  EFFECTS,
  GRANT_SCOPES,
  GRANT_TYPES,
  KINDS,
  RAN_DESPITE,
  STATUSES,
} from "../model/terms.ts";
import {
  denyAllSchema,
  eventsQuery,
  idempotencyKey,
  lastEventId,
  listQuery,
  policyChange,
  redemption,
  requiredIdempotencyKey,
  waitQuery,
} from "./inputs.ts";
import { hostQuery, hostReplies, policyEdits, policyReplacement } from "./remote-policy/schemas.ts";

const time = z.iso.datetime();
const text = z.string();

const actor: z.ZodType<Actor> = z.strictObject({
  channel: text,
  id: text,
  name: text.optional(),
  accountId: text.optional(),
  via: z.enum(["button", "reaction", "command", "api", "console", "source"]),
  companion: z.boolean().optional(),
});

const answers = z.array(questionAnswerSchema);

const grantRef = z.strictObject({ id: text, label: text, givenBy: actor });

const grantSchema: z.ZodType<GrantRecord> = grantRef.extend({
  type: z.enum(GRANT_TYPES),
  scope: z.enum(GRANT_SCOPES),
  requester: text,
  kind: z.enum(KINDS).nullable(),
  agentId: text.nullable(),
  host: text.nullable(),
  project: text.nullable(),
  sessionKey: text.nullable(),
  approvalId: z.uuid(),
  createdAt: time,
  expiresAt: time,
  uses: z.int(),
  lastUsedAt: time.nullable(),
});

const recordSchema: z.ZodType<ApprovalRecord> = z.strictObject({
  id: z.uuid(),
  shortId: text,
  kind: z.enum(KINDS),
  status: z.enum(STATUSES),
  decision: decisionSchema.nullable(),
  decidedBy: actor.nullable(),
  reason: text.nullable(),
  createdAt: time,
  expiresAt: time,
  settledAt: time.nullable(),
  request: requestSchema,
  allowedDecisions: z.array(decisionSchema),
  effects: z.array(z.strictObject({ effect: z.enum(EFFECTS), words: text })),
  grants: z.array(z.strictObject({ id: z.enum(GRANT_SCOPES), label: text })),
  grant: grantRef.nullable(),
  coveredBy: z.array(grantRef),
  answers: answers.nullish(),
  source: z.strictObject({ name: text, id: text }).nullable(),
  rule: z.strictObject({ name: text, quorum: z.int(), approvers: z.array(text).nullable() }).nullable(),
  votes: z.array(
    z.strictObject({ person: text.nullable(), actor, decision: decisionSchema, answers: answers.optional(), at: time }),
  ),
  redeemedAt: time.nullable(),
  run: runSchema.nullable(),
  deskAnswer: deskAnswerSchema.nullable(),
  ranDespite: z.enum(RAN_DESPITE).nullable(),
  rulePassedOver: z.boolean().optional(),
  deliveries: z.array(
    z.strictObject({
      role: z.enum(DELIVERY_ROLES),
      channel: text,
      accountId: text,
      to: text,
      threadId: text.nullable(),
      because: text,
      state: z.enum(DELIVERY_STATES),
      error: z.strictObject({ cause: text, mend: text.optional() }).nullable(),
      mayHaveArrived: z.boolean().optional(),
      delayedUntil: time.optional(),
    }),
  ),
});

const auditRow: z.ZodType<AuditRecord> = z.strictObject({
  seq: z.int(),
  at: time,
  type: text,
  approvalId: text.nullable(),
  actor: text.nullable(),
  place: text.nullable(),
  detail: z.record(text, z.unknown()),
  hash: text,
});

const awayList = z.strictObject({ items: z.array(z.strictObject({ actor, person: text.nullable(), since: time })) });

const SCHEMAS = {
  Request: requestSchema,
  Approval: recordSchema,
  Page: z.strictObject({ items: z.array(recordSchema), nextCursor: text.nullable() }) satisfies z.ZodType<ApprovalPage>,
  Timeline: z.strictObject({ items: z.array(auditRow) }),
  Grant: grantSchema,
  Grants: z.strictObject({ items: z.array(grantSchema) }),
  Away: awayList,
  WentAway: awayList.extend({ released: z.int() }),
  Answer: answerSchema,
  DenyAll: denyAllSchema,
  Denied: z.strictObject({ denied: z.int() }),
  Redemption: redemption,
  Run: runReportSchema,
  DeskAnswer: deskAnswerSchema,
  PolicyChange: policyChange,
  PolicyEdits: policyEdits,
  PolicyReplacement: policyReplacement,
  ...hostReplies(actor),
  Problem: z.object({
    type: text,
    status: z.int(),
    title: text,
    detail: text,
    code: text,
    approval: recordSchema.optional(),
    connections: z
      .array(z.object({ name: text, state: z.enum(["standby", "connecting", "connected", "failing"]) }))
      .optional(),
  }) satisfies z.ZodType<Problem>,
};
type Name = keyof typeof SCHEMAS;

interface Operation {
  summary: string;
  /** Left out for a route that needs no token. */
  scope?: string;
  query?: z.ZodObject;
  header?: z.ZodObject;
  body?: Name;
  status?: number;
  gives?: Name;
}

const OPERATIONS: Record<`${"get" | "post" | "put" | "delete"} /${string}`, Operation> = {
  "post /v1/approvals": {
    summary: "Raise an approval",
    scope: "request",
    header: idempotencyKey,
    body: "Request",
    status: 201,
    gives: "Approval",
  },
  "get /v1/approvals": {
    summary: "List approvals, newest first",
    scope: "read, or request for one's own",
    query: listQuery,
    gives: "Page",
  },
  "get /v1/approvals/{id}": {
    summary: "Read an approval",
    scope: "read, or request for one's own",
    query: waitQuery,
    gives: "Approval",
  },
  "post /v1/approvals/{id}/decision": { summary: "Answer it", scope: "approvals", body: "Answer", gives: "Approval" },
  "post /v1/approvals/deny": {
    summary: "Deny all that one agent has waiting, within what the caller may answer",
    scope: "approvals",
    body: "DenyAll",
    gives: "Denied",
  },
  "post /v1/approvals/{id}/withdraw": { summary: "Stop waiting for it", scope: "request", gives: "Approval" },
  "post /v1/approvals/withdraw": {
    summary: "Stop waiting for the request that has this Idempotency-Key, even if it has yet to arrive",
    scope: "request",
    header: requiredIdempotencyKey,
    status: 204,
  },
  "post /v1/approvals/{id}/redeem": {
    summary: "Spend an allow, once",
    scope: "request",
    body: "Redemption",
    gives: "Approval",
  },
  "post /v1/approvals/{id}/run": {
    summary: "Report what became of the command, whether or not it was allowed",
    scope: "request",
    body: "Run",
    gives: "Approval",
  },
  "post /v1/approvals/{id}/desk-answer": {
    summary: "End it as answered at the terminal or in the editor",
    scope: "request",
    body: "DeskAnswer",
    gives: "Approval",
  },
  "get /v1/approvals/{id}/audit": { summary: "Read its audit rows", scope: "read", gives: "Timeline" },
  "get /v1/grants": {
    summary: "List the grants and session overrides in force",
    scope: "read or approvals",
    gives: "Grants",
  },
  "delete /v1/grants": {
    summary: "End all of them, except those that deny a session",
    scope: "approvals",
    gives: "Grants",
  },
  "delete /v1/grants/{id}": {
    summary: "End one",
    scope: "approvals, or admin for one that denies a session",
    gives: "Grant",
  },
  "get /v1/away": { summary: "List who is away from the desk", scope: "read or approvals", gives: "Away" },
  "post /v1/away": { summary: "Lift the delay on the caller's cards", scope: "approvals", gives: "WentAway" },
  "delete /v1/away": { summary: "Let delays hold again", scope: "approvals", gives: "Away" },
  "post /v1/audit/policy": {
    summary: "Record a change to a host's policy",
    scope: "request",
    body: "PolicyChange",
    status: 204,
  },
  "get /v1/hosts": { summary: "List the gateways and their nodes", scope: "admin", gives: "Hosts" },
  "get /v1/hosts/policy": {
    summary: "Read the policy of a gateway or a node",
    scope: "admin",
    query: hostQuery,
    gives: "HostPolicy",
  },
  "put /v1/hosts/policy": {
    summary: "Replace its approvals",
    scope: "admin",
    query: hostQuery,
    body: "PolicyReplacement",
    gives: "HostChange",
  },
  "post /v1/hosts/policy/edits": {
    summary: "Change its settings and allowlists, and keep the rest",
    scope: "admin",
    query: hostQuery,
    body: "PolicyEdits",
    gives: "HostChange",
  },
  "delete /v1/hosts/always/{id}": {
    summary: "Revoke an Always that it keeps",
    scope: "admin",
    query: hostQuery,
    gives: "HostChange",
  },
  "get /v1/events": {
    summary: "Follow approvals as server-sent events, each with the record as its data",
    scope: "read or approvals, or request for one's own",
    query: eventsQuery,
    header: lastEventId,
  },
  "get /healthz": { summary: "The process is alive" },
  "get /readyz": { summary: "The store answers, and every account and source is connected" },
  "get /metrics": { summary: "Prometheus metrics" },
  "get /openapi.json": { summary: "This description" },
};

/** Objects are left open, so that a client made from this takes the fields that later releases add. */
function jsonSchema(schema: z.ZodType, io: "input" | "output"): z.core.JSONSchema.BaseSchema {
  const { $schema: _, ...rest } = z.toJSONSchema(schema, {
    io,
    override: ({ jsonSchema: node }) => {
      if (node.additionalProperties === false) delete node.additionalProperties;
    },
  });
  return rest;
}

function parameters(place: "query" | "header", schema: z.ZodObject | undefined): object[] {
  const properties = schema ? (jsonSchema(schema, "output").properties ?? {}) : {};
  return Object.entries(properties).map(([name, each]) => ({ name, in: place, schema: each }));
}

const content = (name: Name, type = "application/json"): object => ({
  content: { [type]: { schema: { $ref: `#/components/schemas/${name}` } } },
});

function describe(path: string, { summary, scope, query, header, body, status = 200, gives }: Operation): object {
  const id = { name: "id", in: "path", required: true, description: "Any form of its id", schema: { type: "string" } };
  return {
    summary,
    description: scope && `Scope: ${scope}`,
    security: scope ? [{ bearer: [] }] : [],
    parameters: [
      ...(path.includes("{id}") ? [id] : []),
      ...parameters("query", query),
      ...parameters("header", header),
    ],
    requestBody: body && { required: true, ...content(body) },
    responses: {
      [status]: { description: "Done", ...(gives && content(gives)) },
      default: { description: "Refused", ...content("Problem", "application/problem+json") },
    },
  };
}

export function openApi(): object {
  const paths: Record<string, object> = {};
  for (const [route, operation] of Object.entries(OPERATIONS)) {
    const [method = "", path = ""] = route.split(" ");
    paths[path] = { ...paths[path], [method]: describe(path, operation) };
  }
  const schemas = Object.entries(SCHEMAS).map(([name, schema]) => [name, jsonSchema(schema, "input")]);
  return {
    openapi: "3.1.0",
    info: { title: "Countersign", version: "1" },
    paths,
    components: {
      schemas: Object.fromEntries(schemas),
      securitySchemes: { bearer: { type: "http", scheme: "bearer" } },
    },
  };
}
