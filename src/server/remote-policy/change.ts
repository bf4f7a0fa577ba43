import { setTimeout as sleep } from "node:timers/promises";
import { scopeIn } from "../../agents/policy-files/apply-edit.ts";
import { safeLine } from "../../base/safe-line.ts";
import type { Core } from "../../core/approvals/core.ts";
import { changeDetail } from "../../core/audit/settings.ts";
import { type Approvals, ApprovalsFileError, parseApprovals } from "../../policy/approvals-file.ts";
import { EVERY_AGENT } from "../../policy/knobs.ts";
import { layeredSettings } from "../../policy/remote/layers.ts";
import type { HostDocument, PolicyLink, WriteResult } from "../../policy/remote/link.ts";
import type { Always, HostQuery, RemoteChange, RemoteHost } from "../../policy/remote/types.ts";
import { entriesNotIn, type ScopeEdit } from "../../policy/scope-edit.ts";
import type { Caller } from "../auth.ts";
import type { ServerContext } from "../context.ts";
import { Refusal } from "../problems.ts";
import { alwaysIn, cronAlways } from "./always.ts";
import { applyRemoteEdit, checkedReplacement, describeChanges, withScope } from "./document-edit.ts";
import { type EditAudit, editAudit } from "./edit-audit.ts";
import { quoted, readDocument, withHost, withLink } from "./hosts.ts";
import { hashOf, policyOf, readSurroundings, type Surroundings } from "./read.ts";

const MAX_TRIES = 12;
const RETRY_STEP_MS = 40;

/** One admin's call to change one host. */
interface Editing {
  core: Core;
  link: PolicyLink;
  around: Surroundings;
  audit: EditAudit;
}

/** All that the reply needs is read first, so that a change which is made is never reported as a failure to read. */
function editing<T>(
  context: ServerContext,
  caller: Caller,
  query: HostQuery,
  work: (editing: Editing) => Promise<T>,
): Promise<T> {
  const { core } = context;
  return withHost(core, query, async (host, link) => {
    if (!core.config.gateways[host.gateway]?.editPolicy) {
      const key = `sources.openclaw.${host.gateway}.editPolicy`;
      throw new Refusal(403, "editing-off", `Editing is off for gateway ${host.gateway}. Set ${key} to true`);
    }
    const around = await readSurroundings(core, host, link);
    const audit = editAudit(context, caller, host);
    return work({ core, link, around, audit }).finally(audit.close);
  });
}

/**
 * A call whose reply was lost is never sent again: it may have been applied, and since undone by someone else. The host
 * is read on a new connection instead. If that does not show the change, the audit log says that it is in doubt.
 */
async function confirm(
  { core, around: { host }, audit }: Editing,
  changes: string[],
  isApplied: (link: PolicyLink) => Promise<boolean>,
): Promise<void> {
  if (await withLink(core, host.gateway, isApplied).catch(() => false)) return;
  await audit.unconfirmed(changes);
  const cause = `The ${host.title} did not confirm the change, so it may or may not apply. Read its policy again`;
  throw new Refusal(504, "unconfirmed", cause);
}

/** What the host has accepted, but the gateway's config or another setting keeps from having any effect. */
function warningsOf({ host, request }: Surroundings, before: Approvals, after: HostDocument): string[] {
  const warningsFor = (agent: string | null): string[] => {
    const [was, now] = [scopeIn(before, agent), scopeIn(after.file, agent)];
    const settings = layeredSettings(request, after, agent ?? EVERY_AGENT);
    const inForce = (name: keyof typeof settings): string =>
      `${name} is ${settings[name].effective.value} (${settings[name].effective.from})`;
    const changed = (["security", "ask", "askFallback"] as const).filter(
      (name) => now[name] !== undefined && now[name] !== was[name],
    );
    const warnings = changed
      .filter((name) => settings[name].effective.value !== now[name])
      .map((name) => `Setting ${name} to ${now[name]} has no effect while ${inForce(name)}`);
    const hasAdded = entriesNotIn(now.allowlist ?? [], was.allowlist ?? []).length > 0;
    if (hasAdded && settings.ask.effective.value === "always")
      warnings.push(`The allowlist has no effect while ${inForce("ask")}`);
    else if (hasAdded && settings.security.effective.value !== "allowlist")
      warnings.push(`The allowlist has no effect while ${inForce("security")}`);
    // The gateway decides whether to ask before the node sees the command, and knows neither its PATH nor its skills.
    const gatewayDecides = host.node !== null && settings.ask.effective.value === "on-miss";
    if (gatewayDecides && hasAdded)
      warnings.push("On a node, an entry saves asking only if the agent calls the program by its whole path");
    if (gatewayDecides && now.autoAllowSkills && !was.autoAllowSkills)
      warnings.push(`The gateway still asks about the skills' programs while ${inForce("ask")}`);
    if ((hasAdded || changed.length > 0) && agent !== null && agent !== EVERY_AGENT && !request.agents.has(agent))
      warnings.push(`The gateway has no agent ${agent}. It has ${[...request.agents.keys()].join(", ")}`);
    return warnings;
  };
  const all = [null, ...Object.keys(after.file.agents ?? {})].flatMap(warningsFor);
  return [...new Set(all)].map((warning) => safeLine(warning, 600));
}

