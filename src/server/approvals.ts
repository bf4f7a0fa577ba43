import type { FastifyInstance, FastifyRequest } from "fastify";
import { hasScope } from "../core/access/approvers.ts";
import type { Core } from "../core/approvals/core.ts";
import { decide, hasWon, isAccepted, type Refused } from "../core/approvals/decide.ts";
import { denyAll } from "../core/approvals/deny-all.ts";
import { meantBy } from "../core/approvals/lookup.ts";
import { type RaiseResult, raise } from "../core/approvals/raise.ts";
import { loadRecord, recordOf, recordsOf } from "../core/approvals/record.ts";
import { reportDeskAnswer, reportRun } from "../core/approvals/reports.ts";
import { type Attempt, redeem, withdraw, withdrawByKey } from "../core/approvals/requester.ts";
import { waitForOutcome } from "../core/approvals/wait.ts";
import { DECIDED, describeDeciders } from "../core/cards/wording.ts";
import type { ApprovalPage, ApprovalRecord } from "../model/api.ts";
import { type Approval, finalAnswerOf, statusOf } from "../model/approval.ts";
import { describeDeskAnswer } from "../model/desk-words.ts";
import { answerSchema, deskAnswerSchema, requestSchema, runReportSchema } from "../model/request-schema.ts";
import { findApprovals } from "../store/approvals.ts";
import { listApprovals } from "../store/listing.ts";
import { actorOf, forbidden, readableBy, requireScope } from "./auth.ts";
import type { HeldCalls } from "./held-calls.ts";
import { denyAllSchema, idempotencyKey, listQuery, redemption, requiredIdempotencyKey, waitQuery } from "./inputs.ts";
import { parseInput, Refusal } from "./problems.ts";

export type ById = { Params: { id: string } };

/** Long enough for a gateway that is up to confirm, so that most callers see the true outcome at once. */
const SOURCE_WAIT_MS = 3000;

const unknown = (): Refusal => new Refusal(404, "unknown", "No approval has that id");

function ambiguous(candidates: Approval[]): Refusal {
  return new Refusal(409, "ambiguous", `That id could mean any of: ${candidates.map(({ id }) => id).join(", ")}`);
}

/** Finds the one approval that the id means. If `requester` is given, another requester's approval gets a 404. */
export async function findOne({ store }: Core, id: string, requester: string | undefined): Promise<Approval> {
  const found = (await findApprovals(store.db, id)).filter(
    (each) => requester === undefined || each.requester === requester,
  );
  const [approval, ...others] = meantBy(id, found);
  if (!approval) throw unknown();
  if (others.length > 0) throw ambiguous([approval, ...others]);
  return approval;
}

async function refusalOf({ store }: Core, result: Refused): Promise<Refusal> {
  switch (result.type) {
    case "unknown":
      return unknown();
    case "ambiguous":
      return ambiguous(result.candidates);
    case "outside-rule":
      return new Refusal(
        403,
        "outside-rule",
        `The rule ${result.approval.rule?.name} does not list this token's person`,
      );
    case "not-offered":
      return new Refusal(
        422,
        "not-offered",
        `That decision is not on offer. Choose ${result.approval.offered.join(" or ")}`,
      );
    case "grant-not-offered": {
      const ids = result.approval.offers?.map(({ id }) => id).join(" or ");
      return new Refusal(
        422,
        "not-offered",
        `That grant is not on offer. ${ids ? `Choose ${ids}` : "Allow it without one"}`,
      );
    }
    case "needs-answers":
      return new Refusal(
        422,
        "needs-answers",
        "It asks a question, so a plain allow says nothing. Send allow-once with answers, one for each question, or deny it",
      );
    case "not-a-question":
      return new Refusal(422, "bad-answers", "It asks no question, so it takes no answers");
    case "bad-answers":
      return new Refusal(422, "bad-answers", result.problem.replace(/\.$/, ""));
    case "ended": {
      const finalAnswer = finalAnswerOf(result.approval);
      const { deskAnswer } = result.approval;
      const detail = finalAnswer
        ? `It was already ${finalAnswer.answers ? "answered" : DECIDED[finalAnswer.decision].toLowerCase()} by ${describeDeciders(finalAnswer.decision, finalAnswer.actor, result.approval.votes)}`
        : `It has already ended: ${deskAnswer ? describeDeskAnswer(deskAnswer).toLowerCase() : statusOf(result.approval)}`;
      return new Refusal(409, "already-ended", detail, { approval: await loadRecord(store.db, result.approval) });
    }
    default:
      return forbidden("approvals");
  }
}

function raiseRefusal({ config }: Core, code: Exclude<RaiseResult["type"], "raised">): Refusal {
  switch (code) {
    case "key-reused":
      return new Refusal(422, code, "That Idempotency-Key was used for a different request");
    case "key-withdrawn":
      return new Refusal(422, code, "The request with that Idempotency-Key was withdrawn before it arrived");
    case "too-many-pending":
      return new Refusal(
        429,
        code,
        `${config.server.limits.pending} approvals are already pending (server.limits.pending)`,
      );
  }
}

