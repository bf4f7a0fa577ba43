import { pause } from "../base/timing.ts";
import { visibleLine } from "../base/visible.ts";
import { type Client, createClient } from "../client/client.ts";
import { locateServer } from "../client/locate.ts";
import { raiseAndWait } from "../client/raise-and-wait.ts";
import type { ApprovalRecord } from "../model/api.ts";
import { agreeing } from "../model/question.ts";
import type { ApprovalRequest } from "../model/request.ts";
import type { Status } from "../model/terms.ts";
import { describeDelivery, describeOutcome, describeStatus } from "./describe.ts";
import { printJson } from "./options.ts";

const EXIT_CODES: Partial<Record<Status, number>> = { allowed: 0, denied: 1 };
const UNANSWERED = 3;

/** Says on standard error where each card went, and how the votes stand, as that changes. */
function progressPrinter(): (record: ApprovalRecord) => void {
  const printed = new Set<string>();
  return (record) => {
    const settled = record.deliveries.filter(
      ({ state, error, delayedUntil }) => state === "posted" || state === "failed" || error || delayedUntil,
    );
    const votes = record.status === "pending" && record.votes.length > 0 && (record.rule?.quorum ?? 1) > 1;
    for (const line of [
      ...settled.map(describeDelivery),
      ...(votes ? [`${agreeing(record.votes)} of ${record.rule?.quorum} approvals`] : []),
    ]) {
      if (!printed.has(line)) console.error(`  ${line}`);
      printed.add(line);
    }
  };
}

async function showProgress(
  client: Client,
  id: string,
  print: (record: ApprovalRecord) => void,
  signal: AbortSignal,
): Promise<void> {
  for (let waitMs = 50; !signal.aborted; waitMs = Math.min(waitMs * 2, 2000)) {
    await pause(waitMs, signal);
    // Errors are ignored here, because `raiseAndWait` reports one that persists.
    await client.get(id, { signal }).then(print, () => {});
  }
}

/** A script reads a question's answer from standard output, so all else goes to standard error. */
function printAnswers(record: ApprovalRecord): void {
  console.error(describeStatus(record));
  for (const { selected, text } of record.answers ?? []) {
    for (const label of selected) console.log(visibleLine(label));
    if (text) console.log(text);
  }
}

export async function ask(request: ApprovalRequest, json: boolean): Promise<void> {
  const endpoint = locateServer("request");
  const stop = new AbortController();
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.once(signal, () => stop.abort());

  const print = progressPrinter();
  const onRaised = (raised: ApprovalRecord): void => {
    console.error(`${raised.shortId}: ${describeStatus(raised)}. Ctrl-C withdraws it.`);
    void showProgress(createClient(endpoint), raised.id, print, stop.signal);
  };
  const record = await raiseAndWait(endpoint, request, { signal: stop.signal, onRaised }).finally(() => stop.abort());
  if (record.status === "undeliverable") print(record);
  if (json) printJson(record);
  else if (request.kind === "plugin" && request.questions) printAnswers(record);
  else console.log(describeOutcome(record));
  process.exitCode = EXIT_CODES[record.status] ?? UNANSWERED;
}
