import { createHash } from "node:crypto";
import { type CallOptions, type Client, createClient } from "../../client/client.ts";
import { isTransient } from "../../client/errors.ts";
import { locateServer } from "../../client/locate.ts";
import type { ApprovalRecord } from "../../model/api.ts";
import { isQuestion } from "../../model/question.ts";
import type { Run } from "../../model/request.ts";
import type { Dialect, DialogAnswer, Ending, Prompt } from "../dialects/dialect.ts";
import { keepUnsent, type NoteState } from "./call-notes.ts";
import { useRecordedServer } from "./choose-server.ts";
import type { HookOptions } from "./options.ts";
import { onNotice } from "./wait.ts";

// Tells the server what became of a call that has a card. The agent waits for this, so it is brief and never fails.

const LIMIT_MS = 3000;
const place = "terminal";

export const callKeyOf = ({ sessionId, callId }: Pick<Prompt, "sessionId" | "callId">): string =>
  createHash("sha256")
    .update(JSON.stringify([sessionId, callId]))
    .digest("hex");

type Report = (client: Client, record: ApprovalRecord, options: CallOptions) => Promise<unknown> | undefined;

type Sending = "sent" | "refused" | "unreachable";

async function send(callKey: string, report: Report): Promise<Sending> {
  const signal = AbortSignal.timeout(LIMIT_MS);
  try {
    const client = createClient(locateServer("request"));
    const record = await client.findCall(callKey, { signal });
    // A server of version 0.1.0 has no such filter.
    if (record?.request.callKey !== callKey) return "refused";
    await report(client, record, { signal });
    return "sent";
  } catch (error) {
    onNotice(`The card could not be brought up to date. ${(error as Error).message}`);
    return isTransient(error) || signal.aborted ? "unreachable" : "refused";
  }
}

const isUnanswered = ({ status }: ApprovalRecord): boolean => status === "pending" || status === "withdrawn";

export async function reportDeskAnswer(callKey: string, { allowed }: DialogAnswer): Promise<boolean> {
  const sending = await send(callKey, (client, record, options) => {
    const { id, status } = record;
    // A run is taken in any status, so this also tells of a yes that came after a deny.
    if (allowed && !isQuestion(record.request))
      return client.reportRun(id, { state: "running", allowedIn: place }, options);
    // An answer to a question is not a yes.
    if (isUnanswered(record)) return client.reportDeskAnswer(id, allowed ? { place } : { place, allowed }, options);
    if (status !== "allowed" || allowed !== false) return undefined;
    return client.reportRun(id, { state: "refused", reason: "It was refused at the terminal" }, options);
  });
  return sending === "sent";
}

/** The end of a call that has a card. */
export interface RunReport {
  callKey: string;
  run: Run;
  /** Whether the agent prompted, so that a run with no allow from here had one at the terminal. */
  wasPrompted: boolean;
}

export async function reportOf(ending: Ending, state: NoteState, { readRun }: Dialect): Promise<RunReport> {
  const run = (await readRun?.(ending)) ?? ending.run;
  return { callKey: callKeyOf(ending), run, wasPrompted: state === "prompted" };
}

function reportRun({ callKey, run, wasPrompted }: RunReport): Promise<Sending> {
  return send(callKey, (client, record, options) => {
    const { id, status } = record;
    if (isQuestion(record.request))
      return isUnanswered(record) ? client.reportDeskAnswer(id, { place }, options) : undefined;
    if (run.state === "refused") return status === "allowed" ? client.reportRun(id, run, options) : undefined;
    return client.reportRun(id, { ...run, ...(wasPrompted && { allowedIn: place }) }, options);
  });
}

/** Keeps those that the server is not there to take, for the end of a later call. */
export async function reportRuns(reports: RunReport[], options: HookOptions): Promise<void> {
  const fault = useRecordedServer(options);
  if (fault) return onNotice(fault);
  const sendOrKeep = async (report: RunReport): Promise<void> => {
    if ((await reportRun(report)) === "unreachable") keepUnsent(options, report.callKey, report);
  };
  await Promise.all(reports.map(sendOrKeep));
}
