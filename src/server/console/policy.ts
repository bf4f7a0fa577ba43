import { randomUUID } from "node:crypto";
import { existsSync } from "node:fs";
import { z } from "zod";
import { whoAndWhere } from "../../approvals/changes.ts";
import { changeDetail } from "../../audit/settings.ts";
import { remark } from "../../cards/wording.ts";
import type { Config } from "../../config/config.ts";
import { ConfigError } from "../../config/error.ts";
import { parseConfigFile } from "../../config/file.ts";
import { JsonError } from "../../config/json.ts";
import {
  ApprovalsConflictError,
  PolicyLockedError,
  retryWhileLocked,
  ruleKey,
  saveApprovals,
  snapshotApprovals,
} from "../../policy/approvals-edit.ts";
import {
  type AgentApprovals,
  type Approvals,
  ApprovalsFileError,
  agentKey,
  type Entry,
  MAX_ENTRIES,
} from "../../policy/approvals-file.ts";
import { entryMistake } from "../../policy/approvals-lint.ts";
import { effectivePolicy, namedAgents } from "../../policy/effective.ts";
import { DEFAULT_AGENT, EVERY_AGENT, type Knobs } from "../../policy/knobs.ts";
import { requestedIn } from "../../policy/requested.ts";
import { execSchema } from "../../policy/schema.ts";
import { actorOf, type Caller } from "../auth.ts";
import type { ServerContext } from "../context.ts";
import { parseInput, Refusal } from "../problems.ts";
import type { EntryView, PolicyEdit, PolicyView, ScopeView } from "./protocol.ts";

const knobs = execSchema.pick({
  mode: true,
  security: true,
  ask: true,
  askFallback: true,
  strictInlineEval: true,
  autoAllowSkills: true,
});
const KNOB_NAMES = knobs.keyof().options;

const editInput: z.ZodType<PolicyEdit> = z.strictObject({
  hash: z.string(),
  agent: z.string().trim().min(1).max(4096).transform(agentKey).nullable().default(null),
  knobs,
  allowlist: z
    .array(
      z.strictObject({
        pattern: z.string().regex(/\S/, "it is empty; name a program"),
        argPattern: z.string().nullish(),
      }),
    )
    .max(MAX_ENTRIES),
});

function refuse(error: unknown): never {
  if (error instanceof ApprovalsConflictError) throw new Refusal(409, "stale", error.message);
  if (error instanceof PolicyLockedError) throw new Refusal(503, "busy", error.message);
  if (error instanceof ApprovalsFileError || error instanceof ConfigError || error instanceof JsonError) {
    throw new Refusal(422, "unusable", error.message);
  }
  throw error;
}

function asRefusal<T>(work: () => T): T {
  try {
    return work();
  } catch (error) {
    return refuse(error);
  }
}

function scopeIn({ defaults, agents = {} }: Approvals, agent: string | null): AgentApprovals {
  return (agent === null ? defaults : Object.hasOwn(agents, agent) && agents[agent]) || {};
}

// Only named fields are sent: a file that OpenClaw wrote also holds its socket's token.
const knobsOf = (scope: Knobs): Knobs => Object.fromEntries(KNOB_NAMES.map((name) => [name, scope[name]]));

function entryView({ pattern, argPattern, commandText, lastUsedAt, lastUsedCommand }: Entry): EntryView {
  return { pattern, argPattern, commandText, lastUsedAt, lastUsedCommand };
}

/** Both layers are read from disk, as `check` and `exec` would read them now. */
export function policyView(config: Config, stateDir: string): PolicyView {
  return asRefusal(() => {
    const { hash, file: host } = snapshotApprovals(stateDir);
    const requested = existsSync(config.file) ? requestedIn(parseConfigFile(config.file)) : {};
    const view = (agent: string | null): ScopeView => {
      const scope = scopeIn(host, agent);
      const layers = { requested, host: agent === null ? { ...host, agents: {} } : host };
      const effective = effectivePolicy(layers, agent ?? EVERY_AGENT).settings;
      return { agent, knobs: knobsOf(scope), allowlist: (scope.allowlist ?? []).map(entryView), effective };
    };
    return {
      hash,
      scopes: [...new Set([null, EVERY_AGENT, DEFAULT_AGENT, ...namedAgents({ requested, host }).sort()])].map(view),
    };
  });
}

