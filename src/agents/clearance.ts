import { hostname } from "node:os";
import { dirname } from "node:path";
import type { ExecRequest, Run } from "../model/request.ts";
import { DECISIONS, ONCE_OR_DENY } from "../model/terms.ts";
import { type AlwaysEntries, rememberable } from "../policy/remember.ts";
import { askPerson, type Reply, type WaitOptions } from "./ask-person.ts";
import { type Assessment, abbreviate, assess, denial, listWarnings, refusal } from "./assess.ts";
import { changeSince, findBindingGaps, makePlan, type RunPlan } from "./plan.ts";
import { addEntries } from "./policy-files/approvals-edit.ts";
import { reportPolicyChange } from "./report-policy-change.ts";
import { contextOf } from "./request-context.ts";
import { isReviewable, review } from "./reviewer.ts";

const REPORT_LIMIT_MS = 3000;
const MAX_WARNINGS = 8;
const MAX_WARNING = 400;

export interface ClearanceOptions extends WaitOptions {
  timeoutMs?: number;
  /** What else an allow grants. These go on the card whole. */
  warnings?: string[];
  /** Set if neither the reviewer nor `askFallback` may allow it. */
  needsPerson?: boolean;
  /** Set if the caller has another way to ask a person, so that `askFallback` does not apply. */
  noFallback?: boolean;
}

/** Whether the command may run. */
export type Clearance =
  /** `report` shows the result of the run on its card, if it has one, and never fails. `unasked`: no person allowed it. */
  | { cleared: true; report: (run: Run) => Promise<void>; unasked?: boolean }
  /** `unanswered` means that it needs a person, and none said yes or no. */
  | { cleared: false; reason: string; unanswered?: boolean };

const refuse = (reason: string): Clearance => ({ cleared: false, reason });

export function reporterFor({ client, record }: Extract<Reply, { outcome: "allowed" }>): (run: Run) => Promise<void> {
  return async (run) => {
    await client.reportRun(record.id, run, { signal: AbortSignal.timeout(REPORT_LIMIT_MS) }).catch(() => {});
  };
}

/** Why the approved command must not run after all: the policy or the files may have changed during the wait. */
async function recheck(
  { invocation }: Assessment,
  plan: RunPlan,
  signal: AbortSignal,
  reread: boolean,
): Promise<string | undefined> {
  try {
    const now = assess(invocation);
    const drift = changeSince(plan, await makePlan(now, { reread }));
    if (signal.aborted) return String(signal.reason);
    return drift ?? (now.verdict === "deny" ? denial(now) : undefined);
  } catch (error) {
    return (error as Error).message;
  }
}

function passesFallback({ policy, segments, trusted, listed }: Assessment): boolean {
  const fallback = policy.settings.askFallback.value;
  if (listed || segments.some((segment) => segment.needsPerson)) return false;
  return fallback === "full" || (fallback === "allowlist" && trusted);
}

function remember(
  alwaysEntries: AlwaysEntries,
  agentId: string,
  shortId: string,
  onNotice: ClearanceOptions["onNotice"],
): void {
  try {
    addEntries(agentId, alwaysEntries.entries);
    void reportPolicyChange(
      `Approval ${shortId} added to the allowlist of agent ${agentId}: ${alwaysEntries.description}`,
    );
  } catch (error) {
    onNotice(`It is allowed this once, but could not be remembered. ${(error as Error).message}`);
  }
}

/**
 * Gets a decision on a command whose verdict is `ask`, from the reviewer, a person or `askFallback`. An allow counts
 * only if the command still matches the plan that was approved.
 */
export async function obtainClearance(assessment: Assessment, options: ClearanceOptions): Promise<Clearance> {
  const { invocation, policy, segments, configPath } = assessment;
  const { signal, onNotice, needsPerson, noFallback } = options;
  const plan = await makePlan(assessment);
  const { unbound } = findBindingGaps(assessment);
  const clear = async (onCard?: (run: Run) => Promise<void>, reread = true): Promise<Clearance> => {
    const report = onCard ?? (async () => {});
    const reason = await recheck(assessment, plan, signal, reread);
    if (reason === undefined) return { cleared: true, report, unasked: !onCard };
    await report({ state: "refused", reason: reason.slice(0, MAX_WARNING) });
    return refuse(reason);
  };

  const warnings: string[] = [];
  if (policy.reviewer && unbound.length === 0 && isReviewable(assessment)) {
    // Not in the command's folder, where the agent could supply a relative reviewer of its own.
    const { verdict, reason } = await review(policy.reviewer, plan, dirname(configPath), signal);
    const because = reason && `: ${reason}`;
    if (verdict === "allow" && !needsPerson) return clear();
    if (verdict === "deny") return refuse(`The reviewer denied it${because}`);
    warnings.push(`The reviewer ${verdict === "allow" ? "would allow it" : "left it to you"}${because}`);
  }
  warnings.push(
    ...segments.flatMap(({ needsPerson }) => (needsPerson ? [`It needs a person, since ${needsPerson}`] : [])),
  );
  warnings.push(...unbound.map((gap) => `An allow is not bound to all that runs: ${gap}`));

  const alwaysEntries = rememberable(assessment);
  const request: ExecRequest = {
    kind: "exec",
    command: plan.command,
    cwd: plan.cwd,
    host: hostname(),
    ...contextOf(invocation, assessment),
    findings: assessment.findings,
    timeoutMs: options.timeoutMs,
    allowedDecisions: alwaysEntries ? [...DECISIONS] : [...ONCE_OR_DENY],
    remembers: alwaysEntries?.description,
    warnings: [
      ...(options.warnings ?? []),
      ...listWarnings(assessment),
      ...abbreviate(warnings, MAX_WARNINGS, MAX_WARNING),
    ],
    plan,
  };
  const reply = await askPerson(request, options);
  if (reply.outcome === "unreachable" && !needsPerson && !noFallback && passesFallback(assessment)) {
    onNotice(`${reply.reason}. askFallback is ${policy.settings.askFallback.value}, so it is allowed`);
    return clear();
  }
  if (reply.outcome !== "allowed")
    return { cleared: false, reason: refusal(assessment, reply.reason), unanswered: reply.outcome !== "denied" };

  const { client, record } = reply;
  try {
    await client.redeem(record.id, plan);
  } catch (error) {
    return refuse(`The allow could not be redeemed: ${(error as Error).message}`);
  }
  const clearance = await clear(reporterFor(reply), !reply.atOnce);
  if (clearance.cleared && alwaysEntries && record.decision === "allow-always") {
    remember(alwaysEntries, invocation.agentId, record.shortId, onNotice);
  }
  return clearance;
}