interface Rewritten {
  file: Approvals;
  /** Audited in place of a line for each entry. */
  summary?: string;
}

/** A host takes only a whole document, and only if its own is unchanged. So each try edits a fresh copy. */
async function rewrite(editing: Editing, edit: (file: Approvals) => Rewritten): Promise<RemoteChange> {
  const { core, link, around, audit } = editing;
  const { host } = around;
  for (let tries = 1; tries <= MAX_TRIES; tries++) {
    const before = await readDocument(host, link);
    const { file, summary } = edit(before.file);
    if (hashOf(file) === hashOf(before.file))
      return { changes: [], warnings: [], policy: policyOf(core, around, before) };

    const differences = describeChanges(before.file, file);
    const changes = summary ? [summary] : differences.length > 0 ? differences : ["replaced the approvals"];
    const isApplied = async (fresh: PolicyLink): Promise<boolean> => {
      const now = await readDocument(host, fresh);
      const missing = new Set(describeChanges(now.file, file));
      return now.baseHash !== before.baseHash && !differences.some((each) => missing.has(each));
    };
    await audit.intend(changes);
    const result = await link
      .write(host.node?.id ?? null, before.baseHash, file)
      .catch(() => confirm(editing, changes, isApplied).then((): WriteResult => ({ type: "saved" })));
    if (result.type === "refused")
      throw new Refusal(422, "refused", `The ${host.title} refused the change: ${quoted(core, result.cause)}`);
    if (result.type === "saved") {
      await audit.saved(changes);
      const after = { ...before, file };
      return {
        changes: changes.map((change) => changeDetail(change).change),
        warnings: warningsOf(around, before.file, after),
        policy: policyOf(core, around, after),
      };
    }
    await sleep(Math.random() * RETRY_STEP_MS * tries);
  }
  throw new Refusal(409, "busy", `The approvals of the ${host.title} kept changing, so nothing was saved. Try again`);
}

const stale = ({ title }: RemoteHost): Refusal =>
  new Refusal(409, "stale", `The approvals of the ${title} have changed since they were read. Read them again`);

/** Applies all of the edits or none. `isCurrent` says whether the document is still the one that they were made for. */
export function editPolicy(
  context: ServerContext,
  caller: Caller,
  query: HostQuery,
  edits: ScopeEdit[],
  isCurrent: (file: Approvals) => boolean,
): Promise<RemoteChange> {
  return editing(context, caller, query, (each) =>
    rewrite(each, (current) => {
      const { host } = each.around;
      if (!isCurrent(current)) throw stale(host);
      return { file: edits.reduce((file, edit) => applyRemoteEdit(file, edit, host.node !== null), current) };
    }),
  );
}

function parsed(content: object): Approvals {
  try {
    return parseApprovals(JSON.stringify(content), "The new content");
  } catch (error) {
    throw error instanceof ApprovalsFileError ? new Refusal(400, "invalid", safeLine(error.message, 2000)) : error;
  }
}

export function replacePolicy(
  context: ServerContext,
  caller: Caller,
  query: HostQuery,
  { file, hash }: { file: object; hash?: string },
): Promise<RemoteChange> {
  const content = parsed(file);
  return editing(context, caller, query, (each) =>
    rewrite(each, (current) => {
      const { host } = each.around;
      if (hash !== undefined && hash !== hashOf(current)) throw stale(host);
      return { file: checkedReplacement(current, content, host.node !== null) };
    }),
  );
}

function revoked({ agentId, subject, job, approval }: Always): string {
  const given = approval ? `, given by ${approval.names.join(" and ")} in ${approval.shortId}` : "";
  return `agents.${agentId}: revoked the Always${job === null ? "" : ` of the cron job ${job}`}${given}: ${subject}`;
}

export function revokeAlways(
  context: ServerContext,
  caller: Caller,
  query: HostQuery,
  id: string,
): Promise<RemoteChange> {
  return editing(context, caller, query, async (each) => {
    const { core, link, around, audit } = each;
    const { host, records, cronGrants } = around;
    const unknown = new Refusal(404, "unknown", `No Always on the ${host.title} has that id`);
    const grant = cronGrants.find((cron) => cron.id === id);
    if (!grant) {
      return rewrite(each, (file) => {
        const found = alwaysIn(core, host, file, records).find(({ always }) => always.id === id);
        if (!found) throw unknown;
        return { file: withScope(file, found.always.agentId, found.without), summary: revoked(found.always) };
      });
    }

    const document = await readDocument(host, link);
    const change = revoked(cronAlways(core, grant, records));
    const isGone = async (fresh: PolicyLink): Promise<boolean> =>
      !(await fresh.cronGrants()).some((cron) => cron.id === id);
    await audit.intend([change]);
    if (!(await link.revokeCronGrant(id).catch(() => confirm(each, [change], isGone).then(() => true)))) throw unknown;
    await audit.saved([change]);
    const policy = policyOf(core, { ...around, cronGrants: cronGrants.filter((cron) => cron !== grant) }, document);
    return { changes: [changeDetail(change).change], warnings: [], policy };
  });
}
