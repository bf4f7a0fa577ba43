import type { ReactNode } from "react";
import type { ExplainedApprover, Explanation } from "../../../core/access/explain.ts";
import { LABELS } from "../../../core/cards/wording.ts";
import type { RouteView } from "../../../server/console/protocol.ts";
import { Badge, type Tone } from "../../parts/badge.tsx";
import { Callout } from "../../parts/callout.tsx";
import { Destination, Exclusions } from "../../parts/destination.tsx";
import { Effects } from "../../parts/effects.tsx";
import { type Fact, Facts } from "../../parts/facts.tsx";
import { Code } from "../../parts/visible-text.tsx";
import { describeQuorum } from "./rules.tsx";

const RIGHTS: Readonly<Record<ExplainedApprover["may"], [label: string, tone: Tone]>> = {
  answer: ["May answer", "good"],
  "deny only": ["May only deny", "warn"],
  "not answer": ["May not", "plain"],
};

function Destinations({ destinations, excluded, notice }: Explanation): ReactNode {
  return (
    <section className="panel">
      <h2>Where it goes</h2>
      {destinations.length > 0 ? (
        <ul className="items">
          {destinations.map((each) => (
            <li key={[each.account, each.to, each.threadId].join()}>
              <div>
                <Destination {...each} />
                <p className="because">{[each.because, each.delay?.because].filter(Boolean).join(", ")}</p>
              </div>
              {each.delay && <Badge tone="plain">Delayed {each.delay.after}</Badge>}
            </li>
          ))}
        </ul>
      ) : (
        <Callout tone="warn">
          No card is sent.{" "}
          {notice ? (
            <>
              The origin chat, <Destination {...notice} />, gets a plain notice.
            </>
          ) : (
            "It is undeliverable unless a console or an event stream is connected."
          )}
        </Callout>
      )}
      {excluded.length > 0 && (
        <footer>
          <h3>Not taken</h3>
          <Exclusions excluded={excluded} />
        </footer>
      )}
    </section>
  );
}

function ruleFacts({ rule, decisions }: Explanation): Fact[] {
  const escalations = (rule?.escalate ?? []).flatMap(({ after, destinations }) =>
    destinations.map(
      (each): Fact => [
        "Escalates",
        <>
          after {after} to <Destination {...each} />
        </>,
      ],
    ),
  );
  return [
    ["Rule", rule?.name ?? "None applies"],
    ["Needs", rule && describeQuorum(rule)],
    ["On offer", decisions.map((decision) => LABELS[decision]).join(", ")],
    ["Reminds", rule?.remindAfter && `after ${rule.remindAfter}`],
    ...escalations,
  ];
}

function Approvers(explanation: Explanation): ReactNode {
  const { approvers, warning } = explanation;
  return (
    <section className="panel">
      <h2>Who may answer</h2>
      {warning && <Callout tone="warn">{warning}</Callout>}
      <ul className="items">
        {approvers.map(({ id, person, through, may, because }) => (
          <li key={`${id} ${through}`}>
            <div>
              {person && <strong>{person} </strong>}
              <Code text={id} /> <span className="muted">through {through}</span>
              <p className="because">{because}</p>
            </div>
            <Badge tone={warning ? "plain" : RIGHTS[may][1]}>{RIGHTS[may][0]}</Badge>
          </li>
        ))}
      </ul>
      <footer>
        <Facts facts={ruleFacts(explanation)} />
      </footer>
    </section>
  );
}

function WhatItDoes({ effects }: RouteView): ReactNode {
  if (effects.length === 0) return null;
  return (
    <section className="panel">
      <h2>What it does</h2>
      <Effects causes={effects} />
      {effects.some(({ effect }) => effect === "unknown") && (
        <p className="muted">An unknown effect could be any, so it matches every rule about effects.</p>
      )}
    </section>
  );
}

export function ExplanationPanels(explanation: RouteView): ReactNode {
  return (
    <>
      <WhatItDoes {...explanation} />
      <Destinations {...explanation} />
      <Approvers {...explanation} />
    </>
  );
}
