import { dirname } from "node:path";
import type { Adapter } from "../../channel/index.ts";
import { parseUserId } from "../../config/config.ts";
import { keysAt, valueAt, withValue } from "../../config/keys.ts";
import { withoutChannel } from "../../config/secret-ids.ts";
import { readSecret } from "../../config/secrets.ts";
import type { Kind } from "../../model/terms.ts";
import { absoluteRef } from "./bot.ts";
import { accountKeysOf, loadPlan, type Plan, withAccountKey } from "./plan.ts";

/** Plugin comes first: where one list serves both kinds, exec falls back on the plugin list. */
const KINDS: readonly Kind[] = ["plugin", "exec"];

/** A secret id, or a reference to one, is kept as it is to be written. Loading the plan checks it. */
export function approverIds(adapter: Adapter, entries: readonly string[]): string[] {
  const ids = entries.map((entry) => {
    if (adapter.secretIds) return absoluteRef(withoutChannel(adapter, entry.trim()));
    const id = parseUserId(adapter, entry.trim());
    if (id !== undefined) return id;
    throw new Error(`--approver takes ${adapter.forms.userId}. Leave it out, and a one-time code finds the id`);
  });
  return [...new Set(ids)];
}

/** The stand-in for a secret id, or for the one that a reference names. */
export function standInOf({ adapter, path }: Plan, ref: string): string {
  const id = parseUserId(adapter, readSecret(ref, dirname(path), process.env));
  if (id === undefined) throw new Error(`--approver takes ${adapter.forms.userId}. Leave it out, and init makes one`);
  return id;
}

/** For a platform that has no native delivery. Targets that were switched off are not switched on with it. */
function withTargets(plan: Plan, kind: Kind, ids: readonly string[]): Plan {
  const { adapter } = plan;
  const { enabled, mode = "session", targets: written = [] } = keysAt(plan.content, "approvals", kind);
  const targets = written as { channel: string; to: unknown }[];
  if (targets.length > 0 && (!enabled || mode === "session")) return plan;

  const added = ids
    .map((id) => ({ channel: adapter.name, to: adapter.parseAddress(`user:${id}`) ? `user:${id}` : id }))
    .filter(({ channel, to }) => !targets.some((other) => other.channel === channel && other.to === to));
  const forwarding = {
    enabled: true,
    mode: enabled && mode !== "targets" ? "both" : "targets",
    targets: [...targets, ...added],
  };
  return { ...plan, content: withValue(plan.content, ["approvals", kind], forwarding) };
}

/** Lets these people answer both kinds of request, beside those who already may, and sends them cards in private. */
export async function withApprovers(start: Plan, ids: readonly string[]): Promise<Plan> {
  const { adapter } = start;
  let plan = start;
  if (adapter.nativeDelivery === "off" && keysAt(accountKeysOf(plan), "execApprovals").enabled === undefined) {
    plan = withAccountKey(plan, "execApprovals.enabled", true);
  }
  for (const kind of KINDS) {
    const listed = (await loadPlan(plan)).account.approvers[kind].ids;
    const [key] = adapter.approvers[kind];
    const added = ids.filter((id) => !listed.includes(adapter.secretIds ? standInOf(plan, id) : id));
    // A stand-in must not replace the only place where its id is written.
    const written = adapter.secretIds && key ? [valueAt(accountKeysOf(plan), key.split(".")) ?? []].flat() : [];
    const kept = written.length > 0 ? written : listed;
    if (key && added.length > 0) plan = withAccountKey(plan, key, [...kept, ...added]);
    if (!adapter.nativeDelivery) plan = withTargets(plan, kind, ids);
  }
  return plan;
}
