import { type ReactNode, useLayoutEffect, useState } from "react";
import { EVERY_AGENT, LISTS } from "../../../policy/knobs.ts";
import type { PolicyView } from "../../../server/console/protocol.ts";
import { useSession } from "../../data/session.ts";
import { useLoad } from "../../data/use-load.ts";
import { Callout } from "../../parts/callout.tsx";
import { Loaded } from "../../parts/loaded.tsx";
import { Page } from "../../parts/page.tsx";
import { Conflict } from "./conflict.tsx";
import { type Agent, type Editing, EMPTY_DRAFT, rowsOf, scopeOf } from "./draft.ts";
import { edit, receive, useEditor } from "./editor.ts";
import { KnobsPanel } from "./knobs.tsx";
import { List } from "./list.tsx";
import { SaveBar } from "./save-bar.tsx";
import { ScopePicker } from "./scope-picker.tsx";

function Editor({ loaded }: { loaded: PolicyView }): ReactNode {
  const { isAdmin } = useSession();
  const [agent, setAgent] = useState<Agent>(null);
  useLayoutEffect(() => receive(loaded), [loaded]);
  const state = useEditor();
  const { view = loaded, drafts, outdated } = state;

  const agents = new Set([...view.scopes.map((scope) => scope.agent), ...drafts.keys(), agent]);
  const scopes = [...agents].map((each) => scopeOf(view, each));
  const editing: Editing = {
    scope: scopeOf(view, agent),
    draft: drafts.get(agent) ?? EMPTY_DRAFT,
    onChange: (change) => edit(agent, change),
  };
  const inherited = agent === EVERY_AGENT ? [] : rowsOf(scopeOf(view, EVERY_AGENT), drafts.get(EVERY_AGENT));
  return (
    <>
      {!isAdmin && <Callout>Changing the policy needs a token with the scope admin.</Callout>}
      {outdated && <Conflict outdated={outdated} view={view} drafts={drafts} />}
      <ScopePicker scopes={scopes} drafts={drafts} current={agent} onPick={setAgent} />
      <fieldset key={JSON.stringify(agent)} className="stack" disabled={!isAdmin}>
        {agent !== null &&
          LISTS.toReversed().map((list) => <List key={list} list={list} {...editing} inherited={inherited} />)}
        <KnobsPanel {...editing} scopes={view.scopes} />
      </fieldset>
      {(isAdmin || drafts.size > 0) && <SaveBar state={state} />}
    </>
  );
}

export function PolicyPage(): ReactNode {
  return (
    <Page
      title="Policy"
      lead="What runs on this host unasked, and what never does. Where the config is stricter, the config applies."
    >
      <Loaded load={useLoad<PolicyView>("console/policy")}>{(view) => <Editor loaded={view} />}</Loaded>
    </Page>
  );
}
