import { testPattern } from "../../base/pattern.ts";
import type { Match, Rule } from "../../config/config.ts";
import { type ApprovalRequest, agentOf } from "../../model/request.ts";
import { DECISIONS, type Decision } from "../../model/terms.ts";
import { matchesSession } from "./filters.ts";

const among = (wanted: readonly string[] | undefined, value: string | undefined): boolean =>
  wanted === undefined || (value !== undefined && wanted.includes(value));

/** Undefined if the result depends on a pattern that timed out. */
function matches(match: Match, request: ApprovalRequest): boolean | undefined {
  const exec = request.kind === "exec" ? request : undefined;
  const plugin = request.kind === "plugin" ? request : undefined;
  const isCandidate =
    among(match.kind, request.kind) &&
    among(match.agent, agentOf(request)) &&
    among(match.host, exec?.host) &&
    among(match.tool, plugin?.toolName) &&
    among(match.severity, plugin?.severity);
  if (!isCandidate) return false;

  const { sessionKey } = request;
  const sessions = match.session?.map((entry) => (sessionKey ? matchesSession(entry, sessionKey) : false)) ?? [true];
  if (sessions.every((each) => each === false)) return false;
  // A command must not slip past by how its accents are encoded.
  const command = !match.command || (exec !== undefined && testPattern(match.command, exec.command.normalize()));
  return command && (sessions.includes(true) || undefined);
}

const common = <T>(a: T[] | null, b: T[] | null): T[] | null =>
  a && b ? a.filter((each) => b.includes(each)) : (a ?? b);

/**
 * The first rule that matches. If a rule's pattern times out, assuming either result could pick the more lenient rule,
 * so the request must satisfy both that rule and the one that would otherwise apply.
 */
export function ruleFor([rule, ...later]: readonly Rule[], request: ApprovalRequest): Rule | undefined {
  const isMatch = rule && matches(rule.match, request);
  if (!rule || isMatch) return rule;
  const next = ruleFor(later, request);
  if (isMatch === false) return next;
  if (!next) return rule;
  return {
    ...rule,
    name: `${rule.name} and ${next.name}`,
    quorum: Math.max(rule.quorum, next.quorum),
    approvers: common(rule.approvers, next.approvers),
    decisions: common(rule.decisions, next.decisions),
  };
}

/** What both the requester and the rule allow. Deny is always on offer. */
export function decisionsOnOffer(request: ApprovalRequest, rule: Rule | undefined): Decision[] {
  return DECISIONS.filter(
    (decision) =>
      decision === "deny" ||
      (among(request.allowedDecisions, decision) && among(rule?.decisions ?? undefined, decision)),
  );
}
