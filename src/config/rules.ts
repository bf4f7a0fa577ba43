import { KINDS, type Kind } from "../model/terms.ts";
import type { Rule, Token } from "./config.ts";
import { suggest } from "./diagnostics.ts";
import type { Sections } from "./schema.ts";
import { readTargets, type TargetContext } from "./targets.ts";

export interface RuleContext extends TargetContext {
  names: string[];
  people: Map<string, string>;
  tokens: Pick<Token, "name" | "scopes">[];
}

/** The people who could answer this kind of request anywhere at all. */
function possibleApprovers(kind: Kind, { accounts, tokens, people }: RuleContext): Set<string> {
  const identities = [
    ...accounts.flatMap(({ channel, approvers }) =>
      [...approvers[kind].ids, ...approvers.origin.ids].map((id) => `${channel}:${id}`),
    ),
    ...tokens
      .filter(({ scopes }) => scopes.includes("approvals") || scopes.includes("admin"))
      .map(({ name }) => `token:${name}`),
  ];
  return new Set(identities.flatMap((identity) => people.get(identity) ?? []));
}

export function kindsMatched({ match }: Pick<Rule, "match">): Kind[] {
  const kinds = match.kind ?? KINDS;
  return kinds.filter((kind) => !(kind === "exec" ? (match.tool ?? match.severity) : (match.command ?? match.host)));
}

export function readRules(written: Sections["rules"], context: RuleContext): Rule[] {
  const { diagnostics, names } = context;
  return written.map((rule, index) => {
    const key = `rules[${index}]`;
    const { name, match, quorum, approvers = null, decisions = null, remindAfter = null } = rule;
    if (written.findIndex((other) => other.name === name) < index) {
      diagnostics.error(`${key}.name`, "an earlier rule has this name; choose another");
    }
    for (const [at, person] of (approvers ?? []).entries()) {
      if (!names.includes(person))
        diagnostics.error(`${key}.approvers[${at}]`, `not under people; ${suggest(person, names)}`);
    }

    const kinds = kindsMatched(rule);
    if (kinds.length === 0) {
      diagnostics.error(
        `${key}.match`,
        "nothing can match: command and host are exec's, tool and severity are plugin's; split the rule",
      );
    }
    for (const kind of approvers || quorum > 1 ? kinds : []) {
      const able = [...possibleApprovers(kind, context)].filter((person) => approvers?.includes(person) ?? true);
      if (able.length >= quorum) continue;
      diagnostics.error(
        `${key}.quorum`,
        `${quorum} can never be reached: of its people, ${able.length === 0 ? "none" : `only ${able.join(" and ")}`} may ` +
          `answer ${kind} requests anywhere; list more under people, and make them approvers on a channel or give them a token`,
      );
      break;
    }

    const escalate = rule.escalate.map(({ after, targets }, step) => ({
      after,
      targets: readTargets(targets, `${key}.escalate[${step}].targets`, kinds, context),
    }));
    return { name, match, approvers, quorum, decisions, remindAfter, escalate };
  });
}
