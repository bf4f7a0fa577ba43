import type { Decision } from "../channel/index.ts";
import type { ApprovalRequest } from "../client/api.ts";
import type { Match, Rule } from "../config/config.ts";
import { agentOf } from "./filters.ts";
import { matchesSession, testPattern } from "./pattern.ts";

export const DECISIONS = ["allow-once", "allow-always", "deny"] as const satisfies Decision[];

const among = (wanted: readonly string[] | undefined, value: string | undefined): boolean =>
  wanted === undefined || (value !== undefined && wanted.includes(value));

/** A command must not slip past a rule by how its accents are encoded, or by making the pattern take too long. */
function matches(match: Match, request: ApprovalRequest): boolean {
  const exec = request.kind === "exec" ? request : undefined;
  const plugin = request.kind === "plugin" ? request : undefined;
  const { sessionKey } = request;
  return (
    among(match.kind, request.kind) &&
    among(match.agent, agentOf(request)) &&
    among(match.host, exec?.host) &&
    among(match.tool, plugin?.toolName) &&
    among(match.severity, plugin?.severity) &&
    (match.session?.some((entry) => sessionKey && matchesSession(entry, sessionKey) !== false) ?? true) &&
    (!match.command || (exec !== undefined && testPattern(match.command, exec.command.normalize()) !== false))
  );
}

export function ruleFor(rules: readonly Rule[], request: ApprovalRequest): Rule | undefined {
  return rules.find((rule) => matches(rule.match, request));
}

/** What both the requester and the rule allow. Deny is always on offer. */
export function decisionsOnOffer(request: ApprovalRequest, rule: Rule | undefined): Decision[] {
  return DECISIONS.filter(
    (decision) =>
      decision === "deny" ||
      (among(request.allowedDecisions, decision) && among(rule?.decisions ?? undefined, decision)),
  );
}
