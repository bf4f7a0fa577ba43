import { type ReactNode, useState } from "react";
import { EVERY_AGENT } from "../../../policy/knobs.ts";
import type { PolicyView, ScopeView } from "../../../server/console/protocol.ts";
import { cell } from "../../data/cell.ts";
import { useSession } from "../../data/session.ts";
import { useLoad } from "../../data/use-load.ts";
import { Callout } from "../../parts/callout.tsx";
import { Loaded } from "../../parts/loaded.tsx";
import { Page } from "../../parts/page.tsx";
import { Allowlist } from "./allowlist.tsx";
import { type Draft, UNTOUCHED } from "./draft.ts";
import { KnobsPanel } from "./knobs.tsx";
import { SaveBar } from "./save-bar.tsx";
import { type Agent, ScopePicker } from "./scope-picker.tsx";

/** Kept outside the page, so that a visit to the inbox loses no edit. */
const drafts = cell<ReadonlyMap<Agent, Draft>>(new Map());

/** An agent that the file does not name yet is under what holds for every agent. */
function scopesWith({ scopes }: PolicyView, agents: Agent[]): ScopeView[] {
  const { effective } = scopes.find(({ agent }) => agent === EVERY_AGENT) as ScopeView;
  const unnamed = [...new Set(agents)].filter((agent) => scopes.every((scope) => scope.agent !== agent));
  return [...scopes, ...unnamed.map((agent) => ({ agent, knobs: {}, allowlist: [], effective }))];
}

function Editor({ loaded }: { loaded: PolicyView }): ReactNode {
  const { isAdmin } = useSession();
  const [view, setView] = useState(loaded);
  const [agent, setAgent] = useState<Agent>(null);
  const all = drafts.use();
  const scopes = scopesWith(view, [...all.keys(), agent]);
  const scope = scopes.find((each) => each.agent === agent) as ScopeView;
  const editing = {
    scope,
    draft: all.get(agent) ?? UNTOUCHED,
    onChange: (draft: Draft) => drafts.set(new Map(drafts.get()).set(agent, draft)),
  };
  return (
    <>
      {!isAdmin && <Callout>Changing the policy needs a token with the scope admin.</Callout>}
      <ScopePicker scopes={scopes} drafts={all} current={agent} onPick={setAgent} />
      <fieldset key={JSON.stringify(agent)} className="stack" disabled={!isAdmin}>
        {agent !== null && <Allowlist {...editing} />}
        <KnobsPanel {...editing} />
        <SaveBar {...editing} hash={view.hash} onView={setView} />
      </fieldset>
    </>
  );
}

export function PolicyPage(): ReactNode {
  return (
    <Page title="Policy" lead="What runs on this host without asking. Where the config is stricter, the config holds.">
      <Loaded load={useLoad<PolicyView>("console/policy")}>{(view) => <Editor loaded={view} />}</Loaded>
    </Page>
  );
}
