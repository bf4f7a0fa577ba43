import { existsSync } from "node:fs";
import { z } from "zod";
import { applyEdit, InvalidEditError, scopeIn } from "../../agents/policy-files/apply-edit.ts";
import {
  ApprovalsConflictError,
  PolicyLockedError,
  retryWhileLocked,
  saveApprovals,
  snapshotApprovals,
} from "../../agents/policy-files/approvals-edit.ts";
import { JsonError } from "../../base/json.ts";
import { safeLine } from "../../base/safe-line.ts";
import type { Config } from "../../config/config.ts";
import { parseConfigFile } from "../../config/file.ts";
import { whoAndWhere } from "../../core/approvals/changes.ts";
import { changeDetail } from "../../core/audit/settings.ts";
import { ConfigError } from "../../model/config-file.ts";
import { type Approvals, ApprovalsFileError, type Entry } from "../../policy/approvals-file.ts";
import { effectivePolicy, namedAgents } from "../../policy/effective.ts";
import { DEFAULT_AGENT, EVERY_AGENT, KNOB_NAMES, type Knobs } from "../../policy/knobs.ts";
import { requestedIn } from "../../policy/requested.ts";
import { ruleKey, type ScopeEdit } from "../../policy/scope-edit.ts";
import { actorOf, type Caller } from "../auth.ts";
import type { ServerContext } from "../context.ts";
import { parseInput, Refusal } from "../problems.ts";
import { scopeEditInput } from "../scope-edit-input.ts";
import { editBetween, entriesIn, type Listed, type ScopeContent } from "./policy-diff.ts";
import type { EditCheck, EntryView, PolicyEdit, PolicyView, ScopeView } from "./protocol.ts";

export const editInput: z.ZodType<PolicyEdit> = z.strictObject({
  hash: z.string(),
  edits: z.array(scopeEditInput).max(1000),
});

function refuse(error: unknown): never {
  if (error instanceof InvalidEditError) throw new Refusal(400, "invalid", safeLine(error.message, 600));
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

// Only named fields are sent: a file that OpenClaw wrote also holds its socket's token.
export const knobsOf = (scope: Knobs): Knobs => Object.fromEntries(KNOB_NAMES.map((name) => [name, scope[name]]));

export function entryView({
  pattern,
  kind,
  argPattern,
  reason,
  commandText,
  lastUsedAt,
  lastUsedCommand,
}: Entry): EntryView {
  return { pattern, kind, argPattern, reason, commandText, lastUsedAt, lastUsedCommand };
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
      const { allowlist = [], asklist = [], denylist = [] } = scope;
      return {
        agent,
        knobs: knobsOf(scope),
        allowlist: allowlist.map(entryView),
        asklist: asklist.map(entryView),
        denylist: denylist.map(entryView),
        effective,
      };
    };
    return {
      hash,
      scopes: [...new Set([null, EVERY_AGENT, DEFAULT_AGENT, ...namedAgents({ requested, host }).sort()])].map(view),
    };
  });
}

/** Checks an edit as a save would, and writes nothing. */
export function checkEdit(body: unknown): EditCheck {
  const edit = parseInput(scopeEditInput, body);
  const { added, warnings } = asRefusal(() => applyEdit({ version: 1 }, edit));
  return { added: added.map(entryView), warnings };
}

function named({ list, pattern, kind, argPattern, reason }: Listed): string {
  const note = list === "allowlist" ? argPattern : reason;
  const noun = list === "allowlist" ? (kind === "tool" ? "the tool " : "") : `the ${list} entry `;
  return `${noun}${pattern}${note ? ` (${note})` : ""}`;
}

function describeChanges(before: Approvals, after: Approvals, agent: string | null): string[] {
  const contentOf = (file: Approvals): ScopeContent => {
    const scope = scopeIn(file, agent);
    return { knobs: scope, entries: entriesIn(scope) };
  };
  const { knobs, add, remove } = editBetween(contentOf(before), contentOf(after));
  return [
    ...Object.entries(knobs).map(([name, value]) => (value === null ? `unset ${name}` : `set ${name} to ${value}`)),
    ...add.map((entry) => `added ${named(entry)}`),
    ...remove.map((entry) => `removed ${named(entry)}`),
  ].map((change) => `${agent === null ? "defaults" : `agents.${agent}`}: ${change}`);
}

/** The page changes a reason by replacing the entry. The new one keeps the old one's id, and any key that we do not know. */
function applyKeepingKeys(before: Approvals, edit: ScopeEdit): Approvals {
  const { file, added } = applyEdit(before, edit);
  const { agent, list = "allowlist" } = edit;
  if (list === "allowlist") return file;
  const stored = new Map(scopeIn(before, agent)[list]?.map((entry) => [ruleKey(entry), entry]));
  for (const entry of added) Object.assign(entry, stored.get(ruleKey(entry)), { reason: entry.reason });
  return file;
}

/** Saves all of the edits or none. */
export async function savePolicy(
  { core, stateDir }: ServerContext,
  caller: Caller,
  body: unknown,
): Promise<PolicyView> {
  const { hash, edits } = parseInput(editInput, body);
  // Fail before saving if the config cannot be read. Otherwise the save would succeed and its reply would be an error.
  policyView(core.config, stateDir);
  const save = (): string[] => {
    const before = snapshotApprovals(stateDir).file;
    const after = edits.reduce(applyKeepingKeys, before);
    saveApprovals(after, hash, stateDir, 0);
    return [...new Set(edits.map(({ agent }) => agent))].flatMap((agent) => describeChanges(before, after, agent));
  };
  const changes = await retryWhileLocked(save).catch(refuse);

  // One audit row for each change, because a row's text is cut at a limit.
  await core.store.write(async (tx) => {
    for (const change of changes) {
      tx.audit({ type: "policy", ...whoAndWhere(actorOf(caller)), detail: changeDetail(change) });
    }
  });
  return policyView(core.config, stateDir);
}
