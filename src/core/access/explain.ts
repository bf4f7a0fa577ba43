import { type Config, formatDelay, LOCAL_TOKENS, type Rule } from "../../config/config.ts";
import { ruleAdmits } from "../../model/approval.ts";
import type { Cause } from "../../model/findings.ts";
import { type ApprovalRequest, agentOf } from "../../model/request.ts";
import { accountKey } from "../../model/target.ts";
import type { Decision } from "../../model/terms.ts";
import { needOf } from "../../policy/grants/need.ts";
import { type Destination, type Exclusion, noticeTarget, originAccount, route } from "../routing/route.ts";
import { decisionsOnOffer, namesOf, ruleFor } from "../routing/rules.ts";
import { hasScope, personOf } from "./approvers.ts";

export interface ExplainedDestination {
  account: string;
  to: string;
  threadId: string | null;
  because: string;
  /** Set if its card waits, such as `30s`. `because` is the config key. */
  delay?: { after: string; because: string };
}

export interface ExplainedApprover {
  /** Such as `telegram:42` or `token:ops`. */
  id: string;
  person: string | null;
  /** An account, or `api`. */
  through: string;
  may: "answer" | "deny only" | "not answer";
  because: string;
}

/** What would become of a request, and why. */
export interface Explanation {
  destinations: ExplainedDestination[];
  excluded: Exclusion[];
  /** Where the plain notice goes if no card arrives. */
  notice: ExplainedDestination | null;
  rule: {
    name: string;
    quorum: number;
    approvers: string[] | null;
    remindAfter: string | null;
    escalate: { after: string; destinations: ExplainedDestination[] }[];
  } | null;
  /** The names of the configured rules that `rule` stands for. */
  appliedRules: string[];
  effects: Cause[];
  decisions: Decision[];
  approvers: ExplainedApprover[];
  /** Why nobody could allow it, if that is so. */
  warning: string | null;
}

function explained({ to, address, because, delay, ...account }: Destination): ExplainedDestination {
  return {
    account: accountKey(account),
    to,
    threadId: address.threadId ?? null,
    because,
    ...(delay && { delay: { after: formatDelay(delay), because: delay.key } }),
  };
}

/** A person has one vote, however many ids they have. */
function quorumWarning(rule: Rule | null, approvers: ExplainedApprover[]): string | null {
  const able = new Set(approvers.filter(({ may }) => may === "answer").map(({ person, id }) => person ?? id));
  if (able.size >= (rule?.quorum ?? 1)) return null;
  if (!rule) return "Nobody could answer this request. Route it to an account that has approvers, or add a token.";
  const needs = `${rule.quorum} ${rule.quorum === 1 ? "approval" : "approvals"}`;
  const who = able.size === 0 ? "nobody" : `only ${[...able].join(" and ")}`;
  return (
    `This request cannot be allowed: the rule ${rule.name} needs ${needs}, and ${who} could give one. ` +
    "Route it to an account where more of the rule's people are approvers, or give them tokens."
  );
}

export function explain(config: Config, request: ApprovalRequest): Explanation {
  const { destinations, excluded } = route(config, request);
  const need = needOf(request, { programs: config.programsFor(agentOf(request)) });
  const effects = need.effects.map(({ effect }) => effect);
  const rule = ruleFor(config.rules, request, effects, need.parts) ?? null;
  const origin = noticeTarget(config, request);
  const originKey = originAccount(config, request)?.key;

  const approver = (channel: string, id: string, through: string, because: string): ExplainedApprover => {
    const person = personOf(config, { channel, id });
    const may = ruleAdmits(rule, person, "allow-once")
      ? "answer"
      : ruleAdmits(rule, person, "deny")
        ? "deny only"
        : "not answer";
    return {
      id: `${channel}:${id}`,
      person,
      through,
      may,
      because: may === "answer" ? because : `the rule ${rule?.name} does not list them`,
    };
  };
  const routed = new Set([originKey, ...destinations.map(accountKey)]);
  const escalated = new Set(rule?.escalate.flatMap(({ targets }) => targets.map(accountKey)));
  const inChat = config.accounts
    .filter(({ key }) => routed.has(key) || escalated.has(key))
    .flatMap(({ key, channel, approvers }) => {
      const listed = approvers[request.kind];
      const local = key === originKey ? approvers.origin.ids.filter((id) => !listed.ids.includes(id)) : [];
      return [
        ...listed.ids.map((id) =>
          approver(channel, id, key, routed.has(key) ? listed.key : `${listed.key}, once escalated`),
        ),
        ...local.map((id) => approver(channel, id, key, `${approvers.origin.key}, in the origin chat only`)),
      ];
    });
  const { tokens } = config.server;
  const byToken = (tokens.length > 0 ? tokens : LOCAL_TOKENS)
    .filter(({ scopes }) => hasScope(scopes, "approvals"))
    .map(({ name }) => approver("token", name, "api", "its scopes"));
  const approvers = [...inChat, ...byToken];

  return {
    destinations: destinations.map(explained),
    excluded,
    notice: origin ? explained({ ...origin, because: "no card arrived anywhere" }) : null,
    rule: rule && {
      name: rule.name,
      quorum: rule.quorum,
      approvers: rule.approvers,
      remindAfter: rule.remindAfter && formatDelay(rule.remindAfter),
      escalate: rule.escalate.map(({ after, targets }) => ({
        after: formatDelay(after),
        destinations: targets.map((target) => explained({ ...target, because: `the rule ${rule.name}` })),
      })),
    },
    appliedRules: rule ? namesOf(rule) : [],
    effects: need.effects,
    decisions: decisionsOnOffer(request, rule ?? undefined),
    approvers,
    warning: quorumWarning(rule, approvers),
  };
}
