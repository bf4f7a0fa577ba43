import { isDeepStrictEqual } from "node:util";
import { mask } from "../../base/mask.ts";
import type { Actor } from "../../model/actor.ts";
import { type Approval, ranDespite, statusOf } from "../../model/approval.ts";
import type { DeskAnswer, Run } from "../../model/request.ts";
import type { DeskPlace } from "../../model/terms.ts";
import type { Transaction } from "../../store/transaction.ts";
import { alertDenier } from "./alerts.ts";
import { revise, settle, whoAndWhere } from "./changes.ts";
import type { Core } from "./core.ts";
import { type Attempt, attempt, refuse } from "./requester.ts";

// A requester says what happened on its side. A report may end a pending approval, but only ever as withdrawn.

const notRequester = (approval: Approval): Attempt =>
  refuse(approval, "not-requester", "Only the token that raised it may report that");

/** Ends the approval if it is pending, and otherwise brings its cards up to date. */
function store(tx: Transaction, changed: Approval, actor: Actor): Promise<Approval> {
  return changed.outcome
    ? revise(tx, changed, { isAnswer: ranDespite(changed) !== null })
    : settle(tx, changed, { status: "withdrawn", reason: null }, actor);
}

/** A request that was already withdrawn takes the answer too, since the wait may have been ended by that very answer. */
export function reportDeskAnswer(core: Core, stale: Approval, actor: Actor, deskAnswer: DeskAnswer): Promise<Attempt> {
  return attempt(core, stale, actor, async (tx, approval) => {
    if (approval.requester !== actor.id) return notRequester(approval);
    const { id, shortId, kind, outcome } = approval;
    if (outcome && outcome.status !== "withdrawn")
      return refuse(approval, "already-ended", `It has already ended: ${outcome.status}`);
    // The first answer stands, and so does what a run has shown.
    if (approval.deskAnswer || approval.run) return { approval };

    if (outcome)
      tx.audit({ type: "desk-answer", approvalId: id, ...whoAndWhere(actor), detail: { shortId, kind, deskAnswer } });
    return { approval: await store(tx, { ...approval, deskAnswer }, actor) };
  });
}

/** A run means that the answer was yes, unless it is known to have been no. An allow given here needs no other. */
function deskAnswerAfter(approval: Approval, run: Run, allowedIn: DeskPlace | undefined): DeskAnswer | undefined {
  const known = approval.deskAnswer;
  if (run.state === "refused" || statusOf(approval) === "allowed") return known;
  const place = known?.place ?? allowedIn;
  return place && { place, allowed: known?.allowed ?? true };
}

export function auditRun(tx: Transaction, approval: Approval, actor: Actor): void {
  const { id, shortId, kind, run, deskAnswer } = approval;
  tx.audit({
    type: "run",
    approvalId: id,
    ...whoAndWhere(actor),
    detail: {
      shortId,
      kind,
      ...run,
      ...(run?.state === "refused" && { reason: mask(run.reason) }),
      deskAnswer,
      ranDespite: ranDespite(approval) ?? undefined,
    },
  });
}

export function reportRun(
  core: Core,
  stale: Approval,
  actor: Actor,
  { allowedIn, ...run }: Run & { allowedIn?: DeskPlace },
): Promise<Attempt> {
  return attempt(core, stale, actor, async (tx, approval) => {
    // An admin may report on another's allowed command, which accuses nobody.
    if (approval.requester !== actor.id && statusOf(approval) !== "allowed") return notRequester(approval);
    if (isDeepStrictEqual(approval.run, run)) return { approval };
    // A report that it was refused must not hide that it then ran without an allow.
    const ranAfterAll =
      approval.run?.state === "refused" && run.state !== "refused" && statusOf(approval) !== "allowed";
    if (approval.run && approval.run.state !== "running" && !ranAfterAll)
      return refuse(approval, "run-ended", `Its run is already reported as ${approval.run.state}`);
    // What ran without an allow cannot be taken back.
    if (approval.run && run.state === "refused" && statusOf(approval) !== "allowed")
      return refuse(approval, "run-started", "It is already reported as running");

    const deskAnswer = deskAnswerAfter(approval, run, allowedIn);
    const reported = await store(tx, { ...approval, run, deskAnswer }, actor);
    if (reported.outcome?.status === "denied" && ranDespite(reported) && !ranDespite(approval))
      await alertDenier(core.config, tx, reported, reported.outcome.actor);
    auditRun(tx, reported, actor);
    return { approval: reported };
  });
}
