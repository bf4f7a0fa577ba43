import { type Bell, backoff } from "../../base/timing.ts";
import type { Actor } from "../../model/actor.ts";
import { type Approval, isRulePassedOver, type Outcome } from "../../model/approval.ts";
import type { EndedRun, Source, SourceHost, SourceOutcome, SourceRef } from "../../model/source.ts";
import { awaitingSource, findBySource, updateApproval } from "../../store/approvals.ts";
import type { Transaction } from "../../store/transaction.ts";
import { alertApprovers } from "./alerts.ts";
import { outcomeOf, revise } from "./changes.ts";
import { conclude } from "./conclude.ts";
import type { Core } from "./core.ts";
import { open, readRequest } from "./raise.ts";
import { auditRun } from "./reports.ts";

function refOf({ source, kind }: Approval): SourceRef {
  return { id: source?.id ?? "", kind };
}

const actorFor = (source: string): Actor => ({ channel: "source", id: source, via: "source" });

async function latest(tx: Transaction, name: string, ref: SourceRef): Promise<Approval | undefined> {
  return (await findBySource(tx.db, name, ref.id)).find(({ kind }) => kind === ref.kind);
}

/**
 * Converts the source's outcome to ours. If it is the answer that we submitted, it credits our approver, whom the
 * source does not know.
 */
function attribute({ submitting }: Approval, source: string, reported: SourceOutcome): Outcome {
  if (!("decision" in reported)) return { status: reported.status, reason: reported.reason ?? null };
  if (submitting?.decision === reported.decision && reported.by === undefined) return outcomeOf(submitting);
  const { decision, by, answers } = reported;
  return outcomeOf({ decision, actor: { ...actorFor(source), name: by }, reason: null, answers });
}

async function confirm(
  core: Core,
  tx: Transaction,
  name: string,
  ref: SourceRef,
  reported: SourceOutcome,
): Promise<void> {
  const approval = await latest(tx, name, ref);
  if (!approval?.source || approval.source.confirmed) return;
  const confirmed = { ...approval, source: { ...approval.source, confirmed: true } };
  if (approval.outcome?.status === reported.status) return updateApproval(tx.db, confirmed);

  const starts = reported.status === "allowed" && approval.request.callKey !== undefined;
  const run = starts ? ({ state: "running" } as const) : approval.run;
  const ended = await conclude(core, tx, { ...confirmed, run }, attribute(approval, name, reported));
  if (starts) auditRun(tx, ended, actorFor(name));
  if (isRulePassedOver(ended)) await alertApprovers(core.config, tx, ended);
}

export async function recordRun(tx: Transaction, name: string, ref: SourceRef, run: EndedRun): Promise<void> {
  const approval = await latest(tx, name, ref);
  if (!approval?.outcome || (approval.run && approval.run.state !== "running")) return;
  // Without an allow, only an exit code is news: it shows that the command ran all the same.
  if (approval.outcome.status !== "allowed" && (run.state === "refused" || run.noExitCode)) return;
  auditRun(tx, await revise(tx, { ...approval, run }), actorFor(name));
}

/** The callbacks through which a source stores its requests and their outcomes. */
export function sourceHost(core: Core, name: string, own: Pick<SourceHost, "log" | "state">): SourceHost {
  const { store } = core;
  return {
    ...own,
    raised: ({ id, ...opening }) => {
      const need = readRequest(core, opening.request);
      return store.write(async (tx) => {
        const earlier = (await findBySource(tx.db, name, id)).filter(({ kind }) => kind === opening.request.kind);
        // A record that we withdrew ourselves, while its source was out of the config, is raised again.
        const wasDropped = earlier[0]?.outcome?.status === "withdrawn" && !earlier[0].source?.confirmed;
        if (!wasDropped && earlier.some(({ createdAt }) => createdAt === opening.createdAt)) return;
        // The source has reused an id. End the earlier request, so that its answer is never submitted for the new one.
        const replaced = { status: "withdrawn", reason: "the source has given its id to a new request" } as const;
        await confirm(
          core,
          tx,
          name,
          { id, kind: opening.request.kind },
          earlier[0]?.outcome?.status === "expired" ? { status: "expired" } : replaced,
        );
        await open(core, tx, { ...opening, need, requester: null, source: { name, id, confirmed: false } });
      });
    },
    ended: (ref, outcome) => store.write((tx) => confirm(core, tx, name, ref, outcome)),
    unconfirmed: async () => (await awaitingSource(store.db, name, ["answer", "outcome"])).map(refOf),
    ran: (ref, run) => store.write((tx) => recordRun(tx, name, ref, run)),
    running: async () =>
      (await awaitingSource(store.db, name, ["run"])).map((each) => ({ id: refOf(each).id, request: each.request })),
  };
}

export interface Submitter {
  name: string;
  source: Source;
  /** Wakes the loop. It is rung for each new answer, and when the source connects. */
  bell: Bell;
  onFailure(error: unknown): void;
}

/** Submits each stored final answer until the source confirms an outcome or the deadline passes. */
export async function submitAnswers(core: Core, submitter: Submitter, signal: AbortSignal): Promise<void> {
  const { store } = core;
  const { name, source, bell } = submitter;
  const submit = async (approval: Approval): Promise<void> => {
    if (!approval.submitting) return;
    const ref = refOf(approval);
    const outcome = await source.submit(ref, approval.submitting.decision, approval.submitting.answers);
    await store.write((tx) => confirm(core, tx, name, ref, outcome));
  };

  const unwatch = store.watch("answers", (which = name) => which === name && bell.ring());
  try {
    for (let failures = 0; !signal.aborted; ) {
      const results = await Promise.allSettled((await awaitingSource(store.db, name, ["answer"])).map(submit));
      const failure = results.find((result) => result.status === "rejected");
      if (failure) submitter.onFailure(failure.reason);
      failures = failure ? failures + 1 : 0;
      await bell.wait(failure ? backoff(failures, 250, 5000) : Number.POSITIVE_INFINITY, signal);
    }
  } finally {
    unwatch();
  }
}
