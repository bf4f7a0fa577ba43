import { visible } from "../base/visible.ts";
import type { Run } from "../model/request.ts";
import { interruption } from "./ask-person.ts";
import { type Assessment, assess, denial, type Invocation } from "./assess.ts";
import { type Clearance, obtainClearance } from "./clearance.ts";
import { findBindingGaps } from "./plan.ts";
import { recordUsage } from "./policy-files/usage.ts";
import { launchOf, runCommand } from "./run.ts";

const DID_NOT_RUN = 126;

const say = (line: string): void => console.error(`countersign: ${visible(line)}`);

async function clear(assessment: Assessment, timeoutMs: number | undefined): Promise<Clearance> {
  if (assessment.verdict === "allow") return { cleared: true, report: async () => {} };
  const { refusal } = findBindingGaps(assessment);
  if (refusal) return { cleared: false, reason: refusal };

  const { controller, release } = interruption();
  return obtainClearance(assessment, { signal: controller.signal, timeoutMs, onNotice: say }).finally(release);
}

/** Checks a command, asks if need be, and runs it. Returns the exit code for this process. */
export async function execute(invocation: Invocation, timeoutMs?: number): Promise<number> {
  let report: ((run: Run) => Promise<void>) | undefined;
  try {
    const assessment = assess(invocation);
    if (assessment.verdict === "deny") throw new Error(denial(assessment));
    const launch = launchOf(assessment);
    const dropped = Object.keys(invocation.overrides ?? {}).filter(
      (name) => !Object.hasOwn(assessment.overrides, name),
    );
    if (dropped.length > 0)
      say(`A shell takes only overrides for display and for a UTF-8 locale, so it will not get ${dropped.join(", ")}`);

    const clearance = await clear(assessment, timeoutMs);
    if (!clearance.cleared) throw new Error(clearance.reason);
    report = clearance.report;
    recordUsage(assessment, invocation.text);
    return await runCommand(launch, report);
  } catch (error) {
    const reason = (error as Error).message;
    await report?.({ state: "refused", reason });
    say(`The command did not run, so there is no output. ${reason}`);
    return DID_NOT_RUN;
  }
}
