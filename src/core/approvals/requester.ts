import { isDeepStrictEqual } from "node:util";
import { safeLine } from "../../base/safe-line.ts";
import type { Actor } from "../../model/actor.ts";
import { type Approval, statusOf } from "../../model/approval.ts";
import type { Plan } from "../../model/request.ts";
import { findByIdempotencyKey, getApproval, updateApproval } from "../../store/approvals.ts";
import type { Transaction } from "../../store/transaction.ts";
import { markKeyWithdrawn } from "../../store/withdrawn-keys.ts";
import { expireIfDue, settle, whoAndWhere } from "./changes.ts";
import type { Core } from "./core.ts";

/** The result of a requester's withdrawal, redemption or report. If `conflict` is set, it was refused. */
export interface Attempt {
  approval: Approval;
  conflict?: { code: string; detail: string };
}

export function attempt(
  core: Core,
  stale: Approval,
  actor: Actor,
  act: (tx: Transaction, approval: Approval) => Promise<Attempt>,
): Promise<Attempt> {
  return core.store.write(async (tx) => {
    const approval = await getApproval(tx.db, stale.id);
    if (!approval) return refuse(stale, "unknown", "It is no longer kept");
    if (approval.source) return refuse(approval, "not-ours", `The gateway ${approval.source.name} owns it`);

    const result = await act(tx, await expireIfDue(tx, approval));
    if (result.conflict) {
      core.refusals.record(tx, {
        approvalId: approval.id,
        ...whoAndWhere(actor),
        detail: { why: result.conflict.code },
      });
    }
    return result;
  });
}

export function refuse(approval: Approval, code: string, detail: string): Attempt {
  return { approval, conflict: { code, detail } };
}

export function withdraw(core: Core, stale: Approval, actor: Actor): Promise<Attempt> {
  return attempt(core, stale, actor, async (tx, approval) => {
    if (!approval.outcome)
      return { approval: await settle(tx, approval, { status: "withdrawn", reason: null }, actor) };
    if (approval.outcome.status === "withdrawn") return { approval };
    return refuse(approval, "already-ended", `It has already ended: ${approval.outcome.status}`);
  });
}

/** For a requester that never learnt the id. If its request is still on the way, that will be refused when it comes. */
export function withdrawByKey({ store }: Core, key: string, actor: Actor): Promise<void> {
  return store.write(async (tx) => {
    const found = await findByIdempotencyKey(tx.db, actor.id, key);
    if (!found) return markKeyWithdrawn(tx.db, actor.id, key, tx.now);
    const approval = await expireIfDue(tx, found);
    if (!approval.outcome) await settle(tx, approval, { status: "withdrawn", reason: null }, actor);
  });
}

function changedField({ request }: Approval, plan: Plan): string | undefined {
  if (request.kind !== "exec") return "command";
  const approved = new Map(Object.entries(request.plan ?? { command: request.command, cwd: request.cwd }));
  const presented = new Map(Object.entries(plan));
  return [...approved.keys(), ...presented.keys()].find(
    (key) => !isDeepStrictEqual(approved.get(key), presented.get(key)),
  );
}

/** Redeems an allow. It succeeds only once, and only for exactly the plan that was approved. */
export function redeem(core: Core, stale: Approval, actor: Actor, plan: Plan): Promise<Attempt> {
  return attempt(core, stale, actor, async (tx, approval) => {
    const status = statusOf(approval);
    if (status !== "allowed") return refuse(approval, "not-allowed", `It is ${status}, not allowed`);
    if (approval.redeemedAt !== null)
      return refuse(approval, "already-redeemed", "This allow has already been redeemed");
    const field = changedField(approval, plan);
    if (field !== undefined) {
      return refuse(approval, "plan-mismatch", `The plan's ${safeLine(field, 80)} is not what was approved`);
    }

    const redeemed = { ...approval, redeemedAt: tx.now };
    await updateApproval(tx.db, redeemed);
    const { id, shortId, kind } = approval;
    tx.audit({ type: "redeemed", approvalId: id, ...whoAndWhere(actor), detail: { shortId, kind } });
    return { approval: redeemed };
  });
}
