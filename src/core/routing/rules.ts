import { testPattern } from "../../base/pattern.ts";
import type { Match, Rule } from "../../config/config.ts";
import { isQuestion } from "../../model/question.ts";
import { type ApprovalRequest, agentOf, type ExecRequest } from "../../model/request.ts";
import { DECISIONS, type Decision, type Effect } from "../../model/terms.ts";
import type { Part } from "../../policy/effects/effects.ts";
import { hidesCommand, innerCommands, unwrapped } from "../../policy/inner-commands.ts";
import { matchesSession } from "./filters.ts";
import { matchesHost } from "./hosts.ts";

const among = (wanted: readonly string[] | undefined, value: string | undefined): boolean =>
  wanted === undefined || (value !== undefined && wanted.includes(value));

/**
 * `maybe`: only a part of the command matches, a part of it is hidden, or the host's name is not known. Undefined: a
 * pattern timed out.
 */
type Matched = boolean | "maybe" | undefined;

function matchesCommand(pattern: RegExp, request: ExecRequest, inner: () => string[]): Matched {
  // A command must not slip past by how its accents are encoded.
  const test = (texts: string[]): boolean | undefined =>
    testPattern(
      pattern,
      texts.map((text) => text.normalize()),
    );
  const whole = test([request.command, unwrapped(request) ?? []].flat());
  return whole === false ? (hidesCommand(request) || test(inner())) && "maybe" : whole;
}

function matches(match: Match, request: ApprovalRequest, inner: () => string[]): Matched {
  const exec = request.kind === "exec" ? request : undefined;
  const plugin = request.kind === "plugin" ? request : undefined;
  const isCandidate =
    among(match.kind, request.kind) &&
    among(match.agent, agentOf(request)) &&
    among(match.tool, plugin?.toolName) &&
    among(match.severity, plugin?.severity);
  const host = !match.host || (exec !== undefined && matchesHost(match.host, exec));
  if (!isCandidate || !host) return false;

  const { sessionKey } = request;
  const sessions = match.session?.map((entry) => (sessionKey ? matchesSession(entry, sessionKey) : false)) ?? [true];
  if (sessions.every((each) => each === false)) return false;
  const command = !match.command || (exec !== undefined && matchesCommand(match.command, exec, inner));
  if (!command) return command;
  if (!sessions.includes(true)) return undefined;
  return command === true ? host : command;
}

const common = <T>(a: T[] | null, b: T[] | null): T[] | null =>
  a && b ? a.filter((each) => b.includes(each)) : (a ?? b);

const isWithin = <T>(some: T[] | null, all: T[] | null): boolean =>
  all === null || (some?.every((each) => all.includes(each)) ?? false);

/** Whether answers that satisfy the first rule always satisfy the second. */
const implies = (rule: Rule, other: Rule): boolean =>
  rule.quorum >= other.quorum && isWithin(rule.approvers, other.approvers) && isWithin(rule.decisions, other.decisions);

export const namesOf = ({ name, combines }: Rule): string[] => combines ?? [name];

/** A rule that only answers which satisfy both of these can satisfy. */
function both(rule: Rule, next: Rule): Rule {
  const quorum = Math.max(rule.quorum, next.quorum);
  const approvers = common(rule.approvers, next.approvers);
  const decisions = common(rule.decisions, next.decisions);
  const combines = [rule, next].flatMap(namesOf);
  return { ...rule, name: combines.join(" and "), combines, quorum, approvers, decisions };
}

/**
 * As `both`, for a request with several effects. That is common, so it must stay answerable where the rules share too
 * few people: it then takes so many of all their people that each rule has its quorum among them.
 */
function stricter(rule: Rule, next: Rule): Rule {
  if (implies(rule, next)) return rule;
  if (implies(next, rule)) return next;
  const joined = both(rule, next);
  if (!rule.approvers || !next.approvers || (joined.approvers?.length ?? 0) >= joined.quorum) return joined;
  const approvers = [...new Set([...rule.approvers, ...next.approvers])];
  const spare = Math.min(new Set(rule.approvers).size - rule.quorum, new Set(next.approvers).size - next.quorum);
  return { ...joined, approvers, quorum: approvers.length - spare };
}

/**
 * The first rule that matches. Where that could be the more lenient rule, the request must also satisfy the one that
 * would otherwise apply: the rule's pattern timed out or matches only an inner command, its host may be this one, or it
 * names only some of the request's effects. An `unknown` effect could be any, so it matches every list of effects and is
 * used up by none.
 */
export function ruleFor(
  rules: readonly Rule[],
  request: ApprovalRequest,
  effects: readonly Effect[],
  parts: readonly Part[] = [],
): Rule | undefined {
  let found: string[] | undefined;
  function inner(): string[] {
    found ??= request.kind === "exec" ? innerCommands(request, parts) : [];
    return found;
  }
  return firstRule(rules, (match) => matches(match, request, inner), effects);
}

function firstRule(
  [rule, ...later]: readonly Rule[],
  test: (match: Match) => Matched,
  effects: readonly Effect[],
): Rule | undefined {
  if (!rule) return undefined;
  const named = rule.match.effect;
  const hasEffect = !named || effects.some((effect) => effect === "unknown" || named.includes(effect));
  const isMatch = hasEffect && test(rule.match);
  if (isMatch === false) return firstRule(later, test, effects);
  if (isMatch !== true) {
    const next = firstRule(later, test, effects);
    return next ? (isMatch === "maybe" ? stricter : both)(rule, next) : rule;
  }

  const left = effects.filter((effect) => named && (effect === "unknown" || !named.includes(effect)));
  if (left.length === 0) return rule;
  // Most commands read something on the side, which matters only to a rule about effects.
  const onlyReads = left.every((effect) => effect === "read");
  const next = firstRule(onlyReads ? later.filter(({ match }) => match.effect) : later, test, left);
  return next ? stricter(rule, next) : rule;
}

/** What both the requester and the rule allow. Deny is always on offer, and a question has no Always. */
export function decisionsOnOffer(request: ApprovalRequest, rule: Rule | undefined): Decision[] {
  return DECISIONS.filter(
    (decision) =>
      decision === "deny" ||
      (among(isQuestion(request) ? ["allow-once"] : request.allowedDecisions, decision) &&
        among(rule?.decisions ?? undefined, decision)),
  );
}
