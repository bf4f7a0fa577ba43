import { z } from "zod";
import { ALTERED_BY_GATEWAY, type Findings } from "../../model/findings.ts";
import type { ApprovalRequest, ExecRequest, Origin, PluginRequest } from "../../model/request.ts";
import { callKey } from "../../model/request-schema.ts";
import type { SourceRequest } from "../../model/source.ts";
import { DECISIONS, KINDS, type Kind, SEVERITIES } from "../../model/terms.ts";

// Only the fields named here survive parsing. That is what keeps out `commandArgv` and `systemRunPlan`, which
// hold the command without the gateway's redaction.

/** The gateway writes an absent value as `null`. */
const text = z
  .string()
  .nullish()
  .transform((value) => value || undefined);

const lines = z
  .array(z.string())
  .nullish()
  .transform((value) => value ?? []);

/** What the requester says that an allow will reach. */
const knownScope = z.discriminatedUnion("kind", [
  z.object({
    kind: z.literal("message-send"),
    target: z.string(),
    recipientCount: z.number(),
    recipients: lines,
    audience: text,
  }),
  z.object({ kind: z.literal("payment"), amount: z.string(), currency: z.string(), target: z.string() }),
  z.object({ kind: z.literal("external-post"), target: z.string(), visibility: z.string() }),
  z.object({ kind: z.literal("standing-grant"), automation: z.string(), expiresInDays: z.number().nullish() }),
]);

function describeScope(declared: unknown): string {
  const scope = knownScope.safeParse(declared).data;
  switch (scope?.kind) {
    case "message-send": {
      const audience = scope.audience ? `${scope.audience} ` : "";
      const recipients = `${scope.recipientCount} ${audience}recipient${scope.recipientCount === 1 ? "" : "s"}`;
      const named = scope.recipients.length > 0 ? `, including ${scope.recipients.join(", ")}` : "";
      return `Sends a message through ${scope.target} to ${recipients}${named}`;
    }
    case "payment":
      return `Pays ${scope.amount} ${scope.currency} to ${scope.target}`;
    case "external-post":
      return `Makes a ${scope.visibility} post on ${scope.target}`;
    case "standing-grant": {
      const term = scope.expiresInDays ? `for ${scope.expiresInDays} days` : "until it is revoked";
      return `Allowing always lets the automation "${scope.automation}" run this command unasked ${term}`;
    }
    case undefined:
      // A newer gateway's kind of scope is still something that the approver should read.
      return `Scope: ${JSON.stringify(declared)}`;
  }
}

const context = z.object({
  agentId: text,
  sessionKey: text,
  turnSourceChannel: text,
  turnSourceTo: text,
  turnSourceAccountId: text,
  turnSourceThreadId: z.union([text, z.number().transform(String)]).optional(),
  scope: z.unknown().optional(),
  allowedDecisions: z.array(z.string()).nullish(),
});
type Context = z.infer<typeof context>;

function originOf(request: Context): Origin | undefined {
  const { turnSourceChannel: channel, turnSourceTo: to } = request;
  if (!channel || !to) return undefined;
  return { channel, to, accountId: request.turnSourceAccountId, threadId: request.turnSourceThreadId };
}

type Shared = Pick<ExecRequest, "agentId" | "sessionKey" | "origin" | "allowedDecisions" | "warnings">;

function shared(request: Context, cautions: (string | undefined)[]): Shared {
  const offered = request.allowedDecisions ?? DECISIONS;
  const scope = request.scope ? describeScope(request.scope) : undefined;
  const warnings = [...new Set([...cautions, scope])].filter((line) => line !== undefined);
  return {
    agentId: request.agentId,
    sessionKey: request.sessionKey,
    origin: originOf(request),
    allowedDecisions: DECISIONS.filter((decision) => decision === "deny" || offered.includes(decision)),
    warnings: warnings.length > 0 ? warnings : undefined,
  };
}

