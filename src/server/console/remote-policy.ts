import { scopeIn } from "../../agents/policy-files/apply-edit.ts";
import type { Core } from "../../core/approvals/core.ts";
import type { Approvals, Entry } from "../../policy/approvals-file.ts";
import { EVERY_AGENT } from "../../policy/knobs.ts";
import { isAlways } from "../../policy/remote/always.ts";
import { type LayeredSettings, REMOTE_KNOBS, type RemotePolicy } from "../../policy/remote/types.ts";
import type { Caller } from "../auth.ts";
import type { ServerContext } from "../context.ts";
import { parseInput } from "../problems.ts";
import { editPolicy } from "../remote-policy/change.ts";
import { applyRemoteEdit } from "../remote-policy/document-edit.ts";
import { hashOf, readPolicy } from "../remote-policy/read.ts";
import { hostQuery } from "../remote-policy/schemas.ts";
import { scopeEditInput } from "../scope-edit-input.ts";
import { editInput, entryView, knobsOf } from "./policy.ts";
import type { EditCheck, PolicyView, ScopeView } from "./protocol.ts";

// A gateway's or a node's policy, in the form in which the Policy page edits this host's.

/** The page lists each Always apart, and does not edit it. */
const editedEntries = (file: Approvals, agent: string | null): Entry[] =>
  (scopeIn(file, agent).allowlist ?? []).filter((entry) => !isAlways(entry));

/** Covers only what the page edits, so an Always that is given or revoked meanwhile is no conflict. */
function editedHash(file: Approvals): string {
  const scopes = [null, ...Object.keys(file.agents ?? {})].map((agent) => [
    JSON.stringify(agent),
    { ...knobsOf(scopeIn(file, agent)), allowlist: editedEntries(file, agent).map(entryView) },
  ]);
  return hashOf(Object.fromEntries(scopes));
}

function viewOf({ host, editable, file, agents, always, skillPrograms }: RemotePolicy, warnings: string[]): PolicyView {
  const scopeView = (agent: string | null, settings: LayeredSettings): ScopeView => ({
    agent,
    knobs: knobsOf(scopeIn(file, agent)),
    allowlist: editedEntries(file, agent).map(entryView),
    asklist: [],
    denylist: [],
    effective: Object.fromEntries(REMOTE_KNOBS.map((name) => [name, settings[name].effective])),
    requested: { security: settings.security.requested?.value, ask: settings.ask.requested?.value },
  });
  return {
    hash: editedHash(file),
    scopes: agents.flatMap((each) => [
      ...(each.agentId === EVERY_AGENT ? [scopeView(null, each)] : []),
      scopeView(each.agentId, each),
    ]),
    remote: { host, editable, always, skillPrograms, warnings },
  };
}

export async function remotePolicyView(core: Core, query: unknown): Promise<PolicyView> {
  return viewOf(await readPolicy(core, parseInput(hostQuery, query)), []);
}

/** Checks an edit as a save would, without calling the host. */
export function checkRemoteEdit(query: unknown, body: unknown): EditCheck {
  const edit = parseInput(scopeEditInput, body);
  const file = applyRemoteEdit({ version: 1 }, edit, parseInput(hostQuery, query).node !== undefined);
  return { added: editedEntries(file, edit.agent).map(entryView), warnings: [] };
}

export async function saveRemotePolicy(
  context: ServerContext,
  caller: Caller,
  query: unknown,
  body: unknown,
): Promise<PolicyView> {
  const { hash, edits } = parseInput(editInput, body);
  const host = parseInput(hostQuery, query);
  const { policy, warnings } = await editPolicy(context, caller, host, edits, (file) => editedHash(file) === hash);
  return viewOf(policy, warnings);
}