export function approvalRoutes(app: FastifyInstance, core: Core, heldCalls: HeldCalls): void {
  const { store } = core;

  app.post("/v1/approvals", async (request, reply): Promise<ApprovalRecord> => {
    requireScope(request.caller, "request");
    const header = parseInput(idempotencyKey, { "Idempotency-Key": request.headers["idempotency-key"] });
    const options = { requester: request.caller.name, idempotencyKey: header["Idempotency-Key"] };
    const result = await raise(core, parseInput(requestSchema, request.body), options);
    if (result.type !== "raised") throw raiseRefusal(core, result.type);
    reply.status(201).header("location", `/v1/approvals/${result.approval.id}`);
    return recordOf(result.approval, result.deliveries);
  });

  app.get("/v1/approvals", async ({ caller, query }, reply): Promise<ApprovalPage> => {
    const readable = readableBy(caller);
    const { cursor, ...filters } = parseInput(listQuery, query);
    // Each requester chooses its own call keys, so another's must never match.
    const requester = filters.callKey ? caller.name : readable;
    const listing = { ...filters, requester, before: cursor ? Number(cursor) : undefined };
    const hungUp = new AbortController();
    reply.raw.once("close", () => hungUp.abort());
    const { approvals, next } = await listApprovals(store.db, listing, hungUp.signal);
    return { items: await recordsOf(store.db, approvals), nextCursor: next === null ? null : String(next) };
  });

  app.get<ById>("/v1/approvals/:id", async ({ caller, params, query }, reply): Promise<ApprovalRecord> => {
    const requester = readableBy(caller);
    const { wait } = parseInput(waitQuery, query);
    const approval = await findOne(core, params.id, requester);
    const isHeld = wait > 0 && !approval.outcome;
    return loadRecord(
      store.db,
      isHeld ? await waitForOutcome(store, approval, wait * 1000, heldCalls.admit(reply)) : approval,
    );
  });

  app.post<ById>("/v1/approvals/:id/decision", async ({ caller, params, body }): Promise<ApprovalRecord> => {
    const answer = parseInput(answerSchema, body);
    const result = await decide(core, { id: params.id, ...answer, by: caller });
    if (!isAccepted(result)) throw await refusalOf(core, result);

    const sent = result.approval.outcome ? null : result.approval.submitting;
    if (!sent) return loadRecord(store.db, result.approval);
    const approval = await waitForOutcome(store, result.approval, SOURCE_WAIT_MS, new AbortController().signal);
    if (!hasWon({ decision: sent.decision, grant: answer.grant, answers: sent.answers }, approval))
      throw await refusalOf(core, { type: "ended", approval });
    return loadRecord(store.db, approval);
  });

  app.post("/v1/approvals/deny", async ({ caller, body }): Promise<{ denied: number }> => {
    requireScope(caller, "approvals");
    const { agentId, reason } = parseInput(denyAllSchema, body);
    return { denied: await denyAll(core, { agent: agentId, reason, by: caller }) };
  });

  const own = ({ caller, params }: FastifyRequest<ById>): Promise<Approval> => {
    requireScope(caller, "request");
    return findOne(core, params.id, hasScope(caller.scopes, "admin") ? undefined : caller.name);
  };
  const report = async ({ approval, conflict }: Attempt): Promise<ApprovalRecord> => {
    if (conflict?.code === "not-requester") throw new Refusal(403, conflict.code, conflict.detail);
    const record = await loadRecord(store.db, approval);
    if (conflict) throw new Refusal(409, conflict.code, conflict.detail, { approval: record });
    return record;
  };

  app.post("/v1/approvals/withdraw", async ({ caller, headers }, reply) => {
    requireScope(caller, "request");
    const header = parseInput(requiredIdempotencyKey, { "Idempotency-Key": headers["idempotency-key"] });
    await withdrawByKey(core, header["Idempotency-Key"], actorOf(caller));
    return reply.status(204).send();
  });
  app.post<ById>("/v1/approvals/:id/withdraw", async (request) =>
    report(await withdraw(core, await own(request), actorOf(request.caller))),
  );
  app.post<ById>("/v1/approvals/:id/redeem", async (request) =>
    report(await redeem(core, await own(request), actorOf(request.caller), parseInput(redemption, request.body).plan)),
  );
  app.post<ById>("/v1/approvals/:id/run", async (request) =>
    report(
      await reportRun(core, await own(request), actorOf(request.caller), parseInput(runReportSchema, request.body)),
    ),
  );
  app.post<ById>("/v1/approvals/:id/desk-answer", async (request) =>
    report(
      await reportDeskAnswer(
        core,
        await own(request),
        actorOf(request.caller),
        parseInput(deskAnswerSchema, request.body),
      ),
    ),
  );
}
