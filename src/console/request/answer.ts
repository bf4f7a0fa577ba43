import { summaryOf } from "../../cards/content.ts";
import type { ApprovalRecord, Decision } from "../../client/api.ts";
import { ApiError } from "../../client/errors.ts";
import type { SessionView } from "../../server/console/protocol.ts";
import { call } from "../data/api.ts";
import { learn } from "../data/feed.ts";
import { type Toast, toast } from "../data/toast.ts";
import { allowsOf, awaitsSource, describeOutcome, ownVote, quorumOf } from "./standing.ts";

interface Answer {
  decision: Decision;
  reason?: string;
}

const good = (text: string): Toast => ({ tone: "good", text });
const warn = (text: string): Toast => ({ tone: "warn", text });

/** What came of an answer, going by the record alone. */
function newsIn(record: ApprovalRecord, decision: Decision, session: SessionView): Toast {
  const isCounted = ownVote(record, session)?.decision === decision;
  if (record.status !== "pending") {
    const isAsAnswered = isCounted && record.status === (decision === "deny" ? "denied" : "allowed");
    const outcome = describeOutcome(record);
    return isAsAnswered ? good(`${outcome}.`) : warn(`Your answer did not decide this. ${outcome}.`);
  }
  if (!isCounted) return warn("Your answer was not recorded. The request is still pending.");
  if (awaitsSource(record)) return good("Your answer is on its way to the gateway.");
  return good(`Your answer is counted: ${allowsOf(record).length} of ${quorumOf(record)}.`);
}

/** A call with no reply may still have been carried out, or beaten by another's. Only the record knows. */
async function recordAfter(path: string, answer: Answer): Promise<ApprovalRecord> {
  try {
    return await call("POST", `${path}/decision`, answer);
  } catch (error) {
    if (!(error instanceof ApiError) || error.problem.status >= 500) {
      return call<ApprovalRecord>("GET", path).catch(() => {
        throw new Error("No reply came, so your answer may not have been recorded. Check once the server is back");
      });
    }
    if (error.problem.approval) return error.problem.approval;
    throw error;
  }
}

export async function sendAnswer({ id, request }: ApprovalRecord, answer: Answer, session: SessionView): Promise<void> {
  const subject = summaryOf(request);
  try {
    const record = await recordAfter(`v1/approvals/${id}`, answer);
    learn(record);
    toast({ ...newsIn(record, answer.decision, session), subject });
  } catch (error) {
    toast({ ...warn(`${(error as Error).message}.`), subject });
  }
}
