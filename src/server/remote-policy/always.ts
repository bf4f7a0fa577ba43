import { hash } from "node:crypto";
import { z } from "zod";
import { mask } from "../../base/mask.ts";
import { personOf } from "../../core/access/approvers.ts";
import type { Core } from "../../core/approvals/core.ts";
import { describeActor } from "../../core/cards/wording.ts";
import { decidersOf } from "../../model/actor.ts";
import type { Approval } from "../../model/approval.ts";
import type { ExecRequest } from "../../model/request.ts";
import type { AgentApprovals, Approvals, Entry } from "../../policy/approvals-file.ts";
import { DEFAULT_AGENT } from "../../policy/knobs.ts";
import { fingerprintOf, hasSameArguments, isAlways, isEntryOf, isMarker } from "../../policy/remote/always.ts";
import type { CronGrant } from "../../policy/remote/link.ts";
import type { Always, RemoteHost } from "../../policy/remote/types.ts";
import { ruleKey } from "../../policy/scope-edit.ts";

/** An Always in a host's document. */
export interface StoredAlways {
  always: Always;
  /** Its agent's part of the document, without it. */
  without: AgentApprovals;
}

const toolGrants = z
  .array(z.looseObject({ server: z.string(), tool: z.string(), lastUsedAt: z.number().optional() }))
  .catch([]);

/** OpenClaw keeps an Always for an MCP tool beside the allowlist. */
export const toolGrantsIn = (scope: AgentApprovals): z.infer<typeof toolGrants> =>
  "mcpTools" in scope ? toolGrants.parse(scope.mcpTools) : [];

export const toolName = ({ server, tool }: { server: string; tool: string }): string => `${server}/${tool}`;

const idOf = (...parts: string[]): string => hash("sha256", JSON.stringify(parts)).slice(0, 12);
const timeOf = (ms: number | null | undefined): string | null => (ms ? new Date(ms).toJSON() : null);
const UNKNOWN = { cwd: null, job: null, approval: null, expiresAt: null };

function answerOf({ config }: Core, record: Approval | undefined): Always["approval"] {
  if (record?.outcome?.status !== "allowed") return null;
  const { id, shortId, outcome, votes } = record;
  const givenBy = decidersOf(outcome.decision, outcome.actor, votes);
  const names = givenBy.map((actor) => personOf(config, actor) ?? describeActor(actor));
  return { id, shortId, at: new Date(outcome.at).toISOString(), givenBy, names };
}

function isFor({ node }: RemoteHost, agentId: string, request: ExecRequest): boolean {
  // Records from before `node` existed have the id only in `host`.
  const isOnHost = node
    ? (request.node?.id ?? request.host?.replace(/^node /, "")) === node.id
    : !request.host?.startsWith("node");
  return isOnHost && (request.agentId ?? DEFAULT_AGENT) === agentId;
}

/**
 * Each entry is listed under the latest answer that would have made it. Revoking an answer removes every entry that its
 * command uses, even one that a later answer shares, or the command could go on running unasked.
 */
function commandsIn(
  core: Core,
  host: RemoteHost,
  agentId: string,
  scope: AgentApprovals,
  records: Approval[],
): StoredAlways[] {
  const { allowlist = [] } = scope;
  const entries = allowlist.filter(isAlways);
  if (entries.length === 0) return [];
  const answers = records.flatMap((record) => {
    const { request } = record;
    if (request.kind !== "exec" || !isFor(host, agentId, request)) return [];
    const print = fingerprintOf(request.command, request.cwd);
    return [{ record, request, print, uses: entries.filter((entry) => isEntryOf(entry, print)) }];
  });
  const claimed = new Set(answers.flatMap(({ uses }) => uses));
  for (const entry of entries.filter((each) => !claimed.has(each))) {
    // A command whose marker is here and whose program is not has run a program of another real name.
    const [only, ...others] = answers.filter(
      ({ print, uses }) => uses.length > 0 && uses.every(isMarker) && hasSameArguments(entry, print),
    );
    if (others.length === 0) only?.uses.push(entry);
  }

  const row = (always: Partial<Always> & Pick<Always, "id" | "subject">, uses: Entry[]): StoredAlways => {
    const lastUsedAt = timeOf(Math.max(...uses.map((entry) => entry.lastUsedAt ?? 0)));
    return {
      always: { type: "command", agentId, ...UNKNOWN, lastUsedAt, ...always },
      without: { ...scope, allowlist: allowlist.filter((entry) => !uses.includes(entry)) },
    };
  };
  const unlisted = new Set(entries);
  const matched = answers
    .filter(({ uses }) => uses.filter((entry) => unlisted.delete(entry)).length > 0)
    .map(({ record, request: { command, cwd = null }, uses }) =>
      row({ id: record.shortId, subject: mask(command), cwd, approval: answerOf(core, record) }, uses),
    );
  const unmatched = [...unlisted].map((entry) => {
    const subject = isMarker(entry) ? "a command, kept as a hash" : `${entry.pattern}, with arguments kept as a hash`;
    return row({ id: idOf(agentId, ruleKey(entry)), subject }, [entry]);
  });
  return [...matched, ...unmatched];
}

function toolsIn(agentId: string, scope: AgentApprovals): StoredAlways[] {
  const grants = toolGrantsIn(scope);
  return grants.map((grant) => ({
    always: {
      id: idOf(agentId, grant.server, grant.tool),
      type: "tool",
      agentId,
      subject: toolName(grant),
      ...UNKNOWN,
      lastUsedAt: timeOf(grant.lastUsedAt),
    },
    without: { ...scope, mcpTools: grants.filter((each) => each !== grant) },
  }));
}

/** `records` are the gateway's requests that were answered with Always, newest first. */
export function alwaysIn(core: Core, host: RemoteHost, file: Approvals, records: Approval[]): StoredAlways[] {
  return Object.entries(file.agents ?? {}).flatMap(([agentId, scope]) => [
    ...commandsIn(core, host, agentId, scope, records),
    ...toolsIn(agentId, scope),
  ]);
}

export function cronAlways(core: Core, grant: CronGrant, records: Approval[]): Always {
  const { id, agentId, job, command, cwd } = grant;
  const record = records.find(({ source }) => source?.id === grant.requestId);
  return {
    id,
    type: "cron",
    agentId,
    subject: mask(command),
    cwd,
    job,
    approval: answerOf(core, record),
    lastUsedAt: timeOf(grant.lastUsedAt),
    expiresAt: timeOf(grant.expiresAt),
  };
}
