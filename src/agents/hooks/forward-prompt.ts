import { isAbsolute } from "node:path";
import { isObject } from "../../base/shape.ts";
import type { PluginRequest } from "../../model/request.ts";
import { ONCE_OR_DENY } from "../../model/terms.ts";
import { effectOfPath } from "../../policy/effects/effects.ts";
import { holdsInEveryMode } from "../../policy/every-mode.ts";
import { realPathOf } from "../../policy/shell/executable.ts";
import { askPerson } from "../ask-person.ts";
import {
  type Assessment,
  assessTool,
  denial,
  listWarnings,
  refusal,
  type ToolAssessment,
  type ToolInvocation,
} from "../assess.ts";
import { obtainClearance } from "../clearance.ts";
import type { Dialect, Prompt } from "../dialects/dialect.ts";
import { contextOf } from "../request-context.ts";
import type { Preview } from "./changes.ts";
import { deny, fallBack, type HookRun, type Result } from "./result.ts";
import { showInput, sizeFault } from "./tool-input.ts";
import type { Asking } from "./wait.ts";

const ASSUMED_FOLDER = "The diff assumes the folder shown. The agent may apply it in another";

export async function askAboutCommand(run: HookRun, assessment: Assessment, asking: Asking): Promise<Result> {
  const { dialect, prompt, options } = run;
  const { network, leavesSandbox, unprompted } = prompt;
  const warnings = [
    ...(leavesSandbox ? ["It would run outside the agent's sandbox"] : []),
    ...(network ? [`It would get network access to ${network}`] : []),
  ];
  // A hook with no `--fallback` was installed for prompts alone, and cannot have forced this one.
  const needsPerson = (unprompted || options.fallback !== undefined) && holdsInEveryMode(assessment);
  const invocation = { ...assessment.invocation, purpose: prompt.purpose ?? (await dialect.readPurpose?.(prompt)) };
  const clearance = await obtainClearance({ ...assessment, invocation }, { ...asking, warnings, needsPerson });
  if (clearance.cleared) return { behavior: "allow" };
  return clearance.unanswered ? fallBack(run, clearance.reason) : deny(clearance.reason);
}

const writtenPaths = ({ actions = [] }: ToolInvocation): string[] =>
  actions.flatMap((action) => ("access" in action && ["write", "delete"].includes(action.access) ? action.path : []));

/** Where the paths that a tool writes lead now. It differs once one of them is made, removed or linked elsewhere. */
function destinations(invocation: ToolInvocation): string {
  const inFolder = (path: string): string => (isAbsolute(path) ? path : `${invocation.cwd ?? "."}/${path}`);
  return JSON.stringify(writtenPaths(invocation).map((path) => realPathOf(inFolder(path))));
}

/** The code for diffs is loaded only for a tool that changes files. */
async function preview(
  { tool, input, cwdUncertain }: Prompt,
  dialect: Dialect,
  invocation: ToolInvocation,
  { surroundings }: ToolAssessment,
): Promise<Preview> {
  const editor = writtenPaths(invocation).length > 0 && (await dialect.openEditors?.())?.[tool];
  if (!editor || !isObject(input)) return { rest: input };
  // A file that guards the agent, such as its settings or a shell's profile, often holds tokens too.
  const isSecret = (path: string): boolean =>
    (["read", "write"] as const).some((access) => effectOfPath(access, path, surroundings) === "secret");
  // An agent that is sure of its folder sends full paths.
  const folder = cwdUncertain ? surroundings.cwd : undefined;
  return (await import("./changes.ts")).previewEdits(editor, input, { folder, isSecret });
}

export async function askAboutTool(
  run: HookRun,
  invocation: ToolInvocation,
  assessment: ToolAssessment,
  asking: Asking,
): Promise<Result> {
  const { dialect, prompt } = run;
  const { tool, input, cwd } = prompt;
  const tooLarge = sizeFault(input);
  if (tooLarge) return fallBack(run, tooLarge);
  const shownDestinations = destinations(invocation);
  const { changes, rest, note, isStale } = await preview(prompt, dialect, invocation, assessment);
  const plain: PluginRequest = {
    kind: "plugin",
    pluginId: dialect.name,
    ...contextOf(invocation, assessment.surroundings),
    findings: assessment.findings,
    ...(assessment.listed && { warnings: listWarnings(assessment) }),
    toolName: tool,
    title: `Use ${tool}`,
    description: [cwd && `In ${cwd}`, note].filter(Boolean).join("\n") || undefined,
    detail: showInput(input),
    // An entry would trust the tool with any input, for good. A grant does that for a time.
    allowedDecisions: [...ONCE_OR_DENY],
    timeoutMs: asking.timeoutMs,
  };
  const request = changes ? { ...plain, changes, detail: showInput(rest) } : plain;
  // With full paths, the folder adds nothing.
  if (changes && writtenPaths(invocation).every((path) => isAbsolute(path))) request.description = note;
  else if (changes) request.warnings = [...(plain.warnings ?? []), ASSUMED_FOLDER];

  const reply = await askPerson(request, asking, plain);
  if (reply.outcome === "denied") return deny(refusal(assessment, reply.reason));
  if (reply.outcome !== "allowed") return fallBack(run, refusal(assessment, reply.reason));
  // The policy or the files may have changed during the wait.
  const now = assessTool(invocation);
  if (now.verdict === "deny") return deny(denial(now));
  if (!reply.atOnce && (destinations(invocation) !== shownDestinations || isStale?.()))
    return deny("A file changed during the wait, so this is not the approved change. Read it, and try again");
  return { behavior: "allow" };
}
