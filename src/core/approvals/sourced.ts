import { type Bell, backoff } from "../../base/timing.ts";
import type { Approval, Outcome } from "../../model/approval.ts";
import type { Source, SourceHost, SourceOutcome, SourceRef } from "../../model/source.ts";
import { awaitingSource, findBySource, updateApproval } from "../../store/approvals.ts";
import type { Transaction } from "../../store/transaction.ts";
import { outcomeOf } from "./changes.ts";
import { conclude } from "./conclude.ts";
import type { Core } from "./core.ts";
import { open, readRequest } from "./raise.ts";

function refOf({ source, kind }: Approval): SourceRef {
  return { id: source?.id ?? "", kind };
}

/**
 * Converts the source's outcome to ours. If it is the answer that we submitted, it credits our approver, whom the
 * source does not know.
 */
function attribute({ submitting }: Approval, source: string, reported: SourceOutcome): Outcome {
  if (!("decision" in reported)) return { status: reported.status, reason: reported.reason ?? null };
  if (submitting?.decision === reported.decision && reported.by === undefined) return outcomeOf(submitting);
  const actor = { channel: "source", id: source, name: reported.by, via: "source" } as const;
  return outcomeOf({ decision: reported.decision, actor, reason: null });
}

async function confirm(
  core: Core,
  tx: Transaction,
  name: string,
  ref: SourceRef,
  reported: SourceOutcome,
): Promise<void> {
  const approval = (await findBySource(tx.db, name, ref.id)).find(({ kind }) => kind === ref.kind);
  if (!approval?.source || approval.source.confirmed) return;
  const confirmed = { ...approval, source: { ...approval.source, confirmed: true } };
  if (approval.outcome?.status === reported.status) await updateApproval(tx.db, confirmed);
  else await conclude(core, tx, confirmed, attribute(approval, name, reported));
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
    const outcome = await source.submit(ref, approval.submitting.decision);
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
