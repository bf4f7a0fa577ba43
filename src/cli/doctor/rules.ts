import { type Config, type Delay, findAccount, formatDelay, type Match, type Rule } from "../../config/config.ts";
import { kindsMatched } from "../../config/rules.ts";
import { personOf } from "../../core/access/approvers.ts";
import { route } from "../../core/routing/route.ts";
import { describeTarget } from "../../model/target.ts";
import type { Kind } from "../../model/terms.ts";
import { type Finding, ok, problem } from "./finding.ts";
import { sampleRequest } from "./routing.ts";

const after = (delay: Delay): string => `after ${formatDelay(delay)}${"share" in delay ? " of its time" : ""}`;

const conditionsOf = (match: Match): string[] =>
  Object.entries(match).flatMap(([field, wanted]) =>
    wanted ? `${field} ${wanted instanceof RegExp ? `/${wanted.source}/` : wanted.join(" or ")}` : [],
  );

/** Null if the rule leaves it to each account's approvers. */
function peopleOf({ people }: Config, { approvers, quorum }: Rule): string[] | null {
  return approvers ?? (quorum > 1 ? [...new Set(people.values())] : null);
}

function describe(config: Config, rule: Rule): string {
  const conditions = conditionsOf(rule.match).join(" and ") || "every request";
  return [
    `for ${conditions}, needs ${rule.quorum} of ${peopleOf(config, rule)?.join(", ") ?? "the approvers"}`,
    ...(rule.decisions ? [`offers ${rule.decisions.join(", ")}`] : []),
    ...(rule.remindAfter ? [`reminds ${after(rule.remindAfter)}`] : []),
    ...rule.escalate.map((step) => `escalates ${after(step.after)} to ${step.targets.map(describeTarget).join(", ")}`),
  ].join("; ");
}

/** Who could answer a card for such a request. It assumes that every approver is in each group that gets a card. */
function peopleReached(config: Config, { match, escalate }: Rule, kind: Kind): Set<string | null> {
  const requests = (match.agent ?? [undefined]).flatMap((agentId) =>
    (match.session ?? [undefined]).map((sessionKey) => sampleRequest(kind, { agentId, sessionKey })),
  );
  const targets = [
    ...requests.flatMap((request) => route(config, request).destinations),
    ...escalate.flatMap((step) => step.targets),
  ];
  return new Set(
    targets.flatMap(({ channel, accountId, address }) =>
      (findAccount(config.accounts, channel, accountId)?.approvers[kind].ids ?? [])
        .filter((id) => address.type !== "user" || address.id === id)
        .map((id) => personOf(config, { channel, id })),
    ),
  );
}

function checkReach(config: Config, rule: Rule, subject: string): Finding[] {
  const people = peopleOf(config, rule) ?? [];
  return kindsMatched(rule).flatMap((kind) => {
    const reached = peopleReached(config, rule, kind);
    const missed = people.filter((person) => !reached.has(person));
    if (missed.length === 0) return [];
    const short = people.length - missed.length < rule.quorum ? `, so cards alone cannot reach ${rule.quorum}` : "";
    return problem(
      "warning",
      subject,
      `no ${kind} card reaches ${missed.join(" or ")}${short}`,
      "make one of their ids an approver on an account that delivers to them, or escalate to a chat that they are in",
    );
  });
}

export function checkRules(config: Config): Finding[] {
  return config.rules.flatMap((rule, index) => {
    const subject = `rule ${rule.name}`;
    const catchAll = config.rules.slice(0, index).find(({ match }) => conditionsOf(match).length === 0);
    const shown = ok(subject, describe(config, rule));
    if (!catchAll) return [shown, ...checkReach(config, rule, subject)];
    const cause = `it never applies, since ${catchAll.name} comes first and matches every request`;
    return [shown, problem("warning", subject, cause, `move it above ${catchAll.name}`)];
  });
}
