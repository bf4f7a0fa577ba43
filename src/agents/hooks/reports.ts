import { createHash } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { type CallOptions, type Client, createClient } from "../../client/client.ts";
import { isTransient, NotConnectedError } from "../../client/errors.ts";
import { locateServer } from "../../client/locate.ts";
import type { ApprovalRecord } from "../../model/api.ts";
import type { Dialect, DialogAnswer, Ending, Prompt } from "../dialects/dialect.ts";
import type { NoteState } from "./call-notes.ts";
import { useRecordedServer } from "./choose-server.ts";
import type { HookOptions } from "./options.ts";
import { onNotice } from "./wait.ts";

// Tells the server what became of a call that has a card. The agent waits for this, so it is brief and never fails.

const LIMIT_MS = 3000;
const RETRY_MS = 200;
const place = "terminal";

export const callKeyOf = ({ sessionId, callId }: Pick<Prompt, "sessionId" | "callId">): string =>
  createHash("sha256")
    .update(JSON.stringify([sessionId, callId]))
    .digest("hex");

type Report = (client: Client, record: ApprovalRecord, options: CallOptions) => Promise<unknown> | undefined;

/** Whether the call's request was found and the report arrived. */
async function send(callKey: string, report: Report): Promise<boolean> {
  const signal = AbortSignal.timeout(LIMIT_MS);
  for (; ; await sleep(RETRY_MS)) {
    try {
      const client = createClient(locateServer("request"));
      const record = await client.findCall(callKey, { signal });
      // A server of version 0.1.0 has no such filter.
      if (record?.request.callKey !== callKey) return false;
      await report(client, record, { signal });
      return true;
    } catch (error) {
      if (isTransient(error) && !(error instanceof NotConnectedError)) continue;
      onNotice(`The card could not be brought up to date. ${(error as Error).message}`);
      return false;
    }
  }
}

const isQuestion = ({ request }: ApprovalRecord): boolean =>
  request.kind === "plugin" && request.questions !== undefined;
const isUnanswered = ({ status }: ApprovalRecord): boolean => status === "pending" || status === "withdrawn";

export function reportDeskAnswer(callKey: string, { allowed }: DialogAnswer): Promise<boolean> {
  return send(callKey, (client, record, options) => {
    const { id, status } = record;
    // A run is taken in any status, so this also tells of a yes that came after a deny.
    if (allowed && !isQuestion(record)) return client.reportRun(id, { state: "running", allowedIn: place }, options);
    if (isUnanswered(record)) return client.reportDeskAnswer(id, { place, allowed }, options);
    if (status !== "allowed" || allowed !== false) return undefined;
    return client.reportRun(id, { state: "refused", reason: "It was refused at the terminal" }, options);
  });
}

export async function reportEnding(
  ending: Ending,
  state: NoteState,
  { readRun }: Dialect,
  hookOptions: HookOptions,
): Promise<void> {
  const fault = useRecordedServer(hookOptions);
  if (fault) return onNotice(fault);
  const run = (await readRun?.(ending).catch(() => undefined)) ?? ending.run;
  await send(callKeyOf(ending), (client, record, options) => {
    if (isQuestion(record))
      return isUnanswered(record) ? client.reportDeskAnswer(record.id, { place }, options) : undefined;
    if (run.state === "refused")
      return record.status === "allowed" ? client.reportRun(record.id, run, options) : undefined;
    return client.reportRun(record.id, { ...run, ...(state === "prompted" && { allowedIn: place }) }, options);
  });
}