/** What the gateway leaves where it has escaped a character, masked a secret or cut the text. */
const ALTERED = /\\u\{[0-9A-F]+\}|\*\*\*|…|^\[exec approval command exceeds/;

/** A node's argv is shown with little quoting, so a shell would misread a backslash, and a bare `#` or `'`. */
const isMisquoted = (argv: string): boolean =>
  /\\(?!")/.test(argv) || /[#']/.test(argv.replaceAll('\\"', "").replace(/"[^"]*"/g, ""));

/** An altered text is not what the shell will read: an escaped line break or a mask can hide a second command. */
export function findingsOf({
  command,
  host,
  ask,
}: {
  command: string;
  host?: string;
  ask?: unknown;
}): Findings | undefined {
  const isAltered = ALTERED.test(command) || (host === "node" && isMisquoted(command));
  const effects = isAltered ? [ALTERED_BY_GATEWAY] : [];
  if (ask === "always") return { effects, misses: [], mustAsk: "ask-always" };
  return effects.length > 0 ? { effects, misses: [], mustAsk: "needs-person" } : undefined;
}

/** Only a command from an agent's turn has one. It is stored so that the run can be followed after a restart. */
function callKeyOf({
  sessionKey,
  runId,
  toolCallId,
}: {
  sessionKey?: string;
  runId?: string;
  toolCallId?: string;
}): string | undefined {
  return sessionKey && runId && toolCallId ? callKey.safeParse(JSON.stringify([runId, toolCallId])).data : undefined;
}

const exec = context
  .extend({
    command: z.string().min(1),
    cwd: text,
    host: text,
    nodeId: text,
    runId: text,
    toolCallId: text,
    ask: z.unknown().optional(),
    warningText: text,
    commandAnalysis: z.object({ warningLines: lines }).nullish(),
    envKeys: lines,
  })
  .transform(
    (request): ExecRequest => ({
      kind: "exec",
      command: request.command,
      cwd: request.cwd,
      host: request.nodeId ? `node ${request.nodeId}` : request.host,
      node: request.nodeId ? { id: request.nodeId } : undefined,
      callKey: callKeyOf(request),
      findings: findingsOf(request),
      ...shared(request, [
        request.warningText,
        ...(request.commandAnalysis?.warningLines ?? []),
        request.envKeys.length > 0
          ? `Sets ${request.envKeys.join(", ")} in its environment; the gateway withholds the values`
          : undefined,
      ]),
    }),
  );

const plugin = context
  .extend({
    title: z.string().min(1),
    description: text,
    detail: text,
    // The gateway's own surfaces show a request with no severity as a warning.
    severity: z.enum(SEVERITIES).catch("warning"),
    pluginId: text,
    toolName: text,
  })
  .transform(
    (request): PluginRequest => ({
      kind: "plugin",
      title: request.title,
      description: request.description,
      detail: request.detail,
      severity: request.severity,
      pluginId: request.pluginId,
      toolName: request.toolName,
      ...shared(request, []),
    }),
  );

/** A change to OpenClaw itself can turn off its approvals, so it is critical and no grant answers it. */
const systemChange = context.extend({ title: z.string().min(1), description: text }).transform(
  (request): PluginRequest => ({
    kind: "plugin",
    title: request.title,
    description: request.description,
    severity: "critical",
    toolName: "openclaw",
    ...shared(request, []),
  }),
);

/** Milliseconds that a `Date` can hold. */
export const time = z.int().min(0).max(8.64e15);

function pending(request: z.ZodType<ApprovalRequest>): z.ZodType<SourceRequest> {
  return z
    .object({ id: z.string().min(1), request, createdAtMs: time, expiresAtMs: time })
    .transform(({ id, request, createdAtMs, expiresAtMs }) => ({
      id,
      request,
      createdAt: createdAtMs,
      expiresAt: expiresAtMs,
    }));
}

/** What the names of the gateway's methods and events begin with, for each kind of approval that we know. */
export const FAMILIES: readonly Family[] = [...KINDS, "openclaw"];
export type Family = Kind | "openclaw";

/** The gateway's name for a family's kind. */
export const gatewayKindOf = (family: Family): string => (family === "openclaw" ? "system-agent" : family);

/** Ours, for one of the gateway's kinds. */
export const kindOf = (gatewayKind: string): Kind => (gatewayKind === "exec" ? "exec" : "plugin");

/** The payload of a `<family>.approval.requested` event, and each item of `<family>.approval.list`. */
export const pendingRequest: Readonly<Record<Family, z.ZodType<SourceRequest>>> = {
  exec: pending(exec),
  plugin: pending(plugin),
  openclaw: pending(systemChange),
};
