import { safeLine } from "../../../base/safe-line.ts";
import type { Approval } from "../../../model/approval.ts";
import type { Coverage, Grant } from "../../../model/grant.ts";
import { agentOf } from "../../../model/request.ts";
import { accountKey } from "../../../model/target.ts";
import { findApprovals } from "../../../store/approvals.ts";
import { deliveriesByApproval } from "../../../store/deliveries.ts";
import { findGrants } from "../../../store/grants.ts";
import type { Transaction } from "../../../store/transaction.ts";
import { audienceOf, couldAnswer, isOwner } from "../../access/givers.ts";
import { whoAndWhere } from "../changes.ts";
import type { Core } from "../core.ts";
import { actorOf, type ChatAnswerer } from "../decide.ts";
import { meantBy } from "../lookup.ts";
import { endGrant, giveGrant, requesterOf } from "./lifecycle.ts";

const TRUSTED_MS = 30 * 60_000;
const LABELS = { "allow-all": "Allow all that this session asks", "deny-all": "Deny all that this session asks" };

export interface Override {
  /** Any request of the session, open or ended. */
  id: string;
  to: keyof typeof LABELS | "off";
  lastsMs?: number;
}

export type OverrideResult =
  | { type: "set"; grant: Grant; approval: Approval }
  | { type: "ended"; grants: Grant[] }
  | { type: "ambiguous"; candidates: Approval[] }
  | { type: "owners-only" | "disabled" | "too-long" | "unknown" | "forbidden" | "no-session" };

async function apply(core: Core, tx: Transaction, override: Override, by: ChatAnswerer): Promise<OverrideResult> {
  const { config } = core;
  const { id, to } = override;
  const actor = actorOf(by);
  if (!isOwner(config, actor)) return { type: "owners-only" };
  if (to === "allow-all" && !config.grants.trustSessions) return { type: "disabled" };
  const longest = config.grants.session;
  const lastsMs = override.lastsMs ?? (to === "allow-all" ? Math.min(TRUSTED_MS, longest) : longest);
  if (lastsMs > longest) return { type: "too-long" };

  const found = meantBy(id, await findApprovals(tx.db, id));
  if (found.length === 0) return { type: "unknown" };
  const deliveries = await deliveriesByApproval(tx.db, found);
  const candidates = found.filter((each) => {
    const { accounts, origin } = audienceOf(config, each);
    const reached = (deliveries.get(each.id) ?? []).map(({ target }) => accountKey(target));
    // The id only names a session, so that request's rule does not matter. Each later request is held to its own.
    return couldAnswer(config, actor, each.kind, { accounts: [...accounts, ...reached], origin, people: null });
  });
  const [approval] = candidates;
  if (!approval) return { type: "forbidden" };
  if (candidates.length > 1) return { type: "ambiguous", candidates };
  const { request, kind } = approval;
  if (!request.sessionKey) return { type: "no-session" };

  const session = { scope: "session", within: request.sessionKey, agentId: agentOf(request) ?? null } as const;
  if (to === "off") {
    const all = await findGrants(tx.db, [{ ...session, requester: requesterOf(approval) }], tx.now);
    const grants = all.filter(({ type }) => type !== "allow");
    for (const grant of grants) await endGrant(tx, grant, "revoked", actor);
    return { type: "ended", grants };
  }
  const coverage: Coverage = { ...session, kind, host: null, tool: null, allows: [] };
  const giving = { type: to, givenBy: actor, label: LABELS[to], lastsMs, coverage };
  const grant = await giveGrant(config, tx, { ...approval, rule: null }, giving);
  return grant ? { type: "set", grant, approval } : { type: "forbidden" };
}

/** Sets or ends the override of a request's session, or records why that was refused. */
export function overrideSession(core: Core, override: Override, by: ChatAnswerer): Promise<OverrideResult> {
  return core.store.write(async (tx) => {
    const result = await apply(core, tx, override, by);
    if (result.type !== "set" && result.type !== "ended") {
      const detail = { why: result.type, id: safeLine(override.id, 140), override: override.to };
      core.refusals.record(tx, { ...whoAndWhere(actorOf(by)), detail });
    }
    return result;
  });
}