function checkArgPattern(argPattern: string): void {
  try {
    new RegExp(argPattern);
  } catch (error) {
    throw new Refusal(400, "invalid", `The argument pattern cannot be used. ${remark((error as Error).message, 300)}`);
  }
}

/** Refuses the slips that would give an entry which never matches. */
function newEntry({ pattern: typed, argPattern }: PolicyEdit["allowlist"][number]): Entry {
  const pattern = typed.trim();
  if (argPattern) checkArgPattern(argPattern);
  const mistake = entryMistake({ pattern });
  if (mistake) throw new Refusal(400, "invalid", remark(mistake, 600));
  return { id: randomUUID(), pattern, argPattern };
}

/** Entries that stay keep their ids, their last use and any field that is not shown. */
function edited(before: AgentApprovals, edit: PolicyEdit): AgentApprovals {
  const scope = { ...before, ...knobsOf(edit.knobs) };
  if (edit.agent === null) return scope;
  const old = Map.groupBy(before.allowlist ?? [], ruleKey);
  const entries = edit.allowlist.map((wanted) => old.get(ruleKey(wanted))?.[0] ?? newEntry(wanted));
  const allowlist = [...Map.groupBy(entries, ruleKey).values()].flatMap((same) => same.slice(0, 1));
  return { ...scope, allowlist: allowlist.length > 0 ? allowlist : undefined };
}

function changesBetween(before: AgentApprovals, after: AgentApprovals): string[] {
  const missing = (from: AgentApprovals, to: AgentApprovals): string[] => {
    const present = new Set(to.allowlist?.map(ruleKey));
    return (from.allowlist ?? [])
      .filter((entry) => !present.has(ruleKey(entry)))
      .map(({ pattern, argPattern }) => (argPattern ? `${pattern} (${argPattern})` : pattern));
  };
  return [
    ...KNOB_NAMES.filter((name) => before[name] !== after[name]).map((name) =>
      after[name] === undefined ? `unset ${name}` : `set ${name} to ${after[name]}`,
    ),
    ...missing(after, before).map((entry) => `added ${entry}`),
    ...missing(before, after).map((entry) => `removed ${entry}`),
  ];
}

function withScope(file: Approvals, agent: string | null, scope: AgentApprovals): Approvals {
  const kept = Object.values(scope).some((value) => value !== undefined) ? scope : undefined;
  if (agent === null) return { ...file, defaults: kept };
  const agents = Object.entries({ ...file.agents, [agent]: scope }).filter(([key]) => key !== agent || kept);
  return { ...file, agents: Object.fromEntries(agents) };
}

export async function savePolicy(
  { core, stateDir }: ServerContext,
  caller: Caller,
  body: unknown,
): Promise<PolicyView> {
  const edit = parseInput(editInput, body);
  // A config that cannot be read must refuse the save, and not only the reply to it.
  policyView(core.config, stateDir);
  const { file } = asRefusal(() => snapshotApprovals(stateDir));
  const before = scopeIn(file, edit.agent);
  const after = edited(before, edit);
  const content = withScope(file, edit.agent, after);
  await retryWhileLocked(() => saveApprovals(content, edit.hash, stateDir, 0)).catch(refuse);
  const changes = changesBetween(before, after);

  const where = edit.agent === null ? "defaults" : `agents.${edit.agent}`;
  // A row for each, so that a long change cannot push another out of the log.
  await core.store.write(async (tx) => {
    for (const change of changes) {
      const detail = changeDetail(`${where}: ${change}`);
      tx.audit({ type: "policy", ...whoAndWhere(actorOf(caller)), detail });
    }
  });
  return policyView(core.config, stateDir);
}
