import { ApiError } from "../../client/errors.ts";
import type { ApprovalRecord } from "../../model/api.ts";
import type { QuestionAnswer } from "../../model/question.ts";
import type { Decision, GrantScope } from "../../model/terms.ts";
import { call } from "../data/api.ts";
import { cell } from "../data/cell.ts";
import { applyRecord } from "../data/feed.ts";
import { sessionKey } from "../data/session.ts";

const RETRY_MS = 2000;

export interface Answer {
  decision: Decision;
  reason?: string;
  grant?: GrantScope;
  answers?: QuestionAnswer[];
}

type Progress =
  | { state: "sending" }
  /** No reply came, and the record cannot be read yet. */
  | { state: "unknown" }
  /** The record has been read since, and shows what came of the answer. */
  | { state: "done" }
  | { state: "refused"; message: string };

/** The last answer to a request that was sent from this tab. */
export type Attempt = { answer: Answer } & Progress;

const attempts = cell<Readonly<Record<string, Attempt>>>({});
/** The next person to sign in must not see these. */
const keyOf = (id: string): string => `${sessionKey.get()} ${id}`;

export const useAttempt = (id: string): Attempt | undefined => attempts.use()[keyOf(id)];

const isRefusal = (error: unknown): error is ApiError => error instanceof ApiError && error.problem.status < 500;

/** Does nothing while an earlier answer is being sent, so a double press acts once. */
export async function sendAnswer(id: string, answer: Answer): Promise<void> {
  const key = keyOf(id);
  if (attempts.get()[key]?.state === "sending") return;
  const report = (progress: Progress): void => attempts.set({ ...attempts.get(), [key]: { answer, ...progress } });
  const isCurrent = (): boolean => key === keyOf(id) && attempts.get()[key]?.answer === answer;

  /** False if the server gave no reply. */
  const settle = async (reply: Promise<ApprovalRecord>): Promise<boolean> => {
    const result = await reply.catch((error: unknown) =>
      isRefusal(error) ? (error.problem.approval ?? error) : undefined,
    );
    if (!isCurrent()) return true;
    if (!result) return false;
    if (result instanceof ApiError) {
      report({ state: "refused", message: result.message });
    } else {
      applyRecord(result);
      report({ state: "done" });
    }
    return true;
  };

  report({ state: "sending" });
  if (await settle(call("POST", `v1/approvals/${id}/decision`, answer))) return;
  // A call with no reply may still have taken effect. Read the record to find out, and never resend.
  while (!(await settle(call("GET", `v1/approvals/${id}`)))) {
    report({ state: "unknown" });
    await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
  }
}
