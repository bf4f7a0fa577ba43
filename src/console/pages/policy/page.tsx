import { type ReactNode, useLayoutEffect, useState } from "react";
import { EVERY_AGENT, LISTS } from "../../../policy/knobs.ts";
import type { PolicyView } from "../../../server/console/protocol.ts";
import { useLocation } from "../../data/location.ts";
import { useSession } from "../../data/session.ts";
import { useLoad } from "../../data/use-load.ts";
import { Callout } from "../../parts/callout.tsx";
import { Loaded } from "../../parts/loaded.tsx";
import { Page } from "../../parts/page.tsx";
import { AlwaysPanel } from "./always.tsx";
import { Conflict } from "./conflict.tsx";
import { type Agent, type Editing, EMPTY_DRAFT, rowsOf, scopeOf } from "./draft.ts";
import { edit, receive, useEditor } from "./editor.ts";
import { HostContext, type HostKey, hostKey, THIS_HOST, useHost } from "./host.ts";
import { HostPicker } from "./host-picker.tsx";
import { KnobsPanel } from "./knobs.tsx";
import { List } from "./list.tsx";
import { SaveBar } from "./save-bar.tsx";
import { ScopePicker } from "./scope-picker.tsx";

function Editor({ loaded }: { loaded: PolicyView }): ReactNode {
  const { isAdmin } = useSession();
  const host = useHost();
  const [agent, setAgent] = useState<Agent>(null);
  useLayoutEffect(() => receive(host, loaded), [host, loaded]);
  const state = useEditor(host);
  const { view = loaded, drafts, outdated } = state;
  const { remote } = view;
  const mayEdit = isAdmin && remote?.editable !== false;
  const lists = remote ? (["allowlist"] as const) : LISTS.toReversed();

  const agents = new Set([...view.scopes.map((scope) => scope.agent), ...drafts.keys(), agent]);
  const scopes = [...agents].map((each) => scopeOf(view, each));
  const editing: Editing = {
    scope: scopeOf(view, agent),
    draft: drafts.get(agent) ?? EMPTY_DRAFT,
    onChange: (change) => edit(host, agent, change),
  };
  const inherited = agent === EVERY_AGENT ? [] : rowsOf(scopeOf(view, EVERY_AGENT), drafts.get(EVERY_AGENT));
  return (
    <>
      {!isAdmin && <Callout>Changing the policy needs a token with the scope admin.</Callout>}
      {remote?.editable === false && (
        <Callout>
          Editing is off for this gateway. To turn it on, set{" "}
          <code>sources.openclaw.{remote.host.gateway}.editPolicy</code> to true.
        </Callout>
      )}
      {outdated && <Conflict outdated={outdated} view={view} drafts={drafts} />}
      <ScopePicker scopes={scopes} drafts={drafts} current={agent} onPick={setAgent} />
      <fieldset key={JSON.stringify(agent)} className="stack" disabled={!mayEdit}>
        {agent !== null && lists.map((list) => <List key={list} list={list} {...editing} inherited={inherited} />)}
        <KnobsPanel {...editing} scopes={view.scopes} remote={remote} />
      </fieldset>
      {remote && <AlwaysPanel {...remote} />}
      {(mayEdit || drafts.size > 0) && <SaveBar state={state} />}
    </>
  );
}

function HostPolicy({ host }: { host: HostKey }): ReactNode {
  return (
    <HostContext value={host}>
      <Loaded load={useLoad<PolicyView>(`console/policy${host}`)}>{(view) => <Editor loaded={view} />}</Loaded>
    </HostContext>
  );
}

export function PolicyPage(): ReactNode {
  const { isAdmin } = useSession();
  const { query } = useLocation();
  const host = hostKey({ gateway: query.get("gateway") ?? undefined, node: query.get("node") ?? undefined });
  const lead =
    host === THIS_HOST
      ? "What runs on this host unasked, and what never does. Where the config is stricter, the config applies."
      : `What OpenClaw runs unasked on this ${query.get("node") ? "node" : "gateway"}. Where its config is stricter, the config applies.`;
  return (
    <Page title="Policy" lead={lead}>
      {isAdmin && <HostPicker current={host} />}
      <HostPolicy key={host} host={host} />
    </Page>
  );
}
