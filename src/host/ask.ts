import { spawn } from "node:child_process";
import { extname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { ApprovalRecord, ApprovalRequest } from "../client/api.ts";
import { type Client, createClient } from "../client/client.ts";
import { ApiError, UnreachableError } from "../client/errors.ts";
import { locateServer } from "../client/locate.ts";

const RAISE_LIMIT_MS = 5000;
const RAISE_TRIES = 3;
const RETRY_MS = 200;
const WITHDRAW_LIMIT_MS = 2000;

export type Reply =
  | { outcome: "allowed"; record: ApprovalRecord; client: Client }
  /** `unreachable` means that no person could have seen it, and only then may a fallback apply. */
  | { outcome: "refused" | "unreachable"; reason: string };

export interface Waiting {
  /** Its reason is text that says why the wait ended. */
  signal: AbortSignal;
  /** Is told what the caller should know besides the outcome. */
  onNotice: (notice: string) => void;
}

/** Aborts when this process is told to end, which it then no longer does by itself until `release`. */
export function interruption(): { controller: AbortController; release: () => void } {
  const controller = new AbortController();
  const signals = ["SIGINT", "SIGTERM", "SIGHUP"] as const;
  const abort = (signal: string): void => controller.abort(`The wait was ended by ${signal}`);
  for (const signal of signals) process.on(signal, abort);
  const release = (): void => {
    for (const signal of signals) process.off(signal, abort);
  };
  return { controller, release };
}

/** Whether no Countersign answered, as against one that answered and refused. */
function isOutOfReach(error: unknown): boolean {
  if (error instanceof ApiError) return [502, 503, 504].includes(error.problem.status);
  return error instanceof UnreachableError;
}

async function raise(client: Client, request: ApprovalRequest, signal: AbortSignal): Promise<ApprovalRecord> {
  const idempotencyKey = crypto.randomUUID();
  for (let tries = 1; ; tries++) {
    // An interruption does not cut this call short: the id is needed to withdraw the request.
    const limit = AbortSignal.timeout(RAISE_LIMIT_MS);
    try {
      return await client.raise(request, { idempotencyKey, signal: limit });
    } catch (caught) {
      const error = limit.aborted ? new UnreachableError("Countersign did not reply in time") : caught;
      if (!isOutOfReach(error) || tries === RAISE_TRIES || signal.aborted) throw error;
      await sleep(RETRY_MS);
    }
  }
}

/** SIGKILL cannot be caught, so a shell outside this process group waits on a pipe, and withdraws if it breaks. */
function withdrawIfKilled(id: string): () => void {
  const program = join(import.meta.dirname, `withdraw${extname(import.meta.filename)}`);
  const watcher = spawn("/bin/sh", ["-c", 'read line || exec "$@"', "sh", process.execPath, program, id], {
    detached: true,
    stdio: ["pipe", "ignore", "ignore"],
  });
  watcher.on("error", () => {}).unref();
  return () => void watcher.stdin.on("error", () => {}).end("\n");
}

function replyIn(record: ApprovalRecord, client: Client): Reply {
  const { status, decidedBy, reason } = record;
  if (status === "allowed") return { outcome: "allowed", record, client };
  if (status === "undeliverable")
    return { outcome: "unreachable", reason: "The request could not be delivered to any approver" };
  if (status === "expired") return { outcome: "refused", reason: "The request expired before anyone answered" };
  if (status !== "denied") return { outcome: "refused", reason: "The request was withdrawn" };
  const who = decidedBy ? ` by ${decidedBy.name ?? decidedBy.id}` : "";
  return { outcome: "refused", reason: `It was denied${who}${reason ? `: ${reason}` : ""}` };
}

/** Raises a request and waits for its outcome. The card is withdrawn if the wait ends first, however it ends. */
export async function askPerson(request: ApprovalRequest, { signal, onNotice }: Waiting): Promise<Reply> {
  const ended = (): Reply => ({ outcome: "refused", reason: `${signal.reason}, before anyone answered` });
  if (signal.aborted) return ended();
  let client: Client;
  let raised: ApprovalRecord;
  try {
    client = createClient(locateServer("request"));
    raised = await raise(client, request, signal);
  } catch (error) {
    const { message } = error as Error;
    if (isOutOfReach(error)) return { outcome: "unreachable", reason: `Nobody could be asked. ${message}` };
    return { outcome: "refused", reason: `The request could not be raised: ${message}` };
  }
  if (raised.status !== "pending") return replyIn(raised, client);

  const standDown = withdrawIfKilled(raised.id);
  try {
    onNotice(`Waiting for an answer to ${raised.shortId}`);
    return replyIn(await client.outcome(raised, { signal }), client);
  } catch (error) {
    await client.withdraw(raised.id, { signal: AbortSignal.timeout(WITHDRAW_LIMIT_MS) }).catch(() => {});
    return signal.aborted
      ? ended()
      : { outcome: "refused", reason: `No answer could be fetched: ${(error as Error).message}` };
  } finally {
    standDown();
  }
}
