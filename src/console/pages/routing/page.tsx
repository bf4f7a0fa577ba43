import { type ReactNode, useState } from "react";
import type { RouteView, RuleView } from "../../../server/console/protocol.ts";
import { useLoad } from "../../data/use-load.ts";
import { Loaded } from "../../parts/loaded.tsx";
import { Page } from "../../parts/page.tsx";
import { ExplanationPanels } from "./explanation.tsx";
import { RequestForm, type SampleRequest } from "./request-form.tsx";
import { Rules } from "./rules.tsx";

/** The route and the rules are read this often, so that a reload of the config shows. */
const EVERY_MS = 5000;

export function RoutingPage(): ReactNode {
  const [sample, setSample] = useState<SampleRequest>({ kind: "exec" });
  const explained = useLoad<RouteView>("console/route", { body: sample, afterMs: 150, everyMs: EVERY_MS });
  const rules = useLoad<RuleView[]>("console/rules", { everyMs: EVERY_MS }).value;
  return (
    <Page title="Routing" lead="Describe a request, and see where it would go and who could answer. Nothing is sent.">
      <div className="split">
        <RequestForm sample={sample} defaults={explained.value?.defaults} onChange={setSample} />
        <div className="stack">
          <Loaded load={explained}>{(explanation) => <ExplanationPanels {...explanation} />}</Loaded>
        </div>
      </div>
      {rules && <Rules rules={rules} applied={explained.value?.appliedRules ?? []} />}
    </Page>
  );
}
