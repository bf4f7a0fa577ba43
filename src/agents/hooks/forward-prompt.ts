import { holdsInEveryMode } from "../../policy/every-mode.ts";
import type { Assessment, ToolAssessment, ToolInvocation } from "../assess.ts";
import { type Clearance, obtainClearance } from "../clearance.ts";
import type { Editor } from "../dialects/dialect.ts";
import { obtainToolClearance } from "../tool-clearance.ts";
import { deny, fallBack, guardsEveryMode, type HookRun, pass, type Result } from "./result.ts";
import type { Asking } from "./wait.ts";

function resultOf(run: HookRun, clearance: Clearance): Result {
  if (clearance.cleared) return clearance.unasked ? pass(run) : { behavior: "allow" };
  return clearance.unanswered ? fallBack(run, clearance.reason) : deny(clearance.reason);
}

export async function askAboutCommand(run: HookRun, assessment: Assessment, asking: Asking): Promise<Result> {
  const { dialect, prompt } = run;
  const { network, leavesSandbox } = prompt;
  const warnings = [
    ...(leavesSandbox ? ["It would run outside the agent's sandbox"] : []),
    ...(network ? [`It would get network access to ${network}`] : []),
  ];
  // The hook may have forced this prompt, so an allow with no person could pass what the agent's mode would not.
  const needsPerson = guardsEveryMode(run) && holdsInEveryMode(assessment);
  const invocation = { ...assessment.invocation, purpose: prompt.purpose ?? (await dialect.readPurpose?.(prompt)) };
  return resultOf(run, await obtainClearance({ ...assessment, invocation }, { ...asking, warnings, needsPerson }));
}

export async function askAboutTool(
  run: HookRun,
  invocation: ToolInvocation,
  assessment: ToolAssessment,
  asking: Asking,
): Promise<Result> {
  const { dialect, prompt } = run;
  const openEditor = async (): Promise<Editor | undefined> => (await dialect.openEditors?.())?.[prompt.tool];
  const shown = { pluginId: dialect.name, input: prompt.input, openEditor };
  return resultOf(run, await obtainToolClearance(shown, invocation, assessment, asking));
}
