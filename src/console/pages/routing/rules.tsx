import type { ReactNode } from "react";
import { LABELS } from "../../../core/cards/wording.ts";
import type { RuleView } from "../../../server/console/protocol.ts";
import { Badge } from "../../parts/badge.tsx";
import { type Fact, Facts } from "../../parts/facts.tsx";
import { Code } from "../../parts/visible-text.tsx";

export function describeQuorum({ quorum, approvers }: Pick<RuleView, "quorum" | "approvers">): string {
  return `${quorum} of ${approvers?.join(", ") ?? (quorum > 1 ? "the listed people" : "the approvers")}`;
}

function factsOf(rule: RuleView): Fact[] {
  return [
    ["Matches", rule.match.length === 0 && "every request"],
    ...rule.match.map(([key, values]): Fact => [`If ${key}`, <Code key={key} text={values.join(", ")} />]),
    ["Needs", describeQuorum(rule)],
    ["Offers", rule.decisions?.map((decision) => LABELS[decision]).join(", ")],
  ];
}

export function Rules({ rules, applied }: { rules: RuleView[]; applied: string[] }): ReactNode {
  return (
    <section className="panel">
      <h2>Rules</h2>
      <p className="muted">
        {rules.length > 0
          ? "The first that matches applies. If it names only some of a request's effects, so does the next for the rest."
          : "The config has none, so one answer from any approver decides. A rule can ask for two people, remind, or escalate."}
      </p>
      <ol className="items">
        {rules.map((rule) => (
          <li key={rule.name}>
            <div>
              <h3>{rule.name}</h3>
              <Facts inline facts={factsOf(rule)} />
            </div>
            {applied.includes(rule.name) && <Badge tone="good">Applies</Badge>}
          </li>
        ))}
      </ol>
    </section>
  );
}
